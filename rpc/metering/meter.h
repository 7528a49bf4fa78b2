/*
 * Counts what calls do: for the core, the user, the client and the region. Unless
 * a function says otherwise it is for the connection's core.
 */
#ifndef DORSAL_RPC_METER_H
#define DORSAL_RPC_METER_H

#include "rpc/call.h"

/* Before the loops run, and after they have stopped. */
void meter_init(struct rpc_core *core, const struct meter_settings *settings);
void meter_destroy(struct rpc_core *core);

/* Adds to the usage of the core and of a connection's parties. */
static inline void meter_add(struct rpc_core *core, struct parties parties, enum usage_kind kind,
                             uint64_t amount)
{
    core->meter.usage.totals[kind] += amount;
    parties.user->party.usage.totals[kind] += amount;
    if (parties.client != NULL)
        parties.client->usage.totals[kind] += amount;
}

/* Once its handshake is done. */
void meter_connection_opened(struct connection *connection);
void meter_connection_closed(struct connection *connection);

static inline void meter_call_started(struct call *call, uint64_t now_ns)
{
    struct core_meter *meter = &call->connection->core->meter;
    call->meter.started_ns = now_ns;
    call->meter.requests = call->type->counter != COUNT_SERVICE_CALLS;
    if (meter->is_detailed)
        durations_add(&meter->latencies.waits.all, now_ns - call->ticket.received_ns, 1);
}

void meter_call_answered(struct call *call, size_t reply_bytes);
void meter_call_ended(const struct call *call);

/* The next three are for whichever lcore has the call, which they are given. */

static inline void meter_region_requests(const struct rpc_core *core, struct region *region,
                                         uint64_t count)
{
    request_counts_add_requests(&region->requests, core->index, count);
}

static inline void meter_rows_read(struct rpc_core *core, struct call *call, struct region *region,
                                   uint32_t count)
{
    call->meter.has_read = true;
    call->meter.rows_read += count;
    request_counts_add_reads(&region->requests, core->index, count);
    core_count(core, COUNT_ROWS_READ, count);
}

static inline void meter_row(struct rpc_core *core, const struct region *region, struct span row,
                             enum row_access access)
{
    hot_rows_note(&core->meter.hot_rows, region->info.table, row, access);
}

static inline void meter_rows_written(struct call *call, uint32_t count)
{
    call->meter.has_written = true;
    call->meter.rows_written += count;
    core_count(call->connection->core, COUNT_ROWS_WRITTEN, count);
}

#endif
