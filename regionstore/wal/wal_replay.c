#include "regionstore/wal/wal_replay.h"

#include <stdlib.h>

#include "base/log.h"
#include "regionstore/wal/wal_names.h"
#include "regionstore/wal/wal_reader.h"

struct found_wal {
    const char *path;
    uint64_t time_ms;
};

struct replay {
    const struct wal_replay_options *options;
    struct file_system *fs;
    struct arena arena;
    const char **directories;
    size_t directory_count;
    struct found_wal *wals;
    size_t wal_count;
};

/* Hadoop's checksum files are hidden, and so is what a desktop leaves behind. */
static bool is_hidden(const char *name)
{
    return name[0] == '.';
}

static bool find_directories(struct replay *replay, struct error *error)
{
    struct file_system *fs = replay->fs;
    const char *parent = arena_format(&replay->arena, "%s/" WAL_DIRECTORY, replay->options->root);
    struct file_status status;
    struct file_names servers = { 0 };
    if (!fs->stat(fs, parent, &status, error) ||
        (status.kind != FILE_ABSENT && !fs->list(fs, parent, &replay->arena, &servers, error)))
        return false;
    replay->directories = ARENA_NEW(&replay->arena, const char *, servers.count);
    for (size_t i = 0; i < servers.count; i++) {
        const char *name = servers.names[i];
        if (!is_hidden(name) && strcmp(name, replay->options->server_name) != 0)
            replay->directories[replay->directory_count++] =
                arena_format(&replay->arena, "%s/%s", parent, name);
    }
    return true;
}

static bool find_wals(struct replay *replay, const char *directory, struct error *error)
{
    struct file_names files;
    if (!replay->fs->list(replay->fs, directory, &replay->arena, &files, error))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        const char *name = files.names[i];
        if (is_hidden(name) || wal_name_is_meta(name) != replay->options->is_meta)
            continue;
        replay->wals = memory_resize(replay->wals, replay->wal_count + 1, sizeof *replay->wals);
        replay->wals[replay->wal_count++] = (struct found_wal){
            .path = arena_format(&replay->arena, "%s/%s", directory, name),
            .time_ms = wal_name_time_ms(name),
        };
    }
    return true;
}

static int compare_age(const void *left, const void *right)
{
    const struct found_wal *a = left;
    const struct found_wal *b = right;
    if (a->time_ms != b->time_ms)
        return a->time_ms < b->time_ms ? -1 : 1;
    return strcmp(a->path, b->path);
}

/* Failing to tidy up loses nothing, so it does not stop the start. */
static void tidy_away(struct file_system *fs, const char *path)
{
    struct error error;
    if (!fs->remove(fs, path, &error))
        log_warning("%s", error.message);
}

static bool replay_file(struct replay *replay, const char *path, struct error *error)
{
    struct file_system *fs = replay->fs;
    struct file_status status;
    if (!fs->stat(fs, path, &status, error))
        return false;
    if (status.kind != FILE_REGULAR)
        return error_set(error, ERROR_IO, "cannot replay the WAL %s: it is not a file", path);
    struct file *file = fs->open(fs, path, error);
    if (file == NULL)
        return false;

    /* A killed process leaves entries that are not yet on the disk, and new ones build on them. */
    struct wal_summary summary;
    const bool is_replayed =
        wal_read(replay->options, file, path, status.bytes, &summary, error) &&
        (summary.has_trailer || summary.entry_count == 0 || file_sync(file, error));
    file_close(file);
    if (is_replayed && summary.entry_count == 0 && !summary.has_dropped_bytes)
        tidy_away(fs, path);
    return is_replayed;
}

static bool tidy_if_empty(struct replay *replay, const char *directory, struct error *error)
{
    struct file_names files;
    if (!replay->fs->list(replay->fs, directory, &replay->arena, &files, error))
        return false;
    if (files.count == 0)
        tidy_away(replay->fs, directory);
    return true;
}

bool wal_replay(const struct wal_replay_options *options, struct error *error)
{
    struct replay replay = { .options = options, .fs = options->file_system };
    bool is_well = find_directories(&replay, error);
    for (size_t i = 0; is_well && i < replay.directory_count; i++)
        is_well = find_wals(&replay, replay.directories[i], error);
    if (replay.wal_count > 0)
        qsort(replay.wals, replay.wal_count, sizeof *replay.wals, compare_age);
    for (size_t i = 0; is_well && i < replay.wal_count; i++)
        is_well = replay_file(&replay, replay.wals[i].path, error);
    for (size_t i = 0; is_well && i < replay.directory_count; i++)
        is_well = tidy_if_empty(&replay, replay.directories[i], error);
    free(replay.wals);
    arena_release(&replay.arena);
    return is_well;
}
