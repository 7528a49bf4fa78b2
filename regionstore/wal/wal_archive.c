#include "regionstore/wal/wal_archive.h"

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

bool wal_archive_clean(struct file_system *fs, const char *root, int64_t archived_ms,
                       struct error *error)
{
    struct arena arena = { 0 };
    const char *directory = arena_format(&arena, "%s/" OLD_WAL_DIRECTORY, root);
    struct file_status status;
    struct file_names files = { 0 };
    bool is_well = fs->stat(fs, directory, &status, error) &&
                   (status.kind == FILE_ABSENT || fs->list(fs, directory, &arena, &files, error));
    for (size_t i = 0; is_well && i < files.count; i++) {
        const char *path = arena_format(&arena, "%s/%s", directory, files.names[i]);
        is_well = fs->stat(fs, path, &status, error) &&
                  (status.kind != FILE_REGULAR || status.modified_ms > archived_ms ||
                   fs->remove(fs, path, error));
    }
    arena_release(&arena);
    return is_well;
}
