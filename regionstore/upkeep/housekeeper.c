#include "regionstore/upkeep/housekeeper.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/worker.h"
#include "regionstore/files/archive.h"
#include "regionstore/memstore/spare_pages.h"
#include "regionstore/upkeep/compactor.h"
#include "regionstore/upkeep/flusher.h"
#include "regionstore/wal/wal.h"
#include "regionstore/wal/wal_archive.h"

/* With less free than this many reserves, the archives keep nothing that they need not. */
#define TIGHT_RESERVES 4
#define COMPLAINT_PERIOD_NS (10 * NS_PER_SECOND)
#define SPARE_PAGE_LIFE_MS 10000

/* Every chore is tried again at the next tick, and a lasting fault must not flood the log. */
static void complain_unless(bool is_well, struct store *store, const struct error *error)
{
    if (is_well || clock_monotonic_ns() < store->next_complaint_ns)
        return;
    store->next_complaint_ns = clock_monotonic_ns() + COMPLAINT_PERIOD_NS;
    log_warning("%s", error->message);
}

static bool has_period_passed(uint64_t *next_ns, int64_t period_ms)
{
    const uint64_t now_ns = clock_monotonic_ns();
    if (now_ns < *next_ns)
        return false;
    *next_ns = now_ns + (uint64_t)period_ms * NS_PER_MS;
    return true;
}

static void archive_wals(struct store *store, struct wal_group *group)
{
    if (group->wal == NULL)
        return;
    /* Read first: a region notes its file before its edit can be in one that is finished. */
    uint64_t needed = wal_file_number(group->wal);
    pthread_mutex_lock(&store->lock);
    needed = MIN(needed, group->abandoned_wal_file);
    const struct kept_region *kept;
    LIST_FOREACH (kept, &store->regions, link) {
        const uint64_t oldest = kept->region->backlog.oldest_wal_file;
        if (kept->group == group)
            needed = MIN(needed, oldest);
    }
    pthread_mutex_unlock(&store->lock);
    struct error error;
    complain_unless(wal_archive(group->wal, needed, &error), store, &error);
}

/*
 * A former server's directory stays until the start is over. Until then hbase:meta
 * may name that server, and HBase would never assign its regions without it.
 */
static void archive_former_wals(struct store *store)
{
    pthread_mutex_lock(&store->lock);
    const bool is_start_over =
        store->is_stopping ? store->last_opening_ns != 0 : flusher_is_start_over(store);
    bool is_flushed[2] = { store->has_replayed[false], store->has_replayed[true] };
    const struct kept_region *kept;
    LIST_FOREACH (kept, &store->regions, link)
        is_flushed[kept->region->info.is_meta] &= !kept->needs_former_logs;
    pthread_mutex_unlock(&store->lock);
    if (!is_start_over)
        return;

    struct error error;
    struct former_wals *former = &store->former;
    const bool is_well =
        (!is_flushed[true] || former_wals_archive(former, true, &error)) &&
        (!is_flushed[false] || former_wals_archive(former, false, &error)) &&
        (!is_flushed[true] || !is_flushed[false] || former_wals_remove_directories(former, &error));
    complain_unless(is_well, store, &error);
}

static bool try_to_clean(struct store *store, int64_t wal_ttl_ms, int64_t file_ttl_ms,
                         struct error *error)
{
    if (store->options.is_member)
        return true;
    struct file_system *fs = store->options.file_system;
    const char *root = store->options.root;
    const int64_t now_ms = clock_wall_ms();
    pthread_mutex_lock(&store->cleaning_lock);
    const bool has_cleaned_wals =
        wal_archive_expire(fs, root, &store->options.wal_listener, now_ms - wal_ttl_ms, error);
    const bool has_cleaned_files = archive_clean(fs, root, file_ttl_ms, now_ms, error);
    pthread_mutex_unlock(&store->cleaning_lock);
    return has_cleaned_wals && has_cleaned_files;
}

static void clean(struct store *store, int64_t wal_ttl_ms, int64_t file_ttl_ms)
{
    struct error error;
    complain_unless(try_to_clean(store, wal_ttl_ms, file_ttl_ms, &error), store, &error);
}

bool store_clean_archives(struct store *store, struct error *error)
{
    const struct store_settings *settings = &store->options.settings;
    return try_to_clean(store, settings->old_wal_ttl_ms, settings->archive_ttl_ms, error);
}

/* UINT64_MAX if that cannot be told; the WAL still guards against a disk that is really full. */
static uint64_t free_bytes_of(struct store *store)
{
    struct file_system *fs = store->options.file_system;
    struct error error;
    uint64_t bytes = UINT64_MAX;
    complain_unless(fs->free_space(fs, store->options.root, &bytes, &error), store, &error);
    return bytes;
}

bool housekeeper_sees_stalled_wal(const struct store *store)
{
    for (unsigned i = 0; i <= store->options.owner_count; i++)
        if (store->groups[i].wal != NULL && wal_is_stalled(store->groups[i].wal))
            return true;
    return false;
}

static void watch_disk(struct store *store)
{
    const uint64_t reserve_bytes = (uint64_t)store->options.settings.disk_reserve_bytes;
    uint64_t free_bytes = free_bytes_of(store);
    if (free_bytes / TIGHT_RESERVES < reserve_bytes || housekeeper_sees_stalled_wal(store)) {
        clean(store, 0, 0);
        free_bytes = free_bytes_of(store);
    }
    const bool is_full = free_bytes < reserve_bytes;
    if (atomic_exchange(&store->keeper.is_disk_full, is_full) == is_full)
        return;
    if (is_full)
        log_error("refusing writes: %s has %" PRIu64 " bytes free, less than dorsal.disk.reserve",
                  store->options.root, free_bytes);
    else
        log_info("accepting writes again: %s has room", store->options.root);
}

/* Time alone can make a major compaction due, expire a file, or end the pause after a failure. */
static void consider_compactions(struct store *store)
{
    size_t count = 0;
    struct kept_region *kept;
    pthread_mutex_lock(&store->lock);
    LIST_FOREACH (kept, &store->regions, link)
        count++;
    struct region **regions = memory_alloc(count, sizeof *regions);
    count = 0;
    LIST_FOREACH (kept, &store->regions, link) {
        region_retain(kept->region);
        regions[count++] = kept->region;
    }
    pthread_mutex_unlock(&store->lock);
    for (size_t i = 0; i < count; i++) {
        compactor_consider(regions[i]->kept);
        region_release(regions[i]);
    }
    free(regions);
}

static void tick(void *context)
{
    struct store *store = context;
    const struct store_settings *settings = &store->options.settings;
    flusher_check(store);
    for (unsigned i = 0; i <= store->options.owner_count; i++)
        archive_wals(store, &store->groups[i]);
    archive_former_wals(store);
    watch_disk(store);
    if (has_period_passed(&store->next_cleaning_ns, settings->cleaner_period_ms))
        clean(store, settings->old_wal_ttl_ms, settings->archive_ttl_ms);
    if (has_period_passed(&store->next_compaction_check_ns, settings->compaction_check_ms))
        consider_compactions(store);
    if (has_period_passed(&store->next_shedding_ns, SPARE_PAGE_LIFE_MS))
        spare_pages_shed_unused(store->budget.spares);
}

void housekeeper_start(struct store *store)
{
    const struct store_settings *settings = &store->options.settings;
    has_period_passed(&store->next_cleaning_ns, settings->cleaner_period_ms);
    has_period_passed(&store->next_compaction_check_ns, settings->compaction_check_ms);
    watch_disk(store);
    store->housekeeper = worker_start(&(struct worker_options){
        .name = "store-upkeep", .tick = tick, .context = store, .period_ms = store->tick_ms });
}

void housekeeper_stop(struct store *store)
{
    if (store->housekeeper == NULL)
        return;
    worker_stop(store->housekeeper);
    store->housekeeper = NULL;
    store->next_complaint_ns = 0;
    for (unsigned i = 0; i <= store->options.owner_count; i++) {
        if (store->groups[i].wal != NULL)
            wal_finish(store->groups[i].wal);
        archive_wals(store, &store->groups[i]);
    }
    archive_former_wals(store);
}
