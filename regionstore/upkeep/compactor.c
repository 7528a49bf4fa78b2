#include "regionstore/upkeep/compactor.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/block_pool.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/printable.h"
#include "regionstore/files/archive.h"
#include "regionstore/upkeep/background.h"
#include "regionstore/upkeep/view_change.h"

/* Files alone never stop writers: a long compaction would turn into refused writes. */
#define FILE_PRESSURE_MAX (PRESSURE_MAX - PRESSURE_MAX / 64)
#define RETRY_DOUBLINGS_MAX 6
#define LAST_READER_POLLS 200
#define LAST_READER_POLL_US 1000

static struct compaction_choice choose(const struct kept_region *kept, uint16_t family,
                                       struct file_run files, bool is_major)
{
    return compaction_choose(&kept->store->compaction_settings,
                             &kept->region->schema->families[family], files.files, files.count,
                             is_major, clock_wall_ms());
}

static void enqueue(struct kept_region *kept)
{
    if (kept->compaction_ticket == 0)
        kept->compaction_ticket = ++kept->store->last_compaction_ticket;
    pthread_cond_broadcast(&kept->store->compactions_changed);
}

/* The most files of any family that has something to compact; 0 if none has. */
static size_t most_files_to_compact(struct kept_region *kept)
{
    const struct table_schema *schema = kept->region->schema;
    size_t most = 0;
    for (uint16_t family = 0; !schema->forbids_compaction && family < schema->family_count;
         family++) {
        const struct file_run files = region_view_family(kept->region->view, family);
        if (files.count > most && choose(kept, family, files, false).kind != COMPACT_NOTHING)
            most = files.count;
    }
    return most;
}

void compactor_consider(struct kept_region *kept)
{
    struct store *store = kept->store;
    const uint64_t blocking_count = (uint64_t)store->options.settings.blocking_file_count;
    pthread_mutex_lock(&kept->view_lock);
    const size_t file_count = most_files_to_compact(kept);
    pthread_mutex_lock(&store->lock);
    const bool has_work = file_count > 0 && kept->is_open && !store->are_compactions_off &&
                          clock_monotonic_ns() >= kept->compaction_retry_ns;
    if (has_work)
        enqueue(kept);
    /* To slow writers helps only a compaction that can catch up. */
    const unsigned pressure = pressure_between(file_count, blocking_count / 2, blocking_count);
    atomic_store(&kept->region->backlog.file_pressure,
                 has_work ? MIN(pressure, FILE_PRESSURE_MAX) : 0);
    pthread_mutex_unlock(&store->lock);
    pthread_mutex_unlock(&kept->view_lock);
}

void compactor_note_new_files(struct kept_region *kept)
{
    const struct store_listener *listener = &kept->store->options.listener;
    compactor_consider(kept);
    if (kept->is_open && listener->files_changed != NULL)
        listener->files_changed(listener->context, kept->region);
}

bool compactor_archive_replaced(struct kept_region *kept, struct error *error)
{
    struct store_files *replaced = &kept->replaced;
    /* Readers are soon done. One that is not can go on, since an open file stays readable. */
    unsigned polls = 0;
    for (size_t i = 0; i < replaced->count; i++)
        while (replaced->files[i]->references > 1 && polls++ < LAST_READER_POLLS)
            usleep(LAST_READER_POLL_US);
    if (replaced->count > 0 && !archive_store_files(&kept->directory, replaced->files,
                                                    replaced->count, clock_wall_ms(), error))
        return false;
    store_files_release(replaced);
    return true;
}

static bool check_room(const struct kept_region *kept, uint64_t bytes, struct error *error)
{
    struct file_system *fs = kept->directory.fs;
    uint64_t free_bytes;
    return fs->free_space(fs, kept->directory.root, &free_bytes, error) &&
           (free_bytes >= bytes ||
            error_set(error, ERROR_DISK_FULL,
                      "it may need %" PRIu64 " bytes, and %" PRIu64 " are free", bytes,
                      free_bytes));
}

static bool carry_out(struct kept_region *kept, struct file_run all,
                      struct compaction_choice choice, struct error *error)
{
    const struct file_run inputs = { all.files + choice.first, choice.count };
    struct store_files result = { 0 };
    if (choice.kind != COMPACT_EXPIRED) {
        if (!check_room(kept, run_bytes(inputs), error))
            return false;
        struct paced_rewrite paced;
        paced_rewrite_begin(&paced, kept, true);
        struct store_file *file = compact_files(&paced.rewrite, inputs.files, inputs.count,
                                                inputs.count == all.count, error);
        if (file == NULL)
            return false;
        store_files_add(&result, file);
    }
    for (size_t i = 0; i < inputs.count; i++) {
        store_file_retain(inputs.files[i]);
        store_files_add(&kept->replaced, inputs.files[i]);
    }
    view_replace_files(kept, run_of(&result), inputs);
    store_count(kept->store, COUNT_COMPACTIONS, 1);
    store_count(kept->store, COUNT_MAJOR_COMPACTIONS, choice.kind == COMPACT_MAJOR);
    store_count(kept->store, COUNT_COMPACTED_BYTES, run_bytes(run_of(&result)));
    store_files_release(&result);
    return true;
}

/* Takes the family's request. The view is copied afterwards, so it has what the asker saw. */
static bool compact_family(struct kept_region *kept, uint16_t family, bool *has_worked,
                           struct error *error)
{
    struct store *store = kept->store;
    pthread_mutex_lock(&store->lock);
    const bool is_major = kept->requests[family] == REQUEST_MAJOR;
    kept->requests[family] = REQUEST_NONE;
    kept->is_compacting_major = is_major;
    pthread_mutex_unlock(&store->lock);

    struct region_view *view = view_copy(kept);
    const struct file_run files = region_view_family(view, family);
    const struct compaction_choice choice = choose(kept, family, files, is_major);
    pthread_mutex_lock(&store->lock);
    kept->is_compacting_major |= choice.kind == COMPACT_MAJOR;
    if (is_major && choice.kind == COMPACT_EXPIRED)
        kept->requests[family] = REQUEST_MAJOR;
    pthread_mutex_unlock(&store->lock);

    *has_worked = choice.kind != COMPACT_NOTHING;
    const bool is_well = !*has_worked || carry_out(kept, files, choice, error);
    region_view_destroy(view);
    return is_well;
}

/*
 * A file names only those that it replaces itself. So they must have left the directory
 * before it is replaced in turn, or the next start would load them again.
 */
static bool compact_once(struct kept_region *kept, struct error *error)
{
    const uint16_t family_count = kept->region->schema->family_count;
    bool is_well = compactor_archive_replaced(kept, error);
    bool has_worked = false;
    for (uint16_t i = 0; is_well && !has_worked && i < family_count; i++) {
        is_well = compact_family(kept, kept->next_family, &has_worked, error);
        kept->next_family = (uint16_t)((kept->next_family + 1) % family_count);
    }
    return is_well && compactor_archive_replaced(kept, error);
}

static bool has_request(const struct kept_region *kept, enum compaction_request request)
{
    return memchr(kept->requests, (int)request, kept->region->schema->family_count) != NULL;
}

static void note_outcome(struct kept_region *kept, bool is_well)
{
    const uint64_t check_ns =
        (uint64_t)kept->store->options.settings.compaction_check_ms * NS_PER_MS;
    const uint64_t pause_ns = check_ns << MIN(kept->compaction_failures, RETRY_DOUBLINGS_MAX);
    pthread_mutex_lock(&kept->store->lock);
    kept->compaction_failures = is_well ? 0 : kept->compaction_failures + 1;
    kept->compaction_retry_ns = is_well ? 0 : clock_monotonic_ns() + pause_ns;
    kept->compaction_ticket = 0;
    if (has_request(kept, REQUEST_MINOR) || has_request(kept, REQUEST_MAJOR))
        enqueue(kept);
    pthread_mutex_unlock(&kept->store->lock);
}

static void compact(struct kept_region *kept)
{
    struct error error;
    const bool is_well = compact_once(kept, &error) || !kept->is_open;
    if (!is_well) {
        store_count(kept->store, COUNT_COMPACTION_FAILURES, 1);
        log_error("cannot compact %s for now: %s", printable(kept->region->info.name).text,
                  error.message);
    }
    note_outcome(kept, is_well);
    compactor_note_new_files(kept);
}

static bool goes_before(const struct kept_region *a, const struct kept_region *b)
{
    const unsigned a_pressure = a->region->backlog.file_pressure;
    const unsigned b_pressure = b->region->backlog.file_pressure;
    return a_pressure != b_pressure ? a_pressure > b_pressure
                                    : a->compaction_ticket < b->compaction_ticket;
}

static struct kept_region *find_next(struct store *store)
{
    struct kept_region *next = NULL;
    struct kept_region *kept;
    LIST_FOREACH (kept, &store->regions, link)
        if (kept->compaction_ticket != 0 && !kept->is_compacting &&
            (next == NULL || goes_before(kept, next)))
            next = kept;
    return next;
}

/* The region is not retained, since an unload waits for is_compacting to end. */
static void *compact_in_background(void *argument)
{
    struct store *store = argument;
    pthread_mutex_lock(&store->lock);
    while (!store->is_stopping) {
        struct kept_region *kept = find_next(store);
        if (kept == NULL) {
            pthread_cond_wait(&store->compactions_changed, &store->lock);
            continue;
        }
        kept->is_compacting = true;
        pthread_mutex_unlock(&store->lock);
        compact(kept);
        block_pool_drain();
        pthread_mutex_lock(&store->lock);
        kept->is_compacting = kept->is_compacting_major = false;
        pthread_cond_broadcast(&store->compactions_changed);
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

void compactor_withdraw(struct kept_region *kept)
{
    struct store *store = kept->store;
    pthread_mutex_lock(&store->lock);
    kept->is_open = false;
    kept->compaction_ticket = 0;
    memset(kept->requests, REQUEST_NONE, kept->region->schema->family_count);
    while (kept->is_compacting)
        pthread_cond_wait(&store->compactions_changed, &store->lock);
    pthread_mutex_unlock(&store->lock);
}

void store_request_compaction(struct store *store, struct region *region, int family, bool is_major)
{
    struct kept_region *kept = region->kept;
    const uint8_t request = is_major ? REQUEST_MAJOR : REQUEST_MINOR;
    pthread_mutex_lock(&store->lock);
    if (kept->is_open && !store->are_compactions_off && !region->schema->forbids_compaction) {
        for (int i = 0; i < region->schema->family_count; i++)
            if (family == EVERY_FAMILY || family == i)
                kept->requests[i] = MAX(kept->requests[i], request);
        enqueue(kept);
    }
    pthread_mutex_unlock(&store->lock);
}

enum compaction_state store_compaction_state(struct store *store, struct region *region)
{
    const struct kept_region *kept = region->kept;
    pthread_mutex_lock(&store->lock);
    const bool is_busy = kept->is_compacting || kept->compaction_ticket != 0;
    const bool has_major = kept->is_compacting_major || has_request(kept, REQUEST_MAJOR);
    const bool has_minor = has_major ? has_request(kept, REQUEST_MINOR) : is_busy;
    pthread_mutex_unlock(&store->lock);
    if (has_major)
        return has_minor ? COMPACTION_MAJOR_AND_MINOR : COMPACTION_MAJOR;
    return has_minor ? COMPACTION_MINOR : COMPACTION_NONE;
}

void compactor_start(struct store *store)
{
    thread_pool_start(&store->compactors, (size_t)store->options.settings.compaction_threads,
                      "store-compact", compact_in_background, store);
}

void compactor_stop(struct store *store)
{
    pthread_mutex_lock(&store->lock);
    pthread_cond_broadcast(&store->compactions_changed);
    pthread_mutex_unlock(&store->lock);
    thread_pool_join(&store->compactors);
}
