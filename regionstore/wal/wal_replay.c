#include "regionstore/wal/wal_replay.h"

#include "regionstore/wal/wal_reader.h"

bool wal_replay_file(const struct wal_replay_options *options, const char *path,
                     struct error *error)
{
    struct file_system *fs = options->file_system;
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
    const bool is_replayed = wal_read(options, file, path, status.bytes, &summary, error) &&
                             (summary.entry_count == 0 || file_sync(file, error));
    file_close(file);
    return is_replayed;
}

bool wal_replay_former(const struct wal_replay_options *options, const struct former_wals *former,
                       bool is_meta, struct error *error)
{
    for (size_t i = 0; i < former->count; i++) {
        const struct former_wal *wal = &former->wals[i];
        if (wal->path != NULL && wal->is_meta == is_meta &&
            !wal_replay_file(options, wal->path, error))
            return false;
    }
    return true;
}
