/*
 * One row of a memstore: its key, and its cells in HBase's order (family,
 * qualifier, then timestamp, type and sequence id, each descending).
 *
 * The cells form a linked list. Most rows are narrow and need no more; once a
 * row has a few cells, new ones also get skip-list towers, so wide rows and
 * much-rewritten cells stay logarithmic.
 *
 * One thread adds cells and any thread reads. A cell is complete before it is
 * linked, and never changes or leaves.
 */
#ifndef DORSAL_MEMSTORE_ROW_H
#define DORSAL_MEMSTORE_ROW_H

#include "base/cell.h"
#include "base/random.h"
#include "regionstore/cell_position.h"
#include "regionstore/memstore/chunks.h"

typedef _Atomic(struct memstore_cell *) cell_link;

struct memstore_cell {
    int64_t timestamp;
    uint64_t sequence_id;
    uint32_t qualifier_bytes;
    uint32_t value_bytes;
    uint16_t tags_bytes;
    uint16_t family; /* An index into the schema's families. */
    uint8_t type;
    uint8_t height;
    cell_link next[]; /* height of them; then the qualifier, the value and the tags. */
};

struct memstore_row {
    cell_link first;
    _Atomic(cell_link *) upper_levels; /* NULL while the row is narrow. */
    uint32_t hash;                     /* The low half of row_hash. */
    uint16_t key_bytes;
    uint8_t narrow_cell_count;
    atomic_bool has_family_markers;
    uint8_t key[];
};

static inline struct span memstore_row_key(const struct memstore_row *row)
{
    return span_of(row->key, row->key_bytes);
}

static inline struct memstore_cell *cell_link_follow(const cell_link *link)
{
    return atomic_load_explicit(link, memory_order_acquire);
}

static inline struct span memstore_cell_qualifier(const struct memstore_cell *cell)
{
    return span_of(&cell->next[cell->height], cell->qualifier_bytes);
}

static inline struct cell_position memstore_cell_position(const struct memstore_cell *cell)
{
    return (struct cell_position){ memstore_cell_qualifier(cell), cell->timestamp, cell->type,
                                   cell->sequence_id };
}

/* Fills in all of the cell but its row and family. */
static inline void memstore_cell_describe(const struct memstore_cell *stored, struct cell *cell)
{
    cell->qualifier = memstore_cell_qualifier(stored);
    cell->value = span_of(cell->qualifier.ptr + cell->qualifier.len, stored->value_bytes);
    cell->tags = span_of(cell->value.ptr + cell->value.len, stored->tags_bytes);
    cell->timestamp = stored->timestamp;
    cell->type = stored->type;
}

struct memstore_row *memstore_row_create(struct chunks *chunks, struct span key, uint64_t hash);

/* Copies the cell's qualifier, value and tags. It goes before any cell that it ties with. */
void memstore_row_add(struct memstore_row *row, struct chunks *chunks, struct random *heights,
                      const struct cell *cell, uint16_t family, uint64_t sequence_id);

/* The first cell at or after the position in that family, or NULL. */
const struct memstore_cell *memstore_row_seek(const struct memstore_row *row, uint16_t family,
                                              const struct cell_position *position);

#endif
