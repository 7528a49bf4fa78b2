/* Reads one WAL file, Dorsal's or HBase's, in memory bounded by its largest entry. It blocks. */
#ifndef DORSAL_WAL_READER_H
#define DORSAL_WAL_READER_H

#include "regionstore/wal/wal_replay.h"

struct wal_summary {
    uint64_t entry_count; /* Markers included. */
    bool has_trailer;
    bool has_dropped_bytes; /* A tail, or damage that was skipped. */

    /* The damage that stopped the reader, as static text. NULL after any other failure. */
    const char *fault;
    uint64_t fault_offset;
};

/* As wal_replay_file, for an open file of that many bytes. The path is for messages. */
bool wal_read(const struct wal_replay_options *options, struct file *file, const char *path,
              uint64_t file_bytes, struct wal_summary *summary, struct error *error);

/* The same an entry at a time. */
struct wal_reader;

struct wal_reader_options {
    struct file *file; /* It and the path outlive the reader. */
    const char *path;
    uint64_t first_offset; /* Of the first entry that is wanted, or 0. */
    bool skips_errors;
};

/* A record's bytes last until the reader's next call. */
struct wal_record {
    struct wal_entry entry;
    struct span bytes; /* As they are in the file. */
    uint64_t end_offset;
    bool is_sealed;
    bool is_marker; /* One of HBase's entries that are not data. */
};

struct wal_reader *wal_reader_create(const struct wal_reader_options *options);
void wal_reader_destroy(struct wal_reader *reader);

/* Once, for a file that nobody writes. It may end anywhere, or in zeros. */
void wal_reader_set_length(struct wal_reader *reader, uint64_t file_bytes);

/* Or else as often as a live file grows. An entry ends there. */
void wal_reader_set_limit(struct wal_reader *reader, uint64_t bytes);

/* False at the end, and after a failure. */
bool wal_reader_next(struct wal_reader *reader, struct wal_record *record);

/* False if the reader has failed. */
bool wal_reader_check(const struct wal_reader *reader, struct error *error);

#endif
