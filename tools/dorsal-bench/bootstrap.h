/*
 * The ZooKeeper session of an HBase 1.x client: it reads the cluster's id and where hbase:meta is,
 * one request after another, and stays open until the client closes.
 */
#ifndef DORSAL_BENCH_BOOTSTRAP_H
#define DORSAL_BENCH_BOOTSTRAP_H

#include "tools/dorsal-bench/network.h"

#define BOOTSTRAP_ADDRESS_BYTES 280

struct bootstrap {
    /* Set by the owner. It is called when meta has been found, and again after the close. */
    void (*done)(struct bootstrap *bootstrap, const struct error *failure);
    struct stream *stream; /* NULL while there is no session. */
    uint32_t step;         /* The request in flight, and its id. 0 is the greeting. */
    char meta_address[BOOTSTRAP_ADDRESS_BYTES];
};

bool bootstrap_start(struct bootstrap *bootstrap, struct network *network, const char *address,
                     struct error *error);

/* Asks the server to end a session that has found meta. */
void bootstrap_end(struct bootstrap *bootstrap);

/* Closes the socket, if there is one. done is not called. */
void bootstrap_abandon(struct bootstrap *bootstrap);

#endif
