/*
 * A region's edits are replayed in the order of their sequence ids, so a flush in
 * mid-course can say which of them it holds. The WALs have that order, taken oldest
 * first. A file of recovered edits is replayed before the first WAL entry that is
 * newer than all of it. An edit that comes twice does no harm.
 */
#include "regionstore/upkeep/recovery.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/cell_codec.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "base/wire.h"
#include "regionstore/row_key.h"
#include "regionstore/upkeep/flush.h"
#include "regionstore/upkeep/replay_batch.h"
#include "regionstore/upkeep/view_change.h"
#include "regionstore/wal/wal_format.h"
#include "regionstore/wal/wal_replay.h"

/* Others may have spent the budget, and then a flush after each edit would not help. */
#define OPENING_FLUSH_BYTES_MIN (4 * MIB)

/* Fields of HBase's CompactionDescriptor. */
enum {
    COMPACTED_FAMILY = 3,
    COMPACTED_INPUT = 4,
};

struct target {
    struct span encoded_name;
    struct kept_region *kept;
    uint64_t *flushed_ids; /* For each family: cells up to this id are in its files. */
    uint64_t replayed_id;
    bool has_used_logs;
    bool has_met_unknown_family;
};

struct recovery {
    struct store *store;
    struct wal_replay_options options;
    struct target *targets; /* In order of name. */
    size_t target_count;
    struct target *latest;
    enum recovery_source source;
    uint64_t cell_count;
    struct replay_batch batch;
    struct arena arena;
};

static int compare_targets(const void *left, const void *right)
{
    return span_compare(((const struct target *)left)->encoded_name,
                        ((const struct target *)right)->encoded_name);
}

/* NULL for a region that was deleted, split or merged. */
static struct target *find_target(struct recovery *recovery, struct span encoded_name)
{
    if (recovery->latest == NULL || !span_equal(recovery->latest->encoded_name, encoded_name))
        recovery->latest =
            bsearch(&(struct target){ .encoded_name = encoded_name }, recovery->targets,
                    recovery->target_count, sizeof *recovery->targets, compare_targets);
    return recovery->latest;
}

static void note_flushed_ids(struct target *target)
{
    const struct region_view *view = region_current_view(target->kept->region);
    for (size_t i = 0; i < view->file_count; i++) {
        uint64_t *flushed_id = &target->flushed_ids[view->files[i]->family];
        *flushed_id = MAX(*flushed_id, view->files[i]->max_sequence_id);
    }
}

static void advance_sequence(const struct target *target)
{
    struct region *region = target->kept->region;
    region->last_sequence_id = MAX(region->last_sequence_id, target->replayed_id);
    atomic_store(&region->read_point, region->last_sequence_id);
}

static uint64_t bytes_of(const struct target *target)
{
    return counter_read(&target->kept->region->backlog.active_bytes);
}

static bool flush_largest(struct recovery *recovery, struct error *error)
{
    replay_batch_empty(&recovery->batch);
    struct target *largest = recovery->targets;
    for (size_t i = 1; i < recovery->target_count; i++)
        if (bytes_of(&recovery->targets[i]) > bytes_of(largest))
            largest = &recovery->targets[i];
    if (bytes_of(largest) == 0)
        return true;

    struct kept_region *kept = largest->kept;
    advance_sequence(largest);
    pthread_mutex_lock(&kept->flush_lock);
    view_freeze(kept);
    /* The region's own last id may be that of another family's file, and so far ahead. */
    kept->frozen_sequence_id = largest->replayed_id;
    const bool is_flushed = flush_frozen(kept, error);
    pthread_mutex_unlock(&kept->flush_lock);
    note_flushed_ids(largest);
    return is_flushed;
}

static bool replay_cell(struct recovery *recovery, struct target *target,
                        const struct wal_entry *entry, const struct cell *cell, struct error *error)
{
    struct region *region = target->kept->region;
    if (cell->timestamp > entry->write_time_ms && cell->timestamp <= entry->advanced_stamp_ms)
        row_stamps_restore(&region->stamps, row_hash(cell->row), cell->timestamp,
                           recovery->batch.now_ms);

    const int family = table_schema_find_family(region->schema, cell->family);
    if (family < 0 && !target->has_met_unknown_family) {
        target->has_met_unknown_family = true;
        log_warning("skipping the logged cells of family %s, which %s no longer has",
                    printable(cell->family).text, printable(region->info.name).text);
    }
    /* The floor counts for a family that was deleted with its files, and then added again. */
    if (family < 0 || entry->sequence_id <= target->flushed_ids[family] ||
        entry->sequence_id <= target->kept->floor_sequence_id)
        return true;
    if (!region_check_row(region, cell->row, ERROR_IO, error))
        return false;
    if (cell->timestamp < 0 || !cell_type_is_known(cell->type))
        return error_set(error, ERROR_IO, "edit %" PRIu64 " of %s has a bad timestamp or type",
                         entry->sequence_id, printable(region->info.name).text);

    replay_batch_add(&recovery->batch,
                     &(struct replayed_cell){ region, *cell, row_hash(cell->row),
                                              entry->sequence_id, (uint16_t)family });
    target->has_used_logs = true;
    recovery->cell_count++;
    return true;
}

/* A file counts as replayed from its start, so that its own entries do not begin it again. */
static bool replay_edits_before(struct recovery *recovery, struct target *target,
                                uint64_t sequence_id, struct error *error)
{
    struct kept_region *kept = target->kept;
    while (kept->replayed_edits_file_count < kept->edits_file_count) {
        const struct edits_file *file = &kept->edits_files[kept->replayed_edits_file_count];
        if (file->last_sequence_id >= sequence_id)
            break;
        kept->replayed_edits_file_count++;
        target->has_used_logs = true;
        if (!wal_replay_file(&recovery->options, file->path, error))
            return false;
    }
    return true;
}

/* Even if the entry's cells have been flushed, its caller may yet retry. */
static void restore_nonce(struct nonce_table *nonces, const struct wal_entry *entry)
{
    struct span cells = entry->cells;
    struct cell first;
    const bool has_one_cell = cell_decode(&cells, &first) && cells.len == 0;
    nonce_table_add(nonces, entry->nonce, entry->sequence_id, has_one_cell ? &first : NULL);
}

static bool needs_flush(const struct recovery *recovery, const struct target *target)
{
    const bool may_flush =
        recovery->source == RECOVER_OTHER_WALS ||
        (recovery->source == RECOVER_AT_OPENING && bytes_of(target) >= OPENING_FLUSH_BYTES_MIN);
    return may_flush && memory_budget_is_spent(&recovery->store->budget);
}

static bool replay_entry(void *context, const struct wal_entry *entry, struct error *error)
{
    struct recovery *recovery = context;
    struct target *target = find_target(recovery, entry->encoded_region_name);
    if (target == NULL)
        return true;
    if (!replay_edits_before(recovery, target, entry->sequence_id, error))
        return false;
    if (entry->nonce.value != 0)
        restore_nonce(recovery->store->nonces, entry);

    struct span cells = entry->cells;
    const bool is_held = replay_batch_hold(&recovery->batch, &cells);
    for (struct cell cell; cell_decode(&cells, &cell);)
        if (!replay_cell(recovery, target, entry, &cell, error))
            return false;
    if (!is_held)
        replay_batch_empty(&recovery->batch);
    target->replayed_id = MAX(target->replayed_id, entry->sequence_id);
    return !needs_flush(recovery, target) || flush_largest(recovery, error);
}

static void retire_file(struct target *target, struct span family_name, struct span name)
{
    struct kept_region *kept = target->kept;
    const int family = table_schema_find_family(kept->region->schema, family_name);
    const struct region_view *view = region_current_view(kept->region);
    for (size_t i = 0; i < view->file_count; i++) {
        struct store_file *file = view->files[i];
        if (file->family != family || !span_equal(span_of_text(file->name), name))
            continue;
        store_file_retain(file);
        store_files_add(&kept->replaced, file);
        view_replace_files(kept, NO_FILES, (struct file_run){ &file, 1 });
        kept->is_tidy = false;
        target->has_used_logs = true;
        return;
    }
}

/* HBase logs a compaction once its result is in place, and may die before the inputs have left. */
static bool replay_marker(void *context, const struct wal_entry *entry, struct error *error)
{
    struct target *target = find_target(context, entry->encoded_region_name);
    struct span cells = entry->cells;
    struct cell marker;
    if (target == NULL || !cell_decode(&cells, &marker) ||
        !span_equal(marker.qualifier, WAL_COMPACTION_MARKER))
        return true;
    struct span family = { 0 };
    for (struct wire_field field; marker.value.len > 0;) {
        if (!wire_take_field(&marker.value, &field))
            return error_set(error, ERROR_IO,
                             "the compaction marker %" PRIu64 " of %s is malformed",
                             entry->sequence_id, printable(target->kept->region->info.name).text);
        if (field.tag == WIRE_BYTES(COMPACTED_FAMILY))
            family = field.bytes;
        else if (field.tag == WIRE_BYTES(COMPACTED_INPUT))
            retire_file(target, family, field.bytes);
    }
    return true;
}

static void make_targets(struct recovery *recovery, struct region *const *regions, size_t count)
{
    recovery->targets = ARENA_NEW(&recovery->arena, struct target, count);
    recovery->target_count = count;
    for (size_t i = 0; i < count; i++) {
        recovery->targets[i] = (struct target){
            .encoded_name = regions[i]->info.encoded_name,
            .kept = regions[i]->kept,
            .flushed_ids = ARENA_NEW(&recovery->arena, uint64_t, regions[i]->schema->family_count),
        };
        note_flushed_ids(&recovery->targets[i]);
    }
    qsort(recovery->targets, count, sizeof *recovery->targets, compare_targets);
}

static void finish_targets(struct recovery *recovery)
{
    replay_batch_empty(&recovery->batch);
    pthread_mutex_lock(&recovery->store->lock);
    for (size_t i = 0; i < recovery->target_count; i++) {
        advance_sequence(&recovery->targets[i]);
        recovery->targets[i].kept->needs_former_logs |= recovery->targets[i].has_used_logs;
    }
    pthread_mutex_unlock(&recovery->store->lock);
    store_count(recovery->store, COUNT_REPLAYED_CELLS, recovery->cell_count);
}

bool recovery_run(struct store *store, enum recovery_source source, struct region *const *regions,
                  size_t count, struct error *error)
{
    struct recovery *recovery = memory_alloc(1, sizeof *recovery);
    recovery->store = store;
    recovery->source = source;
    recovery->batch.now_ms = clock_wall_ms();
    recovery->options = (struct wal_replay_options){
        .file_system = store->options.file_system,
        .skips_errors = store->options.settings.replay_skips_errors,
        .handle = replay_entry,
        .handle_marker = replay_marker,
        .context = recovery,
    };
    make_targets(recovery, regions, count);

    bool is_well =
        source == RECOVER_NO_WALS || source == RECOVER_AT_OPENING ||
        wal_replay_former(&recovery->options, &store->former, source == RECOVER_META_WALS, error);
    for (size_t i = 0; is_well && i < count; i++)
        is_well = replay_edits_before(recovery, &recovery->targets[i], UINT64_MAX, error);
    if (is_well)
        finish_targets(recovery);
    for (size_t i = 0; i < count; i++)
        regions[i]->kept->is_half_recovered |= !is_well;
    arena_release(&recovery->arena);
    free(recovery);
    return is_well;
}
