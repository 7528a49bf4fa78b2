#include "regionstore/region_write.h"

#include "base/clock.h"
#include "base/latch.h"
#include "base/printable.h"
#include "regionstore/prior_reads.h"
#include "regionstore/row_key.h"
#include "regionstore/wal/wal.h"
#include "regionstore/write_slice.h"

#define CELLS_PER_SLICE 128
#define BYTES_PER_SLICE (128 * KIB)

/* What a write may do before other calls get a turn, in stored cells looked at. */
#define EFFORT_PER_TURN 4096
#define EFFORT_PER_CELL_WRITTEN (EFFORT_PER_TURN / CELLS_PER_SLICE)
#define BYTES_WRITTEN_PER_EFFORT (BYTES_PER_SLICE / EFFORT_PER_TURN)

/* What it may do before it waits for the WAL to catch up. */
#define EFFORT_PER_COMMIT (8 * EFFORT_PER_TURN)

static void pass_gate(struct task *task);

static void proceed(struct task *task)
{
    region_write_proceed(CONTAINER_OF(task, struct region_write, task));
}

/* Closing a region waits for its commits, but not for slices that have yet to start. */
static void retain_region(struct region_write *write)
{
    if (!write->retains_region)
        region_retain(write->region);
    write->retains_region = true;
}

static void ask_for_another_turn(struct region_write *write)
{
    retain_region(write);
    write->task.run = pass_gate;
    if (write->give_way != NULL)
        write->give_way(write, &write->task);
    else
        executor_post(write->region->owner, &write->task, pass_gate);
}

/* Once what it has applied has committed, the write finishes or asks for another turn. */
static void end_turn(struct region_write *write)
{
    write->awaits_commits = write->open_commit_count > 0;
    if (write->awaits_commits)
        return;
    if (write->applied_count < write->mutation_count) {
        write->effort_since_commit = 0;
        ask_for_another_turn(write);
        return;
    }
    if (write->retains_region)
        region_release(write->region);
    write->finished(write);
}

static void commit(struct task *task)
{
    const struct write_commit *done = CONTAINER_OF(task, struct write_commit, task);
    struct region_write *write = done->write;
    struct region *region = write->region;
    region->pending_slices--;
    /* A commit that logged nothing may end after a bulk load has taken the next id. */
    if (done->sequence_id > atomic_load_explicit(&region->read_point, memory_order_relaxed))
        atomic_store_explicit(&region->read_point, done->sequence_id, memory_order_release);
    write->open_commit_count--;
    if (write->awaits_commits)
        end_turn(write);
}

/* Commits all that the region has applied: at once, or when the WAL has it and the fence holds. */
static void start_commit(struct region_write *write, enum durability durability)
{
    struct region *region = write->region;
    struct write_commit *pending = write->open_commit_count++ == 0
                                       ? &write->commit
                                       : arena_alloc(write->arena, sizeof *pending);
    pending->write = write;
    pending->sequence_id = region->last_sequence_id;
    if (region->pending_slices++ > 0 || durability >= DURABILITY_SYNC_WAL ||
        region->fence != NULL || wal_is_backlogged(region->wal))
        wal_await(region->wal, durability, &pending->task, commit);
    else
        commit(&pending->task);
}

static size_t slice_row_count(const struct region_write *write)
{
    return write->condition_count + write->slice_end - write->applied_count;
}

static uint64_t slice_row_hash(const struct region_write *write, size_t index)
{
    return index < write->condition_count
               ? row_hash(write->conditions[index].row)
               : write->mutations[write->applied_count + index - write->condition_count].row_hash;
}

/* The writes that queued for its rows are woken from in here. */
static void end_slice(struct region_write *write, void (*wake)(struct task *waiter))
{
    if (write->reads != NULL)
        prior_reads_end(write->reads);
    write->reads = NULL;
    for (size_t i = 0; write->holds_rows && i < slice_row_count(write); i++)
        held_rows_release(&write->region->held_rows, slice_row_hash(write, i), write, wake);
    write->holds_rows = false;
    write->applied_count = write->slice_end;
}

static void note_refusal(struct region_write *write, const struct error *error)
{
    write->refusal = error_keep(error, write->arena);
    for (size_t i = write->applied_count; i < write->mutation_count; i++)
        if (write->mutations[i].error == NULL || write->is_atomic)
            write->mutations[i].error = write->refusal;
}

void region_write_refuse(struct region_write *write, const struct error *error)
{
    note_refusal(write, error);
    end_slice(write, pass_gate);
    write->applied_count = write->mutation_count;
    end_turn(write);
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

static bool check_result_room(const struct region_write *write, struct error *error)
{
    if (write->is_client_behind != NULL &&
        atomic_load_explicit(write->is_client_behind, memory_order_relaxed))
        return error_set(error, ERROR_REGION_TOO_BUSY,
                         "The connection has too many unsent replies to take an Append's");
    return write->result_bytes_max == 0 || write->result_bytes <= write->result_bytes_max ||
           error_set(error, ERROR_MULTI_RESULT_TOO_LARGE, "Max size exceeded CellSize: %zu",
                     write->result_bytes);
}

/* If the row is held, the write queues for it. It holds none itself, so it cannot deadlock. */
static bool queues_for_row(struct region_write *write, uint64_t hash)
{
    if (!held_rows_has(&write->region->held_rows, hash))
        return false;
    retain_region(write);
    held_rows_await(&write->region->held_rows, hash, &write->task);
    return true;
}

/* Returns whether the mutation needs a read. */
static bool prepare(struct region_write *write, struct mutation *mutation)
{
    const enum error_kind outside = write->is_atomic || mutation->delta != NULL
                                        ? ERROR_WRONG_REGION
                                        : ERROR_FAILED_SANITY_CHECK;
    struct error error;
    if (mutation->error == NULL &&
        !mutation_prepare(mutation, write->region, outside, write->arena, &error))
        mutation->error = error_keep(&error, write->arena);
    return mutation->error == NULL &&
           (mutation->delta != NULL || (mutation->is_delete && version_aim_is_needed(mutation)));
}

enum slice_state {
    SLICE_QUEUED, /* The write waits for a row. */
    SLICE_NEEDS_READS,
    SLICE_READY,
};

static enum slice_state take_everything(struct region_write *write)
{
    for (size_t i = 0; i < write->condition_count; i++)
        if (queues_for_row(write, row_hash(write->conditions[i].row)))
            return SLICE_QUEUED;
    for (size_t i = 0; i < write->mutation_count; i++) {
        write->mutations[i].row_hash = row_hash(write->mutations[i].row);
        if (queues_for_row(write, write->mutations[i].row_hash))
            return SLICE_QUEUED;
    }
    for (; write->slice_end < write->mutation_count; write->slice_end++)
        prepare(write, &write->mutations[write->slice_end]);
    /* Even if there is nothing to read, since that is where a mutation's error stops them all. */
    return SLICE_NEEDS_READS;
}

static bool have_same_clusters(const struct mutation *a, const struct mutation *b)
{
    return a->cluster_id_fields == b->cluster_id_fields ||
           (a->cluster_id_fields != NULL && b->cluster_id_fields != NULL &&
            span_equal(*a->cluster_id_fields, *b->cluster_id_fields));
}

static enum slice_state take_slice(struct region_write *write)
{
    bool needs_reads = false;
    size_t cell_count = 0;
    size_t bytes = 0;
    while (write->slice_end < write->mutation_count && cell_count < CELLS_PER_SLICE &&
           bytes < BYTES_PER_SLICE) {
        struct mutation *mutation = &write->mutations[write->slice_end];
        const bool is_first = write->slice_end == write->applied_count;
        mutation->row_hash = row_hash(mutation->row);
        if (is_first && queues_for_row(write, mutation->row_hash))
            return SLICE_QUEUED;
        if (!is_first && (mutation->delta != NULL || !have_same_clusters(mutation - 1, mutation) ||
                          held_rows_has(&write->region->held_rows, mutation->row_hash)))
            break;
        needs_reads |= prepare(write, mutation);
        write->slice_end++;
        if (mutation->delta != NULL) {
            /* To HBase it is a call of its own, so an earlier Delete must not hide it. */
            write->call_id = row_stamps_begin_call(&write->region->stamps, 0);
            break;
        }
        cell_count += MAX(mutation->cell_count, 1);
        bytes += mutation->encoded_bytes;
    }
    return needs_reads ? SLICE_NEEDS_READS : SLICE_READY;
}

static void begin_reads(struct region_write *write)
{
    struct mutation *first = write->mutations + write->applied_count;
    const struct prior_needs needs = {
        .conditions = write->conditions,
        .condition_count = write->condition_count,
        .mutations = first,
        .mutation_count = write->slice_end - write->applied_count,
        .nonce = !write->is_atomic && first->delta != NULL ? first->delta->nonce : write->nonce,
        .is_atomic = write->is_atomic,
        .block_bytes = write->block_bytes,
    };
    write->reads = prior_reads_begin(&needs, write->region, write->arena);
}

static void park(struct region_write *write, enum scan_step step)
{
    struct region *region = write->region;
    retain_region(write);
    for (size_t i = 0; !write->holds_rows && i < slice_row_count(write); i++)
        held_rows_hold(&region->held_rows, slice_row_hash(write, i), write);
    write->holds_rows = true;
    counter_add(&region->backlog.parked_writes, 1);
    if (step == SCAN_BLOCKED)
        block_fetcher_start_load(&write->reads->scanner.blocks, region->owner, &write->task,
                                 pass_gate);
    else
        executor_post(region->owner, &write->task, pass_gate);
}

static void apply_slice(struct region_write *write, int64_t *effort)
{
    const struct prior_reads *reads = write->reads;
    struct write_slice slice = { .first = write->mutations + write->applied_count,
                                 .end = write->mutations + write->slice_end,
                                 .call_id = write->call_id };
    if (reads != NULL) {
        slice.put_floor_ms = write->raises_puts ? reads->checked_timestamp : 0;
        slice.nonce = reads->is_repeat ? (struct nonce){ 0 } : reads->needs.nonce;
    }
    if (reads != NULL && reads->error != NULL)
        note_refusal(write, reads->error);
    else if (reads != NULL && reads->is_condition_false)
        write->is_condition_false = true;
    else
        write_slice_apply(&slice, write->region);

    if (slice.stored_bytes > 0) {
        start_commit(write, slice.durability);
    } else if (reads != NULL &&
               (write->region->pending_slices > 0 || write->region->fence != NULL)) {
        retain_region(write);
        start_commit(write, DURABILITY_ASYNC_WAL);
    }
    write->result_bytes += slice.result_bytes;
    *effort -= (int64_t)(MAX(slice.cell_count, write->slice_end - write->applied_count) *
                             EFFORT_PER_CELL_WRITTEN +
                         slice.stored_bytes / BYTES_WRITTEN_PER_EFFORT);
}

/* False if the write has to wait. */
static bool advance_slice(struct region_write *write, int64_t *effort)
{
    if (write->reads == NULL) {
        const enum slice_state state =
            write->is_atomic ? take_everything(write) : take_slice(write);
        if (state == SLICE_QUEUED)
            return false;
        if (state == SLICE_NEEDS_READS)
            begin_reads(write);
        /* It may have passed the gate long ago, and an Append writes far more than it brings. */
        if (state == SLICE_NEEDS_READS && region_pressure(write->region) == PRESSURE_MAX) {
            park(write, SCAN_PAUSED);
            return false;
        }
    }
    const enum scan_step step =
        write->reads == NULL ? SCAN_END : prior_reads_continue(write->reads, effort);
    if (step != SCAN_END) {
        park(write, step);
        return false;
    }
    apply_slice(write, effort);
    /* They pass the gate along with this one, so that none that waits there overtakes them. */
    end_slice(write, proceed);
    return true;
}

void region_write_proceed(struct region_write *write)
{
    int64_t effort = EFFORT_PER_TURN;
    do {
        struct error error;
        if (!check_writable(write->region, &error) || !check_result_room(write, &error)) {
            region_write_refuse(write, &error);
            return;
        }
        if (!advance_slice(write, &effort))
            return;
    } while (write->applied_count < write->mutation_count && effort > 0);
    write->effort_since_commit += EFFORT_PER_TURN - effort;
    if (write->applied_count < write->mutation_count &&
        write->effort_since_commit < EFFORT_PER_COMMIT)
        ask_for_another_turn(write);
    else
        end_turn(write);
}

static void pass_gate(struct task *task)
{
    struct region_write *write = CONTAINER_OF(task, struct region_write, task);
    struct error error;
    if (!check_writable(write->region, &error))
        region_write_refuse(write, &error);
    else if (write_gate_admits(write->region, write))
        region_write_proceed(write);
}

/* As in HBase, it fails the whole run of Puts and Deletes that it is in. Returns the run's end. */
static size_t refuse_oversized(struct region_write *write, size_t index, const struct error *error)
{
    struct mutation *mutations = write->mutations;
    size_t first = index;
    size_t end = index + 1;
    while (mutations[index].delta == NULL && first > 0 && mutations[first - 1].delta == NULL)
        first--;
    while (mutations[index].delta == NULL && end < write->mutation_count &&
           mutations[end].delta == NULL)
        end++;
    const struct error *kept = error_keep(error, write->arena);
    for (size_t i = first; i < end; i++)
        if (mutations[i].error == NULL)
            mutations[i].error = kept;
    return end;
}

void region_write(struct region *region, struct region_write *write, int64_t now_ms)
{
    write->region = region;
    request_counts_add_writes(&region->requests, write->mutation_count);
    write->call_id = row_stamps_begin_call(&region->stamps, now_ms);

    struct error error;
    for (size_t i = 0; i < write->mutation_count;) {
        if (mutation_check_size(&write->mutations[i], region, &error)) {
            i++;
        } else if (write->is_atomic) {
            region_write_refuse(write, &error);
            return;
        } else {
            i = refuse_oversized(write, i, &error);
        }
    }
    pass_gate(&write->task);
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

    const struct error *refusal = awaited.write.refusal;
    if (refusal != NULL)
        error_format(error, refusal->kind, "%s", refusal->message);
    arena_release(&arena);
    return refusal == NULL;
}
