#include "regionstore/store_controls.h"

#include "regionstore/upkeep/upkeep.h"

bool store_switch_compactions(struct store *store, bool is_on)
{
    pthread_mutex_lock(&store->lock);
    const bool was_on = !store->are_compactions_off;
    store->are_compactions_off = !is_on;
    pthread_mutex_unlock(&store->lock);
    if (!is_on)
        store_clear_compaction_queue(store);
    return was_on;
}

void store_clear_compaction_queue(struct store *store)
{
    pthread_mutex_lock(&store->lock);
    struct kept_region *kept;
    LIST_FOREACH (kept, &store->regions, link) {
        kept->compaction_ticket = 0;
        memset(kept->requests, REQUEST_NONE, kept->region->schema->family_count);
        atomic_store(&kept->region->backlog.file_pressure, 0);
    }
    pthread_mutex_unlock(&store->lock);
}

struct eviction store_evict_blocks(struct store *store, struct region *region)
{
    struct store_files files = store_list_files(store, region);
    const struct eviction eviction = block_cache_evict(store->cache, files.files, files.count);
    store_files_release(&files);
    return eviction;
}
