#include "rpc/scheduling/reply_room.h"

#include "rpc/scheduler.h"

static void set_building_bytes(struct call *call, size_t bytes)
{
    call->connection->building_bytes += bytes - call->building_bytes;
    call->building_bytes = bytes;
}

void reply_room_count(struct call *call)
{
    /* A request of many small actions can decode to a hundred times its frame. */
    const size_t arena_bytes = call->arena.block_bytes;
    if (call->connection->leading_call != call)
        set_building_bytes(call, call->reply_cells.capacity + call->scanner_bytes + arena_bytes -
                                     MIN(arena_bytes, call->frame_bytes));
}

void reply_room_count_ahead(struct call *call, size_t bytes)
{
    if (call->connection->leading_call != call)
        set_building_bytes(call, call->building_bytes + bytes);
}

void reply_room_release(struct call *call)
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

void reply_room_retry_stalled(struct connection *connection)
{
    if (task_queue_is_empty(&connection->stalled_calls))
        return;
    if (connection->stream != NULL &&
        (has_unsent_backlog(connection) ||
         (has_building_backlog(connection) && connection->leading_call != NULL)))
        return;
    for (struct task *task; (task = task_queue_pop(&connection->stalled_calls)) != NULL;)
        scheduler_requeue(CONTAINER_OF(task, struct call, task));
}

/* This may make the call the leader. */
static bool has_room(struct call *call)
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
    reply_room_retry_stalled(connection);
    return true;
}

bool reply_room_claim(struct call *call)
{
    if (has_room(call))
        return true;
    task_queue_push(&call->connection->stalled_calls, &call->task);
    return false;
}
