/* The throttles that are in force, and how they fare, for the stats. */
#ifndef DORSAL_RPC_QUOTA_REPORT_H
#define DORSAL_RPC_QUOTA_REPORT_H

#include "base/span.h"

struct quotas;

/* One limit. Its names last only for the visit, and may hold any bytes. */
struct quota_report {
    /* Whose it is. Those that do not apply are empty; for the server's limit, all are. */
    struct span user;
    struct span table;
    struct span namespace_name;

    const char *type; /* As HBase's ThrottleType: "REQUEST_NUMBER", and so on. */
    const char *unit; /* As HBase's shell: "msec", "sec", "min", "hour" or "day". */
    int64_t limit;
    int64_t available; /* Below 0 after a call that cost more than there was. */
    uint64_t admitted; /* Calls, or parts of a Multi, that were charged to it. */
    uint64_t refused;  /* Those that it refused. */
};

/*
 * Any thread but an lcore. quotas may be NULL, as it is without hbase.quota.enabled. The order
 * stays the same from call to call. The visitor holds up changes of quotas, so it must not block.
 */
void quotas_report(struct quotas *quotas, void (*visit)(void *context, const struct quota_report *),
                   void *context);

#endif
