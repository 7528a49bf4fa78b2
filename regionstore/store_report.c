/* The store's counters, added up over its regions. */
#include "regionstore/cache/block_cache.h"
#include "regionstore/store.h"
#include "regionstore/upkeep/housekeeper.h"

struct region_totals {
    uint64_t files;
    uint64_t file_bytes;
    uint64_t delayed_writes;
    uint64_t parked_writes;
    uint64_t compactions_waiting;
};

static struct region_totals add_up_regions(struct store *store)
{
    struct region_totals totals = { 0 };
    pthread_mutex_lock(&store->lock);
    const struct kept_region *kept;
    LIST_FOREACH (kept, &store->regions, link) {
        totals.files += counter_read(&kept->file_count);
        totals.file_bytes += counter_read(&kept->file_bytes);
        totals.delayed_writes += counter_read(&kept->region->backlog.delayed_writes);
        totals.parked_writes += counter_read(&kept->region->backlog.parked_writes);
        totals.compactions_waiting += kept->compaction_ticket != 0 || kept->is_compacting;
    }
    pthread_mutex_unlock(&store->lock);
    return totals;
}

void store_report(struct store *store,
                  void (*report)(void *context, const char *name, uint64_t value), void *context)
{
    static const char *const names[STORE_COUNTERS] = {
        [COUNT_FLUSHES] = "flushes",
        [COUNT_FLUSHED_BYTES] = "flushed_bytes",
        [COUNT_FLUSH_FAILURES] = "flush_failures",
        [COUNT_COMPACTIONS] = "compactions",
        [COUNT_MAJOR_COMPACTIONS] = "major_compactions",
        [COUNT_COMPACTED_BYTES] = "compacted_bytes",
        [COUNT_COMPACTION_FAILURES] = "compaction_failures",
        [COUNT_REPLAYED_CELLS] = "replayed_cells",
    };
    for (size_t i = 0; i < STORE_COUNTERS; i++)
        report(context, names[i], store->counters[i]);
    const struct region_totals totals = add_up_regions(store);
    report(context, "memstore_bytes", memory_budget_used(&store->budget));
    report(context, "store_files", totals.files);
    report(context, "store_file_bytes", totals.file_bytes);
    report(context, "compaction_queue", totals.compactions_waiting);
    report(context, "delayed_writes", totals.delayed_writes);
    report(context, "disk_full", store->keeper.is_disk_full || housekeeper_sees_stalled_wal(store));
    report(context, "parked_writes", totals.parked_writes);
    block_cache_report(store->cache, report, context);
}

uint64_t store_request_count(struct store *store)
{
    pthread_mutex_lock(&store->lock);
    uint64_t count = store->unloaded_request_count;
    const struct kept_region *kept;
    LIST_FOREACH (kept, &store->regions, link)
        count += request_counts_total(&kept->region->requests);
    pthread_mutex_unlock(&store->lock);
    return count;
}
