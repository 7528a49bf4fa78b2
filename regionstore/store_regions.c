/* A region's life in the store, from loading to unloading. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/printable.h"
#include "regionstore/cache/block_cache.h"
#include "regionstore/files/saved_stamps.h"
#include "regionstore/row_key.h"
#include "regionstore/store.h"
#include "regionstore/upkeep/compactor.h"
#include "regionstore/upkeep/flush.h"
#include "regionstore/upkeep/flusher.h"
#include "regionstore/upkeep/recovered_edits.h"
#include "regionstore/upkeep/recovery.h"
#include "regionstore/upkeep/view_change.h"

/* Meta is outside the budget, so its memstore is kept small. */
#define META_FLUSH_BYTES_MAX (8 * MIB)
/* Low enough that the block multiplier cannot make it overflow. */
#define FLUSH_BYTES_MAX (1024 * GIB)
/*
 * A server that died has used ids that left no trace: for markers, and for edits that were
 * never logged. The master may have heard of them as flushed, and would have new edits with
 * those ids dropped at the next split. So a member's opening leaps over them.
 */
#define OPENING_ID_GAP (UINT64_C(1) << 20)

/* Under the store's lock. Replication keeps the order of entries only within a group. */
static struct wal_group *find_former_group(const struct store *store,
                                           const struct region_info *info)
{
    if (store->options.wal_listener.created == NULL)
        return NULL;
    const uint64_t hash = row_hash(info->encoded_name);
    for (size_t i = 0; i < MIN(store->departure_count, DEPARTURES_MAX); i++)
        if (store->departures[i].name_hash == hash)
            return store->departures[i].group;
    return NULL;
}

/* Likewise. Among the owners with the fewest regions it deals in turn, which spreads each table. */
static struct wal_group *deal_group(struct store *store)
{
    const unsigned count = store->options.owner_count;
    unsigned best = store->next_owner;
    for (unsigned step = 1; step < count; step++) {
        const unsigned owner = (store->next_owner + step) % count;
        if (store->groups[owner].region_count < store->groups[best].region_count)
            best = owner;
    }
    store->next_owner = (best + 1) % count;
    return &store->groups[best];
}

static struct wal_group *choose_group(struct store *store, const struct region_info *info)
{
    if (info->is_meta)
        return &store->groups[store->options.owner_count];
    pthread_mutex_lock(&store->lock);
    struct wal_group *group = find_former_group(store, info);
    if (group == NULL)
        group = deal_group(store);
    pthread_mutex_unlock(&store->lock);
    return group;
}

/*
 * No flush can free what an empty memstore holds, so many regions would spend the
 * memstores' budget for good. It comes out of the cache's share instead.
 */
static void exempt_empty_memstore(struct store *store, const struct region *region)
{
    memory_budget_refund(region->budget, store->empty_memstore_bytes);
    block_cache_reserve(store->cache, (int64_t)store->empty_memstore_bytes);
}

static void end_exemption(struct store *store, const struct region *region)
{
    memory_budget_charge(region->budget, store->empty_memstore_bytes);
    block_cache_reserve(store->cache, -(int64_t)store->empty_memstore_bytes);
}

static struct kept_region *create_kept(struct store *store, const struct region_info *info,
                                       const struct table_schema *schema, struct wal_group *group)
{
    const struct store_settings *settings = &store->options.settings;
    const uint64_t flush_bytes = schema->memstore_flush_bytes > 0 ? schema->memstore_flush_bytes
                                                                  : (uint64_t)settings->flush_bytes;
    struct kept_region *kept = memory_alloc(1, sizeof *kept + schema->family_count);
    kept->store = store;
    kept->group = group;
    kept->region = region_create(&(struct region_options){
        .info = info,
        .schema = schema,
        .budget = info->is_meta ? &store->meta_budget : &store->budget,
        .cache = store->cache,
        .nonces = store->nonces,
        .owner = kept->group->owner,
        .fence = store->fence,
        .cell_bytes_max = info->is_meta ? 0 : (size_t)MAX(settings->cell_bytes_max, 0),
        .keeper = &store->keeper,
        .flush_bytes = MIN(flush_bytes, info->is_meta ? META_FLUSH_BYTES_MAX : FLUSH_BYTES_MAX),
        .core_count = store->options.owner_count,
    });
    kept->region->kept = kept;
    exempt_empty_memstore(store, kept->region);
    kept->directory.fs = store->options.file_system;
    kept->directory.root = store->options.root;
    kept->directory.info = &kept->region->info;
    kept->directory.schema = kept->region->schema;
    pthread_mutex_init(&kept->flush_lock, NULL);
    pthread_mutex_init(&kept->view_lock, NULL);

    pthread_mutex_lock(&store->lock);
    LIST_INSERT_HEAD(&store->regions, kept, link);
    kept->is_loaded = true;
    group->region_count++;
    pthread_mutex_unlock(&store->lock);
    return kept;
}

static bool load_files(struct kept_region *kept, struct error *error)
{
    struct region *region = kept->region;
    struct store_files files = { 0 };
    uint64_t floor;
    if (!region_directory_read_floor(&kept->directory, &floor, error) ||
        !region_directory_load(&kept->directory, &files, error))
        return false;
    region->last_sequence_id = MAX(region->last_sequence_id, floor);
    kept->floor_sequence_id = region->last_sequence_id;
    for (size_t i = 0; i < files.count; i++)
        region->last_sequence_id = MAX(region->last_sequence_id, files.files[i]->max_sequence_id);
    atomic_store(&region->read_point, region->last_sequence_id);
    atomic_store(&region->read_points.earliest_whole, region->last_sequence_id);
    view_set_first_files(kept, run_of(&files));
    const bool is_loaded =
        !kept->store->options.is_member ||
        saved_stamps_inherit(&kept->directory, run_of(&files), &region->stamps, error);
    store_files_release(&files);
    return is_loaded;
}

static struct region *load(struct kept_region *kept, struct error *error)
{
    if (load_files(kept, error) && recovered_edits_find(kept, error) &&
        saved_stamps_restore(&kept->directory, &kept->region->stamps, error))
        return kept->region;
    store_unload_region(kept->store, kept->region);
    return NULL;
}

struct region *store_load_region(struct store *store, const struct region_info *info,
                                 const struct table_schema *schema, struct error *error)
{
    return load(create_kept(store, info, schema, choose_group(store, info)), error);
}

struct succession {
    const struct region *former;
    struct region *heir;
    int64_t now_ms;
};

static void inherit_stamp(void *context, uint64_t hash, int64_t stamp_ms)
{
    const struct succession *succession = context;
    row_stamps_restore(&succession->heir->stamps, hash, stamp_ms, succession->now_ms);
}

static void inherit_stamps(void *argument)
{
    struct succession *succession = argument;
    const struct row_stamps *stamps = &succession->former->stamps;
    succession->now_ms = MAX(stamps->now_ms, clock_wall_ms());
    row_stamps_begin_call(&succession->heir->stamps, succession->now_ms);
    row_stamps_visit(stamps, succession->now_ms - 1, inherit_stamp, succession);
}

struct region *store_reload_region(struct store *store, struct region *former,
                                   const struct table_schema *schema, struct error *error)
{
    struct region *heir =
        load(create_kept(store, &former->info, schema, former->kept->group), error);
    if (heir != NULL)
        executor_call(former->owner, inherit_stamps,
                      &(struct succession){ .former = former, .heir = heir });
    return heir;
}

/* A region that is loaded after the start has no WAL to replay, but may have recovered edits. */
static bool replay_remaining_edits(struct kept_region *kept, struct error *error)
{
    return kept->replayed_edits_file_count == kept->edits_file_count ||
           recovery_run(kept->store, RECOVER_NO_WALS, &kept->region, 1, error);
}

static bool raise_floor(struct kept_region *kept, struct error *error)
{
    const uint64_t sequence_id = kept->region->read_point;
    if (sequence_id > kept->floor_sequence_id &&
        !(flush_prepare_directory(kept, error) &&
          region_directory_write_floor(&kept->directory, sequence_id, error)))
        return false;
    kept->floor_sequence_id = sequence_id;
    note_flushed(kept, sequence_id);
    return true;
}

static void take_open_sequence_id(void *argument)
{
    struct kept_region *kept = argument;
    struct region *region = kept->region;
    region->last_sequence_id += OPENING_ID_GAP;
    kept->open_sequence_id = region->last_sequence_id;
    atomic_store(&region->read_point, region->last_sequence_id);
}

/*
 * Leaves no recovered edits, which would abort the master's splits and merges. The opening
 * takes an id of its own: the master reopens a region until it reports a higher one.
 */
static bool take_over(struct kept_region *kept, struct error *error)
{
    if (kept->replayed_edits_file_count < kept->edits_file_count &&
        !recovery_run(kept->store, RECOVER_AT_OPENING, &kept->region, 1, error))
        return false;
    pthread_mutex_lock(&kept->flush_lock);
    bool is_taken = flush_region(kept, error);
    if (is_taken) {
        executor_call(kept->region->owner, take_open_sequence_id, kept);
        is_taken = raise_floor(kept, error);
    }
    pthread_mutex_unlock(&kept->flush_lock);
    return is_taken;
}

uint64_t store_open_sequence_id(const struct region *region)
{
    return region->kept->open_sequence_id;
}

uint64_t store_flushed_sequence_id(const struct region *region)
{
    return atomic_load(&region->kept->flushed_sequence_id);
}

bool store_open_region(struct store *store, struct region *region, struct error *error)
{
    struct kept_region *kept = region->kept;
    if (store->options.is_member &&
        !(store_open_group(store, kept->group, error) && take_over(kept, error)))
        return false;
    pthread_mutex_lock(&kept->flush_lock);
    const bool is_ready =
        replay_remaining_edits(kept, error) && flush_prepare_directory(kept, error);
    if (is_ready) {
        pthread_mutex_lock(&kept->view_lock);
        if (!kept->has_served)
            region->wal = kept->group->wal;
        kept->has_served = true;
        pthread_mutex_unlock(&kept->view_lock);

        pthread_mutex_lock(&store->lock);
        kept->is_open = true;
        if (!flusher_is_start_over(store))
            store->last_opening_ns = clock_monotonic_ns();
        pthread_mutex_unlock(&store->lock);
        region_open(region);
        compactor_consider(kept);
    }
    pthread_mutex_unlock(&kept->flush_lock);
    return is_ready;
}

bool store_close_region(struct store *store, struct region *region, struct error *error)
{
    (void)store;
    struct kept_region *kept = region->kept;
    const bool is_drained = !kept->has_served || region_close(region, error);
    compactor_withdraw(kept);
    pthread_mutex_lock(&kept->flush_lock);
    const bool is_closed = is_drained && replay_remaining_edits(kept, error) &&
                           flush_region(kept, error) && compactor_archive_replaced(kept, error) &&
                           raise_floor(kept, error);
    pthread_mutex_unlock(&kept->flush_lock);
    return is_closed;
}

static void retain_files(const struct region_view *view, struct store_files *files)
{
    for (size_t i = 0; i < view->file_count; i++) {
        store_file_retain(view->files[i]);
        store_files_add(files, view->files[i]);
    }
}

/* Adds its files to the others, with a reference to each. */
static void unload(struct store *store, struct region *region, struct store_files *files)
{
    struct kept_region *kept = region->kept;
    compactor_withdraw(kept);
    pthread_mutex_lock(&kept->flush_lock);
    pthread_mutex_lock(&store->lock);
    LIST_REMOVE(kept, link);
    kept->is_loaded = false;
    kept->group->region_count--;
    store->departures[store->departure_count++ % DEPARTURES_MAX] =
        (struct departure){ row_hash(region->info.encoded_name), kept->group };
    store->unloaded_request_count += request_counts_total(&region->requests);
    /* After a failed close or start, the logs are all that is left of some edits. */
    const uint64_t oldest_wal_file = region->backlog.oldest_wal_file;
    kept->group->abandoned_wal_file = MIN(kept->group->abandoned_wal_file, oldest_wal_file);
    store->has_replayed[region->info.is_meta] &= !kept->needs_former_logs;
    pthread_mutex_unlock(&store->lock);

    retain_files(region_current_view(region), files);
    end_exemption(store, region);
    store_files_release(&kept->replaced);
    buffer_release(&kept->unsaved_stamps);
    pthread_mutex_unlock(&kept->flush_lock);
    region_release(region);
}

void store_unload_regions(struct store *store, struct region *const *regions, size_t count)
{
    struct store_files files = { 0 };
    for (size_t i = 0; i < count; i++)
        unload(store, regions[i], &files);
    view_account_for_files(store, run_of(&files), -1);
    store_files_release(&files);
}

void store_unload_region(struct store *store, struct region *region)
{
    store_unload_regions(store, &region, 1);
}

bool store_flush(struct store *store, struct region *region, struct error *error)
{
    (void)store;
    struct kept_region *kept = region->kept;
    pthread_mutex_lock(&kept->flush_lock);
    const bool is_flushed = kept->is_loaded
                                ? flush_region(kept, error)
                                : !region_has_edits(region) ||
                                      error_set(error, ERROR_NOT_SERVING_REGION, "%s is closed",
                                                printable(region->info.name).text);
    pthread_mutex_unlock(&kept->flush_lock);
    return is_flushed;
}

bool store_add_files(struct store *store, struct region *region, const struct staged_file *files,
                     size_t count, struct error *error)
{
    (void)store;
    struct kept_region *kept = region->kept;
    pthread_mutex_lock(&kept->flush_lock);
    const bool is_added =
        region_check_serving(region, error) && flush_and_add_files(kept, files, count, error);
    pthread_mutex_unlock(&kept->flush_lock);
    return is_added;
}

struct store_files store_list_files(struct store *store, struct region *region)
{
    (void)store;
    struct region_view *view = view_copy(region->kept);
    struct store_files files = { 0 };
    retain_files(view, &files);
    region_view_destroy(view);
    return files;
}
