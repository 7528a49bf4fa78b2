/* /dorsal/stats on DPDK's telemetry socket. A process has one set of sources. */
#ifndef DORSAL_STATS_H
#define DORSAL_STATS_H

#include "control/master/master.h"
#include "rpc/server.h"

struct stats_sources {
    struct executor *control; /* The thread that does the sums. */
    const struct rpc_server *rpc;
    const struct transport *nic; /* May be NULL. */
    const struct master *master;
    unsigned lcore_count;
    uint64_t started_ns;
};

/* Before eal_start makes the threads that look commands up. */
void stats_register(void);

/* The struct is copied; what it points to lasts until stats_withdraw. */
void stats_offer(const struct stats_sources *sources);

/* Waits for a request that is being answered. Later ones get no counters. */
void stats_withdraw(void);

#endif
