#include "regionstore/wal/wal_archive.h"

#include <stdlib.h>

#include "base/clock.h"
#include "regionstore/wal/wal_names.h"

bool wal_archive_file(struct file_system *fs, const char *root, const char *path,
                      struct error *error)
{
    struct arena arena = { 0 };
    const char *directory = arena_format(&arena, "%s/" OLD_WAL_DIRECTORY, root);
    const bool is_moved =
        fs->make_directory(fs, directory, error) &&
        fs->set_modified_time(fs, path, clock_wall_ms(), error) &&
        fs->rename(fs, path, arena_format(&arena, "%s%s", directory, strrchr(path, '/')), error);
    arena_release(&arena);
    return is_moved;
}

static bool list_old_files(struct file_system *fs, const char *directory, int64_t archived_ms,
                           struct arena *arena, struct file_names *old, struct error *error)
{
    struct file_names all;
    if (!file_system_list_if_present(fs, directory, arena, &all, error))
        return false;
    *old = (struct file_names){ .names = all.names };
    for (size_t i = 0; i < all.count; i++) {
        struct file_status status;
        if (!fs->stat(fs, arena_format(arena, "%s/%s", directory, all.names[i]), &status, error))
            return false;
        if (status.kind == FILE_REGULAR && status.modified_ms <= archived_ms)
            old->names[old->count++] = all.names[i];
    }
    return true;
}

static void leave_out_queued(const struct wal_listener *listener, struct arena *arena,
                             struct file_names *files)
{
    struct file_names queued = { 0 };
    if (!listener->list_queued(listener->context, arena, &queued))
        files->count = 0;
    if (files->count == 0 || queued.count == 0)
        return;
    qsort(queued.names, queued.count, sizeof *queued.names, text_compare_elements);
    const size_t count = files->count;
    files->count = 0;
    for (size_t i = 0; i < count; i++)
        if (bsearch(&files->names[i], queued.names, queued.count, sizeof *queued.names,
                    text_compare_elements) == NULL)
            files->names[files->count++] = files->names[i];
}

bool wal_archive_expire(struct file_system *fs, const char *root,
                        const struct wal_listener *listener, int64_t archived_ms,
                        struct error *error)
{
    struct arena arena = { 0 };
    const char *directory = arena_format(&arena, "%s/" OLD_WAL_DIRECTORY, root);
    struct file_names files = { 0 };
    bool is_well = list_old_files(fs, directory, archived_ms, &arena, &files, error);
    if (is_well && files.count > 0 && listener->list_queued != NULL)
        leave_out_queued(listener, &arena, &files);
    for (size_t i = 0; is_well && i < files.count; i++)
        is_well = fs->remove(fs, arena_format(&arena, "%s/%s", directory, files.names[i]), error);
    arena_release(&arena);
    return is_well;
}
