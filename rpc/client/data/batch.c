/* Batches, blocking and asynchronous, and the calls that are batches of one action. */
#include <stdlib.h>

#include "base/block_pool.h"
#include "base/latch.h"
#include "rpc/client/data/pipeline.h"
#include "rpc/client/data/queue.h"

/* It is the caller's, then the event loop's, then the caller's again. */
struct batch {
    struct task task;
    struct dorsal_table table;
    struct client_encoder encoder;
    struct client_pipeline pipeline;
    struct arena results;
    struct dorsal_outcome *outcomes;
    size_t count;
    const struct dorsal_error *last_error;

    struct latch latch;
    struct dorsal_queue *queue; /* NULL if the caller waits for the latch. */
    dorsal_batch_callback *done;
    void *context;
};

static void note_success(struct client_pipeline *pipeline, const struct client_record *record,
                         const struct client_answer *answer)
{
    struct batch *batch = CONTAINER_OF(pipeline, struct batch, pipeline);
    struct dorsal_outcome *outcome = &batch->outcomes[record->sequence];
    outcome->is_applied = record->kind != CLIENT_RECORD_GET && answer->verdict == CLIENT_SUCCEEDED;
    outcome->row = answer->row;
    if (outcome->row.cell_count == 0)
        outcome->row.key = bytes_of_span(arena_copy(&batch->results, client_record_row(record)));
}

static void note_failure(struct client_pipeline *pipeline, const struct client_record *record,
                         const struct dorsal_error *error)
{
    struct batch *batch = CONTAINER_OF(pipeline, struct batch, pipeline);
    batch->last_error = client_error_keep(error, batch->last_error, &batch->results);
    batch->outcomes[record->sequence] = (struct dorsal_outcome){
        .error = batch->last_error,
        .row.key = bytes_of_span(arena_copy(&batch->results, client_record_row(record))),
    };
}

static void call_back(struct task *task)
{
    struct batch *batch = CONTAINER_OF(task, struct batch, task);
    batch->done(batch->context, batch->outcomes, batch->count);
    client_queue_end_call(batch->queue);
    client_arena_free(&batch->results);
    free(batch);
}

static void end_if_finished(struct client_pipeline *pipeline)
{
    struct batch *batch = CONTAINER_OF(pipeline, struct batch, pipeline);
    if (pipeline->unfinished_bytes > 0)
        return;
    client_pipeline_release(pipeline);
    if (batch->queue != NULL)
        client_queue_post(batch->queue, &batch->task, call_back);
    else
        latch_open(&batch->latch);
}

static void run(struct task *task)
{
    struct batch *batch = CONTAINER_OF(task, struct batch, task);
    struct buffer records = batch->encoder.records; /* The batch may be gone before they are. */
    batch->outcomes = ARENA_NEW(&batch->results, struct dorsal_outcome, batch->count);
    batch->pipeline = (struct client_pipeline){
        .succeeded = note_success,
        .failed = note_failure,
        .progressed = end_if_finished,
        .connection = batch->table.connection,
        .results = &batch->results,
        .tasks_in_total = CLIENT_TASKS_IN_TOTAL,
        .tasks_per_server = CLIENT_TASKS_PER_SERVER,
        .tasks_per_region = CLIENT_TASKS_PER_REGION,
    };
    client_pipeline_init(&batch->pipeline, batch->table.name);
    client_pipeline_add(&batch->pipeline, buffer_span(&records));
    buffer_release(&records);
}

static bool prepare(struct batch *batch, const struct dorsal_table *table,
                    const struct dorsal_action *actions, size_t count, struct dorsal_error *error)
{
    batch->table = *table;
    batch->count = count;
    batch->encoder =
        (struct client_encoder){ .cluster = table->connection->cluster,
                                 .deadline_ns = client_deadline_ns(&table->connection->policy),
                                 .wants_results = true };
    struct dorsal_error cause;
    size_t valid = 0;
    while (valid < count && client_encode_action(&batch->encoder, &actions[valid], &cause))
        valid++;
    if (valid < count) {
        buffer_release(&batch->encoder.records);
        if (count == 1)
            client_error_copy(error, &cause);
        else
            client_error_format(error, cause.kind, "action %zu: %s", valid, cause.message);
    }
    block_pool_drain();
    return valid == count;
}

/* The batch has outcomes afterwards unless an action is invalid. Free its results either way. */
static bool run_and_wait(struct batch *batch, const struct dorsal_table *table,
                         const struct dorsal_action *actions, size_t count,
                         struct dorsal_error *error)
{
    *batch = (struct batch){ 0 };
    if (!prepare(batch, table, actions, count, error))
        return false;
    latch_init(&batch->latch);
    client_post(table->connection, &batch->task, run);
    latch_await(&batch->latch);
    for (size_t i = 0; i < count; i++) {
        if (batch->outcomes[i].error != NULL) {
            client_error_copy(error, batch->outcomes[i].error);
            return false;
        }
    }
    return true;
}

bool dorsal_batch(struct dorsal_table *table, const struct dorsal_action *actions, size_t count,
                  struct dorsal_outcome **outcomes, struct dorsal_error *error)
{
    struct batch batch;
    const bool succeeded = run_and_wait(&batch, table, actions, count, error);
    if (outcomes != NULL)
        *outcomes = batch.outcomes == NULL ? NULL
                                           : client_result_of(&batch.results, batch.outcomes,
                                                              count * sizeof **outcomes);
    client_arena_free(&batch.results);
    return succeeded;
}

bool dorsal_batch_async(struct dorsal_queue *queue, struct dorsal_table *table,
                        const struct dorsal_action *actions, size_t count,
                        dorsal_batch_callback *done, void *context, struct dorsal_error *error)
{
    struct batch *batch = memory_alloc(1, sizeof *batch);
    if (!prepare(batch, table, actions, count, error)) {
        free(batch);
        return false;
    }
    batch->queue = queue;
    batch->done = done;
    batch->context = context;
    client_queue_add_call(queue);
    client_post(table->connection, &batch->task, run);
    return true;
}

/* row and is_applied may be NULL. */
static bool run_one(const struct dorsal_table *table, const struct dorsal_action *action,
                    struct dorsal_row **row, bool *is_applied, struct dorsal_error *error)
{
    struct batch batch;
    const bool succeeded = run_and_wait(&batch, table, action, 1, error);
    if (is_applied != NULL)
        *is_applied = succeeded && batch.outcomes->is_applied;
    if (row != NULL)
        *row =
            succeeded ? client_result_of(&batch.results, &batch.outcomes->row, sizeof **row) : NULL;
    client_arena_free(&batch.results);
    return succeeded;
}

struct dorsal_row *dorsal_get(struct dorsal_table *table, struct dorsal_bytes row,
                              const struct dorsal_query *query, struct dorsal_error *error)
{
    struct dorsal_row *found;
    run_one(table, &(struct dorsal_action){ .row = row, .query = query }, &found, NULL, error);
    return found;
}

bool dorsal_mutate(struct dorsal_table *table, const struct dorsal_mutation *mutation,
                   struct dorsal_row **result, struct dorsal_error *error)
{
    return run_one(table, &(struct dorsal_action){ .mutations = mutation, .mutation_count = 1 },
                   result, NULL, error);
}

bool dorsal_check_and_mutate(struct dorsal_table *table, const struct dorsal_condition *condition,
                             const struct dorsal_mutation *mutations, size_t mutation_count,
                             bool *is_applied, struct dorsal_error *error)
{
    if (mutation_count == 0)
        return client_invalid(error, "there is no mutation to apply");
    const struct dorsal_action action = { .mutations = mutations,
                                          .mutation_count = mutation_count,
                                          .condition = condition };
    return run_one(table, &action, NULL, is_applied, error);
}

bool dorsal_put(struct dorsal_table *table, struct dorsal_bytes row, struct dorsal_bytes family,
                struct dorsal_bytes qualifier, struct dorsal_bytes value,
                struct dorsal_error *error)
{
    const struct dorsal_cell cell = { .family = family, .qualifier = qualifier, .value = value };
    return dorsal_mutate(table,
                         &(struct dorsal_mutation){ .row = row, .cells = &cell, .cell_count = 1 },
                         NULL, error);
}

bool dorsal_delete_row(struct dorsal_table *table, struct dorsal_bytes row,
                       struct dorsal_error *error)
{
    return dorsal_mutate(table, &(struct dorsal_mutation){ .kind = DORSAL_DELETE, .row = row },
                         NULL, error);
}

bool dorsal_increment(struct dorsal_table *table, struct dorsal_bytes row,
                      struct dorsal_bytes family, struct dorsal_bytes qualifier, int64_t amount,
                      int64_t *sum, struct dorsal_error *error)
{
    const struct dorsal_cell cell = { .family = family, .qualifier = qualifier, .amount = amount };
    const struct dorsal_mutation increment = {
        .kind = DORSAL_INCREMENT, .row = row, .cells = &cell, .cell_count = 1
    };
    struct dorsal_row *result;
    if (!dorsal_mutate(table, &increment, &result, error))
        return false;
    const bool has_sum =
        sum == NULL || dorsal_cell_counter(dorsal_row_find(result, family, qualifier), sum);
    dorsal_free(result);
    return has_sum || client_fail(error, DORSAL_ERROR_UNCERTAIN,
                                  "the Increment was applied, but the reply lacks its sum");
}
