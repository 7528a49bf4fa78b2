/*
 * The short path of a scan. Most rows lie in one store file and nowhere else, and
 * have one live Put in each column. Those need no merge and no matcher, and their
 * cells go to a reply in one copy each, since a file holds them as they are sent.
 */
#ifndef DORSAL_PLAIN_ROWS_H
#define DORSAL_PLAIN_ROWS_H

#include "regionstore/filter/filter.h"
#include "regionstore/scan/cell_source.h"

/* Where whole rows go. */
struct row_sink {
    struct buffer *cells;       /* As in base/cell_codec.h. */
    struct buffer *cell_counts; /* A uint32_t for each row. */
    size_t bytes_max;           /* cells stays shorter than this. */
    uint32_t rows_left;
};

struct plain_rows {
    /* What a row must be for the run to go on. */
    struct span end_row; /* Exclusive; empty for none. */
    uint64_t read_point;
    int64_t min_timestamp;
    int64_t max_timestamp;
    const struct span *only_qualifier; /* Or NULL. */
    struct filter *filter;             /* Simple, as row_sieve_is_simple says; or NULL. */
    bool is_after_seek;

    /* What was done. The caller zeroes these. */
    struct span last_row;
    uint64_t row_count;
    uint64_t empty_row_count;
};

/*
 * Copies rows from a file that stands at the start of one, going forward. True if
 * it stands at a row's start again, or past the end. False if it had to give up
 * inside a row: that row is not copied, and the source is spent.
 */
bool plain_rows_copy(struct plain_rows *run, struct cell_source *source, struct row_sink *sink,
                     int64_t *effort);

#endif
