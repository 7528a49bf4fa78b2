/*
 * A memstore or a store file, as one input of a merge. It stands on a row, in
 * the direction of the scan, and offers that row's cells in order.
 *
 * A function that returns false has met a block that is not cached, and the
 * source is then spent. Sources last for one turn of an RCU reader at most.
 */
#ifndef DORSAL_CELL_SOURCE_H
#define DORSAL_CELL_SOURCE_H

#include "regionstore/hfile/hfile_cursor.h"
#include "regionstore/memstore/memstore.h"
#include "regionstore/store_file.h"

struct cell_source {
    struct store_file *file; /* NULL for a memstore. */
    bool is_reversed;

    bool has_row;
    struct span row;
    /* The row's next cell. Forward, a file that runs out of them stands on its next row. */
    bool has_cell;
    uint16_t family;
    struct cell_position position;

    union {
        struct hfile_cursor cursor;
        struct {
            const struct memstore *memstore;
            const struct memstore_row *stored_row;
            const struct memstore_cell *stored_cell;
            struct row_cursor stored_rows;
        };
    };
};

/* A place inside a row. */
struct row_place {
    struct span row;
    uint16_t family;
    struct cell_position position;
};

void cell_source_of_memstore(struct cell_source *source, const struct memstore *memstore,
                             bool is_reversed);
void cell_source_of_file(struct cell_source *source, struct store_file *file,
                         struct block_source *blocks, bool is_reversed);

/* To the first row at, or only past, the given one. An empty row is the start of the scan. */
bool cell_source_seek_row(struct cell_source *source, struct span row, bool includes_row);

/*
 * To a place, in a scan that will go on past its row. has_cell tells whether the
 * source has more of that row.
 */
bool cell_source_seek_place(struct cell_source *source, const struct row_place *place);

/* The same for a read of that row alone, whose row_hash is given. */
bool cell_source_find_place(struct cell_source *source, const struct row_place *place,
                            uint64_t hash);

/* Past the given row, unless it stands beyond that already. */
bool cell_source_leave_row(struct cell_source *source, struct span row);

/* For a file whose cursor was taken forward to the start of a row, or past the end. */
void cell_source_follow_to_row(struct cell_source *source);

/* These three need has_cell. */
bool cell_source_next_cell(struct cell_source *source);
bool cell_source_skip_to(struct cell_source *source, const struct row_place *place);
/* Fills in all but the row and the family. */
void cell_source_describe(const struct cell_source *source, struct cell *cell);

#endif
