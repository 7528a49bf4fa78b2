/* One core's calls that were too slow or too large: it logs them, and keeps the latest. */
#ifndef DORSAL_RPC_SLOW_CALLS_H
#define DORSAL_RPC_SLOW_CALLS_H

#include "rpc/handshake.h"
#include "rpc/metering/report.h"

#define SLOW_CALLS_KEPT 32
#define SLOW_CALL_REGION_BYTES_MAX 256

/* For the core's thread. A zeroed one is empty. */
struct slow_calls {
    uint64_t total;
    uint64_t count_in_period;
    struct kept_slow_call {
        struct slow_call_report report; /* Its spans point at the two arrays. */
        uint8_t user[USER_NAME_BYTES_MAX];
        uint8_t region[SLOW_CALL_REGION_BYTES_MAX];
    } latest[SLOW_CALLS_KEPT];
};

/* The report is copied. */
void slow_calls_add(struct slow_calls *slow, const struct slow_call_report *call);

void slow_calls_end_period(struct slow_calls *slow);

#endif
