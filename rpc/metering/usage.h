/* What a user, a client or a whole core has asked of the server. */
#ifndef DORSAL_RPC_USAGE_H
#define DORSAL_RPC_USAGE_H

#include <stdint.h>

enum usage_kind {
    USAGE_REQUESTS, /* HBase's requestCount, by the rules of dorsal.accounting. */
    USAGE_READ_CALLS,
    USAGE_WRITE_CALLS,
    USAGE_ROWS_READ,
    USAGE_ROWS_WRITTEN,
    USAGE_CPU_NS,
    USAGE_REFUSALS, /* Calls that were shed, dropped or throttled. */
    USAGE_CONNECTIONS,
    /* Connections that closed after a few calls, and soon after they opened. */
    USAGE_BRIEF_CONNECTIONS,
    USAGE_KINDS,
};

/* For one core's thread. */
struct usage {
    uint64_t totals[USAGE_KINDS];
    uint64_t at_period_start[USAGE_KINDS];
    uint64_t in_last_period[USAGE_KINDS];
};

static inline void usage_end_period(struct usage *usage)
{
    for (unsigned kind = 0; kind < USAGE_KINDS; kind++) {
        usage->in_last_period[kind] = usage->totals[kind] - usage->at_period_start[kind];
        usage->at_period_start[kind] = usage->totals[kind];
    }
}

#endif
