/*
 * Merges a view's memstores and files, a row at a time. Most rows are in one
 * source, and their cells are then passed on without being compared.
 *
 * A function that returns false has met a block that is not cached: missed says
 * where, and the merge can only be closed. A merge lasts one turn at most.
 */
#ifndef DORSAL_ROW_MERGE_H
#define DORSAL_ROW_MERGE_H

#include "regionstore/query.h"
#include "regionstore/region.h"
#include "regionstore/scan/cell_source.h"

struct row_merge {
    const struct query *query;
    bool is_meta;
    struct cell_source *sources; /* The newest first, which settles ties. NULL when closed. */
    size_t source_count;
    size_t allocated_bytes;

    bool has_row;
    struct span row;
    struct cell_source **in_row; /* Those with more cells of the row. */
    size_t in_row_count;
    struct cell_source *next; /* The one with the row's next cell, or NULL. */

    struct cell_source *missed;
};

/* Takes the region's current view. One of the three seeks comes next. */
void row_merge_open(struct row_merge *merge, const struct region *region, const struct query *query,
                    struct block_source *blocks);
void row_merge_close(struct row_merge *merge);

/* To the first row of the query's range at, or only past, the given one. */
bool row_merge_seek_row(struct row_merge *merge, struct span row, bool includes_row);
bool row_merge_seek_place(struct row_merge *merge, const struct row_place *place);
/* The point path: hashes and bloom filters, and no way on to other rows. */
bool row_merge_find_place(struct row_merge *merge, const struct row_place *place, uint64_t hash,
                          struct block_source *blocks);

bool row_merge_next_row(struct row_merge *merge);
/* To the first row at or past the given one, which is ahead. Quick whether that is near or far. */
bool row_merge_skip_rows(struct row_merge *merge, struct span row);
bool row_merge_next_cell(struct row_merge *merge);
bool row_merge_skip_to(struct row_merge *merge, const struct row_place *place);

/*
 * At the start of a row, going forward: the source that has the row, if no other
 * does. No other has a row before *end_row either, which is empty if none has any.
 * The user may take that source on to a row's start, and then has the merge follow.
 */
struct cell_source *row_merge_lone_source(const struct row_merge *merge, struct span *end_row);
void row_merge_follow(struct row_merge *merge, struct cell_source *source);

/* False only if none of the cells left in the row is a marker for a whole family. */
bool row_merge_may_have_family_markers(const struct row_merge *merge);

#endif
