#include "rpc/metering/meter.h"

#include <stdlib.h>

#include "base/clock.h"
#include "rpc/scheduling/priority.h"

/* A query with its lookup of the region takes a handful of calls. */
#define BRIEF_CONNECTION_CALLS_MAX 16
#define BRIEF_CONNECTION_NS_MAX (5 * NS_PER_SECOND)

static void end_period_of(struct roster *roster)
{
    struct party *each;
    LIST_FOREACH (each, &roster->all, link)
        usage_end_period(&each->usage);
}

static void end_period(struct loop_timer *timer)
{
    struct rpc_core *core = CONTAINER_OF(timer, struct rpc_core, meter.period);
    struct core_meter *meter = &core->meter;
    meter->last_period_ns = loop_now_ns(core->loop) - meter->period_start_ns;
    meter->period_start_ns = loop_now_ns(core->loop);
    usage_end_period(&meter->usage);
    end_period_of(&core->users);
    end_period_of(&core->clients);
    hot_rows_end_period(&meter->hot_rows);
    latencies_end_period(&meter->latencies);
    slow_calls_end_period(&meter->slow_calls);
}

void meter_init(struct rpc_core *core, const struct meter_settings *settings)
{
    struct core_meter *meter = &core->meter;
    meter->is_detailed = settings->is_detailed;
    meter->slow_call_ns =
        settings->slow_call_ms < 0 ? UINT64_MAX : (uint64_t)settings->slow_call_ms * NS_PER_MS;
    meter->large_reply_bytes = (uint64_t)settings->large_reply_bytes;
    hot_rows_init(&meter->hot_rows, settings->is_detailed, arc4random());
    meter->latencies.loop = core->loop;
    meter->period_start_ns = loop_now_ns(core->loop);
    meter->period.expired = end_period;
    meter->period.period_ns = METER_PERIOD_MS * NS_PER_MS;
    loop_add_timer(core->loop, &meter->period);
}

void meter_destroy(struct rpc_core *core)
{
    hot_rows_destroy(&core->meter.hot_rows);
    latencies_destroy(&core->meter.latencies);
}

static void count_open(struct parties parties, int change)
{
    parties.user->party.open_connections += change;
    if (parties.client != NULL)
        parties.client->open_connections += change;
}

void meter_connection_opened(struct connection *connection)
{
    connection->opened_ns = loop_now_ns(connection->core->loop);
    meter_add(connection->core, connection->parties, USAGE_CONNECTIONS, 1);
    count_open(connection->parties, 1);
}

void meter_connection_closed(struct connection *connection)
{
    const bool was_brief =
        connection->calls_made > 0 && connection->calls_made <= BRIEF_CONNECTION_CALLS_MAX &&
        loop_now_ns(connection->core->loop) - connection->opened_ns <= BRIEF_CONNECTION_NS_MAX;
    meter_add(connection->core, connection->parties, USAGE_BRIEF_CONNECTIONS, was_brief);
    count_open(connection->parties, -1);
}

static void note_slow_call(const struct call *call, uint64_t now_ns, size_t reply_bytes)
{
    const struct connection *connection = call->connection;
    const struct slow_call_report report = {
        .ended_at_ms = clock_wall_ms(),
        .method = call->method,
        .user = connection->parties.user->party.name,
        .address = connection->stream->peer.address,
        .region = call->scanned_region.len > 0 ? call->scanned_region : call_region_name(call),
        .queued_ns = call->meter.started_ns - call->ticket.received_ns,
        .total_ns = now_ns - call->ticket.received_ns,
        .request_bytes = call->frame_bytes,
        .reply_bytes = reply_bytes,
    };
    slow_calls_add(&connection->core->meter.slow_calls, &report);
}

void meter_call_answered(struct call *call, size_t reply_bytes)
{
    struct rpc_core *core = call->connection->core;
    struct core_meter *meter = &core->meter;
    if (call->meter.started_ns == 0)
        return;
    if (meter->is_detailed)
        latencies_note_reply(&meter->latencies, call->method, call->ticket.received_ns);
    /* A light call's last step is too short to be worth a reading of the clock. */
    const uint64_t now_ns = call->is_light ? MAX(loop_now_ns(core->loop), call->meter.started_ns)
                                           : clock_monotonic_ns();
    if (now_ns - call->ticket.received_ns > meter->slow_call_ns ||
        reply_bytes > meter->large_reply_bytes)
        note_slow_call(call, now_ns, reply_bytes);
}

static void add_call(struct usage *usage, const struct call *call)
{
    usage->totals[USAGE_REQUESTS] += call->meter.requests;
    usage->totals[USAGE_READ_CALLS] += call->meter.has_read;
    usage->totals[USAGE_WRITE_CALLS] += call->meter.has_written;
    usage->totals[USAGE_ROWS_READ] += call->meter.rows_read;
    usage->totals[USAGE_ROWS_WRITTEN] += call->meter.rows_written;
}

void meter_call_ended(const struct call *call)
{
    const struct connection *connection = call->connection;
    add_call(&connection->core->meter.usage, call);
    add_call(&connection->parties.user->party.usage, call);
    if (connection->parties.client != NULL)
        add_call(&connection->parties.client->usage, call);
    if (call->was_refused)
        meter_add(connection->core, connection->parties, USAGE_REFUSALS, 1);
}
