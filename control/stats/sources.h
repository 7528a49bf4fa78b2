/* Where the statistics come from. */
#ifndef DORSAL_STATS_SOURCES_H
#define DORSAL_STATS_SOURCES_H

#include "control/host/host.h"
#include "rpc/server.h"

struct stats_sources {
    struct executor *control; /* The thread that sums the counters for /dorsal/stats. */
    struct rpc_server *rpc;
    struct host *host;
    const struct transport *nic; /* Either may be NULL. */
    struct quotas *quotas;
    struct replication *replication; /* Likewise. */
    const struct sink *sink;
    unsigned lcore_count;
    uint64_t started_ns;
};

#endif
