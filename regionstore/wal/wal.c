/*
 * There are two batches. The owner fills one while the writer has the other,
 * and they change places when the writer is idle. A waiting task rides with the
 * batch that was filling when it came, so tasks run in order at no extra cost.
 */
#include "regionstore/wal/wal.h"

#include <semaphore.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/worker.h"
#include "regionstore/wal/wal_format.h"
#include "regionstore/wal/wal_series.h"

#define BACKLOG_BYTES (2 * MIB)

/* A batch keeps its memory for the next, unless a burst has grown it past this. */
#define KEPT_BATCH_BYTES_MAX (4 * MIB)

struct batch {
    struct buffer entries;
    struct task_queue waiters;
    bool needs_sync;
};

struct wal {
    /* Fixed at opening. */
    struct executor *owner;
    struct worker *writer;
    struct wal_series *series;
    struct fence *fence;
    bool always_syncs;
    bool syncs_before_shipping; /* Even a batch for which nothing waits. */

    /* The owner's. */
    alignas(CACHE_LINE_BYTES) struct batch filling;
    bool is_busy;         /* The relay is under way. */
    atomic_bool was_used; /* Also read by wal_finish. */
    bool is_closing;
    sem_t drained;

    /* These go round together: submit on the owner, write on the writer, complete on the owner. */
    alignas(CACHE_LINE_BYTES) struct task relay;
    struct batch submitted;
};

static void submit(struct task *relay);

static void start_relay(struct wal *wal)
{
    if (wal->is_busy)
        return;
    wal->is_busy = true;
    atomic_store_explicit(&wal->was_used, true, memory_order_relaxed);
    executor_post(wal->owner, &wal->relay, submit);
}

static void complete(struct task *relay)
{
    struct wal *wal = CONTAINER_OF(relay, struct wal, relay);
    struct batch *batch = &wal->submitted;
    if (batch->entries.capacity > KEPT_BATCH_BYTES_MAX)
        buffer_release(&batch->entries);
    buffer_truncate(&batch->entries, 0);
    batch->needs_sync = false;
    task_queue_run(&batch->waiters);

    wal->is_busy = false;
    if (buffer_length(&wal->filling.entries) > 0 || !task_queue_is_empty(&wal->filling.waiters))
        start_relay(wal);
    else if (wal->is_closing)
        sem_post(&wal->drained);
}

static void write_batch(struct task *relay)
{
    struct wal *wal = CONTAINER_OF(relay, struct wal, relay);
    const struct buffer *entries = &wal->submitted.entries;
    if (buffer_length(entries) > 0)
        wal_series_write(wal->series, entries->block + entries->start, buffer_length(entries));
    if (wal->submitted.needs_sync || wal->syncs_before_shipping)
        wal_series_sync(wal->series);
    if (wal->fence != NULL)
        fence_check(wal->fence);
    wal_series_publish(wal->series);
    executor_post(wal->owner, relay, complete);
}

static void submit(struct task *relay)
{
    struct wal *wal = CONTAINER_OF(relay, struct wal, relay);
    const struct batch spare = wal->submitted;
    wal->submitted = wal->filling;
    wal->filling = spare;
    if (buffer_length(&wal->submitted.entries) > 0 || wal->submitted.needs_sync ||
        wal->fence != NULL)
        executor_post(worker_executor(wal->writer), relay, write_batch);
    else
        complete(relay);
}

uint8_t *wal_append(struct wal *wal, const struct wal_entry *entry)
{
    assert(!wal->is_closing);
    start_relay(wal);
    return wal_encode_entry(&wal->filling.entries, entry);
}

void wal_await(struct wal *wal, enum durability durability, struct task *task,
               void (*run)(struct task *task))
{
    task->run = run;
    task_queue_push(&wal->filling.waiters, task);
    wal->filling.needs_sync |= wal->always_syncs || durability == DURABILITY_FSYNC_WAL;
    start_relay(wal);
}

bool wal_is_backlogged(const struct wal *wal)
{
    return buffer_length(&wal->filling.entries) >= BACKLOG_BYTES;
}

bool wal_is_stalled(const struct wal *wal)
{
    return wal_series_is_stalled(wal->series);
}

uint64_t wal_file_number(const struct wal *wal)
{
    return wal_series_file_number(wal->series);
}

void wal_sync(struct wal *wal)
{
    wal_series_sync(wal->series);
}

bool wal_roll(struct wal *wal, struct error *error)
{
    return wal_series_roll(wal->series, error);
}

bool wal_archive(struct wal *wal, uint64_t needed_number, struct error *error)
{
    return wal_series_archive(wal->series, needed_number, error);
}

struct wal *wal_open(const struct wal_options *options, struct error *error)
{
    struct wal_series *series = wal_series_create(options, error);
    if (series == NULL)
        return NULL;
    struct wal *wal = memory_alloc_lines(1, sizeof *wal);
    wal->owner = options->owner;
    wal->writer = worker_start(&(struct worker_options){ .name = "wal-write" });
    wal->series = series;
    wal->fence = options->fence;
    wal->always_syncs = options->always_syncs;
    wal->syncs_before_shipping = options->always_syncs && options->listener != NULL;
    sem_init(&wal->drained, 0, 0);
    return wal;
}

static void begin_draining(void *argument)
{
    struct wal *wal = argument;
    wal->is_closing = true;
    start_relay(wal);
}

void wal_finish(struct wal *wal)
{
    wal_series_lose_patience(wal->series);
    if (atomic_load_explicit(&wal->was_used, memory_order_relaxed)) {
        executor_call(wal->owner, begin_draining, wal);
        while (sem_wait(&wal->drained) != 0)
            continue; /* A signal interrupted the wait. */
    }
    worker_stop(wal->writer);
    wal->writer = NULL;
    wal_series_finish(wal->series);
}

void wal_close(struct wal *wal)
{
    if (wal->writer != NULL)
        wal_finish(wal);
    wal_series_destroy(wal->series);
    buffer_release(&wal->filling.entries);
    buffer_release(&wal->submitted.entries);
    sem_destroy(&wal->drained);
    free(wal);
}
