#include "control/master/upkeep.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "control/master/janitor.h"
#include "control/master/region_size.h"
#include "control/master/reshape.h"
#include "control/master/snapshots.h"
#include "control/master/switches.h"
#include "control/master/table_name.h"

/* A compaction archives its references a moment after the region has stopped using them. */
#define EAGER_SWEEPS_NS (2 * NS_PER_SECOND)
#define SWEEP_PERIOD_NS (30 * NS_PER_SECOND)
#define REQUEST_RATE_PERIOD_NS NS_PER_SECOND

void upkeep_note_files_changed(void *context, struct region *region)
{
    struct master *master = context;
    region_retain(region);
    pthread_mutex_lock(&master->notes_lock);
    buffer_append(&master->changed_regions, span_of(&region, sizeof region));
    pthread_mutex_unlock(&master->notes_lock);
}

/* NULL if there is none. The caller gets the reference. */
static struct region *take_changed_region(struct master *master)
{
    struct region *region = NULL;
    pthread_mutex_lock(&master->notes_lock);
    if (buffer_length(&master->changed_regions) > 0) {
        memcpy(&region, buffer_span(&master->changed_regions).ptr, sizeof region);
        buffer_consume(&master->changed_regions, sizeof region);
    }
    pthread_mutex_unlock(&master->notes_lock);
    return region;
}

/* One with borrowed files comes up again after its compaction. */
static bool has_outgrown_limit(struct master *master, struct region *region)
{
    if (!region->is_serving || region->schema->forbids_split ||
        table_name_is_masters_own(region->info.table) || !switch_is_on(master, SWITCH_SPLITS))
        return false;
    master_lock_tables(master);
    const struct table *table = table_set_find(&master->tables, region->info.table);
    const size_t region_count = table == NULL ? 0 : table->region_count;
    master_unlock_tables(master);
    const struct region_size size = region_size_of(master->store, region);
    return region_count > 0 && !size.has_borrowed_files &&
           size.largest_family_bytes >
               split_limit_bytes(&master->options.tuning, region->schema, region_count);
}

static void split_if_outgrown(struct master *master, struct region *region)
{
    if (!has_outgrown_limit(master, region))
        return;
    struct arena arena = { 0 };
    struct span row;
    struct error error;
    if (!region_middle_row(master->store, region, &arena, &row, &error) ||
        (row.len > 0 && !reshape_split(master, region->info.encoded_name, row, &error)))
        log_warning("cannot split %s: %s", printable(region->info.name).text, error.message);
    arena_release(&arena);
}

static void sweep(struct master *master)
{
    master_begin_change(master);
    const bool reopens = master->has_unopened_regions;
    bool are_open = true;
    for (size_t i = 0; i < master->tables.count; i++) {
        struct table *table = master->tables.tables[i];
        if (reopens && table->is_enabled)
            are_open &= master_reopen_regions(master, table->regions, table->region_count);
        struct error error;
        if (switch_is_on(master, SWITCH_JANITOR) && !janitor_sweep(master, table, &error))
            log_warning("cannot archive a former region of table %s: %s",
                        printable(table->name).text, error.message);
    }
    master->has_unopened_regions = !are_open;
    master_end_change(master);
}

static void sample_request_rate(struct master *master, uint64_t now_ns)
{
    const uint64_t elapsed_ns = now_ns - master->requests_sampled_ns;
    if (elapsed_ns < REQUEST_RATE_PERIOD_NS)
        return;
    const uint64_t count = store_request_count(master->store);
    master->requests_per_second =
        (count - master->requests_sampled) * 1000 / (elapsed_ns / NS_PER_MS);
    master->requests_sampled = count;
    master->requests_sampled_ns = now_ns;
}

static void expire_snapshots(struct master *master, uint64_t now_ns)
{
    const uint64_t period_ns = (uint64_t)master->options.tuning.store.cleaner_period_ms * NS_PER_MS;
    if (now_ns - master->snapshots_checked_ns < period_ns)
        return;
    master->snapshots_checked_ns = now_ns;
    struct error error;
    if (!master->is_stopping && switch_is_on(master, SWITCH_SNAPSHOT_CLEANUP) &&
        !snapshots_delete_expired(master, &error))
        log_warning("cannot delete the expired snapshots: %s", error.message);
}

void upkeep_run(struct master *master)
{
    const uint64_t started_ns = clock_monotonic_ns();
    sample_request_rate(master, started_ns);
    expire_snapshots(master, started_ns);
    /* Calls wait for this worker too, so a long list is left for the next turn. */
    while (!master->is_stopping &&
           clock_monotonic_ns() - started_ns < UPKEEP_PERIOD_MS * NS_PER_MS) {
        struct region *region = take_changed_region(master);
        if (region == NULL)
            break;
        split_if_outgrown(master, region);
        region_release(region);
        master->files_changed_ns = clock_monotonic_ns();
    }
    const uint64_t now_ns = clock_monotonic_ns();
    if (!master->is_stopping &&
        (master->has_unopened_regions || now_ns - master->files_changed_ns < EAGER_SWEEPS_NS ||
         now_ns - master->swept_ns > SWEEP_PERIOD_NS)) {
        sweep(master);
        master->swept_ns = now_ns;
    }
}

void upkeep_release(struct master *master)
{
    for (struct region *region; (region = take_changed_region(master)) != NULL;)
        region_release(region);
}
