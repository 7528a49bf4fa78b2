/*
 * The buffered mutator. Callers encode their mutations into a buffer under the lock; a full buffer
 * goes to the event loop as a parcel, whose pipeline does the rest. So a row costs its caller one
 * lock and one copy, and no allocation.
 */
#include <stdlib.h>

#include "base/block_pool.h"
#include "base/clock.h"
#include "base/printable.h"
#include "rpc/client/data/pipeline.h"

#define DEFAULT_BUFFER_BYTES (2 * MIB)
#define DEFAULT_BACKLOG_BUFFERS 4
#define BUFFER_BYTES_MAX GIB

struct parcel {
    struct task task;
    struct dorsal_mutator *mutator;
    struct buffer records;
};

struct dorsal_mutator {
    /* Constant. */
    struct dorsal_table table;
    size_t buffer_bytes;
    size_t backlog_bytes;
    uint32_t flush_period_ms;

    /* Under the lock. */
    pthread_mutex_t lock;
    pthread_cond_t progressed;
    struct client_encoder encoder;
    struct task_queue spare_parcels; /* Their buffers are empty, and their pages are mapped. */
    size_t posted_bytes;             /* In parcels that the loop has yet to open. */
    size_t pipeline_bytes;           /* Unfinished there. */
    size_t kept_bytes;
    size_t flusher_count; /* Adding waits for them, or they might never end. */
    struct task timer_task;
    bool is_timer_set;
    struct dorsal_failure *failures;
    size_t failure_count;
    size_t final_failure_count; /* The first so many are of mutations that are not kept. */
    struct arena failure_arena;

    /* The event loop's. */
    struct client_pipeline pipeline;
    size_t opened_bytes; /* Of posted_bytes, but not yet reported. */
    struct client_timer timer;
};

static struct dorsal_mutator *mutator_of(struct client_pipeline *pipeline)
{
    return CONTAINER_OF(pipeline, struct dorsal_mutator, pipeline);
}

/* Under the lock. */
static size_t unfinished_bytes(const struct dorsal_mutator *mutator)
{
    return mutator->posted_bytes + mutator->pipeline_bytes;
}

/* Under the lock. Kept mutations alone make nobody wait, since no progress would end that. */
static bool must_adders_wait(const struct dorsal_mutator *mutator)
{
    return mutator->flusher_count > 0 ||
           (unfinished_bytes(mutator) > 0 &&
            unfinished_bytes(mutator) + mutator->kept_bytes >= mutator->backlog_bytes);
}

static void note_failure(struct client_pipeline *pipeline, const struct client_record *record,
                         const struct dorsal_error *error)
{
    struct dorsal_mutator *mutator = mutator_of(pipeline);
    pthread_mutex_lock(&mutator->lock);
    const size_t count = mutator->failure_count++;
    if ((count & (count - 1)) == 0) /* The room doubles at each power of two. */
        mutator->failures =
            memory_resize(mutator->failures, MAX(2 * count, 1), sizeof *mutator->failures);
    const struct dorsal_failure failure = {
        .row = bytes_of_span(arena_copy(&mutator->failure_arena, client_record_row(record))),
        .sequence = record->sequence,
        .error = client_error_keep(error, count == 0 ? NULL : mutator->failures[count - 1].error,
                                   &mutator->failure_arena),
    };
    mutator->failures[count] = failure;
    if (!client_pipeline_keeps(pipeline, record, error)) {
        mutator->failures[count] = mutator->failures[mutator->final_failure_count];
        mutator->failures[mutator->final_failure_count++] = failure;
    }
    pthread_mutex_unlock(&mutator->lock);
}

static void report_progress(struct client_pipeline *pipeline)
{
    struct dorsal_mutator *mutator = mutator_of(pipeline);
    pthread_mutex_lock(&mutator->lock);
    mutator->posted_bytes -= mutator->opened_bytes;
    mutator->opened_bytes = 0;
    mutator->pipeline_bytes = pipeline->unfinished_bytes;
    mutator->kept_bytes = buffer_length(&pipeline->kept.records);
    if (unfinished_bytes(mutator) == 0 || !must_adders_wait(mutator))
        pthread_cond_broadcast(&mutator->progressed);
    pthread_mutex_unlock(&mutator->lock);
}

static void open_parcel(struct task *task)
{
    struct parcel *parcel = CONTAINER_OF(task, struct parcel, task);
    struct dorsal_mutator *mutator = parcel->mutator;
    mutator->opened_bytes = buffer_length(&parcel->records);
    client_pipeline_add(&mutator->pipeline, buffer_span(&parcel->records));

    buffer_truncate(&parcel->records, 0);
    pthread_mutex_lock(&mutator->lock);
    task_queue_push(&mutator->spare_parcels, &parcel->task);
    pthread_mutex_unlock(&mutator->lock);
}

/* Under the lock, which keeps the parcels in order. */
static void post_buffer(struct dorsal_mutator *mutator)
{
    if (buffer_length(&mutator->encoder.records) == 0)
        return;
    struct task *spare = task_queue_pop(&mutator->spare_parcels);
    struct parcel *parcel =
        spare != NULL ? CONTAINER_OF(spare, struct parcel, task) : memory_alloc(1, sizeof *parcel);
    const struct buffer full = mutator->encoder.records;
    mutator->encoder.records = parcel->records;
    buffer_reserve(&mutator->encoder.records, buffer_length(&full));
    mutator->posted_bytes += buffer_length(&full);
    parcel->mutator = mutator;
    parcel->records = full;
    client_post(mutator->table.connection, &parcel->task, open_parcel);
}

static void flush_on_time(struct client_timer *timer)
{
    struct dorsal_mutator *mutator = CONTAINER_OF(timer, struct dorsal_mutator, timer);
    pthread_mutex_lock(&mutator->lock);
    mutator->is_timer_set = false;
    post_buffer(mutator);
    pthread_mutex_unlock(&mutator->lock);
}

static void set_timer(struct task *task)
{
    struct dorsal_mutator *mutator = CONTAINER_OF(task, struct dorsal_mutator, timer_task);
    client_timer_set(&mutator->table.connection->cluster->loop, &mutator->timer,
                     clock_monotonic_ns() + mutator->flush_period_ms * NS_PER_MS, flush_on_time);
}

static void call_on_loop(struct dorsal_mutator *mutator, void (*function)(void *mutator))
{
    executor_call(&mutator->table.connection->cluster->loop.executor, function, mutator);
}

static void start(void *argument)
{
    struct dorsal_mutator *mutator = argument;
    client_pipeline_init(&mutator->pipeline, mutator->table.name);
}

static uint32_t limit_or(uint32_t given, uint32_t usual)
{
    return given == 0 ? usual : given;
}

struct dorsal_mutator *dorsal_mutator_open(struct dorsal_table *table,
                                           const struct dorsal_mutator_options *options,
                                           struct dorsal_error *error)
{
    static const struct dorsal_mutator_options defaults = { 0 };
    options = options != NULL ? options : &defaults;
    if (options->buffer_bytes > BUFFER_BYTES_MAX) {
        client_error_format(error, DORSAL_ERROR_INVALID, "a mutator's buffer is at most 1 GiB");
        return NULL;
    }
    struct dorsal_mutator *mutator = memory_alloc(1, sizeof *mutator);
    mutator->table = *table;
    mutator->buffer_bytes =
        options->buffer_bytes == 0 ? DEFAULT_BUFFER_BYTES : options->buffer_bytes;
    mutator->backlog_bytes = options->backlog_bytes == 0
                                 ? DEFAULT_BACKLOG_BUFFERS * mutator->buffer_bytes
                                 : options->backlog_bytes;
    mutator->flush_period_ms = options->flush_period_ms;
    mutator->encoder.cluster = table->connection->cluster;
    buffer_reserve(&mutator->encoder.records, MIN(mutator->buffer_bytes, DEFAULT_BUFFER_BYTES));
    pthread_mutex_init(&mutator->lock, NULL);
    pthread_cond_init(&mutator->progressed, NULL);
    mutator->pipeline = (struct client_pipeline){
        .failed = note_failure,
        .progressed = report_progress,
        .connection = table->connection,
        .tasks_in_total = limit_or(options->tasks_in_total, CLIENT_TASKS_IN_TOTAL),
        .tasks_per_server = limit_or(options->tasks_per_server, CLIENT_TASKS_PER_SERVER),
        .tasks_per_region = limit_or(options->tasks_per_region, CLIENT_TASKS_PER_REGION),
        .keeps_failed_rows = options->keeps_failed_rows,
    };
    call_on_loop(mutator, start);
    return mutator;
}

/* Under the lock. */
static bool has_no_failures(const struct dorsal_mutator *mutator, struct dorsal_error *error)
{
    if (mutator->failure_count == 0)
        return true;
    const struct dorsal_failure *first = mutator->failures;
    if (error != NULL) {
        client_error_format(error, DORSAL_ERROR_ROWS_FAILED,
                            "%zu mutation%s failed; row '%.60s': %s", mutator->failure_count,
                            mutator->failure_count == 1 ? "" : "s",
                            printable(span_of_bytes(first->row)).text, first->error->message);
        memcpy(error->exception, first->error->exception, sizeof error->exception);
        memcpy(error->server, first->error->server, sizeof error->server);
    }
    return false;
}

static bool add_under_lock(struct dorsal_mutator *mutator, const struct dorsal_mutation *mutation,
                           struct dorsal_error *error)
{
    while (must_adders_wait(mutator))
        pthread_cond_wait(&mutator->progressed, &mutator->lock);
    if (!has_no_failures(mutator, error))
        return false;
    if (mutator->kept_bytes >= mutator->backlog_bytes)
        return client_fail(error, DORSAL_ERROR_ROWS_FAILED,
                           "the backlog is full of failed mutations: flush or discard them");

    const size_t capacity = mutator->encoder.records.capacity;
    if (!client_encode_mutation(&mutator->encoder, mutation, error))
        return false;
    if (mutator->encoder.records.capacity != capacity)
        block_pool_drain();
    if (buffer_length(&mutator->encoder.records) >= mutator->buffer_bytes) {
        post_buffer(mutator);
        block_pool_drain();
    } else if (mutator->flush_period_ms > 0 && !mutator->is_timer_set) {
        mutator->is_timer_set = true;
        client_post(mutator->table.connection, &mutator->timer_task, set_timer);
    }
    return true;
}

bool dorsal_mutator_add(struct dorsal_mutator *mutator, const struct dorsal_mutation *mutation,
                        struct dorsal_error *error)
{
    pthread_mutex_lock(&mutator->lock);
    const bool is_taken = add_under_lock(mutator, mutation, error);
    pthread_mutex_unlock(&mutator->lock);
    return is_taken;
}

/* Under the lock. */
static void drain(struct dorsal_mutator *mutator)
{
    while (unfinished_bytes(mutator) > 0)
        pthread_cond_wait(&mutator->progressed, &mutator->lock);
}

/* With nothing unfinished, no later record of their rows is ahead of them. */
static void retry_kept(void *argument)
{
    struct dorsal_mutator *mutator = argument;
    if (mutator->pipeline.unfinished_bytes > 0)
        return; /* Another flush has just done this. */
    struct buffer records = client_kept_rows_take(&mutator->pipeline.kept);

    /* Their untaken failures are outdated. Those of other mutations still hold. */
    pthread_mutex_lock(&mutator->lock);
    mutator->failure_count = mutator->final_failure_count;
    if (mutator->failure_count == 0)
        arena_release(&mutator->failure_arena);
    mutator->pipeline_bytes = buffer_length(&records);
    pthread_mutex_unlock(&mutator->lock);
    client_pipeline_add(&mutator->pipeline, buffer_span(&records));
    buffer_release(&records);
}

bool dorsal_mutator_flush(struct dorsal_mutator *mutator, struct dorsal_error *error)
{
    pthread_mutex_lock(&mutator->lock);
    mutator->flusher_count++;
    if (mutator->kept_bytes > 0) {
        post_buffer(mutator);
        drain(mutator);
        pthread_mutex_unlock(&mutator->lock);
        call_on_loop(mutator, retry_kept);
        pthread_mutex_lock(&mutator->lock);
    }
    post_buffer(mutator);
    drain(mutator);
    const bool succeeded =
        has_no_failures(mutator, error) &&
        (mutator->kept_bytes == 0 ||
         client_fail(error, DORSAL_ERROR_ROWS_FAILED, "failed mutations are still kept"));
    mutator->flusher_count--;
    pthread_cond_broadcast(&mutator->progressed);
    pthread_mutex_unlock(&mutator->lock);
    block_pool_drain();
    return succeeded;
}

static int compare_failures(const void *a, const void *b)
{
    const uint64_t left = ((const struct dorsal_failure *)a)->sequence;
    const uint64_t right = ((const struct dorsal_failure *)b)->sequence;
    return (left > right) - (left < right);
}

struct dorsal_failures *dorsal_mutator_take_failures(struct dorsal_mutator *mutator)
{
    pthread_mutex_lock(&mutator->lock);
    struct dorsal_failure *items = mutator->failures;
    struct dorsal_failures taken = { .count = mutator->failure_count };
    struct arena arena = mutator->failure_arena;
    mutator->failures = NULL;
    mutator->failure_count = mutator->final_failure_count = 0;
    mutator->failure_arena = (struct arena){ 0 };
    pthread_mutex_unlock(&mutator->lock);

    if (taken.count > 0) {
        qsort(items, taken.count, sizeof *items, compare_failures);
        taken.items =
            (const void *)arena_copy(&arena, span_of(items, taken.count * sizeof *items)).ptr;
    }
    free(items);
    struct dorsal_failures *result =
        taken.count == 0 ? NULL : client_result_of(&arena, &taken, sizeof taken);
    client_arena_free(&arena);
    return result;
}

static void discard_kept(void *argument)
{
    struct dorsal_mutator *mutator = argument;
    client_kept_rows_release(&mutator->pipeline.kept);
    pthread_mutex_lock(&mutator->lock);
    mutator->final_failure_count = mutator->failure_count;
    pthread_mutex_unlock(&mutator->lock);
    report_progress(&mutator->pipeline);
}

void dorsal_mutator_discard_failed(struct dorsal_mutator *mutator)
{
    call_on_loop(mutator, discard_kept);
}

static void stop(void *argument)
{
    struct dorsal_mutator *mutator = argument;
    client_timer_cancel(&mutator->table.connection->cluster->loop, &mutator->timer);
    client_pipeline_release(&mutator->pipeline);
    buffer_release(&mutator->encoder.records);
    for (struct task *spare; (spare = task_queue_pop(&mutator->spare_parcels)) != NULL;) {
        struct parcel *parcel = CONTAINER_OF(spare, struct parcel, task);
        buffer_release(&parcel->records);
        free(parcel);
    }
}

bool dorsal_mutator_close(struct dorsal_mutator *mutator, struct dorsal_failures **failures,
                          struct dorsal_error *error)
{
    if (failures != NULL)
        *failures = NULL;
    if (mutator == NULL)
        return true;
    const bool succeeded = dorsal_mutator_flush(mutator, error);
    call_on_loop(mutator, stop);
    struct dorsal_failures *taken = dorsal_mutator_take_failures(mutator);
    if (failures != NULL)
        *failures = taken;
    else
        dorsal_free(taken);
    pthread_cond_destroy(&mutator->progressed);
    pthread_mutex_destroy(&mutator->lock);
    free(mutator);
    return succeeded;
}
