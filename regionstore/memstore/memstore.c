#include "regionstore/memstore/memstore.h"

#include <assert.h>
#include <stdlib.h>

#define CELL_LINES_PREFETCHED 3

struct memstore *memstore_create(struct memory_budget *budget, bool is_meta)
{
    struct memstore *memstore = memory_alloc_lines(1, sizeof *memstore);
    memstore->chunks.budget = budget;
    row_tree_init(&memstore->rows_in_order, &memstore->chunks, is_meta);
    row_table_init(&memstore->rows_by_hash, budget);
    return memstore;
}

void memstore_destroy(struct memstore *memstore)
{
    row_table_destroy(&memstore->rows_by_hash);
    chunks_release(&memstore->chunks);
    free(memstore);
}

struct memstore_row *memstore_claim_row(struct memstore *memstore, struct span key, uint64_t hash)
{
    struct memstore_row *row = row_table_find(&memstore->rows_by_hash, key, hash);
    if (row == NULL) {
        row = memstore_row_create(&memstore->chunks, key, hash);
        row_table_insert(&memstore->rows_by_hash, row, hash);
        row_tree_insert(&memstore->rows_in_order, &memstore->chunks, row);
    }
    return row;
}

static void prefetch_lines(const void *start, unsigned count)
{
    for (unsigned line = 0; start != NULL && line < count; line++)
        __builtin_prefetch((const char *)start + line * CACHE_LINE_BYTES);
}

void memstore_prefetch(const struct memstore *memstore, uint64_t hash, enum prefetch_stage stage)
{
    if (stage == PREFETCH_SLOT) {
        row_table_prefetch_slot(&memstore->rows_by_hash, hash);
        return;
    }
    const struct memstore_row *row = row_table_guess(&memstore->rows_by_hash, hash);
    if (stage == PREFETCH_ROW)
        prefetch_lines(row, 2);
    else if (row != NULL)
        prefetch_lines(cell_link_follow(&row->first), CELL_LINES_PREFETCHED);
}

void memstore_prefetch_claims(const struct memstore_claim *claims, size_t count)
{
    assert(count <= MEMSTORE_CLAIMS_MAX);
    const struct memstore_claim *const end = claims + count;
    for (const struct memstore_claim *claim = claims; claim < end; claim++)
        memstore_prefetch(claim->memstore, claim->hash, PREFETCH_SLOT);

    struct row_probe probes[MEMSTORE_CLAIMS_MAX];
    size_t new_count = 0;
    for (const struct memstore_claim *claim = claims; claim < end; claim++) {
        const struct memstore *memstore = claim->memstore;
        const struct memstore_row *row = row_table_guess(&memstore->rows_by_hash, claim->hash);
        if (row != NULL)
            prefetch_lines(row, 2);
        else
            row_probe_begin(&probes[new_count++], &memstore->rows_in_order, claim->key);
    }
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (size_t i = 0; i < new_count; i++)
            has_moved |= row_probe_descend(&probes[i]);
    }
    for (const struct memstore_claim *claim = claims; new_count < count && claim < end; claim++)
        memstore_prefetch(claim->memstore, claim->hash, PREFETCH_CELL);
}
