#include "regionstore/upkeep/flusher.h"

#include "base/block_pool.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "regionstore/upkeep/background.h"
#include "regionstore/upkeep/flush.h"
#include "regionstore/wal/wal.h"

/* With two, one writes while the other waits for a sync. */
#define FLUSHERS_MIN 2
#define OWNERS_PER_FLUSHER 2
#define RETRY_TICKS 4
#define START_TICKS 4

/* What is left above this mark takes the writes while the largest memstore is flushed. */
static size_t low_water_bytes(const struct store *store)
{
    return store->budget.limit_bytes / 8 * 5;
}

static bool is_over_low_water(const struct store *store)
{
    uint64_t leaving_bytes = 0;
    const struct kept_region *kept;
    LIST_FOREACH (kept, &store->regions, link) {
        const struct region_backlog *backlog = &kept->region->backlog;
        const uint64_t frozen_bytes = counter_read(&backlog->frozen_bytes);
        const bool is_about_to_freeze = kept->is_flushing && frozen_bytes == 0;
        leaving_bytes += is_about_to_freeze ? counter_read(&backlog->active_bytes) : frozen_bytes;
    }
    return memory_budget_used(&store->budget) >= low_water_bytes(store) + leaving_bytes;
}

bool flusher_is_start_over(const struct store *store)
{
    return store->last_opening_ns != 0 && clock_monotonic_ns() - store->last_opening_ns >=
                                              START_TICKS * NS_PER_MS * store->tick_ms;
}

/* On a full disk one finished log is too many: nothing else might free it for an hour. */
static bool holds_too_many_wals(const struct kept_region *kept)
{
    const struct store *store = kept->store;
    const uint64_t count_max =
        store->keeper.is_disk_full ? 1 : (uint64_t)store->options.settings.wal_files_max;
    const uint64_t oldest = kept->region->backlog.oldest_wal_file;
    return oldest != NO_WAL_FILE && wal_file_number(kept->group->wal) - oldest >= count_max;
}

static bool is_due(const struct kept_region *kept, bool is_memory_short, int64_t now_ms)
{
    const struct region *region = kept->region;
    const uint64_t bytes = counter_read(&region->backlog.active_bytes);
    const int64_t interval_ms = kept->store->options.settings.flush_interval_ms;
    if (counter_read(&region->backlog.frozen_bytes) > 0 ||
        (kept->needs_former_logs && flusher_is_start_over(kept->store)))
        return true;
    return bytes > 0 &&
           (bytes >= region->flush_bytes || (is_memory_short && !region->info.is_meta) ||
            (interval_ms > 0 && now_ms - region->backlog.active_since_ms >= interval_ms) ||
            holds_too_many_wals(kept));
}

/* Under the store's lock. The largest of the regions that are due, or NULL. */
static struct kept_region *find_due(struct store *store)
{
    const bool is_memory_short = is_over_low_water(store);
    const int64_t now_ms = clock_wall_ms();
    const uint64_t now_ns = clock_monotonic_ns();
    struct kept_region *largest = NULL;
    uint64_t largest_bytes = 0;
    struct kept_region *kept;
    LIST_FOREACH (kept, &store->regions, link) {
        const uint64_t bytes = region_memstore_bytes(kept->region);
        if (kept->is_open && !kept->is_flushing && now_ns >= kept->flush_retry_ns &&
            bytes >= largest_bytes && is_due(kept, is_memory_short, now_ms)) {
            largest = kept;
            largest_bytes = bytes;
        }
    }
    return largest;
}

/* Under flush_lock, for which it may have waited while another flush did the work. */
static bool is_still_due(struct kept_region *kept)
{
    struct store *store = kept->store;
    pthread_mutex_lock(&store->lock);
    kept->is_flushing = false; /* Or its memory would count as on its way out. */
    const bool answer = kept->is_open && is_due(kept, is_over_low_water(store), clock_wall_ms());
    kept->is_flushing = true;
    pthread_mutex_unlock(&store->lock);
    return answer;
}

static bool flush_if_still_due(struct kept_region *kept)
{
    struct error error;
    pthread_mutex_lock(&kept->flush_lock);
    const bool is_flushed = !is_still_due(kept) || flush_region(kept, &error);
    pthread_mutex_unlock(&kept->flush_lock);
    if (!is_flushed)
        log_error("cannot flush %s for now: %s", printable(kept->region->info.name).text,
                  error.message);
    return is_flushed;
}

static void *flush_in_background(void *argument)
{
    struct store *store = argument;
    pthread_mutex_lock(&store->lock);
    while (!store->is_stopping) {
        struct kept_region *kept = find_due(store);
        if (kept == NULL) {
            pthread_mutex_unlock(&store->lock);
            block_pool_drain();
            sem_wait(&store->flush_may_be_due);
            pthread_mutex_lock(&store->lock);
            continue;
        }
        kept->is_flushing = true;
        region_retain(kept->region);
        pthread_mutex_unlock(&store->lock);
        const bool is_flushed = flush_if_still_due(kept);
        pthread_mutex_lock(&store->lock);
        kept->is_flushing = false;
        if (!is_flushed)
            kept->flush_retry_ns = clock_monotonic_ns() + RETRY_TICKS * NS_PER_MS * store->tick_ms;
        region_release(kept->region);
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

void flusher_note_growth(struct region_keeper *keeper, struct region *region)
{
    struct store *store = CONTAINER_OF(keeper, struct store, keeper);
    if (counter_read(&region->backlog.active_bytes) >= region->flush_bytes ||
        memory_budget_used(&store->budget) >= low_water_bytes(store))
        sem_post(&store->flush_may_be_due);
}

void flusher_check(struct store *store)
{
    pthread_mutex_lock(&store->lock);
    if (find_due(store) != NULL)
        sem_post(&store->flush_may_be_due);
    pthread_mutex_unlock(&store->lock);
}

void flusher_start(struct store *store)
{
    thread_pool_start(&store->flushers,
                      MAX(FLUSHERS_MIN, store->options.owner_count / OWNERS_PER_FLUSHER),
                      "store-flush", flush_in_background, store);
}

void flusher_stop(struct store *store)
{
    for (size_t i = 0; i < store->flushers.count; i++)
        sem_post(&store->flush_may_be_due);
    thread_pool_join(&store->flushers);
}
