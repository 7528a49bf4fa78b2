#include "regionstore/region.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/printable.h"
#include "regionstore/memstore/memstore.h"
#include "regionstore/wal/wal.h"

#define COMMIT_POLL_US 200

static struct span encode_scopes(const struct table_schema *schema, struct arena *arena)
{
    struct buffer fields = { 0 };
    for (uint16_t i = 0; i < schema->family_count; i++) {
        const struct family_schema *family = &schema->families[i];
        if (family->replication_scope == 0)
            continue;
        uint8_t *room =
            buffer_reserve(&fields, WAL_REPLICATION_FIELD_BYTES_MAX + family->name_bytes);
        buffer_commit(&fields, wal_put_scope(room, family_name(family), family->replication_scope));
    }
    const struct span kept = arena_copy(arena, buffer_span(&fields));
    buffer_release(&fields);
    return kept;
}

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
    region->nonces = options->nonces;
    region->budget = options->budget;
    region->owner = options->owner;
    region->wal = options->wal;
    region->fence = options->fence;
    region->scope_fields = encode_scopes(options->schema, &region->names);
    region->cell_bytes_max = options->cell_bytes_max;
    region->keeper = options->keeper;
    region->flush_bytes = options->flush_bytes;
    region->requests = request_counts_make(MAX(options->core_count, 1));
    region->active_wal_file = NO_WAL_FILE;
    atomic_init(&region->backlog.oldest_wal_file, NO_WAL_FILE);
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
    struct region_view *view = region->view;
    memstore_destroy(view->active);
    if (view->frozen != NULL)
        memstore_destroy(view->frozen);
    region_view_destroy(view);
    free(region->kept);
    free(region->requests.lines);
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

void region_note_edits(struct region *region, int64_t now_ms)
{
    struct region_backlog *backlog = &region->backlog;
    const uint64_t noted_bytes = counter_read(&backlog->active_bytes);
    const uint64_t bytes = region_current_view(region)->active->chunks.total_bytes;
    /* The size moves a chunk at a time, so most writes end here. */
    if (bytes == noted_bytes)
        return;
    if (noted_bytes == 0)
        atomic_store(&backlog->active_since_ms, now_ms);
    counter_add(&backlog->active_bytes, bytes - noted_bytes);
    if (region->keeper != NULL)
        region->keeper->memstore_grew(region->keeper, region);
}

void region_open(struct region *region)
{
    atomic_store(&region->is_serving, true);
}

bool region_await_commits(const struct region *region, uint64_t sequence_id, struct error *error)
{
    while (atomic_load(&region->read_point) < sequence_id) {
        if (wal_is_stalled(region->wal))
            return error_set(error, ERROR_DISK_FULL, "the WAL of %s waits for room on a full disk",
                             printable(region->info.name).text);
        usleep(COMMIT_POLL_US);
    }
    return true;
}

struct closing {
    struct region *region;
    uint64_t last_sequence_id;
};

static void stop_serving(void *argument)
{
    struct closing *closing = argument;
    atomic_store(&closing->region->is_serving, false);
    write_gate_drain(closing->region);
    closing->last_sequence_id = closing->region->last_sequence_id;
}

bool region_close(struct region *region, struct error *error)
{
    struct closing closing = { .region = region };
    executor_call(region->owner, stop_serving, &closing);
    if (!region_await_commits(region, closing.last_sequence_id, error))
        return false;
    /* The last commit still uses the region after it has moved the read point. */
    executor_call(region->owner, stop_serving, &closing);
    return true;
}

bool region_check_serving(const struct region *region, struct error *error)
{
    if (!atomic_load_explicit(&region->is_serving, memory_order_acquire))
        return error_set(error, ERROR_NOT_SERVING_REGION, "%s is closed",
                         printable(region->info.name).text);
    if (region->fence != NULL)
        fence_check_if_overdue(region->fence);
    return true;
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
