#include "regionstore/wal/wal_file.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/block_pool.h"
#include "base/clock.h"
#include "base/log.h"
#include "regionstore/wal/wal_format.h"
#include "regionstore/wal/wal_names.h"

/* The other half of the promised second is left for the sync itself. */
#define SYNC_DELAY_NS (NS_PER_SECOND / 2)

enum {
    ROOT,
    ALL_WALS,
    SERVER_WALS,
    DIRECTORY_COUNT
};

struct wal_file {
    struct file_system *fs;
    struct file *file;
    struct arena names;
    const char *directories[DIRECTORY_COUNT];
    const char *path;
    uint64_t bytes;
    bool has_entries;

    /* Held across a sync: Linux reports a lost page to only one of two that overlap. */
    pthread_mutex_t sync_lock;
    bool is_name_synced;

    pthread_t syncer;
    pthread_mutex_t state_lock;
    pthread_cond_t state_changed;
    bool is_dirty;
    bool is_closing;
};

static void stop_unless(bool has_succeeded, const struct error *error)
{
    if (!has_succeeded)
        log_fatal("stopping because the WAL failed: %s", error->message);
}

static void sync_name(struct wal_file *file)
{
    struct error error;
    pthread_mutex_lock(&file->sync_lock);
    for (int i = 0; i < DIRECTORY_COUNT && !file->is_name_synced; i++)
        stop_unless(file->fs->sync_directory(file->fs, file->directories[i], &error), &error);
    file->is_name_synced = true;
    pthread_mutex_unlock(&file->sync_lock);
}

void wal_file_sync(struct wal_file *file)
{
    struct error error;
    sync_name(file);
    pthread_mutex_lock(&file->sync_lock);
    stop_unless(file_sync(file->file, &error), &error);
    pthread_mutex_unlock(&file->sync_lock);
}

/* Waits for a write, and then for more to gather. False if the file is closing instead. */
static bool await_sync_due(struct wal_file *file)
{
    pthread_mutex_lock(&file->state_lock);
    while (!file->is_dirty && !file->is_closing)
        pthread_cond_wait(&file->state_changed, &file->state_lock);

    const uint64_t due_ns = clock_monotonic_ns() + SYNC_DELAY_NS;
    const struct timespec due = { (time_t)(due_ns / NS_PER_SECOND),
                                  (long)(due_ns % NS_PER_SECOND) };
    while (!file->is_closing && pthread_cond_clockwait(&file->state_changed, &file->state_lock,
                                                       CLOCK_MONOTONIC, &due) != ETIMEDOUT)
        continue;
    file->is_dirty = false;
    const bool is_due = !file->is_closing;
    pthread_mutex_unlock(&file->state_lock);
    return is_due;
}

static void *sync_in_background(void *argument)
{
    struct wal_file *file = argument;
    /* This needs descriptors, so it is done before clients can have used them all up. */
    sync_name(file);
    while (await_sync_due(file))
        wal_file_sync(file);
    block_pool_drain();
    return NULL;
}

static void tell_syncer(struct wal_file *file, bool *flag)
{
    pthread_mutex_lock(&file->state_lock);
    if (!*flag)
        pthread_cond_signal(&file->state_changed);
    *flag = true;
    pthread_mutex_unlock(&file->state_lock);
}

static void choose_names(struct wal_file *file, const struct wal_options *options)
{
    struct arena *arena = &file->names;
    file->directories[ROOT] = arena_format(arena, "%s", options->root);
    file->directories[ALL_WALS] = arena_format(arena, "%s/" WAL_DIRECTORY, options->root);
    file->directories[SERVER_WALS] =
        arena_format(arena, "%s/%s", file->directories[ALL_WALS], options->server_name);
    file->path =
        arena_format(arena, "%s/%s", file->directories[SERVER_WALS],
                     wal_file_name(options->server_name, options->group, clock_wall_ms(), arena));
}

static bool create_with_header(struct wal_file *file, struct error *error)
{
    struct file_system *fs = file->fs;
    if (!fs->make_directory(fs, file->directories[ALL_WALS], error) ||
        !fs->make_directory(fs, file->directories[SERVER_WALS], error))
        return false;
    file->file = fs->create(fs, file->path, error);
    if (file->file == NULL)
        return false;

    struct buffer header = { 0 };
    wal_encode_header(&header);
    file->bytes = buffer_length(&header);
    const bool is_written = file_append(file->file, buffer_span(&header), error);
    buffer_release(&header);
    return is_written;
}

static void destroy(struct wal_file *file)
{
    if (file->file != NULL)
        file_close(file->file);
    pthread_mutex_destroy(&file->sync_lock);
    pthread_mutex_destroy(&file->state_lock);
    pthread_cond_destroy(&file->state_changed);
    arena_release(&file->names);
    free(file);
}

struct wal_file *wal_file_create(const struct wal_options *options, struct error *error)
{
    struct wal_file *file = memory_alloc_lines(1, sizeof *file);
    file->fs = options->file_system;
    pthread_mutex_init(&file->sync_lock, NULL);
    pthread_mutex_init(&file->state_lock, NULL);
    pthread_cond_init(&file->state_changed, NULL);
    choose_names(file, options);
    if (!create_with_header(file, error)) {
        destroy(file);
        return NULL;
    }
    const int failure = pthread_create(&file->syncer, NULL, sync_in_background, file);
    if (failure != 0)
        log_fatal("cannot start the thread wal-sync: %s", strerror(failure));
    pthread_setname_np(file->syncer, "wal-sync");
    return file;
}

void wal_file_write(struct wal_file *file, uint8_t *entries, size_t bytes)
{
    struct error error;
    wal_seal_entries(entries, bytes, file->bytes);
    stop_unless(file_append(file->file, span_of(entries, bytes), &error), &error);
    file->bytes += bytes;
    file->has_entries = true;
    tell_syncer(file, &file->is_dirty);
}

void wal_file_close(struct wal_file *file)
{
    struct error error;
    tell_syncer(file, &file->is_closing);
    pthread_join(file->syncer, NULL);
    if (file->has_entries) {
        stop_unless(file_append(file->file, WAL_TRAILER, &error), &error);
        wal_file_sync(file);
    } else if (!file->fs->remove(file->fs, file->path, &error)) {
        log_warning("%s", error.message);
    }
    destroy(file);
}
