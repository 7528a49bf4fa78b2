/*
 * A scanner yields the cells that a query selects, as of one read point. It can
 * stop and resume anywhere, even inside a row. It has one user at a time, who is
 * an RCU reader and keeps the region alive. It lives in the caller's memory and
 * needs no clean-up.
 */
#ifndef DORSAL_REGION_SCANNER_H
#define DORSAL_REGION_SCANNER_H

#include "regionstore/cell_matcher.h"
#include "regionstore/memstore/memstore.h"
#include "regionstore/query.h"
#include "regionstore/region.h"

struct region_scanner {
    const struct region *region;
    const struct query *query;
    uint64_t read_point;
    bool is_single_row;
    struct row_cursor rows;
    const struct memstore_row *row;   /* NULL when no row is left. */
    const struct memstore_cell *cell; /* The row's next; NULL at its end. */
    struct cell_matcher matcher;
};

enum scan_step {
    SCAN_CELL,    /* Here is the row's next cell. */
    SCAN_ROW_END, /* The row, which may have yielded nothing, has no more. */
    SCAN_END,     /* No row is left. */
    SCAN_PAUSED,  /* The effort is spent. Call again, with more. */
};

static inline uint64_t region_read_point(const struct region *region)
{
    return atomic_load_explicit(&region->read_point, memory_order_acquire);
}

/* Scans the query's range. now_ms, the wall clock, decides what has expired. */
void region_scanner_open(struct region_scanner *scanner, const struct region *region,
                         const struct query *query, uint64_t read_point, int64_t now_ms);

/* The point path: reads only query->start_row, whose row_hash is given. */
void region_scanner_open_row(struct region_scanner *scanner, const struct region *region,
                             const struct query *query, uint64_t hash, uint64_t read_point,
                             int64_t now_ms);

/*
 * Each stored cell or row looked at takes one from *effort. A cell's bytes last
 * until the next call.
 */
enum scan_step region_scanner_next(struct region_scanner *scanner, struct cell *cell,
                                   int64_t *effort);

/* Whether the next step will be SCAN_END. */
static inline bool region_scanner_is_at_end(const struct region_scanner *scanner)
{
    return scanner->row == NULL;
}

#endif
