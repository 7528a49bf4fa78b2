#include "rpc/scheduling/parking.h"

#include "rpc/scheduler.h"

static void loaded(struct task *task);

static void start_load(struct call *call)
{
    call->queue->loading_count++;
    block_fetcher_start_kept_load(call->fetcher, call->connection->core->executor, &call->task,
                                  loaded);
}

static void start_next_load(struct call_queue *queue)
{
    struct lane *lane = STAILQ_FIRST(&queue->lanes_awaiting_load);
    if (lane == NULL)
        return;
    STAILQ_REMOVE_HEAD(&queue->lanes_awaiting_load, awaiting_link);
    struct task *task = task_queue_pop(&lane->awaiting_load);
    if (!task_queue_is_empty(&lane->awaiting_load))
        STAILQ_INSERT_TAIL(&queue->lanes_awaiting_load, lane, awaiting_link);
    queue->awaiting_load_count--;
    start_load(CONTAINER_OF(task, struct call, task));
}

static void loaded(struct task *task)
{
    struct call *call = CONTAINER_OF(task, struct call, task);
    call->queue->loading_count--;
    start_next_load(call->queue);
    scheduler_rejoin(call);
}

void parking_enter(struct call *call)
{
    struct call_queue *queue = call->queue;
    if (queue->loading_count < queue->policy.handlers) {
        start_load(call);
        return;
    }
    if (task_queue_is_empty(&call->lane->awaiting_load))
        STAILQ_INSERT_TAIL(&queue->lanes_awaiting_load, call->lane, awaiting_link);
    if (block_fetcher_holds_blocks(call->fetcher))
        task_queue_push_first(&call->lane->awaiting_load, &call->task);
    else
        task_queue_push(&call->lane->awaiting_load, &call->task);
    queue->awaiting_load_count++;
}
