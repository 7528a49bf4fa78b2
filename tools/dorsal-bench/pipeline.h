/*
 * A pipeline is a lasting connection to a server that is not HBase and answers in order: Redis, or
 * the echo of stream_echo.h. The right reply is known to the byte, so replies are compared with it
 * and never parsed. A call ends through its done, as any call does, with an empty reply.
 */
#ifndef DORSAL_BENCH_PIPELINE_H
#define DORSAL_BENCH_PIPELINE_H

#include "tools/dorsal-bench/network.h"
#include "tools/dorsal-bench/workload.h"

struct pipeline {
    struct network *network;
    struct workload *workload;
    struct stream *stream; /* NULL once it is lost or closed. */
    int loss;              /* What the stream's closed handler was given. */
    STAILQ_HEAD(, workload_call) calls;
    struct buffer expected; /* The replies to those calls, end to end. */
    char value_header[16];  /* What comes before a value in Redis's protocol. */
};

bool pipeline_open(struct pipeline *pipeline, struct network *network, struct workload *workload,
                   struct error *error);

/* Stands in for workload_send. */
bool pipeline_send(struct pipeline *pipeline, struct workload_call *call, struct error *error);

/* The calls in flight are never done. A zeroed pipeline may be closed too. */
void pipeline_close(struct pipeline *pipeline);

#endif
