#include "control/master/reshape.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "control/host/region_size.h"
#include "control/host/table_name.h"
#include "control/master/janitor.h"
#include "control/master/schema_change.h"
#include "control/master/switches.h"
#include "control/master/table_limits.h"
#include "regionstore/files/split.h"

/* Less than the minute for which a client waits for a reply. */
#define COMPACTION_WAIT_NS (45 * NS_PER_SECOND)
#define COMPACTION_POLL_US 10000

struct reshape {
    struct master *master;
    struct region **parents; /* Retained, and in order once they have been checked. */
    size_t parent_count;
    struct span split_row; /* Empty for a merge. */

    struct region_info plans[2];
    struct region *heirs[2];
    size_t heir_count;

    struct arena arena;
    struct error *error;
};

static bool is_split(const struct reshape *reshape)
{
    return reshape->heir_count == 2;
}

static bool refuse(const struct reshape *reshape, const struct region *region, const char *cause)
{
    return error_set(reshape->error, is_split(reshape) ? ERROR_DO_NOT_RETRY : ERROR_MERGE_REGION,
                     "%s NOT %s: %s", region->info.encoded_name.ptr,
                     is_split(reshape) ? "splittable" : "mergeable", cause);
}

/* Preconditions. */

static bool add_parent(struct reshape *reshape, struct span encoded_name)
{
    struct master *master = reshape->master;
    master_lock_tables(master);
    struct region *region = region_map_find(master->host->regions, encoded_name);
    if (region != NULL) {
        region_retain(region);
        reshape->parents[reshape->parent_count++] = region;
    }
    master_unlock_tables(master);
    return region != NULL || error_set(reshape->error, ERROR_UNKNOWN_REGION,
                                       "No RegionState found for %s", printable(encoded_name).text);
}

/* Under either lock. */
static struct table *find_open_table(const struct reshape *reshape)
{
    struct table *table =
        schema_find_enabled_table(reshape->master, reshape->parents[0]->info.table, reshape->error);
    if (table == NULL && is_split(reshape))
        return NULL;
    for (size_t i = 0; i < reshape->parent_count; i++) {
        if (table == NULL || !reshape->parents[i]->is_serving) {
            error_format(
                reshape->error, is_split(reshape) ? ERROR_REGION_NOT_OPEN : ERROR_MERGE_REGION,
                "%s is not OPEN; state=CLOSED", reshape->parents[i]->info.encoded_name.ptr);
            return NULL;
        }
    }
    return table;
}

static bool check_open(const struct reshape *reshape)
{
    master_lock_tables(reshape->master);
    const bool is_open = find_open_table(reshape) != NULL;
    master_unlock_tables(reshape->master);
    return is_open;
}

/* A merged region's row is all that records its parents, so they must go before it does. */
static bool sweep_merge_parents(const struct reshape *reshape, const struct region *region,
                                bool *are_gone)
{
    master_begin_change(reshape->master);
    struct table *table = find_open_table(reshape);
    const bool is_swept = table != NULL && janitor_sweep(reshape->master, table, reshape->error);
    *are_gone = true;
    for (const struct parent *parent = is_swept ? table->parents : NULL; parent != NULL;
         parent = parent->next)
        *are_gone &= !span_equal(parent->merged_row, region->info.name);
    master_end_change(reshape->master);
    return is_swept;
}

/* A reference cannot point at another reference. */
static bool await_own_files(const struct reshape *reshape, struct region *region,
                            uint64_t deadline_ns)
{
    struct master *master = reshape->master;
    for (bool has_asked = false;; usleep(COMPACTION_POLL_US)) {
        bool is_ready = false;
        if (!check_open(reshape))
            return false;
        if (!region_size_of(master->host->store, region).has_borrowed_files) {
            if (!sweep_merge_parents(reshape, region, &is_ready))
                return false;
        } else if (region->schema->forbids_compaction) {
            return refuse(reshape, region, "it has references, and COMPACTION_ENABLED is false");
        } else if (!has_asked &&
                   store_compaction_state(master->host->store, region) == COMPACTION_NONE) {
            store_request_compaction(master->host->store, region, EVERY_FAMILY, true);
            has_asked = true;
        }
        if (is_ready)
            return true;
        if (master->host->is_stopping || clock_monotonic_ns() > deadline_ns)
            return refuse(reshape, region, "it has references until its compaction is over");
    }
}

static bool prepare_parents(const struct reshape *reshape)
{
    const uint64_t deadline_ns = clock_monotonic_ns() + COMPACTION_WAIT_NS;
    for (size_t i = 0; i < reshape->parent_count; i++)
        if (!await_own_files(reshape, reshape->parents[i], deadline_ns))
            return false;
    for (size_t i = 0; i < reshape->parent_count; i++)
        if (!store_flush(reshape->master->host->store, reshape->parents[i], reshape->error))
            return false;
    return true;
}

/* The change itself, under the change lock. */

/* Of the rows of meta with one start key, clients take that with the highest id. */
static void plan_heirs(struct reshape *reshape)
{
    uint64_t id = (uint64_t)catalog_next_edit_ms(&reshape->master->catalog);
    for (size_t i = 0; i < reshape->parent_count; i++)
        id = MAX(id, reshape->parents[i]->info.id + 1);
    const struct region_info *first = &reshape->parents[0]->info;
    const struct span end_key = reshape->parents[reshape->parent_count - 1]->info.end_key;
    reshape->plans[0] = region_info_make(&reshape->arena, first->table, first->start_key,
                                         is_split(reshape) ? reshape->split_row : end_key, id);
    reshape->plans[1] =
        region_info_make(&reshape->arena, first->table, reshape->split_row, end_key, id);
}

static bool write_heirs(struct reshape *reshape)
{
    struct master *master = reshape->master;
    const struct region_info *plans = reshape->plans;
    struct region_directory *parents =
        ARENA_NEW(&reshape->arena, struct region_directory, reshape->parent_count);
    for (size_t i = 0; i < reshape->parent_count; i++)
        parents[i] = host_directory_of(master->host, reshape->parents[i]);
    const int64_t now_ms = clock_wall_ms();
    if (!(is_split(reshape)
              ? split_region_files(parents, &plans[0], &plans[1], now_ms, reshape->error)
              : merge_region_files(parents, reshape->parent_count, plans, now_ms, reshape->error)))
        return false;

    const struct root_directory *root = master->host->options.root;
    const char *directory = table_directory_path(root->path, plans[0].table, &reshape->arena);
    for (size_t i = 0; i < reshape->heir_count; i++) {
        if (!root_directory_write_region(root, directory, &plans[i], reshape->error))
            return false;
        reshape->heirs[i] =
            store_load_region(master->host->store, &plans[i], parents->schema, reshape->error);
        if (reshape->heirs[i] == NULL)
            return false;
    }
    return true;
}

static bool commit(struct reshape *reshape, struct table *table)
{
    struct parent *parents = ARENA_NEW(&reshape->arena, struct parent, reshape->parent_count);
    for (size_t i = 0; i < reshape->parent_count; i++) {
        parents[i].info = reshape->parents[i]->info;
        if (!is_split(reshape)) {
            parents[i].merged_row = reshape->plans[0].name;
            parents[i].merge_column =
                span_of_text(arena_format(&reshape->arena, MERGE_COLUMN_PREFIX "%04zu", i));
        }
    }
    struct catalog *catalog = &reshape->master->catalog;
    if (!(is_split(reshape)
              ? catalog_put_split(catalog, &parents->info, reshape->heirs, reshape->error)
              : catalog_put_merge(catalog, parents, reshape->parent_count, reshape->heirs[0],
                                  reshape->error)))
        return false;
    for (size_t i = 0; i < reshape->parent_count; i++)
        table_add_parent(table, &parents[i]);
    return true;
}

static void serve_heirs(const struct reshape *reshape, struct table *table)
{
    struct master *master = reshape->master;
    master_lock_tables(master);
    table_replace_regions(table, table_find_region(table, reshape->parents[0]->info.encoded_name),
                          reshape->parent_count, reshape->heirs, reshape->heir_count);
    host_map_regions(master->host, reshape->heirs, reshape->heir_count);
    host_unmap_regions(master->host, reshape->parents, reshape->parent_count);
    master_publish_tables(master);
    master_unlock_tables(master);
    master_reopen_regions(master, reshape->heirs, reshape->heir_count);
    store_unload_regions(master->host->store, reshape->parents, reshape->parent_count);
}

static void roll_back(const struct reshape *reshape)
{
    for (size_t i = 0; i < reshape->heir_count; i++)
        if (reshape->heirs[i] != NULL)
            store_unload_region(reshape->master->host->store, reshape->heirs[i]);
    master_reopen_regions(reshape->master, reshape->parents, reshape->parent_count);
}

static bool replace_parents(struct reshape *reshape)
{
    struct master *master = reshape->master;
    struct error *error = reshape->error;
    struct table *table = find_open_table(reshape);
    if (table == NULL ||
        (is_split(reshape) && !limits_check_split(master, table, reshape->split_row, error)))
        return false;
    plan_heirs(reshape);
    const struct span names[] = { reshape->plans[0].encoded_name, reshape->plans[1].encoded_name };
    if (!master_record_intent(
            master, &(struct intent){ table->name, names, .region_count = reshape->heir_count },
            error))
        return false;

    const bool is_committed =
        master_close_regions(master, reshape->parents, reshape->parent_count, error) &&
        write_heirs(reshape) && commit(reshape, table);
    if (is_committed)
        serve_heirs(reshape, table);
    else
        roll_back(reshape);
    master_tidy_up(master);
    return is_committed;
}

static bool carry_out(struct reshape *reshape)
{
    master_begin_change(reshape->master);
    const bool is_done = replace_parents(reshape);
    master_end_change(reshape->master);
    return is_done;
}

static void release(struct reshape *reshape)
{
    for (size_t i = 0; i < reshape->parent_count; i++)
        region_release(reshape->parents[i]);
    arena_release(&reshape->arena);
}

/* Splits. */

static bool check_split_row(const struct reshape *reshape)
{
    const struct region_info *info = &reshape->parents[0]->info;
    const struct span row = reshape->split_row;
    if (row.len == 0)
        return error_set(reshape->error, ERROR_DO_NOT_RETRY,
                         "Region not splittable because bestSplitPoint = null: it is too small. "
                         "Name a split row");
    if (span_equal(row, info->start_key))
        return error_set(reshape->error, ERROR_DO_NOT_RETRY, "Split row is equal to startkey: %s",
                         printable(row).text);
    return region_info_contains(info, row) ||
           error_set(reshape->error, ERROR_DO_NOT_RETRY,
                     "Split row is not inside region key range splitKey:%s region: %s",
                     printable(row).text, printable(info->name).text);
}

static bool split(struct reshape *reshape)
{
    struct master *master = reshape->master;
    struct region *parent = reshape->parents[0];
    if (!switch_is_on(master, SWITCH_SPLITS))
        return error_set(reshape->error, ERROR_DO_NOT_RETRY,
                         "Split region %s failed due to split switch off",
                         printable(parent->info.name).text);
    if (parent->schema->forbids_split)
        return error_set(reshape->error, ERROR_DO_NOT_RETRY,
                         "Split region %s failed as region split is disabled for the table",
                         printable(parent->info.name).text);
    if (table_name_is_masters_own(parent->info.table))
        return refuse(reshape, parent, "its table keeps one region");
    if (split_policy_of(&master->host->options.tuning, parent->schema) == SPLIT_POLICY_DISABLED)
        return refuse(reshape, parent, "its table has DisabledRegionSplitPolicy");
    const bool chooses_row = reshape->split_row.len == 0;
    if (!check_open(reshape) || (!chooses_row && !check_split_row(reshape)) ||
        !prepare_parents(reshape))
        return false;
    if (chooses_row && !(region_middle_row(master->host->store, parent, &reshape->arena,
                                           &reshape->split_row, reshape->error) &&
                         check_split_row(reshape)))
        return false;
    if (!carry_out(reshape))
        return false;
    log_info("split %s at %s", printable(parent->info.name).text,
             printable(reshape->split_row).text);
    return true;
}

bool reshape_split(struct master *master, struct span encoded_name, struct span row,
                   struct error *error)
{
    struct region *parent;
    struct reshape reshape = {
        .master = master, .parents = &parent, .split_row = row, .heir_count = 2, .error = error
    };
    const bool is_done = add_parent(&reshape, encoded_name) && split(&reshape);
    release(&reshape);
    return is_done;
}

/* Merges. */

static int by_start_key(const void *a, const void *b)
{
    return span_compare((*(struct region *const *)a)->info.start_key,
                        (*(struct region *const *)b)->info.start_key);
}

static bool check_neighbours(const struct region_info *lower, const struct region_info *upper,
                             bool is_forcible, struct error *error)
{
    if (!span_equal(lower->table, upper->table))
        return error_set(error, ERROR_MERGE_REGION,
                         "Can't merge regions from different tables: %s, %s",
                         printable(lower->name).text, printable(upper->name).text);
    if (lower == upper)
        return error_set(error, ERROR_MERGE_REGION,
                         "Duplicate regions specified; cannot merge a region to itself");
    return (lower->end_key.len > 0 && span_equal(lower->end_key, upper->start_key)) ||
           error_set(error, ERROR_MERGE_REGION, "Unable to merge non-adjacent regions '%s', '%s'%s",
                     lower->encoded_name.ptr, upper->encoded_name.ptr,
                     is_forcible ? ": forcing that is not implemented in Dorsal" : "");
}

static bool merge(struct reshape *reshape, bool is_forcible)
{
    struct region **parents = reshape->parents;
    if (!switch_is_on(reshape->master, SWITCH_MERGES))
        return error_set(reshape->error, ERROR_DO_NOT_RETRY,
                         "Merge of %s failed because merge switch is off",
                         parents[0]->info.encoded_name.ptr);
    if (parents[0]->schema->forbids_merge)
        return error_set(reshape->error, ERROR_DO_NOT_RETRY,
                         "Merge of %s failed as region merge is disabled for the table",
                         parents[0]->info.encoded_name.ptr);
    qsort(parents, reshape->parent_count, sizeof *parents, by_start_key);
    for (size_t i = 1; i < reshape->parent_count; i++)
        if (!check_neighbours(&parents[i - 1]->info, &parents[i]->info, is_forcible,
                              reshape->error))
            return false;
    if (!prepare_parents(reshape) || !carry_out(reshape))
        return false;
    log_info("merged %zu regions into %s", reshape->parent_count,
             printable(reshape->plans[0].name).text);
    return true;
}

bool reshape_merge(struct master *master, const struct span *encoded_names, size_t count,
                   bool is_forcible, struct error *error)
{
    if (count < 2 || count > TABLE_REGIONS_MAX)
        return error_set(error, ERROR_MERGE_REGION,
                         "Need two Regions at least to run a Merge, and at most %d",
                         TABLE_REGIONS_MAX);
    struct reshape reshape = { .master = master, .heir_count = 1, .error = error };
    reshape.parents = ARENA_NEW(&reshape.arena, struct region *, count);
    bool is_found = true;
    for (size_t i = 0; is_found && i < count; i++)
        is_found = add_parent(&reshape, encoded_names[i]);
    const bool is_done = is_found && merge(&reshape, is_forcible);
    release(&reshape);
    return is_done;
}
