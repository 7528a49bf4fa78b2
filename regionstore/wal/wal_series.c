#include "regionstore/wal/wal_series.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/condition.h"
#include "base/log.h"
#include "base/thread.h"
#include "regionstore/wal/wal_archive.h"
#include "regionstore/wal/wal_file.h"
#include "regionstore/wal/wal_names.h"

/* The other half of the promised second is left for the sync itself. */
#define SYNC_DELAY_NS (NS_PER_SECOND / 2)
/* Short enough for the background sync that waits behind it. */
#define ADMISSION_WAIT_NS (100 * NS_PER_MS)
#define REQUESTED_ROLL_WAIT_NS (5 * NS_PER_SECOND)
/* A busy ZooKeeper may miss a few of those waits, and that is not worth a warning. */
#define QUIET_ADMISSION_TRIES 6
#define FULL_DISK_PAUSE_US 50000

enum {
    ROOT,
    ALL_WALS,
    SERVER_WALS,
    DIRECTORY_COUNT
};

/* The locks are taken in the order in which they appear. */
struct wal_series {
    struct wal_options options;
    struct arena names;
    const char *directories[DIRECTORY_COUNT];
    pthread_t syncer;
    _Atomic uint64_t file_number;
    atomic_bool is_stalled;
    atomic_bool is_impatient;
    struct live_wal *unadmitted_first; /* The writer's. */

    pthread_mutex_t roll_lock;
    struct wal_file *next; /* Created and announced, and not yet in use. */
    int64_t newest_name_ms;

    /*
     * Held across a sync, since Linux reports a lost page to only one of two that
     * overlap; and across a roll, so that a sync covers the former file too.
     */
    alignas(CACHE_LINE_BYTES) pthread_mutex_t sync_lock;
    bool are_names_synced;

    pthread_mutex_t write_lock;
    struct wal_file *current; /* Replaced under all three locks. */

    pthread_mutex_t state_lock;
    pthread_cond_t state_changed;
    bool is_dirty;
    bool is_file_full;
    bool is_closing;
    uint64_t roll_due_ns;
    char **finished_paths; /* Oldest first; the last one has the number before file_number. */
    size_t finished_count;
};

static void sync_names(struct wal_series *series)
{
    struct file_system *fs = series->options.file_system;
    struct error error;
    for (int i = 0; i < DIRECTORY_COUNT && !series->are_names_synced; i++)
        if (!fs->sync_directory(fs, series->directories[i], &error))
            wal_stop_process(&error);
    series->are_names_synced = true;
}

void wal_series_sync(struct wal_series *series)
{
    pthread_mutex_lock(&series->sync_lock);
    sync_names(series);
    wal_file_sync(series->current);
    pthread_mutex_unlock(&series->sync_lock);
}

static struct wal_file *create_file(struct wal_series *series, struct error *error)
{
    const struct wal_options *options = &series->options;
    struct arena arena = { 0 };
    series->newest_name_ms = MAX(series->newest_name_ms + 1, clock_wall_ms());
    const char *name =
        wal_file_name(options->server_name, options->group, series->newest_name_ms, &arena);
    const char *path = arena_format(&arena, "%s/%s", series->directories[SERVER_WALS], name);
    struct wal_file *file = wal_file_create(options->file_system, path, error);
    arena_release(&arena);
    return file;
}

/* Its name is synced already. HBase retries for ever a queued file that is missing or empty. */
static void announce(struct wal_series *series, struct wal_file *file)
{
    wal_file_sync(file);
    file->was_announced = true;
    file->live =
        live_wal_announce(series->options.listener, strrchr(file->path, '/') + 1, file->bytes);
}

/* Ahead of the file's last sync, for which the entries of the next would have to wait. */
static void tell_of_finish(struct wal_series *series, struct wal_file *file)
{
    if (series->options.always_syncs)
        wal_file_sync(file);
    if (series->options.fence != NULL)
        fence_check(series->options.fence);
    live_wal_finish(file->live, file->bytes);
    file->live = NULL;
}

static void finish_file(struct wal_series *series, struct wal_file *file)
{
    if (file->live != NULL)
        tell_of_finish(series, file);
    char *path = wal_file_close(file);
    if (path == NULL)
        return;
    pthread_mutex_lock(&series->state_lock);
    series->finished_paths = memory_resize(series->finished_paths, series->finished_count + 1,
                                           sizeof *series->finished_paths);
    series->finished_paths[series->finished_count++] = path;
    atomic_fetch_add(&series->file_number, 1);
    pthread_mutex_unlock(&series->state_lock);
}

static struct wal_file *replace_current(struct wal_series *series, struct wal_file *next)
{
    pthread_mutex_lock(&series->write_lock);
    struct wal_file *former = series->current;
    series->current = next;
    pthread_mutex_lock(&series->state_lock);
    series->is_file_full = false;
    series->roll_due_ns = NO_DEADLINE;
    pthread_mutex_unlock(&series->state_lock);
    pthread_mutex_unlock(&series->write_lock);
    return former;
}

/* Under the roll lock. */
static bool prepare_next(struct wal_series *series, struct error *error)
{
    struct file_system *fs = series->options.file_system;
    struct wal_file *next = create_file(series, error);
    if (next == NULL)
        return false;
    if (!fs->sync_directory(fs, series->directories[SERVER_WALS], error)) {
        finish_file(series, next);
        return false;
    }
    if (series->options.listener != NULL)
        announce(series, next);
    series->next = next;
    return true;
}

/* Under the roll lock, which it gives up meanwhile. Another thread may then have rolled. */
static bool await_admission(struct wal_series *series, uint64_t wait_ns, struct error *error)
{
    struct live_wal *live = series->next->live;
    live_wal_retain(live);
    pthread_mutex_unlock(&series->roll_lock);
    const bool is_admitted =
        live_wal_await_admission(live, wait_ns) ||
        error_set(error, ERROR_IO, "%s is not yet in the replication queues", live_wal_name(live));
    live_wal_release(live);
    pthread_mutex_lock(&series->roll_lock);
    return is_admitted;
}

/* After a failure the current file stays in use. */
static bool roll(struct wal_series *series, uint64_t wait_ns, struct error *error)
{
    pthread_mutex_lock(&series->roll_lock);
    const uint64_t number = series->file_number;
    const bool is_ready = (series->next != NULL || prepare_next(series, error)) &&
                          (series->next->live == NULL || await_admission(series, wait_ns, error));
    if (is_ready && series->file_number == number) {
        pthread_mutex_lock(&series->sync_lock);
        sync_names(series);
        finish_file(series, replace_current(series, series->next));
        pthread_mutex_unlock(&series->sync_lock);
        series->next = NULL;
    }
    pthread_mutex_unlock(&series->roll_lock);
    return is_ready;
}

bool wal_series_roll(struct wal_series *series, struct error *error)
{
    pthread_mutex_lock(&series->write_lock);
    const bool has_entries = series->current->has_entries;
    pthread_mutex_unlock(&series->write_lock);
    return !has_entries || roll(series, REQUESTED_ROLL_WAIT_NS, error);
}

/* False once the time has come. */
static bool await_change(struct wal_series *series, uint64_t due_ns)
{
    return condition_wait(&series->state_changed, &series->state_lock, due_ns);
}

enum chore {
    CHORE_SYNC,
    CHORE_ROLL,
    CHORE_END
};

/* Waits for a write, and then for more to gather. A roll cuts that short, unless it failed. */
static enum chore await_chore(struct wal_series *series, bool has_roll_failed)
{
    pthread_mutex_lock(&series->state_lock);
    while (!series->is_dirty && !series->is_closing && await_change(series, series->roll_due_ns))
        continue;
    const uint64_t due_ns = clock_monotonic_ns() + SYNC_DELAY_NS;
    while (!series->is_closing && (has_roll_failed || !series->is_file_full) &&
           await_change(series, due_ns))
        continue;
    series->is_dirty = false;
    const bool is_roll_due = series->is_file_full || clock_monotonic_ns() >= series->roll_due_ns;
    const enum chore chore = series->is_closing ? CHORE_END : is_roll_due ? CHORE_ROLL : CHORE_SYNC;
    pthread_mutex_unlock(&series->state_lock);
    return chore;
}

static bool is_next_created(struct wal_series *series)
{
    pthread_mutex_lock(&series->roll_lock);
    const bool is_created = series->next != NULL;
    pthread_mutex_unlock(&series->roll_lock);
    return is_created;
}

/* The roll lock keeps the file current, and unlike the sync lock holds up no write. */
static void uncache_current(struct wal_series *series)
{
    pthread_mutex_lock(&series->roll_lock);
    wal_file_uncache(series->current);
    pthread_mutex_unlock(&series->roll_lock);
}

static void *sync_in_background(void *argument)
{
    struct wal_series *series = argument;
    /* This needs descriptors, so it is done before clients can have used them all up. */
    pthread_mutex_lock(&series->sync_lock);
    sync_names(series);
    pthread_mutex_unlock(&series->sync_lock);

    unsigned failures = 0;
    for (enum chore chore; (chore = await_chore(series, failures > 0)) != CHORE_END;) {
        struct error error;
        const bool fails = chore == CHORE_ROLL && !roll(series, ADMISSION_WAIT_NS, &error);
        if (fails && failures == (is_next_created(series) ? QUIET_ADMISSION_TRIES : 0))
            log_warning("cannot roll the WAL for now: %s", error.message);
        failures = fails ? failures + 1 : 0;
        if (chore == CHORE_SYNC || fails) {
            wal_series_sync(series);
            uncache_current(series);
        }
    }
    return NULL;
}

/* Under the write lock. */
static void tell_syncer_of_write(struct wal_series *series)
{
    const struct wal_options *options = &series->options;
    const bool is_full = options->roll_bytes > 0 && series->current->bytes >= options->roll_bytes;
    pthread_mutex_lock(&series->state_lock);
    if (!series->is_dirty || is_full != series->is_file_full)
        pthread_cond_signal(&series->state_changed);
    series->is_dirty = true;
    series->is_file_full = is_full;
    if (series->roll_due_ns == NO_DEADLINE && options->roll_period_ms > 0)
        series->roll_due_ns = clock_monotonic_ns() + options->roll_period_ms * NS_PER_MS;
    pthread_mutex_unlock(&series->state_lock);
}

static size_t write_what_fits(struct wal_series *series, uint8_t *entries, size_t bytes)
{
    pthread_mutex_lock(&series->write_lock);
    const size_t written_bytes = wal_file_write(series->current, entries, bytes);
    if (written_bytes > 0)
        tell_syncer_of_write(series);
    pthread_mutex_unlock(&series->write_lock);
    return written_bytes;
}

static void await_first_admission(struct wal_series *series)
{
    struct live_wal *first = series->unadmitted_first;
    for (bool has_warned = false; !live_wal_await_admission(first, NS_PER_SECOND);
         has_warned = true) {
        struct error error;
        error_format(&error, ERROR_IO, "%s is not yet in the replication queues",
                     live_wal_name(first));
        if (atomic_load(&series->is_impatient))
            wal_stop_process(&error);
        if (!has_warned)
            log_warning("writes are waiting: %s", error.message);
    }
    series->unadmitted_first = NULL;
}

/*
 * No entry may be logged twice. Two WALs that end with the same edit of a region split into
 * files of the same name, and on a POSIX file system HBase's splitter replaces one by the other.
 */
static void write_as_room_comes(struct wal_series *series, uint8_t *entries, size_t bytes)
{
    log_error("the disk is full, so the WAL in %s waits for room",
              series->directories[SERVER_WALS]);
    atomic_store(&series->is_stalled, true);
    for (size_t done = 0;; usleep(FULL_DISK_PAUSE_US)) {
        struct error error;
        if (roll(series, ADMISSION_WAIT_NS, &error))
            done += write_what_fits(series, entries + done, bytes - done);
        if (done == bytes)
            break;
        if (atomic_load(&series->is_impatient)) {
            error_format(&error, ERROR_DISK_FULL, "%s is on a full disk",
                         series->directories[SERVER_WALS]);
            wal_stop_process(&error);
        }
    }
    atomic_store(&series->is_stalled, false);
    log_info("the WAL in %s has room again", series->directories[SERVER_WALS]);
}

void wal_series_write(struct wal_series *series, uint8_t *entries, size_t bytes)
{
    if (series->unadmitted_first != NULL)
        await_first_admission(series);
    const size_t done = write_what_fits(series, entries, bytes);
    if (done < bytes)
        write_as_room_comes(series, entries + done, bytes - done);
}

void wal_series_publish(struct wal_series *series)
{
    if (series->options.listener == NULL)
        return;
    pthread_mutex_lock(&series->write_lock);
    live_wal_grow(series->current->live, series->current->bytes);
    pthread_mutex_unlock(&series->write_lock);
}

bool wal_series_is_stalled(const struct wal_series *series)
{
    return atomic_load_explicit(&series->is_stalled, memory_order_relaxed);
}

uint64_t wal_series_file_number(const struct wal_series *series)
{
    return atomic_load(&series->file_number);
}

/* The oldest finished file, if its number is below that one. */
static char *oldest_before(struct wal_series *series, uint64_t number)
{
    pthread_mutex_lock(&series->state_lock);
    const size_t count = series->finished_count;
    char *path =
        count > 0 && series->file_number - count < number ? series->finished_paths[0] : NULL;
    pthread_mutex_unlock(&series->state_lock);
    return path;
}

bool wal_series_archive(struct wal_series *series, uint64_t needed_number, struct error *error)
{
    for (char *path; (path = oldest_before(series, needed_number)) != NULL; free(path)) {
        if (!wal_archive_file(series->options.file_system, series->options.root, path, error))
            return false;
        pthread_mutex_lock(&series->state_lock);
        memmove(series->finished_paths, series->finished_paths + 1,
                --series->finished_count * sizeof *series->finished_paths);
        pthread_mutex_unlock(&series->state_lock);
    }
    return true;
}

static void copy_options(struct wal_series *series, const struct wal_options *options)
{
    struct arena *arena = &series->names;
    series->options = *options;
    series->options.root = arena_format(arena, "%s", options->root);
    series->options.server_name = arena_format(arena, "%s", options->server_name);
    series->directories[ROOT] = series->options.root;
    series->directories[ALL_WALS] = arena_format(arena, "%s/" WAL_DIRECTORY, options->root);
    series->directories[SERVER_WALS] =
        arena_format(arena, "%s/%s", series->directories[ALL_WALS], options->server_name);
    series->newest_name_ms = options->newest_former_ms;
}

struct wal_series *wal_series_create(const struct wal_options *options, struct error *error)
{
    struct file_system *fs = options->file_system;
    struct wal_series *series = memory_alloc_lines(1, sizeof *series);
    pthread_mutex_init(&series->roll_lock, NULL);
    pthread_mutex_init(&series->sync_lock, NULL);
    pthread_mutex_init(&series->write_lock, NULL);
    pthread_mutex_init(&series->state_lock, NULL);
    pthread_cond_init(&series->state_changed, NULL);
    series->roll_due_ns = NO_DEADLINE;
    copy_options(series, options);
    if (fs->make_directory(fs, series->directories[ALL_WALS], error) &&
        fs->make_directory(fs, series->directories[SERVER_WALS], error))
        series->current = create_file(series, error);
    if (series->current == NULL) {
        wal_series_destroy(series);
        return NULL;
    }
    if (options->listener != NULL) {
        sync_names(series);
        announce(series, series->current);
        series->unadmitted_first = series->current->live;
    }
    series->syncer = thread_start("wal-sync", sync_in_background, series);
    return series;
}

void wal_series_lose_patience(struct wal_series *series)
{
    atomic_store(&series->is_impatient, true);
}

void wal_series_finish(struct wal_series *series)
{
    pthread_mutex_lock(&series->state_lock);
    series->is_closing = true;
    pthread_cond_signal(&series->state_changed);
    pthread_mutex_unlock(&series->state_lock);
    pthread_join(series->syncer, NULL);
    finish_file(series, replace_current(series, NULL));
    if (series->next != NULL)
        finish_file(series, series->next);
}

void wal_series_destroy(struct wal_series *series)
{
    for (size_t i = 0; i < series->finished_count; i++)
        free(series->finished_paths[i]);
    free(series->finished_paths);
    pthread_mutex_destroy(&series->roll_lock);
    pthread_mutex_destroy(&series->sync_lock);
    pthread_mutex_destroy(&series->write_lock);
    pthread_mutex_destroy(&series->state_lock);
    pthread_cond_destroy(&series->state_changed);
    arena_release(&series->names);
    free(series);
}
