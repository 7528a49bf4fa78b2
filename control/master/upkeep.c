#include "control/master/upkeep.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "control/host/growth.h"
#include "control/host/loads.h"
#include "control/master/janitor.h"
#include "control/master/reshape.h"
#include "control/master/snapshots.h"
#include "control/master/switches.h"

/* A compaction archives its references a moment after the region has stopped using them. */
#define EAGER_SWEEPS_NS (2 * NS_PER_SECOND)
#define SWEEP_PERIOD_NS (30 * NS_PER_SECOND)

static void split_if_outgrown(struct master *master, struct region *region)
{
    if (!switch_is_on(master, SWITCH_SPLITS))
        return;
    struct arena arena = { 0 };
    const struct span row = host_due_split_row(master->host, region, &arena);
    struct error error;
    if (row.len > 0 && !reshape_split(master, region->info.encoded_name, row, &error))
        log_warning("cannot split %s: %s", printable(region->info.name).text, error.message);
    arena_release(&arena);
}

static void sweep(struct master *master)
{
    master_begin_change(master);
    const bool reopens = master->host->trouble != NULL;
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
    master->host->trouble = are_open ? NULL : UNOPENED_REGIONS;
    master_end_change(master);
}

static void expire_snapshots(struct master *master, uint64_t now_ns)
{
    const uint64_t period_ns =
        (uint64_t)master->host->options.tuning.store.cleaner_period_ms * NS_PER_MS;
    if (now_ns - master->snapshots_checked_ns < period_ns)
        return;
    master->snapshots_checked_ns = now_ns;
    struct error error;
    if (!master->host->is_stopping && switch_is_on(master, SWITCH_SNAPSHOT_CLEANUP) &&
        !snapshots_delete_expired(master, &error))
        log_warning("cannot delete the expired snapshots: %s", error.message);
}

void upkeep_run(struct master *master)
{
    const uint64_t started_ns = clock_monotonic_ns();
    load_sample_request_rate(master->host);
    expire_snapshots(master, started_ns);
    /* Calls wait for this worker too, so a long list is left for the next turn. */
    while (!master->host->is_stopping &&
           clock_monotonic_ns() - started_ns < UPKEEP_PERIOD_MS * NS_PER_MS) {
        struct region *region = host_take_changed_region(master->host);
        if (region == NULL)
            break;
        split_if_outgrown(master, region);
        region_release(region);
        master->files_changed_ns = clock_monotonic_ns();
    }
    const uint64_t now_ns = clock_monotonic_ns();
    if (!master->host->is_stopping &&
        (master->host->trouble != NULL || now_ns - master->files_changed_ns < EAGER_SWEEPS_NS ||
         now_ns - master->swept_ns > SWEEP_PERIOD_NS)) {
        sweep(master);
        master->swept_ns = now_ns;
    }
}
