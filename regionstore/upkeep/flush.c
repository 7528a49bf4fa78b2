#include "regionstore/upkeep/flush.h"

#include "base/clock.h"
#include "base/printable.h"
#include "regionstore/files/saved_stamps.h"
#include "regionstore/upkeep/background.h"
#include "regionstore/upkeep/compactor.h"
#include "regionstore/upkeep/recovered_edits.h"
#include "regionstore/upkeep/view_change.h"
#include "regionstore/wal/wal.h"

bool flush_prepare_directory(struct kept_region *kept, struct error *error)
{
    if (kept->is_half_recovered)
        return error_set(error, ERROR_IO, "the logs of %s have not been replayed",
                         printable(kept->region->info.name).text);
    kept->is_tidy =
        kept->is_tidy || (region_directory_tidy(&kept->directory, clock_wall_ms(), error) &&
                          compactor_archive_replaced(kept, error));
    return kept->is_tidy;
}

static bool write_frozen(struct kept_region *kept, struct store_files *written, struct error *error)
{
    struct region *region = kept->region;
    if (!flush_prepare_directory(kept, error) ||
        !region_await_commits(region, kept->frozen_sequence_id, error) ||
        !saved_stamps_write(&kept->directory, buffer_span(&kept->unsaved_stamps), error))
        return false;
    buffer_release(&kept->unsaved_stamps);
    /* After a power loss between two families' files, the WAL must have the rest of each edit. */
    if (region->schema->family_count > 1 && region->backlog.oldest_wal_file != NO_WAL_FILE)
        wal_sync(region->wal);

    pthread_mutex_lock(&kept->view_lock);
    const struct memstore *frozen = region_current_view(region)->frozen;
    pthread_mutex_unlock(&kept->view_lock);
    struct paced_rewrite paced;
    paced_rewrite_begin(&paced, kept, false);
    return flush_memstore(&paced.rewrite, frozen, kept->frozen_sequence_id, written, error);
}

bool flush_frozen(struct kept_region *kept, struct error *error)
{
    if (!kept->has_frozen)
        return true;
    struct store_files written = { 0 };
    if (!write_frozen(kept, &written, error)) {
        store_count(kept->store, COUNT_FLUSH_FAILURES, 1);
        return false;
    }
    view_finish_flush(kept, run_of(&written));
    /* Without a file that records the id, the next host could give it out again. */
    if (written.count > 0) {
        note_flushed(kept, kept->frozen_sequence_id);
        store_count(kept->store, COUNT_FLUSHES, 1);
        store_count(kept->store, COUNT_FLUSHED_BYTES, run_bytes(run_of(&written)));
        compactor_note_new_files(kept);
    }
    store_files_release(&written);
    return true;
}

static bool release_former_logs(struct kept_region *kept, struct error *error)
{
    struct store *store = kept->store;
    pthread_mutex_lock(&store->lock);
    const bool is_needed = kept->needs_former_logs;
    pthread_mutex_unlock(&store->lock);
    if (!is_needed)
        return true;
    if (!flush_prepare_directory(kept, error) || !recovered_edits_delete(kept, error))
        return false;
    pthread_mutex_lock(&store->lock);
    kept->needs_former_logs = false;
    pthread_mutex_unlock(&store->lock);
    return true;
}

bool flush_region(struct kept_region *kept, struct error *error)
{
    if (!flush_frozen(kept, error))
        return false;
    if (region_has_edits(kept->region))
        view_freeze(kept);
    return flush_frozen(kept, error) && release_former_logs(kept, error);
}

/* Replay skips all that is below a file's id, so all of that is flushed first. */
static bool add_files_at_rest(struct kept_region *kept, const struct staged_file *files,
                              size_t count, struct error *error)
{
    view_freeze(kept);
    if (!flush_frozen(kept, error))
        return false;
    struct store_files added = { 0 };
    const bool is_added = bulk_load_commit(&kept->directory, files, count,
                                           kept->frozen_sequence_id + 1, &added, error);
    /* Even a load that has failed may have left files with its id. */
    view_finish_bulk_load(kept, run_of(&added));
    store_files_release(&added);
    return is_added;
}

/* A later write would move the read point past the files' id before reads could find them. */
bool flush_and_add_files(struct kept_region *kept, const struct staged_file *files, size_t count,
                         struct error *error)
{
    if (!flush_frozen(kept, error))
        return false;
    atomic_store(&kept->region->backlog.is_taking_files, true);
    const bool is_added = add_files_at_rest(kept, files, count, error);
    atomic_store(&kept->region->backlog.is_taking_files, false);
    if (is_added)
        compactor_note_new_files(kept);
    return is_added;
}
