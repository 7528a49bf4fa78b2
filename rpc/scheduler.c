#include "rpc/scheduler.h"

#include "base/clock.h"
#include "regionstore/cache/row_prefetch.h"
#include "regionstore/memstore/memstore.h"

#define BURST_CALLS_MAX 32

/* A larger request is not decoded until it runs, so that calls that stall hold little. */
#define PREFETCHED_FRAME_BYTES_MAX (4 * KIB)

/* After this long, the loop gets to send replies and read input before the queue goes on. */
#define RUN_NS_MAX (500 * NS_PER_US)

static void run_queue(struct task *task);

static void schedule(struct rpc_core *core)
{
    if (!core->is_scheduled && core->queue_length > 0) {
        core->is_scheduled = true;
        executor_post(core->executor, &core->scheduler_task, run_queue);
    }
}

void scheduler_enqueue(struct call *call)
{
    struct rpc_core *core = call->connection->core;
    task_queue_push(&core->queue, &call->task);
    core->queue_length++;
    schedule(core);
}

static void set_building_bytes(struct call *call, size_t bytes)
{
    call->connection->building_bytes += bytes - call->building_bytes;
    call->building_bytes = bytes;
}

/* A request of many small actions can decode to a hundred times its frame. */
static size_t built_bytes(const struct call *call)
{
    const size_t arena_bytes = call->arena.block_bytes;
    return call->reply_cells.capacity + call->scanner_bytes + arena_bytes -
           MIN(arena_bytes, call->frame_bytes);
}

static void rejoin_queue(struct task *task)
{
    struct call *call = CONTAINER_OF(task, struct call, task);
    if (call->connection->leading_call != call)
        set_building_bytes(call, built_bytes(call));
    scheduler_enqueue(call);
    scheduler_retry_stalled(call->connection);
}

void scheduler_yield(struct call *call, struct executor *executor,
                     void (*resume)(struct call *call))
{
    const struct rpc_core *home = call->connection->core;
    call->resume = resume;
    call->resume_on = executor;
    if (loop_current() == home->loop)
        rejoin_queue(&call->task);
    else
        executor_post(home->executor, &call->task, rejoin_queue);
}

void scheduler_park(struct call *call, struct block_fetcher *fetcher,
                    void (*resume)(struct call *call))
{
    call->resume = resume;
    call->resume_on = loop_executor(loop_current());
    block_fetcher_start_load(fetcher, call->connection->core->executor, &call->task, rejoin_queue);
}

void scheduler_forget(struct call *call)
{
    set_building_bytes(call, 0);
    if (call->connection->leading_call == call)
        call->connection->leading_call = NULL;
}

static bool has_unsent_backlog(const struct connection *connection)
{
    return stream_unsent_bytes(connection->stream) >= REPLY_BACKLOG_BYTES_MAX;
}

static bool has_building_backlog(const struct connection *connection)
{
    return connection->building_bytes >= REPLY_BACKLOG_BYTES_MAX;
}

void scheduler_retry_stalled(struct connection *connection)
{
    if (task_queue_is_empty(&connection->stalled_calls))
        return;
    if (connection->stream != NULL &&
        (has_unsent_backlog(connection) ||
         (has_building_backlog(connection) && connection->leading_call != NULL)))
        return;
    for (struct task *task; (task = task_queue_pop(&connection->stalled_calls)) != NULL;)
        scheduler_enqueue(CONTAINER_OF(task, struct call, task));
}

/* Whether the call may add to its connection's replies. This may make it the leader. */
static bool claim_reply_room(struct call *call)
{
    struct connection *connection = call->connection;
    if (call->type->has_small_reply || connection->leading_call == call)
        return true;
    if (has_unsent_backlog(connection))
        return false;
    if (!has_building_backlog(connection))
        return true;
    if (connection->leading_call != NULL || call->resume == NULL)
        return false;
    connection->leading_call = call;
    set_building_bytes(call, 0);
    scheduler_retry_stalled(connection);
    return true;
}

static void resume_elsewhere(struct task *task)
{
    struct call *call = CONTAINER_OF(task, struct call, task);
    call->resume(call);
}

static void resume(struct rpc_core *core, struct call *call)
{
    if (call->resume_on == core->executor) {
        call->resume(call);
        return;
    }
    /* What it builds over there is not known until it is back, so assume a full slice. */
    if (call->connection->leading_call != call)
        set_building_bytes(call, call->building_bytes + SLICE_EFFORT * EFFORT_BYTES);
    executor_post(call->resume_on, &call->task, resume_elsewhere);
}

static void prepare(struct call *call)
{
    if (call->type->prepare != NULL)
        call->type->prepare(call);
}

static void run_call(struct rpc_core *core, struct call *call)
{
    call->is_abandoned = call->connection->stream == NULL;
    if (!call->is_abandoned && !claim_reply_room(call)) {
        task_queue_push(&call->connection->stalled_calls, &call->task);
    } else if (call->resume != NULL) {
        resume(core, call);
    } else if (call->is_abandoned) {
        call_drop(call);
    } else if (call->deadline_ns != 0 && call->deadline_ns < loop_now_ns(core->loop)) {
        core_count(core, COUNT_CALLS_EXPIRED, 1);
        call_drop(call);
    } else {
        if (call->frame_bytes > PREFETCHED_FRAME_BYTES_MAX)
            prepare(call);
        call->type->run(call);
    }
}

static void prefetch(const struct call *call, enum prefetch_stage stage)
{
    if (call->region != NULL)
        memstore_prefetch(region_current_view(call->region)->active, call->row_hash, stage);
}

/* In one file only, the oldest, which has most of the rows as a rule. */
static void prefetch_from_files(struct call *const *calls, uint32_t count)
{
    struct row_prefetch rows[BURST_CALLS_MAX];
    size_t row_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (calls[i]->region == NULL || calls[i]->read_row.len == 0)
            continue;
        const struct region_view *view = region_current_view(calls[i]->region);
        if (view->file_count > 0)
            rows[row_count++] = (struct row_prefetch){
                .cache = calls[i]->region->cache,
                .file = view->files[view->file_count - 1]->hfile,
                .row = calls[i]->read_row,
            };
    }
    if (row_count > 1)
        row_prefetch_all(rows, row_count);
}

static void run_burst(struct rpc_core *core, uint32_t count)
{
    struct call *calls[BURST_CALLS_MAX];
    core->queue_length -= count;
    for (uint32_t i = 0; i < count; i++) {
        struct call *call = CONTAINER_OF(task_queue_pop(&core->queue), struct call, task);
        calls[i] = call;
        call->region = NULL;
        call->read_row.len = 0;
        if (call->resume == NULL && call->frame_bytes <= PREFETCHED_FRAME_BYTES_MAX)
            prepare(call);
        prefetch(call, PREFETCH_SLOT);
    }
    for (enum prefetch_stage stage = PREFETCH_ROW; stage < PREFETCH_STAGES; stage++)
        for (uint32_t i = 0; i < count; i++)
            prefetch(calls[i], stage);
    prefetch_from_files(calls, count);
    for (uint32_t i = 0; i < count; i++)
        run_call(core, calls[i]);
}

static void run_queue(struct task *task)
{
    struct rpc_core *core = CONTAINER_OF(task, struct rpc_core, scheduler_task);
    /* Calls that rejoin the queue meanwhile wait for the next turn. */
    uint32_t due = core->queue_length;
    const uint64_t stop_ns = due > BURST_CALLS_MAX ? clock_monotonic_ns() + RUN_NS_MAX : 0;
    do {
        const uint32_t count = MIN(due, BURST_CALLS_MAX);
        run_burst(core, count);
        due -= count;
    } while (due > 0 && clock_monotonic_ns() < stop_ns);
    core->is_scheduled = false;
    schedule(core);
}
