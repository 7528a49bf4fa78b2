/*
 * A memstore's rows by hash: the point path of Gets, and of writes to rows that
 * exist. One thread inserts, and any RCU reader looks up.
 *
 * A slot is one word, a row's address under 16 bits of its hash, so a probe
 * seldom touches another row. The table grows without a pause: each insertion
 * copies a few slots to the larger table, which readers get once it is whole.
 */
#ifndef DORSAL_MEMSTORE_ROW_TABLE_H
#define DORSAL_MEMSTORE_ROW_TABLE_H

#include <stdalign.h>

#include "regionstore/memstore/row.h"

struct row_table {
    _Atomic(struct row_slots *) slots;

    /* The writer's. */
    alignas(CACHE_LINE_BYTES) size_t row_count;
    struct row_slots *larger; /* NULL unless the table is growing. */
    size_t copied_slot_count;
};

void row_table_init(struct row_table *table, struct memory_budget *budget);
void row_table_destroy(struct row_table *table);

struct memstore_row *row_table_find(const struct row_table *table, struct span key, uint64_t hash);

/* The row is not in the table yet. */
void row_table_insert(struct row_table *table, struct memstore_row *row, uint64_t hash);

void row_table_prefetch_slot(const struct row_table *table, uint64_t hash);

/* The first row that may have this hash, found without touching any row; or NULL. */
const struct memstore_row *row_table_guess(const struct row_table *table, uint64_t hash);

#endif
