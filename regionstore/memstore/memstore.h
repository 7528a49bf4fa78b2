/*
 * A memstore: a region's cells in memory, every family together. Rows are found
 * by hash (row_table.h) or in order (row_tree.h), and hold their cells (row.h).
 * The region's owner adds; any RCU reader reads; nothing is ever removed.
 */
#ifndef DORSAL_MEMSTORE_H
#define DORSAL_MEMSTORE_H

#include "regionstore/memstore/row_table.h"
#include "regionstore/memstore/row_tree.h"

struct memstore {
    struct row_tree rows_in_order;
    struct row_table rows_by_hash;

    /* The owner's. */
    struct chunks chunks;
    struct random heights;
    bool has_tags;
};

struct memstore *memstore_create(struct memory_budget *budget, bool is_meta);

/* Once no reader is left. */
void memstore_destroy(struct memstore *memstore);

/* Owner only. The row with that key and row_hash, which is added if it is new. */
struct memstore_row *memstore_claim_row(struct memstore *memstore, struct span key, uint64_t hash);

/* Owner only. */
static inline void memstore_add(struct memstore *memstore, struct memstore_row *row,
                                const struct cell *cell, uint16_t family, uint64_t sequence_id)
{
    memstore->has_tags |= cell->tags.len > 0;
    memstore_row_add(row, &memstore->chunks, &memstore->heights, cell, family, sequence_id);
}

/*
 * Reaching a cell takes three cache misses, each leading to the next. Taking a
 * burst of rows through each stage in turn lets their misses overlap.
 */
enum prefetch_stage {
    PREFETCH_SLOT,
    PREFETCH_ROW,
    PREFETCH_CELL,
    PREFETCH_STAGES,
};

void memstore_prefetch(const struct memstore *memstore, uint64_t hash, enum prefetch_stage stage);

#define MEMSTORE_CLAIMS_MAX 32

struct memstore_claim {
    const struct memstore *memstore;
    struct span key;
    uint64_t hash;
};

/* Owner only. Prefetches what claiming these rows will touch, whether they are new or not. */
void memstore_prefetch_claims(const struct memstore_claim *claims, size_t count);

#endif
