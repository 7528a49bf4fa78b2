#include "rpc/server.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "rpc/metering/meter.h"
#include "rpc/scheduler.h"

#define HOUSEKEEPING_PERIOD_NS (250 * NS_PER_MS)
#define DRAIN_POLL_US 1000

static const char *const counter_names[RPC_COUNTERS] = {
    [COUNT_CONNECTIONS_ACCEPTED] = "connections_accepted",
    [COUNT_CONNECTIONS_OPEN] = "connections_open",
    [COUNT_CONNECTIONS_DROPPED] = "connections_dropped",
    [COUNT_RECEIVED_BYTES] = "received_bytes",
    [COUNT_SENT_BYTES] = "sent_bytes",
    [COUNT_REQUESTS] = "requests",
    [COUNT_GET_CALLS] = "get_calls",
    [COUNT_MUTATE_CALLS] = "mutate_calls",
    [COUNT_MULTI_CALLS] = "multi_calls",
    [COUNT_SCAN_CALLS] = "scan_calls",
    [COUNT_ENDPOINT_CALLS] = "endpoint_calls",
    [COUNT_SERVICE_CALLS] = "service_calls",
    [COUNT_CALLS_OPEN] = "calls_open",
    [COUNT_CALLS_FAILED] = "calls_failed",
    [COUNT_CALLS_SHED] = "calls_shed",
    [COUNT_CALLS_EXPIRED] = "calls_expired",
    [COUNT_CALLS_THROTTLED] = "calls_throttled",
    [COUNT_ROWS_READ] = "rows_read",
    [COUNT_ROWS_WRITTEN] = "rows_written",
    [COUNT_SCANNERS_OPEN] = "scanners_open",
};

static void keep_house(struct loop_timer *timer)
{
    struct rpc_core *core = CONTAINER_OF(timer, struct rpc_core, housekeeping);
    connections_drop_stuck(core);
    scanner_table_expire(&core->scanners, loop_now_ns(core->loop));
}

static void init_core(struct rpc_core *core, struct rpc_server *server, struct loop *loop)
{
    core->server = server;
    core->loop = loop;
    core->executor = loop_executor(loop);
    core->index = loop_index(loop);
    scheduler_init(&core->scheduler, &server->scheduling);
    parties_init(core);
    scanner_table_init(&core->scanners, loop_index(loop),
                       server->limits.scanner_lease_ms * NS_PER_MS,
                       &core->counters[COUNT_SCANNERS_OPEN]);
    core->housekeeping.expired = keep_house;
    core->housekeeping.period_ns = HOUSEKEEPING_PERIOD_NS;
    loop_add_timer(loop, &core->housekeeping);
}

struct rpc_server *rpc_server_create(const struct rpc_server_options *options)
{
    struct rpc_server *server = memory_alloc_lines(1, sizeof *server);
    server->regions = options->regions;
    server->endpoints = options->endpoints;
    server->quotas = options->quotas;
    server->limits = options->limits;
    server->scheduling = options->scheduling;
    server->accounting = (enum accounting)options->metering.accounting;
    server->connection_registry =
        span_of(memory_copy(options->connection_registry), options->connection_registry.len);
    server->core_count = loop_group_size(options->loops);
    server->cores = memory_alloc_lines(server->core_count, sizeof *server->cores);
    for (unsigned i = 0; i < server->core_count; i++) {
        init_core(&server->cores[i], server, loop_group_get(options->loops, i));
        meter_init(&server->cores[i], &options->metering);
        server->cores[i].codec_thread = options->codec_threads[i % options->codec_thread_count];
    }
    return server;
}

void rpc_server_add_service(struct rpc_server *server, const struct rpc_service *service)
{
    server->services =
        memory_resize(server->services, server->service_count + 1, sizeof *server->services);
    server->services[server->service_count++] = *service;
}

void rpc_server_set_sink(struct rpc_server *server, struct rpc_sink sink)
{
    server->sink = sink;
}

static void accepted(void *context, struct stream *stream)
{
    struct rpc_server *server = context;
    struct rpc_core *core = &server->cores[loop_index(stream->loop)];
    if (core->is_draining)
        stream_abort(stream);
    else
        connection_accept(core, stream);
}

struct stream_acceptor rpc_server_acceptor(struct rpc_server *server)
{
    return (struct stream_acceptor){ accepted, server };
}

static uint64_t sum_counter(const struct rpc_server *server, enum rpc_counter counter)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < server->core_count; i++)
        sum += counter_read(&server->cores[i].counters[counter]);
    return sum;
}

void rpc_server_sum_counters(const struct rpc_server *server,
                             void (*report)(void *context, const char *name, uint64_t value),
                             void *context)
{
    for (enum rpc_counter counter = 0; counter < RPC_COUNTERS; counter++)
        report(context, counter_names[counter], sum_counter(server, counter));
}

static void close_connections(void *argument)
{
    struct rpc_core *core = argument;
    core->is_draining = true;
    while (!LIST_EMPTY(&core->connections))
        connection_close(LIST_FIRST(&core->connections));
}

static void close_scanners(void *argument)
{
    struct rpc_core *core = argument;
    scanner_table_expire(&core->scanners, UINT64_MAX);
}

static void on_every_core(struct rpc_server *server, void (*function)(void *core))
{
    for (unsigned i = 0; i < server->core_count; i++)
        executor_call(server->cores[i].executor, function, &server->cores[i]);
}

void rpc_server_drain(struct rpc_server *server)
{
    on_every_core(server, close_connections);
    while (sum_counter(server, COUNT_CALLS_OPEN) > 0)
        usleep(DRAIN_POLL_US);
    on_every_core(server, close_scanners);
}

void rpc_server_destroy(struct rpc_server *server)
{
    for (unsigned i = 0; i < server->core_count; i++) {
        scanner_table_destroy(&server->cores[i].scanners);
        parties_destroy(&server->cores[i]);
        meter_destroy(&server->cores[i]);
    }
    free((void *)server->connection_registry.ptr);
    free(server->services);
    free(server->cores);
    free(server);
}
