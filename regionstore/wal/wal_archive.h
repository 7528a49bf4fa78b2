/* ROOT/oldWALs/ keeps, for a while, the WALs whose edits are all in store files. These block. */
#ifndef DORSAL_WAL_ARCHIVE_H
#define DORSAL_WAL_ARCHIVE_H

#include "regionstore/wal/live_wal.h"

/*
 * Moves the file there and refreshes its time. A power loss may bring it back,
 * which does no harm: replay skips what has been flushed.
 */
bool wal_archive_file(struct file_system *fs, const char *root, const char *path,
                      struct error *error);

/* Deletes the files that were archived at or before that time, and that no queue may name. */
bool wal_archive_expire(struct file_system *fs, const char *root,
                        const struct wal_listener *listener, int64_t archived_ms,
                        struct error *error);

#endif
