/* The RPC server's state, shared among the files of rpc/ and private to them. */
#ifndef DORSAL_RPC_CORE_H
#define DORSAL_RPC_CORE_H

#include <stdalign.h>

#include "base/counter.h"
#include "rpc/data/scanner_table.h"
#include "rpc/metering/core_meter.h"
#include "rpc/parties.h"
#include "rpc/scheduling/state.h"
#include "rpc/server.h"

enum rpc_counter {
    COUNT_CONNECTIONS_ACCEPTED,
    COUNT_CONNECTIONS_OPEN,
    COUNT_CONNECTIONS_DROPPED,
    COUNT_RECEIVED_BYTES,
    COUNT_SENT_BYTES,
    COUNT_REQUESTS,
    COUNT_GET_CALLS,
    COUNT_MUTATE_CALLS,
    COUNT_MULTI_CALLS,
    COUNT_SCAN_CALLS,
    COUNT_ENDPOINT_CALLS,
    COUNT_SERVICE_CALLS,
    COUNT_CALLS_OPEN,
    COUNT_CALLS_FAILED,
    COUNT_CALLS_SHED,
    COUNT_CALLS_EXPIRED,
    COUNT_CALLS_THROTTLED,
    COUNT_ROWS_READ,
    COUNT_ROWS_WRITTEN,
    COUNT_SCANNERS_OPEN,
    RPC_COUNTERS,
};

/* One loop's part of the server. Other threads read only its counters. */
struct rpc_core {
    alignas(CACHE_LINE_BYTES) struct rpc_server *server;
    struct loop *loop;
    struct executor *executor;
    struct executor *codec_thread;
    unsigned index;

    alignas(CACHE_LINE_BYTES) struct scheduler scheduler;
    struct core_meter meter;
    struct roster users;
    struct roster clients;

    bool is_draining;
    LIST_HEAD(, connection) connections;
    LIST_HEAD(, connection) resting_connections;
    uint64_t resting_since_ns;
    struct scanner_table scanners;
    struct loop_timer housekeeping;

    struct counter small_call_bytes;
    struct counter counters[RPC_COUNTERS];
};

/* Fixed once the loops run, but for the counts of bytes. */
struct rpc_server {
    const struct region_map *regions;
    const struct endpoint_registry *endpoints;
    struct quotas *quotas;
    struct rpc_limits limits;
    struct scheduler_settings scheduling;
    enum accounting accounting;
    struct span connection_registry;
    struct rpc_service *services;
    size_t service_count;
    struct rpc_sink sink;
    struct rpc_core *cores;
    unsigned core_count;

    alignas(CACHE_LINE_BYTES) _Atomic size_t large_call_bytes; /* See admission.h. */
    _Atomic size_t replication_call_bytes;                     /* See replication_call.h. */
};

static inline void core_count(struct rpc_core *core, enum rpc_counter counter, uint64_t amount)
{
    counter_add(&core->counters[counter], amount);
}

/* Any thread. Runs the task on that core: before this returns, if the caller is already there. */
static inline void core_run(const struct rpc_core *core, struct task *task,
                            void (*run)(struct task *task))
{
    if (loop_current() == core->loop)
        run(task);
    else
        executor_post(core->executor, task, run);
}

#endif
