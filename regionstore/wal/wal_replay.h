/* Recovery: reads back a WAL, or a file of recovered edits, which has the same form. */
#ifndef DORSAL_WAL_REPLAY_H
#define DORSAL_WAL_REPLAY_H

#include "regionstore/wal/former_wals.h"
#include "regionstore/wal/wal_entry.h"

/*
 * The entry's bytes last only for the call, and its cells are known to decode.
 * Returning false, with the error set, ends the replay.
 */
typedef bool wal_entry_handler(void *context, const struct wal_entry *entry, struct error *error);

struct wal_replay_options {
    struct file_system *file_system;
    bool skips_errors; /* hbase.hlog.split.skip.errors */
    /* NULL to read no further than the header, which shows whether Dorsal can read the rest. */
    wal_entry_handler *handle;
    /* Optional. Gets HBase's entries that are not data, whose family is METAFAMILY. */
    wal_entry_handler *handle_marker;
    void *context;
};

/*
 * Blocks, changes nothing, and calls the handlers on this thread for each entry in turn.
 * A cut or zeroed tail is logged and dropped. Other damage is an error that
 * names the file and the offset or, with skips_errors, is logged and skipped.
 */
bool wal_replay_file(const struct wal_replay_options *options, const char *path,
                     struct error *error);

/* The same for meta's former WALs, or else for all the others, oldest first. */
bool wal_replay_former(const struct wal_replay_options *options, const struct former_wals *former,
                       bool is_meta, struct error *error);

#endif
