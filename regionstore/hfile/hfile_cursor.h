/*
 * A cursor over an HFile's cells. It never blocks, locks or allocates. A function
 * that returns false has met a block that its source did not have; the cursor is
 * then useless until a seek to a row. It lives in the caller's memory, for one thread.
 */
#ifndef DORSAL_HFILE_CURSOR_H
#define DORSAL_HFILE_CURSOR_H

#include "regionstore/cell_position.h"
#include "regionstore/hfile/hfile.h"

struct hfile_cursor {
    bool has_cell; /* False past either end of the file. */
    /* After next or skip_to: the cell is not in the row of the one before. */
    bool is_in_new_row;
    struct cell cell; /* Borrowed from its block. */
    uint64_t sequence_id;

    /* The rest is the cursor's own. */
    const struct hfile *file;
    struct block_source *source;
    const struct hfile_block *leaf;  /* The lowest index, which may be the root; or NULL. */
    const struct hfile_block *block; /* Has the cell; or NULL. */
    const uint8_t *next_cell;
    const uint8_t *row_end; /* Within the block. */
    uint32_t row_slot;
    uint32_t index_slots[HFILE_INDEX_LEVELS_MAX]; /* The way to the block, from the leaf up. */
};

void hfile_cursor_init(struct hfile_cursor *cursor, const struct hfile *file,
                       struct block_source *source);

/* To the first cell of the first row after the given one, or equal to it. An empty row is least. */
bool hfile_cursor_seek_row(struct hfile_cursor *cursor, struct span row, bool includes_row);

/* To the first cell of the last row before the given one, or equal to it. An empty row is greatest.
 */
bool hfile_cursor_seek_row_before(struct hfile_cursor *cursor, struct span row, bool includes_row);

/* To the first cell at or after a position in a row, reading none of the row's earlier blocks. */
bool hfile_cursor_seek(struct hfile_cursor *cursor, struct span row,
                       const struct cell_position *position);

/* The next three need has_cell. */
bool hfile_cursor_next(struct hfile_cursor *cursor);

/* To the first cell after the current row. Quick even if the row is wide. */
bool hfile_cursor_next_row(struct hfile_cursor *cursor);

/*
 * Forward to a position in the current row, which may be where it is already.
 * Quick whether that is near or far. Sequence ids play no part in this or in seek.
 */
bool hfile_cursor_skip_to(struct hfile_cursor *cursor, const struct cell_position *position);

/* The data blocks after the cursor's, as far as the index at hand tells. Returns how many. */
size_t hfile_cursor_blocks_ahead(const struct hfile_cursor *cursor, struct block_handle *handles,
                                 size_t count_max);

/*
 * Asks the bloom filter whether the file may hold cells of the row that matter
 * to a read of those columns (none: of any column), delete markers included.
 */
bool hfile_may_hold(const struct hfile *file, struct block_source *source, struct span row,
                    const struct span *qualifiers, size_t qualifier_count, bool *may_hold);

#endif
