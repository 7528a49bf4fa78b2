/*
 * The sieve applies a query's filter, and its limit and offset for each family, to
 * the cells that the matcher includes. Only a query with one of those has a sieve.
 *
 * If the filter judges whole rows, the sieve holds a copy of the row's cells until
 * the row ends. With families on demand it then has the row read again, for the
 * families that the filter did not need. It keeps no pointer into a stored cell.
 */
#ifndef DORSAL_ROW_SIEVE_H
#define DORSAL_ROW_SIEVE_H

#include "regionstore/filter/filter.h"
#include "regionstore/region.h"
#include "regionstore/scan/cell_matcher.h"

enum sieve_phase {
    SIEVE_BEFORE_KEY,
    SIEVE_SIFTING,
    SIEVE_KEY_REJECTED, /* Going forward, HBase still shows the filter the row's cells. */
    SIEVE_PRUNING,
    SIEVE_SIFTING_ON_DEMAND,
    SIEVE_RELEASING,
};

struct row_sieve {
    struct filter_tree tree; /* Has the error, if there is one. */
    const struct query *query;
    bool is_meta;
    bool holds_rows;
    size_t needed_family_count;
    size_t allocated_bytes;

    /* Of the row. */
    enum sieve_phase phase;
    bool has_families_on_demand;
    struct span next_row;  /* If not empty, no row before it can pass. It outlasts the row. */
    struct buffer held[2]; /* Encoded cells: of the needed families, and of those on demand. */
    size_t released_bytes[2];

    /* Of the family, and of the column. */
    int family;
    int64_t family_cell_count;
    struct span qualifier_min;
    uint64_t column;
    uint32_t column_cell_count;
    int64_t timestamp_max;

    uint8_t family_roles[];
};

static inline bool query_needs_sieve(const struct query *query)
{
    return query->filter != NULL || query->has_family_limit || query->family_offset != 0;
}

/* If the filter is refused, the sieve's tree has failed. */
struct row_sieve *row_sieve_create(const struct query *query, const struct region *region);
void row_sieve_destroy(struct row_sieve *sieve);

/* For each stored cell, ahead of the matcher. False if the rest of its family is to be passed. */
bool row_sieve_admits(struct row_sieve *sieve, struct span row, uint16_t family);

/* For a cell that the matcher included. Says where to go on, and may change the cell's value. */
enum match row_sieve_sift(struct row_sieve *sieve, struct cell_matcher *matcher, struct cell *cell,
                          bool *yields);

enum sieve_step {
    SIEVE_BUSY,
    SIEVE_CELL,       /* Here is one that was held. It lasts until the next call. */
    SIEVE_READ_AGAIN, /* The row, from its start. */
    SIEVE_ROW_END,
};

/* When the row has no more stored cells, again and again until it ends. */
enum sieve_step row_sieve_finish_row(struct row_sieve *sieve, struct cell *cell);

/* Whether each cell stands or falls by filter_judge alone, so the sieve need not see every row. */
bool row_sieve_is_simple(const struct row_sieve *sieve);

/* Between rows: whether no later one can yield a cell. */
static inline bool row_sieve_is_spent(const struct row_sieve *sieve)
{
    return sieve->tree.root->is_done || sieve->needed_family_count == 0;
}

/* Gives back the memory that it does not need in order to go on. */
void row_sieve_rest(struct row_sieve *sieve);
size_t row_sieve_held_bytes(const struct row_sieve *sieve);

#endif
