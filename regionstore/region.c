#include "regionstore/region.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/cell_codec.h"
#include "base/latch.h"
#include "base/printable.h"
#include "regionstore/memstore/memstore.h"
#include "regionstore/row_key.h"
#include "regionstore/wal/wal.h"

struct region *region_create(const struct region_options *options)
{
    const struct region_info *info = options->info;
    struct region *region = memory_alloc_lines(1, sizeof *region);
    region->info =
        region_info_make(&region->names, info->table, info->start_key, info->end_key, info->id);
    region->schema =
        memory_copy(span_of(options->schema, table_schema_bytes(options->schema->family_count)));
    struct region_view *view = memory_alloc(1, sizeof *view);
    view->active = memstore_create(options->budget, info->is_meta);
    atomic_init(&region->view, view);
    region->cache = options->cache;
    region->budget = options->budget;
    region->owner = options->owner;
    region->wal = options->wal;
    region->cell_bytes_max = options->cell_bytes_max;
    /* To a client, a read point of 0 means "none", so even an empty region's is higher. */
    region->last_sequence_id = 1;
    atomic_init(&region->read_point, 1);
    atomic_init(&region->references, 1);
    return region;
}

void region_retain(struct region *region)
{
    atomic_fetch_add(&region->references, 1);
}

static void reclaim(struct rcu_retired *retired)
{
    struct region *region = CONTAINER_OF(retired, struct region, retired);
    memstore_destroy(region_current_view(region)->active);
    free(region->view);
    row_stamps_release(&region->stamps);
    arena_release(&region->names);
    free(region->schema);
    free(region);
}

void region_release(struct region *region)
{
    if (atomic_fetch_sub(&region->references, 1) == 1)
        rcu_retire(&region->retired, reclaim);
}

static bool replay_cell(struct region *region, const struct wal_entry *entry,
                        const struct cell *cell, int64_t now_ms, struct error *error)
{
    const int family = region_find_family(region, cell->family, error);
    if (family < 0 || !region_check_row(region, cell->row, ERROR_IO, error))
        return false;
    if (cell->timestamp < 0 || (cell->type != CELL_PUT && !cell_type_is_delete(cell->type)))
        return error_set(error, ERROR_IO, "a cell has a bad timestamp or type");

    const uint64_t hash = row_hash(cell->row);
    memstore_add(region_current_view(region)->active,
                 memstore_claim_row(region_current_view(region)->active, cell->row, hash), cell,
                 (uint16_t)family, entry->sequence_id);
    if (cell->timestamp > entry->write_time_ms && cell->timestamp <= entry->advanced_stamp_ms)
        row_stamps_restore(&region->stamps, hash, cell->timestamp, now_ms);
    return true;
}

bool region_replay(struct region *region, const struct wal_entry *entry, int64_t now_ms,
                   struct error *error)
{
    struct span cells = entry->cells;
    for (uint32_t i = 0; i < entry->cell_count; i++) {
        struct cell cell;
        if (!cell_decode(&cells, &cell))
            return error_set(error, ERROR_IO, "edit %" PRIu64 " has a malformed cell",
                             entry->sequence_id);
        if (!replay_cell(region, entry, &cell, now_ms, error))
            return false;
    }
    region->last_sequence_id = MAX(region->last_sequence_id, entry->sequence_id);
    atomic_store(&region->read_point, region->last_sequence_id);
    return true;
}

void region_open(struct region *region)
{
    atomic_store(&region->is_serving, true);
}

struct closing {
    struct task task;
    struct region *region;
    struct latch drained;
};

static void end_close(struct task *task)
{
    latch_open(&CONTAINER_OF(task, struct closing, task)->drained);
}

static void begin_close(struct task *task)
{
    struct region *region = CONTAINER_OF(task, struct closing, task)->region;
    atomic_store(&region->is_serving, false);
    wal_await(region->wal, DURABILITY_SYNC_WAL, task, end_close);
}

void region_close(struct region *region)
{
    struct closing closing = { .region = region };
    latch_init(&closing.drained);
    executor_post(region->owner, &closing.task, begin_close);
    latch_await(&closing.drained);
}

bool region_check_serving(const struct region *region, struct error *error)
{
    return atomic_load_explicit(&region->is_serving, memory_order_acquire) ||
           error_set(error, ERROR_NOT_SERVING_REGION, "%s is closed",
                     printable(region->info.name).text);
}

bool region_check_row(const struct region *region, struct span row, enum error_kind outside,
                      struct error *error)
{
    if (row.len == 0 || row.len > ROW_BYTES_MAX)
        return error_set(error, ERROR_DO_NOT_RETRY, "Row length %zu is not between 1 and %d",
                         row.len, ROW_BYTES_MAX);
    return region_info_contains(&region->info, row) ||
           error_set(error, outside, "Requested row out of range: '%s' is not in region %s",
                     printable(row).text, printable(region->info.name).text);
}

int region_find_family(const struct region *region, struct span family, struct error *error)
{
    const int index = table_schema_find_family(region->schema, family);
    if (index < 0)
        error_format(error, ERROR_NO_SUCH_COLUMN_FAMILY,
                     "Column family %s does not exist in region %s", printable(family).text,
                     printable(region->info.name).text);
    return index;
}
