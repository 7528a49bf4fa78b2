/* The store as a whole: its start and its stop. */
#include "regionstore/store.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/worker.h"
#include "regionstore/cache/block_cache.h"
#include "regionstore/memstore/memstore.h"
#include "regionstore/memstore/spare_pages.h"
#include "regionstore/nonce_table.h"
#include "regionstore/upkeep/compactor.h"
#include "regionstore/upkeep/flusher.h"
#include "regionstore/upkeep/housekeeper.h"
#include "regionstore/upkeep/recovery.h"
#include "regionstore/wal/wal.h"
#include "regionstore/wal/wal_replay.h"

#define TICK_MS_MAX 250

static struct compaction_settings compaction_settings_of(const struct store_settings *settings)
{
    return (struct compaction_settings){
        .files_min = settings->compaction_files_min,
        .files_max = settings->compaction_files_max,
        .ratio = settings->compaction_ratio,
        .small_file_bytes = settings->compaction_bytes_min > 0 ? settings->compaction_bytes_min
                                                               : settings->flush_bytes,
        .file_bytes_max = settings->compaction_bytes_max,
        .blocking_files = settings->blocking_file_count,
        .major_period_ms = settings->major_period_ms,
        .major_jitter = settings->major_jitter,
    };
}

static size_t measure_empty_memstore(void)
{
    struct memory_budget budget = { 0 };
    struct memstore *memstore = memstore_create(&budget, false);
    const size_t bytes = memory_budget_used(&budget);
    memstore_destroy(memstore);
    return bytes;
}

static void share_memory(struct store *store)
{
    const struct store_settings *settings = &store->options.settings;
    const size_t total_bytes = (size_t)settings->memory_budget_bytes;
    store->budget.limit_bytes = (size_t)((double)total_bytes * settings->memstore_fraction);
    store->budget.spares = spare_pages_create();
    store->meta_budget.limit_bytes = SIZE_MAX;
    store->empty_memstore_bytes = measure_empty_memstore();
    store->cache = block_cache_create(total_bytes - store->budget.limit_bytes,
                                      (unsigned)settings->cache_threads);
}

struct store *store_create(const struct store_options *options)
{
    const struct store_settings *settings = &options->settings;
    struct store *store = memory_alloc_lines(1, sizeof *store);
    store->options = *options;
    if (options->is_member) {
        store->fence = fence_create(options->file_system, options->root, options->server_name);
        store->options.file_system = fence_file_system(store->fence);
    }
    store->compaction_settings = compaction_settings_of(settings);
    store->tick_ms =
        (uint32_t)MIN(MIN(settings->cleaner_period_ms, settings->compaction_check_ms), TICK_MS_MAX);
    share_memory(store);
    store->nonces = nonce_table_create((size_t)settings->nonce_bytes);
    store->former = (struct former_wals){ .fs = options->file_system,
                                          .root = options->root,
                                          .server_name = options->server_name };
    store->groups = memory_alloc(options->owner_count + 1, sizeof *store->groups);
    for (unsigned i = 0; i <= options->owner_count; i++)
        store->groups[i] = (struct wal_group){ .owner = options->owners[i % options->owner_count],
                                               .abandoned_wal_file = NO_WAL_FILE };

    pthread_mutex_init(&store->lock, NULL);
    pthread_mutex_init(&store->cleaning_lock, NULL);
    pthread_cond_init(&store->compactions_changed, NULL);
    sem_init(&store->flush_may_be_due, 0, 0);
    store->sleeper = worker_start(&(struct worker_options){ .name = "store-throttle" });
    store->keeper.sleeper = worker_executor(store->sleeper);
    store->keeper.memstore_grew = flusher_note_growth;
    store->keeper.block_multiplier = (uint64_t)settings->block_multiplier;
    store->keeper.busy_wait_ns = (uint64_t)settings->busy_wait_ms * NS_PER_MS;
    flusher_start(store);
    compactor_start(store);
    return store;
}

/* A member has none: the other directories are those of live servers, or the master's to split. */
static bool find_former_wals(struct store *store, struct error *error)
{
    if (store->options.is_member)
        return true;
    store->has_found_former = store->has_found_former || former_wals_find(&store->former, error);
    return store->has_found_former;
}

bool store_check_logs(struct store *store, struct error *error)
{
    const struct wal_replay_options headers_only = { .file_system = store->options.file_system };
    return find_former_wals(store, error) &&
           wal_replay_former(&headers_only, &store->former, true, error) &&
           wal_replay_former(&headers_only, &store->former, false, error);
}

bool store_recover(struct store *store, bool is_meta, struct region *const *regions, size_t count,
                   struct error *error)
{
    if (!find_former_wals(store, error) ||
        !recovery_run(store, is_meta ? RECOVER_META_WALS : RECOVER_OTHER_WALS, regions, count,
                      error) ||
        (!is_meta && !former_wals_adopt(&store->former, error)))
        return false;
    pthread_mutex_lock(&store->lock);
    store->has_replayed[is_meta] = true;
    pthread_mutex_unlock(&store->lock);
    return true;
}

bool store_open_group(struct store *store, struct wal_group *group, struct error *error)
{
    if (group->wal != NULL)
        return true;
    const struct former_wals *former = &store->former;
    const struct store_settings *settings = &store->options.settings;
    const struct wal_listener *listener = &store->options.wal_listener;
    const bool is_meta = group == &store->groups[store->options.owner_count];
    const struct wal_options options = {
        .file_system = store->options.file_system,
        .root = store->options.root,
        .server_name = store->options.server_name,
        .group = is_meta ? WAL_GROUP_META : (int)(group - store->groups),
        .owner = group->owner,
        .always_syncs = settings->wal_always_syncs,
        .roll_bytes = (uint64_t)settings->wal_roll_bytes,
        .roll_period_ms = (uint64_t)settings->wal_roll_period_ms,
        .newest_former_ms =
            former->count > 0 ? (int64_t)former->wals[former->count - 1].time_ms : 0,
        .listener = is_meta || listener->created == NULL ? NULL : listener,
        .fence = store->fence,
    };
    group->wal = wal_open(&options, error);
    return group->wal != NULL;
}

bool store_begin_writing(struct store *store, struct error *error)
{
    if (!find_former_wals(store, error) ||
        (store->fence != NULL && !fence_raise(store->fence, error)))
        return false;
    const unsigned count = store->options.owner_count + (store->options.is_member ? 0 : 1);
    for (unsigned i = 0; i < count; i++)
        if (!store_open_group(store, &store->groups[i], error))
            return false;
    housekeeper_start(store);
    return true;
}

bool store_roll_wals(struct store *store, struct error *error)
{
    for (unsigned i = 0; i <= store->options.owner_count; i++)
        if (store->groups[i].wal != NULL && !wal_roll(store->groups[i].wal, error))
            return false;
    return true;
}

struct file_system *store_file_system(struct store *store)
{
    return store->options.file_system;
}

static void do_nothing(void *argument)
{
    (void)argument;
}

static void await_owners(const struct store *store)
{
    for (unsigned i = 0; store->last_opening_ns != 0 && i < store->options.owner_count; i++)
        executor_call(store->options.owners[i], do_nothing, NULL);
}

void store_stop(struct store *store)
{
    pthread_mutex_lock(&store->lock);
    const bool was_stopped = store->is_stopping;
    store->is_stopping = true;
    pthread_mutex_unlock(&store->lock);
    if (was_stopped)
        return;
    flusher_stop(store);
    compactor_stop(store);
    housekeeper_stop(store);
    if (store->fence != NULL)
        fence_stop_watching(store->fence);
    /* A gate's task holds its region until it has come back from the sleeper. */
    worker_stop(store->sleeper);
    await_owners(store);
}

void store_destroy(struct store *store)
{
    assert(LIST_EMPTY(&store->regions));
    store_stop(store);
    /* A region refunds the budget as it is reclaimed, and may retire more as it goes. */
    rcu_await_reclaimed();
    rcu_await_reclaimed();
    for (unsigned i = 0; i <= store->options.owner_count; i++)
        if (store->groups[i].wal != NULL)
            wal_close(store->groups[i].wal);
    spare_pages_destroy(store->budget.spares);
    block_cache_destroy(store->cache);
    nonce_table_destroy(store->nonces);
    former_wals_release(&store->former);
    sem_destroy(&store->flush_may_be_due);
    pthread_cond_destroy(&store->compactions_changed);
    pthread_mutex_destroy(&store->cleaning_lock);
    pthread_mutex_destroy(&store->lock);
    if (store->fence != NULL)
        fence_destroy(store->fence);
    free(store->groups);
    free(store);
}
