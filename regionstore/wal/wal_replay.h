/* Recovery: reads back the WALs that earlier starts left under ROOT/WALs/. */
#ifndef DORSAL_WAL_REPLAY_H
#define DORSAL_WAL_REPLAY_H

#include "base/file_system.h"
#include "regionstore/wal/wal_entry.h"

/*
 * The entry's bytes last only for the call, and its cells are known to decode.
 * Returning false, with the error set, ends the replay.
 */
typedef bool wal_entry_handler(void *context, const struct wal_entry *entry, struct error *error);

struct wal_replay_options {
    struct file_system *file_system;
    const char *root;
    /* This start's name. Its directory is left alone, so its groups may be open already. */
    const char *server_name;
    bool is_meta;      /* Replay meta's WALs, or else all the others. */
    bool skips_errors; /* hbase.hlog.split.skip.errors */
    wal_entry_handler *handle;
    void *context;
};

/*
 * Blocks, and calls the handler on this thread: files in the order of the
 * times in their names, and each file's entries as they were appended. Stock's
 * marker entries (family METAFAMILY) are left out.
 *
 * A cut or zeroed tail is logged and dropped. Other damage is an error that
 * names the file and the offset or, with skips_errors, is logged and skipped.
 * Intact files that hold no entry are deleted, as are empty directories.
 */
bool wal_replay(const struct wal_replay_options *options, struct error *error);

#endif
