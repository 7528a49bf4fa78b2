/*
 * Reads a WAL from an offset on, for replication: Dorsal's or HBase's, and live, finished or
 * cut. The file stays readable wherever it moves. One thread at a time; the calls block.
 * Memory is 256 KiB, or one and a half times the largest entry.
 */
#ifndef DORSAL_WAL_TAIL_H
#define DORSAL_WAL_TAIL_H

#include "base/file_system.h"
#include "regionstore/wal/wal_entry.h"

/* The limit for a file that nobody was writing any more when it was opened. */
#define WAL_TAIL_WHOLE_FILE UINT64_MAX

struct wal_tail;

struct wal_tail_options {
    struct file_system *file_system;
    const char *root;
    const char *name;  /* It is looked for everywhere under WALs/ and oldWALs/. */
    uint64_t offset;   /* 0, or one that wal_tail_offset or HBase gave. It may be past the end. */
    bool skips_errors; /* Damage is logged and passed over, as in recovery. */
};

/* After a failure, *is_missing tells whether the cause is that the file is nowhere. */
struct wal_tail *wal_tail_open(const struct wal_tail_options *options, bool *is_missing,
                               struct error *error);
void wal_tail_close(struct wal_tail *tail);

enum wal_tail_step {
    WAL_TAIL_ENTRY,
    WAL_TAIL_END,    /* Nothing whole is left before the limit. A cut last entry is dropped. */
    WAL_TAIL_FAILED, /* Damage, a form that Dorsal cannot read, or I/O. Close it. */
};

/*
 * The limit is live_wal_shippable_bytes, which may grow from call to call, or always
 * WAL_TAIL_WHOLE_FILE. The entry's bytes last until the next call, and its cells are known to
 * decode. HBase's markers (flushes, compactions and the like) are passed over.
 */
enum wal_tail_step wal_tail_next(struct wal_tail *tail, uint64_t limit, struct wal_entry *entry,
                                 struct error *error);

/* Where the next entry starts: the position to save. */
uint64_t wal_tail_offset(const struct wal_tail *tail);

/* The file's length when it was opened. */
uint64_t wal_tail_file_bytes(const struct wal_tail *tail);

#endif
