#include "regionstore/upkeep/view_change.h"

#include "regionstore/cache/block_cache.h"
#include "regionstore/files/saved_stamps.h"
#include "regionstore/memstore/memstore.h"

struct view_change {
    struct kept_region *kept;
    struct file_run added;
    struct file_run removed;
    bool freezes;
    bool takes_id;
    bool drops_frozen;
    struct region_view *next;
};

static void note_freeze(struct kept_region *kept)
{
    struct region *region = kept->region;
    const uint64_t bytes = counter_read(&region->backlog.active_bytes);
    counter_add(&region->backlog.frozen_bytes, bytes);
    counter_subtract(&region->backlog.active_bytes, bytes);
    region->active_wal_file = NO_WAL_FILE;
    kept->frozen_sequence_id = region->last_sequence_id;
    saved_stamps_collect(&region->stamps, &kept->unsaved_stamps);
}

static void publish(void *argument)
{
    const struct view_change *change = argument;
    struct region *region = change->kept->region;
    atomic_store_explicit(&region->view, change->next, memory_order_release);
    if (change->freezes)
        note_freeze(change->kept);
    if (change->takes_id) {
        assert(region->last_sequence_id == change->kept->frozen_sequence_id);
        atomic_store(&region->read_point, ++region->last_sequence_id);
    }
    if (change->drops_frozen)
        atomic_store(&region->backlog.oldest_wal_file, region->active_wal_file);
}

static void count_files(struct kept_region *kept, struct file_run added, struct file_run removed)
{
    counter_add(&kept->file_count, added.count - removed.count);
    counter_add(&kept->file_bytes, run_bytes(added) - run_bytes(removed));
}

static void change_view(struct view_change change)
{
    struct kept_region *kept = change.kept;
    struct region *region = kept->region;
    view_account_for_files(kept->store, change.added, 1);

    pthread_mutex_lock(&kept->view_lock);
    struct region_view *former = region->view;
    change.next = region_view_derive(former, change.added, change.removed);
    if (change.freezes) {
        change.next->frozen = former->active;
        change.next->active = memstore_create(region->budget, region->info.is_meta);
    }
    if (change.drops_frozen)
        change.next->frozen = NULL;
    if (kept->has_served)
        executor_call(region->owner, publish, &change);
    else
        publish(&change);
    count_files(kept, change.added, change.removed);
    pthread_mutex_unlock(&kept->view_lock);

    rcu_await_grace_period();
    if (change.drops_frozen)
        memstore_destroy(former->frozen);
    region_view_destroy(former);
    view_account_for_files(kept->store, change.removed, -1);
}

void view_set_first_files(struct kept_region *kept, struct file_run files)
{
    pthread_mutex_lock(&kept->view_lock);
    struct region_view *empty = kept->region->view;
    kept->region->view = region_view_derive(empty, files, NO_FILES);
    count_files(kept, files, NO_FILES);
    pthread_mutex_unlock(&kept->view_lock);
    region_view_destroy(empty);
    view_account_for_files(kept->store, files, 1);
}

void view_freeze(struct kept_region *kept)
{
    assert(!kept->has_frozen);
    change_view((struct view_change){ .kept = kept, .freezes = true });
    kept->has_frozen = true;
}

void view_finish_flush(struct kept_region *kept, struct file_run written)
{
    struct counter *frozen_bytes = &kept->region->backlog.frozen_bytes;
    change_view((struct view_change){ .kept = kept, .added = written, .drops_frozen = true });
    counter_subtract(frozen_bytes, counter_read(frozen_bytes));
    kept->has_frozen = false;
}

void view_finish_bulk_load(struct kept_region *kept, struct file_run added)
{
    change_view((struct view_change){ .kept = kept, .added = added, .takes_id = true });
}

void view_replace_files(struct kept_region *kept, struct file_run added, struct file_run removed)
{
    change_view((struct view_change){ .kept = kept, .added = added, .removed = removed });
}

struct region_view *view_copy(struct kept_region *kept)
{
    pthread_mutex_lock(&kept->view_lock);
    struct region_view *copy = region_view_derive(kept->region->view, NO_FILES, NO_FILES);
    pthread_mutex_unlock(&kept->view_lock);
    return copy;
}

void view_account_for_files(struct store *store, struct file_run files, int sign)
{
    size_t bytes = 0;
    for (size_t i = 0; i < files.count; i++)
        bytes += hfile_resident_bytes(files.files[i]->hfile);
    if (bytes > 0)
        block_cache_reserve(store->cache, sign * (int64_t)bytes);
    if (sign < 0 && files.count > 0)
        block_cache_forget(store->cache, files.files, files.count);
}
