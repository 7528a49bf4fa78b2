/* The WALs that earlier servers, Dorsal or HBase, left under ROOT/WALs/. These block. */
#ifndef DORSAL_FORMER_WALS_H
#define DORSAL_FORMER_WALS_H

#include "base/file_system.h"

struct former_wal {
    const char *path; /* NULL once it has been archived. */
    uint64_t time_ms;
    bool is_meta;
};

/* Fill in the first three, which outlive it. */
struct former_wals {
    struct file_system *fs;
    const char *root;
    const char *server_name; /* This server's, whose directory is not searched. */

    struct former_wal *wals; /* In the order of the times in their names. */
    size_t count;
    const char **directories;
    size_t directory_count;
    struct arena arena;
};

/* Changes nothing. Release in either case. */
bool former_wals_find(struct former_wals *former, struct error *error);
void former_wals_release(struct former_wals *former);

/*
 * Moves all but meta's into this server's directory, which exists. HBase opens a
 * region once the logs of the one server that hbase:meta names have been split.
 */
bool former_wals_adopt(struct former_wals *former, struct error *error);

/* Meta's, or else the others. After a failure it may be called again. */
bool former_wals_archive(struct former_wals *former, bool is_meta, struct error *error);

/* Once every file has been archived. */
bool former_wals_remove_directories(struct former_wals *former, struct error *error);

#endif
