/*
 * A scanner yields the cells that a query selects, as of one read point. It
 * never blocks, and can stop and resume anywhere, even inside a row.
 *
 * While it works it borrows the region's view and cached blocks, so its user is
 * an RCU reader, and must suspend or close it before a quiescent state. A
 * suspended scanner keeps only its place, its read point and its filter's state,
 * and resumes on the view of that time, so it holds back no flushed memstore and no compacted file.
 *
 * It has one user at a time, who keeps the region alive, and it must not be moved.
 */
#ifndef DORSAL_REGION_SCANNER_H
#define DORSAL_REGION_SCANNER_H

#include "base/buffer.h"
#include "regionstore/cache/block_fetcher.h"
#include "regionstore/scan/block_meter.h"
#include "regionstore/scan/plain_rows.h"
#include "regionstore/scan/row_merge.h"
#include "regionstore/scan/row_sieve.h"

enum scanner_stage {
    STAGE_BEFORE_ROW, /* place.row is where the next row is sought from. */
    STAGE_IN_ROW,
    STAGE_ENDED,
};

/* What the merge must still do to reach the scanner's place. */
enum scanner_move {
    MOVE_NONE,
    MOVE_NEXT_CELL,
    MOVE_SKIP,
    MOVE_NEXT_ROW,
    MOVE_SKIP_ROWS,
    MOVE_REOPEN,
};

/* As HBase's scan metrics count them. */
struct row_counts {
    uint64_t scanned;  /* Those with stored cells in a family that is read. */
    uint64_t filtered; /* Those of them that yielded nothing. */
};

struct region_scanner {
    struct region *region;
    const struct query *query;
    struct read_point read_point; /* That of the query's start row. */
    uint64_t later_read_point;    /* That of every other row: the same, or higher. */
    uint64_t row_read_point;      /* The one that holds for the current row. */
    bool is_registered;
    uint64_t row_hash; /* On the point path, which blocks.is_for_one_row marks. */

    enum scanner_stage stage;
    struct row_place place;
    bool includes_place_row;
    struct cell_matcher matcher;
    struct row_sieve *sieve; /* Or NULL. */
    bool is_row_read;
    bool has_row_yielded;
    struct buffer kept_keys; /* What place and matcher point to across a suspension. */

    enum scanner_move move;
    struct row_merge merge;
    struct block_fetcher blocks;
    bool has_advanced; /* Since it was last suspended. */
    uint64_t rows_passed;
    uint64_t long_path_until; /* A value of rows_passed. */
    struct row_counts rows;
    struct block_source *block_source;
    struct block_meter meter; /* Only after region_scanner_meter_blocks. */
};

enum scan_step {
    SCAN_CELL,    /* Here is the row's next cell. */
    SCAN_ROW_END, /* The row, which may have yielded nothing, has no more. */
    SCAN_END,     /* No row is left. */
    SCAN_PAUSED,  /* The effort is spent, and the scanner is suspended. Call again, with more. */
    SCAN_BLOCKED, /* It is suspended, and has planned a load: start that, or close it. */
    SCAN_FAILED,  /* A block could not be read, or the filter failed: see region_scanner_error. */
};

static inline uint64_t region_read_point(const struct region *region)
{
    return atomic_load_explicit(&region->read_point, memory_order_acquire);
}

/* Scans the query's range. now_ms, the wall clock, decides what has expired. */
void region_scanner_open(struct region_scanner *scanner, struct region *region,
                         const struct query *query, uint64_t read_point, int64_t now_ms);

/*
 * Straight after opening, for a scan that goes on from one that had this read point. If the region
 * cannot show all that it held then, only the start row, which may be half read, keeps the point.
 */
void region_scanner_go_back_to(struct region_scanner *scanner, uint64_t read_point);

/* The point path: reads only query->start_row, whose row_hash is given. */
void region_scanner_open_row(struct region_scanner *scanner, struct region *region,
                             const struct query *query, uint64_t hash, uint64_t read_point,
                             int64_t now_ms);

/* Each stored cell or row looked at takes one from *effort. A cell lasts until the next call. */
enum scan_step region_scanner_next(struct region_scanner *scanner, struct cell *cell,
                                   int64_t *effort);

/*
 * Between rows, and optional: copies as many of the next ones as it can by the short
 * path, with the effect of those steps but for their cost. Their cells have no tags.
 */
void region_scanner_copy_rows(struct region_scanner *scanner, struct row_sink *sink,
                              int64_t *effort);

/* Why it failed, or NULL. A filter that is refused fails it as soon as it is opened. */
const struct error *region_scanner_error(const struct region_scanner *scanner);

/* From now on, scanner->meter counts the blocks that it reads. Not in the middle of a turn. */
void region_scanner_meter_blocks(struct region_scanner *scanner);

/* Whether the filter must see whole rows, so that results may not be parts of rows. */
static inline bool region_scanner_holds_rows(const struct region_scanner *scanner)
{
    return scanner->sieve != NULL && scanner->sieve->holds_rows;
}

/* Whether the filter will pass nothing more. HBase takes that to hold for later regions too. */
static inline bool region_scanner_is_filter_done(const struct region_scanner *scanner)
{
    return scanner->sieve != NULL && scanner->sieve->tree.root->is_done;
}

/* These two look ahead without loading a block, so they are true when in doubt. */
bool region_scanner_row_may_go_on(struct region_scanner *scanner);
bool region_scanner_may_go_on(struct region_scanner *scanner);

static inline size_t region_scanner_held_bytes(const struct region_scanner *scanner)
{
    return scanner->kept_keys.capacity + scanner->matcher.family_deleted_versions.capacity +
           (scanner->sieve != NULL ? row_sieve_held_bytes(scanner->sieve) : 0);
}

void region_scanner_suspend(struct region_scanner *scanner);
void region_scanner_close(struct region_scanner *scanner);

#endif
