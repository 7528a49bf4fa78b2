/* Where the statistics come from. */
#ifndef DORSAL_STATS_SOURCES_H
#define DORSAL_STATS_SOURCES_H

#include "control/host/host.h"
#include "rpc/server.h"

struct stats_sources {
    struct executor *control; /* The thread that sums the counters for /dorsal/stats. */
    struct rpc_server *rpc;
    struct host *host;
    unsigned lcore_count;
    uint64_t started_ns;

    /* Each is NULL on a server that has none. */
    const struct transport *nic;
    struct quotas *quotas;
    struct replication *replication;
    const struct sink *sink;
};

#endif
