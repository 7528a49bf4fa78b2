/*
 * The short path of a forward scan. Most rows lie in one source and nowhere else, and
 * start each column with a live Put. Those need no matcher, and a file's cells go to
 * a reply in one copy each, since it holds them as they are sent.
 */
#ifndef DORSAL_PLAIN_ROWS_H
#define DORSAL_PLAIN_ROWS_H

#include "regionstore/filter/filter.h"
#include "regionstore/scan/row_merge.h"

/* Where whole rows go. */
struct row_sink {
    struct buffer *cells;       /* As in base/cell_codec.h. */
    struct buffer *cell_counts; /* A uint32_t for each row. */
    size_t bytes_max;           /* cells stays shorter than this. */
    uint32_t rows_left;
};

struct plain_rows {
    /* What a row must be for the run to go on. */
    uint16_t family;
    struct span family_name;
    uint64_t read_point;
    int64_t min_timestamp;
    int64_t max_timestamp;
    const struct span *only_qualifier; /* Or NULL. */
    bool passes_older_versions;        /* Rather than ending at one. */
    struct filter *filter;             /* Simple, as row_sieve_is_simple says; or NULL. */
    bool is_after_seek;

    /* What was done. The caller zeroes these. */
    struct span last_row;
    uint64_t row_count;
    uint64_t empty_row_count;
};

/*
 * Copies rows from a merge that stands at the start of one. True if it stands at a
 * row's start again, or past the end. False if it had to give up inside a row: that
 * row is not copied, and the merge can only be closed.
 */
bool plain_rows_copy(struct plain_rows *run, struct row_merge *merge, struct row_sink *sink,
                     int64_t *effort);

#endif
