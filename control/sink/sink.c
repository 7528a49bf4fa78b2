#include "control/sink/sink.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "control/sink/batch.h"
#include "control/sink/self_link.h"
#include "rpc/call.h"

/* Further calls wait their turn. Each running one has a window of records in memory. */
#define RUNNING_BATCHES_MAX 16

/* A source sends a failed batch again and again. */
#define WARNING_PERIOD_NS (10 * NS_PER_SECOND)

struct running_batch {
    struct sink_batch batch;
    struct sink *sink;
    struct call *call;
    LIST_ENTRY(running_batch) siblings;
};

struct sink {
    struct dorsal *connection;
    struct self_link self_link;

    /* The client's thread's. */
    LIST_HEAD(, running_batch) running;
    size_t running_count;
    struct task_queue waiting_calls;
    bool is_stopped;
    uint64_t next_warning_ns;

    struct counter applied_batches;
    struct counter applied_entries;
    struct counter applied_cells;
    struct counter applied_bytes;
    struct counter failed_batches;
    struct counter open_batches;
    _Atomic int64_t last_applied_ms;
    _Atomic uint64_t last_applied_age_ms;
};

static const struct error stopping = { ERROR_IO, "The server is stopping" };

static void fail_call(struct sink *sink, struct call *call, const struct error *error)
{
    counter_add(&sink->failed_batches, 1);
    counter_subtract(&sink->open_batches, 1);
    const uint64_t now_ns = clock_monotonic_ns();
    if (!sink->is_stopped && now_ns >= sink->next_warning_ns) {
        sink->next_warning_ns = now_ns + WARNING_PERIOD_NS;
        log_warning("a batch of replicated edits failed: %s", error->message);
    }
    call_fail(call, error);
}

static void answer_call(struct sink *sink, struct call *call, const struct sink_batch *batch)
{
    if (batch->reader.entry_count > 0) {
        const int64_t now_ms = clock_wall_ms();
        const int64_t written_ms = MIN(MAX(batch->reader.write_time_ms, 0), now_ms);
        sink->last_applied_ms = now_ms;
        sink->last_applied_age_ms = (uint64_t)(now_ms - written_ms);
        counter_add(&sink->applied_batches, 1);
    }
    counter_add(&sink->applied_entries, batch->reader.entry_count);
    counter_add(&sink->applied_cells, batch->cell_count);
    counter_add(&sink->applied_bytes, batch->cell_bytes);
    counter_subtract(&sink->open_batches, 1);
    call_reply(call, SPAN_LITERAL(""));
}

static void start_waiting_calls(struct sink *sink);

static void finish(struct sink_batch *batch)
{
    struct running_batch *running = CONTAINER_OF(batch, struct running_batch, batch);
    struct sink *sink = running->sink;
    if (batch->has_failed)
        fail_call(sink, running->call, &batch->error);
    else
        answer_call(sink, running->call, batch);
    LIST_REMOVE(running, siblings);
    sink->running_count--;
    free(running);
    start_waiting_calls(sink);
}

static void start_batch(struct sink *sink, struct call *call)
{
    struct running_batch *running = memory_alloc(1, sizeof *running);
    running->sink = sink;
    running->call = call;
    running->batch.done = finish;
    running->batch.connection = sink->connection;
    running->batch.request = call->parameter;
    running->batch.cells = call->request_cells;
    running->batch.deadline_ns = call->deadline_ns;
    LIST_INSERT_HEAD(&sink->running, running, siblings);
    sink->running_count++;
    sink_batch_start(&running->batch);
}

static void start_waiting_calls(struct sink *sink)
{
    while (!task_queue_is_empty(&sink->waiting_calls) &&
           sink->running_count < RUNNING_BATCHES_MAX) {
        struct call *call = CONTAINER_OF(task_queue_pop(&sink->waiting_calls), struct call, task);
        if (sink->is_stopped)
            fail_call(sink, call, &stopping);
        else
            start_batch(sink, call);
    }
}

static void take_call(void *context, struct call *call)
{
    struct sink *sink = context;
    counter_add(&sink->open_batches, 1);
    task_queue_push(&sink->waiting_calls, &call->task);
    start_waiting_calls(sink);
}

static struct executor *executor_of(const struct sink *sink)
{
    return &sink->connection->cluster->loop.executor;
}

struct connecting {
    struct sink *sink;
    struct dorsal_options options;
    struct dorsal_error error;
};

static void connect_client(void *argument)
{
    struct connecting *connecting = argument;
    struct sink *sink = connecting->sink;
    sink->connection = client_connect_within_server(&connecting->options, &sink->self_link.shortcut,
                                                    &connecting->error);
}

struct sink *sink_create(const struct sink_options *options, struct error *error)
{
    const struct cluster_key *cluster = options->cluster;
    struct arena arena = { 0 };
    struct connecting connecting = {
        .sink = memory_alloc(1, sizeof(struct sink)),
        .options = { .retries = options->retries == 0 ? DORSAL_NONE : options->retries,
                     .operation_timeout_ms = options->timeout_ms,
                     .linger_ms = DORSAL_NONE },
    };
    if (cluster != NULL)
        connecting.options.zookeeper = cluster_key_text(cluster, &arena);
    else
        connecting.options.bootstrap =
            arena_format(&arena, "localhost:%u", options->identity->port);
    executor_call(options->unpinned, connect_client, &connecting);
    arena_release(&arena);

    struct sink *sink = connecting.sink;
    if (sink->connection == NULL) {
        error_format(error, ERROR_IO, "cannot start the replication sink: %s",
                     connecting.error.message);
        free(sink);
        return NULL;
    }
    sink->self_link = (struct self_link){ .acceptor = rpc_server_acceptor(options->rpc),
                                          .identity = options->identity,
                                          .is_only_server = cluster == NULL };
    self_link_init(&sink->self_link, options->loops);
    rpc_server_set_sink(options->rpc, (struct rpc_sink){ executor_of(sink), take_call, sink });
    return sink;
}

/* The calls that wait are failed as the running ones end. */
static void abort_batches(void *argument)
{
    struct sink *sink = argument;
    sink->is_stopped = true;
    sink->self_link.is_shut = true;
    struct running_batch *running;
    LIST_FOREACH (running, &sink->running, siblings)
        sink_batch_abort(&running->batch, &stopping);
}

void sink_stop(struct sink *sink)
{
    executor_call(executor_of(sink), abort_batches, sink);
}

void sink_destroy(struct sink *sink)
{
    if (sink == NULL)
        return;
    dorsal_close(sink->connection);
    self_link_release(&sink->self_link);
    free(sink);
}

struct sink_report sink_report(const struct sink *sink)
{
    return (struct sink_report){
        .applied_batches = counter_read(&sink->applied_batches),
        .applied_entries = counter_read(&sink->applied_entries),
        .applied_cells = counter_read(&sink->applied_cells),
        .applied_bytes = counter_read(&sink->applied_bytes),
        .failed_batches = counter_read(&sink->failed_batches),
        .open_batches = counter_read(&sink->open_batches),
        .last_applied_ms = sink->last_applied_ms,
        .last_applied_age_ms = sink->last_applied_age_ms,
    };
}
