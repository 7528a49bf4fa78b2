/*
 * A visit is a workload's call with sockets of its own, which it opens first and closes last:
 *
 *   socket-get  connect, Get, close
 *   echo        connect, send a row's bytes, read them back, close
 *   template    open a ZooKeeper session and look meta up; connect, scan meta, close;
 *               connect, scan the range, close; end the session
 *
 * It ends through the call's done, as any call does. A reply that is not HBase's comes there empty.
 */
#ifndef DORSAL_BENCH_VISIT_H
#define DORSAL_BENCH_VISIT_H

#include "tools/dorsal-bench/bootstrap.h"
#include "tools/dorsal-bench/workload.h"

enum visit_stage {
    VISIT_BOOTSTRAPPING,
    VISIT_LOCATING,
    VISIT_READING,
    VISIT_LEAVING,
};

struct visit {
    /* Set by the owner. The call's connection is NULL between visits. */
    struct network *network;
    struct workload *workload;
    struct workload_call *call;

    enum visit_stage stage;
    struct bootstrap bootstrap;
    struct stream *echo_stream;
};

/* These two stand in for workload_send and workload_check_reply. */
bool visit_start(struct visit *visit, struct error *error);
bool visit_advance(struct visit *visit, const struct client_reply *reply, bool *is_complete,
                   struct error *error);

/* Closes whatever is open. done is not called. */
void visit_abandon(struct visit *visit);

#endif
