#include "tests/control/crash_points.h"

#include <stdlib.h>

#include "base/log.h"
#include "tests/support/memory_file_system.h"

struct watched_file {
    struct file file;
    struct file *inner;
    struct crash_points *crashes;
};

static struct crash_points *crashes_of(struct file_system *fs)
{
    return CONTAINER_OF(fs, struct crash_points, fs);
}

static struct watched_file *watched(struct file *file)
{
    return CONTAINER_OF(file, struct watched_file, file);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the test's tree.
static bool copy_tree(struct file_system *from, struct file_system *to, const char *directory,
                      struct arena *arena, struct error *error)
{
    struct file_names entries;
    bool is_copied =
        from->list(from, directory[0] == '\0' ? "/" : directory, arena, &entries, error);
    for (size_t i = 0; is_copied && i < entries.count; i++) {
        const char *path = arena_format(arena, "%s/%s", directory, entries.names[i]);
        struct file_status status;
        struct span content;
        if (!from->stat(from, path, &status, error))
            return false;
        is_copied =
            status.kind == FILE_DIRECTORY
                ? to->make_directory(to, path, error) && copy_tree(from, to, path, arena, error)
                : file_system_read_whole(from, path, MIB, arena, &content, error) &&
                      file_system_replace(to, path, content, error);
    }
    return is_copied;
}

static struct file_system *begin_change(struct crash_points *crashes)
{
    pthread_mutex_lock(&crashes->lock);
    struct file_system *copy = memory_file_system_create();
    struct arena arena = { 0 };
    struct error error;
    if (!copy_tree(crashes->memory, copy, "", &arena, &error))
        log_fatal("%s", error.message);
    arena_release(&arena);

    crashes->points = memory_resize(crashes->points, crashes->count + 2, sizeof *crashes->points);
    crashes->points[crashes->count++] = (struct crash_point){ copy, false, crashes->steps_done };
    crashes->points[crashes->count++] =
        (struct crash_point){ memory_file_system_after_power_loss(crashes->memory), true,
                              crashes->steps_done };
    return crashes->memory;
}

static bool end_change(struct crash_points *crashes, bool outcome)
{
    pthread_mutex_unlock(&crashes->lock);
    return outcome;
}

static bool append(struct file *file, struct span bytes, struct error *error)
{
    begin_change(watched(file)->crashes);
    return end_change(watched(file)->crashes, file_append(watched(file)->inner, bytes, error));
}

static bool sync_file(struct file *file, struct error *error)
{
    begin_change(watched(file)->crashes);
    return end_change(watched(file)->crashes, file_sync(watched(file)->inner, error));
}

static void close_file(struct file *file)
{
    file_close(watched(file)->inner);
    free(watched(file));
}

static struct file *create(struct file_system *fs, const char *path, struct error *error)
{
    static const struct file_operations operations = { append, sync_file, NULL, close_file };
    struct file_system *memory = begin_change(crashes_of(fs));
    struct file *inner = memory->create(memory, path, error);
    if (!end_change(crashes_of(fs), inner != NULL))
        return NULL;
    struct watched_file *file = memory_alloc(1, sizeof *file);
    *file = (struct watched_file){ { &operations }, inner, crashes_of(fs) };
    return &file->file;
}

static bool make_directory(struct file_system *fs, const char *path, struct error *error)
{
    struct file_system *memory = begin_change(crashes_of(fs));
    return end_change(crashes_of(fs), memory->make_directory(memory, path, error));
}

static bool sync_directory(struct file_system *fs, const char *path, struct error *error)
{
    struct file_system *memory = begin_change(crashes_of(fs));
    return end_change(crashes_of(fs), memory->sync_directory(memory, path, error));
}

static bool rename_path(struct file_system *fs, const char *from, const char *to,
                        struct error *error)
{
    struct file_system *memory = begin_change(crashes_of(fs));
    return end_change(crashes_of(fs), memory->rename(memory, from, to, error));
}

static bool remove_path(struct file_system *fs, const char *path, struct error *error)
{
    struct file_system *memory = begin_change(crashes_of(fs));
    return end_change(crashes_of(fs), memory->remove(memory, path, error));
}

static struct file *open_file(struct file_system *fs, const char *path, struct error *error)
{
    return crashes_of(fs)->memory->open(crashes_of(fs)->memory, path, error);
}

static bool stat_path(struct file_system *fs, const char *path, struct file_status *status,
                      struct error *error)
{
    return crashes_of(fs)->memory->stat(crashes_of(fs)->memory, path, status, error);
}

static bool list(struct file_system *fs, const char *path, struct arena *arena,
                 struct file_names *names, struct error *error)
{
    return crashes_of(fs)->memory->list(crashes_of(fs)->memory, path, arena, names, error);
}

static struct file *lock_directory(struct file_system *fs, const char *path, struct error *error)
{
    return crashes_of(fs)->memory->lock_directory(crashes_of(fs)->memory, path, error);
}

void crash_points_init(struct crash_points *crashes)
{
    *crashes = (struct crash_points){
        .fs = { .create = create,
                .open = open_file,
                .stat = stat_path,
                .make_directory = make_directory,
                .sync_directory = sync_directory,
                .list = list,
                .rename = rename_path,
                .remove = remove_path,
                .lock_directory = lock_directory },
        .memory = memory_file_system_create(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
}

void crash_points_release(struct crash_points *crashes)
{
    memory_file_system_destroy(crashes->memory);
    free(crashes->points);
}
