/* Reads one WAL file, Dorsal's or HBase's, in memory bounded by its largest entry. */
#ifndef DORSAL_WAL_READER_H
#define DORSAL_WAL_READER_H

#include "regionstore/wal/wal_replay.h"

struct wal_summary {
    uint64_t entry_count; /* Markers included. */
    bool has_trailer;
    bool has_dropped_bytes; /* A tail, or damage that was skipped. */
};

/* As wal_replay_file, for an open file of that many bytes. The path is for messages. */
bool wal_read(const struct wal_replay_options *options, struct file *file, const char *path,
              uint64_t file_bytes, struct wal_summary *summary, struct error *error);

#endif
