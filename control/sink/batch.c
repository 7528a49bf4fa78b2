#include "control/sink/batch.h"

#include "base/clock.h"
#include "base/printable.h"
#include "rpc/client/data/pipeline.h"

/* Of records: how many are encoded at a time, and how many may be unfinished when more are. */
#define PORTION_BYTES (512 * KIB)
#define WINDOW_BYTES (2 * MIB)

struct batch_table {
    struct sink_batch *batch;
    struct span given_name;
    struct dorsal_table table;
    struct client_encoder encoder;
    struct client_pipeline pipeline;
};

static void advance(struct task *task);

static void advance_soon(struct sink_batch *batch)
{
    if (batch->is_task_queued)
        return;
    batch->is_task_queued = true;
    batch->task.run = advance;
    task_queue_push(&batch->connection->cluster->loop.deferred, &batch->task);
}

/* A source that is told to drop the edits of a missing table or family knows them by the class. */
static enum error_kind kind_for_source(const struct dorsal_error *cause)
{
    if (strcmp(cause->exception, error_java_class(ERROR_NO_SUCH_COLUMN_FAMILY)) == 0)
        return ERROR_NO_SUCH_COLUMN_FAMILY;
    switch (cause->kind) {
    case DORSAL_ERROR_NOT_FOUND:
        return ERROR_TABLE_NOT_FOUND;
    case DORSAL_ERROR_TABLE_STATE:
        return ERROR_TABLE_NOT_ENABLED;
    case DORSAL_ERROR_INVALID:
    case DORSAL_ERROR_REFUSED:
        return ERROR_DO_NOT_RETRY;
    default:
        return ERROR_IO;
    }
}

static void fail(struct sink_batch *batch, struct span table, const struct dorsal_error *cause)
{
    if (!batch->has_failed)
        error_format(&batch->error, kind_for_source(cause), "Cannot apply edits to %s: %s",
                     printable(table).text, cause->message);
    batch->has_failed = true;
}

static void note_failure(struct client_pipeline *pipeline, const struct client_record *record,
                         const struct dorsal_error *error)
{
    (void)record;
    const struct batch_table *table = CONTAINER_OF(pipeline, struct batch_table, pipeline);
    fail(table->batch, table->given_name, error);
}

static void note_progress(struct client_pipeline *pipeline)
{
    advance_soon(CONTAINER_OF(pipeline, struct batch_table, pipeline)->batch);
}

static struct batch_table *open_table(struct sink_batch *batch, struct span name)
{
    struct batch_table *table = ARENA_NEW(&batch->arena, struct batch_table, 1);
    const char *text =
        memchr(name.ptr, '\0', name.len) != NULL
            ? ""
            : arena_format(&batch->arena, "%.*s", (int)MIN(name.len, CLIENT_TABLE_NAME_BYTES),
                           (const char *)name.ptr);
    struct dorsal_error error;
    if (!client_table_init(&table->table, batch->connection, text, &error)) {
        fail(batch, name, &error);
        return NULL;
    }
    table->batch = batch;
    table->given_name = name;
    table->pipeline = (struct client_pipeline){
        .failed = note_failure,
        .progressed = note_progress,
        .connection = batch->connection,
        .tasks_in_total = CLIENT_TASKS_IN_TOTAL,
        .tasks_per_server = CLIENT_TASKS_PER_SERVER,
        .tasks_per_region = CLIENT_TASKS_PER_REGION,
    };
    client_pipeline_init(&table->pipeline, table->table.name);
    return batch->tables[batch->table_count++] = table;
}

/* NULL if there is no room for another, or if the batch fails. */
static struct batch_table *table_for(struct sink_batch *batch, struct span name)
{
    for (size_t i = batch->table_count; i-- > 0;)
        if (span_equal(batch->tables[i]->given_name, name))
            return batch->tables[i];
    return batch->table_count < BATCH_TABLES_MAX ? open_table(batch, name) : NULL;
}

/* False if there is no room for another. */
static bool find_origin(struct sink_batch *batch, struct span cluster_ids, uint8_t *origin)
{
    size_t index = 0;
    while (index < batch->origin_count && !span_equal(batch->origins[index], cluster_ids))
        index++;
    if (index == BATCH_ORIGINS_MAX)
        return false;
    if (index == batch->origin_count)
        batch->origins[batch->origin_count++] = arena_copy(&batch->arena, cluster_ids);
    *origin = (uint8_t)index;
    return true;
}

static void close_tables(struct sink_batch *batch)
{
    for (size_t i = 0; i < batch->table_count; i++)
        client_pipeline_abandon(&batch->tables[i]->pipeline);
    batch->table_count = batch->origin_count = 0;
    arena_release(&batch->arena);
}

static void read_next_edit(struct sink_batch *batch)
{
    batch->has_next_edit =
        edit_reader_next(&batch->reader, &batch->next_edit, &batch->error) == EDIT_FOUND;
}

/* Returns the bytes of its record, or 0 if it cannot be encoded now. */
static size_t encode_next_edit(struct sink_batch *batch)
{
    const struct edit *next = &batch->next_edit;
    struct client_edit edit = { .row = next->row,
                                .cells = next->cells,
                                .cell_count = next->cell_count,
                                .is_delete = next->is_delete,
                                .cluster_ids = next->cluster_ids };
    struct batch_table *table = table_for(batch, next->table);
    if (table == NULL || !find_origin(batch, next->cluster_ids, &edit.origin))
        return 0;
    const size_t earlier_bytes = buffer_length(&table->encoder.records);
    struct dorsal_error error;
    if (!client_encode_edit(&table->encoder, &edit, &error)) {
        fail(batch, next->table, &error);
        return 0;
    }
    batch->cell_count += next->cell_count;
    batch->cell_bytes += next->cells.len;
    read_next_edit(batch);
    return buffer_length(&table->encoder.records) - earlier_bytes;
}

/* False if it could feed nothing. */
static bool feed_portion(struct sink_batch *batch)
{
    size_t bytes = 0;
    for (size_t added = 1; added > 0 && bytes < PORTION_BYTES && batch->has_next_edit;
         bytes += added)
        added = encode_next_edit(batch);
    for (size_t i = 0; i < batch->table_count; i++) {
        struct batch_table *table = batch->tables[i];
        if (buffer_length(&table->encoder.records) > 0)
            client_pipeline_add(&table->pipeline, buffer_span(&table->encoder.records));
        buffer_release(&table->encoder.records);
    }
    return bytes > 0;
}

static size_t unfinished_bytes(const struct sink_batch *batch)
{
    size_t bytes = 0;
    for (size_t i = 0; i < batch->table_count; i++)
        bytes += batch->tables[i]->pipeline.unfinished_bytes;
    return bytes;
}

static bool has_more_to_feed(struct sink_batch *batch)
{
    if (batch->has_failed || !batch->has_next_edit)
        return false;
    if (batch->deadline_ns == 0 || clock_monotonic_ns() < batch->deadline_ns)
        return true;
    batch->has_failed = true;
    return error_set(&batch->error, ERROR_IO, "The call's time ran out before all was applied");
}

/* Even a failed batch waits for its calls: one could otherwise overtake the edits that follow. */
static void advance(struct task *task)
{
    struct sink_batch *batch = CONTAINER_OF(task, struct sink_batch, task);
    while (has_more_to_feed(batch) && unfinished_bytes(batch) < WINDOW_BYTES) {
        if (feed_portion(batch))
            continue;
        if (unfinished_bytes(batch) > 0)
            break;
        close_tables(batch);
    }
    batch->is_task_queued = false;
    if (unfinished_bytes(batch) > 0)
        return;
    close_tables(batch);
    batch->done(batch);
}

static void rewind_reader(struct sink_batch *batch)
{
    batch->reader = (struct edit_reader){ .request = batch->request, .cells = batch->cells };
}

void sink_batch_start(struct sink_batch *batch)
{
    rewind_reader(batch);
    enum edit_status status = EDIT_FOUND;
    while (status == EDIT_FOUND)
        status = edit_reader_next(&batch->reader, &batch->next_edit, &batch->error);
    batch->has_failed = status == EDIT_REFUSED;
    if (!batch->has_failed) {
        rewind_reader(batch);
        read_next_edit(batch);
    }
    advance_soon(batch);
}

void sink_batch_abort(struct sink_batch *batch, const struct error *error)
{
    batch->has_failed = true;
    batch->error = *error;
    close_tables(batch);
    advance_soon(batch);
}
