#include "regionstore/region_write.h"

#include "base/cell_codec.h"
#include "base/clock.h"
#include "base/latch.h"
#include "base/printable.h"
#include "regionstore/memstore/memstore.h"
#include "regionstore/row_key.h"
#include "regionstore/version_aim.h"
#include "regionstore/wal/wal.h"

#define CELLS_PER_SLICE 1024
#define BYTES_PER_SLICE MIB
#define ROWS_PER_PREFETCH MEMSTORE_CLAIMS_MAX

/* The mutations that share one WAL entry. Those with an error are passed over. */
struct slice {
    struct mutation *first;
    struct mutation *end;
    struct wal_entry entry; /* Without the cells that skip the WAL. */
    size_t stored_bytes;
    enum durability durability;
};

static void finish(struct region_write *write)
{
    if (write->retains_region)
        region_release(write->region);
    write->finished(write);
}

void region_write_refuse(struct region_write *write, const struct error *error)
{
    version_aim_abandon(&write->aim);
    const struct error *kept = error_keep(error, write->arena);
    for (size_t i = write->applied_count; i < write->mutation_count; i++)
        if (write->mutations[i].error == NULL)
            write->mutations[i].error = kept;
    finish(write);
}

static bool check_writable(const struct region *region, struct error *error)
{
    if (!region_check_serving(region, error))
        return false;
    if (region->schema->is_read_only)
        return error_set(error, ERROR_DO_NOT_RETRY, "region is read only");
    /* Meta stays writable for as long as it can, since deleting a table makes room. */
    if (wal_is_stalled(region->wal) ||
        (region->keeper != NULL && !region->info.is_meta &&
         atomic_load_explicit(&region->keeper->is_disk_full, memory_order_relaxed)))
        return error_set(error, ERROR_DISK_FULL,
                         "The disk is full, or has less free than dorsal.disk.reserve, so writes "
                         "are refused until there is room, regionName=%s",
                         printable(region->info.name).text);
    return true;
}

static enum durability durability_of(const struct mutation *mutation, const struct region *region)
{
    if (mutation->durability != DURABILITY_USE_DEFAULT)
        return mutation->durability;
    const enum durability of_table = region->schema->durability;
    return of_table == DURABILITY_USE_DEFAULT ? DURABILITY_SYNC_WAL : of_table;
}

/* Takes and checks the next slice. False, with the error, if an atomic write must be refused. */
static bool take_slice(struct region_write *write, struct slice *slice, struct error *error)
{
    struct mutation *const end = write->mutations + write->mutation_count;
    *slice = (struct slice){ .first = write->mutations + write->applied_count };
    size_t cell_count = 0;
    size_t bytes = 0;
    for (slice->end = slice->first; slice->end < end; slice->end++) {
        if (!write->is_atomic && (cell_count >= CELLS_PER_SLICE || bytes >= BYTES_PER_SLICE))
            break;
        struct mutation *mutation = slice->end;
        mutation->row_hash = row_hash(mutation->row);
        if (mutation->error == NULL &&
            !mutation_prepare(mutation, write->region, write->arena, error)) {
            if (write->is_atomic)
                return false;
            mutation->error = error_keep(error, write->arena);
        }
        /* A Delete that needs a block ends the slice or, if it is the first, makes it wait. */
        if (mutation->is_delete && mutation->error == NULL &&
            !version_aim(&write->aim, mutation, write->region, write->arena,
                         mutation == slice->first))
            break;
        cell_count += MAX(mutation->cell_count, 1);
        bytes += mutation->encoded_bytes;
    }
    write->applied_count = (size_t)(slice->end - write->mutations);
    return true;
}

static void stamp_and_measure(struct region_write *write, struct slice *slice)
{
    struct region *region = write->region;
    struct wal_entry *entry = &slice->entry;
    entry->encoded_region_name = region->info.encoded_name;
    entry->table_name = region->info.table;
    entry->write_time_ms = region->stamps.now_ms;
    for (struct mutation *mutation = slice->first; mutation < slice->end; mutation++) {
        if (mutation->error != NULL)
            continue;
        const int64_t stamp_ms = mutation_stamp(mutation, &region->stamps, write->call_id);
        if (stamp_ms > entry->write_time_ms)
            entry->advanced_stamp_ms = MAX(entry->advanced_stamp_ms, stamp_ms);
        mutation->durability = durability_of(mutation, region);
        slice->durability = MAX(slice->durability, mutation->durability);
        slice->stored_bytes += mutation->encoded_bytes;
        if (mutation->durability == DURABILITY_SKIP_WAL)
            continue;
        entry->cell_count += mutation->cell_count;
        entry->cells.len += mutation->encoded_bytes;
    }
}

static void prefetch_rows(const struct memstore *memstore, const struct mutation *first,
                          size_t count)
{
    if (count == 1)
        return;
    struct memstore_claim claims[ROWS_PER_PREFETCH];
    for (size_t i = 0; i < count; i++)
        claims[i] = (struct memstore_claim){ memstore, first[i].row, first[i].row_hash };
    memstore_prefetch_claims(claims, count);
}

/* Returns where the entry's cells go. */
static uint8_t *begin_entry(struct region *region, const struct wal_entry *entry)
{
    if (entry->cell_count == 0)
        return NULL;
    if (region->active_wal_file == NO_WAL_FILE) {
        region->active_wal_file = wal_file_number(region->wal);
        if (region->backlog.oldest_wal_file == NO_WAL_FILE)
            region->backlog.oldest_wal_file = region->active_wal_file;
    }
    return wal_append(region->wal, entry);
}

/* The cells enter the memstore now, but stay above the read point until they commit. */
static void log_and_store(struct region *region, const struct slice *slice)
{
    uint8_t *logged = begin_entry(region, &slice->entry);
    for (const struct mutation *mutation = slice->first; mutation < slice->end; mutation++) {
        if ((mutation - slice->first) % ROWS_PER_PREFETCH == 0)
            prefetch_rows(region_current_view(region)->active, mutation,
                          MIN((size_t)(slice->end - mutation), ROWS_PER_PREFETCH));
        if (mutation->error != NULL || mutation->cell_count == 0)
            continue;
        struct memstore_row *row = memstore_claim_row(region_current_view(region)->active,
                                                      mutation->row, mutation->row_hash);
        for (uint32_t i = 0; i < mutation->cell_count; i++) {
            const struct cell *cell = &mutation->cells[i];
            const int family = table_schema_find_family(region->schema, cell->family);
            if (mutation->durability != DURABILITY_SKIP_WAL)
                logged = cell_encode(logged, cell);
            memstore_add(region_current_view(region)->active, row, cell, (uint16_t)family,
                         slice->entry.sequence_id);
        }
    }
}

static void write_slice(struct task *task);

/* Closing a region waits for its commits, but not for slices that have yet to start. */
static void retain_region(struct region_write *write)
{
    if (!write->retains_region)
        region_retain(write->region);
    write->retains_region = true;
}

static void end_slice(struct region_write *write)
{
    if (write->applied_count == write->mutation_count) {
        finish(write);
        return;
    }
    retain_region(write);
    executor_post(write->region->owner, &write->task, write_slice);
}

static void commit(struct task *task)
{
    struct region_write *write = CONTAINER_OF(task, struct region_write, task);
    struct region *region = write->region;
    /* A bulk load may have taken an id after the last slice's. */
    const uint64_t committed =
        --region->pending_slices == 0 ? region->last_sequence_id : write->sequence_id;
    atomic_store_explicit(&region->read_point, committed, memory_order_release);
    end_slice(write);
}

void region_write_proceed(struct region_write *write)
{
    struct region *region = write->region;
    struct error error;
    struct slice slice;
    if (!check_writable(region, &error) || !take_slice(write, &slice, &error)) {
        region_write_refuse(write, &error);
        return;
    }
    if (write->aim != NULL) {
        retain_region(write);
        version_aim_wait(write->aim, region->owner, &write->task, write_slice);
        return;
    }
    stamp_and_measure(write, &slice);
    if (slice.stored_bytes == 0) {
        end_slice(write);
        return;
    }

    const bool has_pending_writes = region->pending_slices++ > 0;
    write->sequence_id = slice.entry.sequence_id = ++region->last_sequence_id;
    log_and_store(region, &slice);
    region_note_edits(region, slice.entry.write_time_ms);
    write_gate_charge(&region->gate, slice.stored_bytes);
    if (slice.durability >= DURABILITY_SYNC_WAL || has_pending_writes ||
        wal_is_backlogged(region->wal))
        wal_await(region->wal, slice.durability, &write->task, commit);
    else
        commit(&write->task);
}

static void write_slice(struct task *task)
{
    struct region_write *write = CONTAINER_OF(task, struct region_write, task);
    struct error error;
    if (!check_writable(write->region, &error))
        region_write_refuse(write, &error);
    else if (write_gate_admits(write->region, write))
        region_write_proceed(write);
}

void region_write(struct region *region, struct region_write *write, int64_t now_ms)
{
    write->region = region;
    write->call_id = row_stamps_begin_call(&region->stamps, now_ms);

    /* As in HBase, one oversized cell fails the whole batch. */
    struct error error;
    for (size_t i = 0; i < write->mutation_count; i++) {
        if (!mutation_check_size(&write->mutations[i], region, &error)) {
            region_write_refuse(write, &error);
            return;
        }
    }
    write_slice(&write->task);
}

struct awaited_write {
    struct region_write write;
    struct latch finished;
};

static void start_awaited_write(struct task *task)
{
    struct region_write *write = CONTAINER_OF(task, struct region_write, task);
    region_write(write->region, write, clock_wall_ms());
}

static void wake_writer(struct region_write *write)
{
    latch_open(&CONTAINER_OF(write, struct awaited_write, write)->finished);
}

bool region_write_and_wait(struct region *region, struct mutation *mutations, size_t count,
                           struct error *error)
{
    struct arena arena = { 0 };
    struct awaited_write awaited = { .write = { .mutations = mutations,
                                                .mutation_count = count,
                                                .arena = &arena,
                                                .is_atomic = true,
                                                .finished = wake_writer,
                                                .region = region } };
    latch_init(&awaited.finished);
    executor_post(region->owner, &awaited.write.task, start_awaited_write);
    latch_await(&awaited.finished);

    const struct error *refusal = count == 0 ? NULL : mutations[0].error;
    if (refusal != NULL)
        error_format(error, refusal->kind, "%s", refusal->message);
    arena_release(&arena);
    return refusal == NULL;
}
