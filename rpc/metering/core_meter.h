/* All that one core measures, beyond its counters. For that core's thread; see meter.h. */
#ifndef DORSAL_RPC_CORE_METER_H
#define DORSAL_RPC_CORE_METER_H

#include "rpc/metering/hot_rows.h"
#include "rpc/metering/latencies.h"
#include "rpc/metering/slow_calls.h"

struct core_meter {
    bool is_detailed;
    uint64_t slow_call_ns; /* Both are UINT64_MAX for never. */
    uint64_t large_reply_bytes;
    struct usage usage;
    struct hot_rows hot_rows;
    struct latencies latencies;
    struct slow_calls slow_calls;

    struct loop_timer period;
    uint64_t period_start_ns;
    uint64_t last_period_ns; /* How long it was. 0 during the first. */
};

/* A call's part. It travels with the call, and is added up when that ends. */
struct call_meter {
    uint64_t started_ns; /* 0 until it runs. */
    uint32_t requests;
    uint32_t rows_read;
    uint32_t rows_written;
    bool has_read;
    bool has_written;
};

#endif
