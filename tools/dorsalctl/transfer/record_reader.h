/*
 * Reads a CSV or TSV file with libcsv, one record at a time, and goes on after a
 * bad one. Lines end in LF, CRLF or CR. Memory is bounded by the longest record.
 */
#ifndef DORSAL_CTL_RECORD_READER_H
#define DORSAL_CTL_RECORD_READER_H

#include "base/macros.h"
#include "base/span.h"

#define RECORD_BYTES_MAX (128 * MIB)
#define BYTE_ORDER_MARK SPAN_LITERAL("\xEF\xBB\xBF")

/* It lasts until the next is read. */
struct record {
    uint64_t first_line; /* From 1. */
    uint64_t last_line;
    const char *fault; /* If set, there are no fields. */
    const struct span *fields;
    size_t field_count;
    /* It has several lines, each of which could be a record: two stray quotes may have met. */
    bool may_hide_rows;
};

struct record_reader;

/* The descriptor stays the caller's. */
struct record_reader *record_reader_open(int descriptor);
void record_reader_close(struct record_reader *reader);

/*
 * False at the end, or if the reading failed. Records with only blank fields are passed over.
 * The first record is the header, which decides the separator.
 */
bool record_reader_next(struct record_reader *reader, struct record *record);

/* Why the rest of the file cannot be read; or NULL. */
const char *record_reader_failure(const struct record_reader *reader);

/* How many of the file's bytes the records so far have taken. */
uint64_t record_reader_offset(const struct record_reader *reader);

#endif
