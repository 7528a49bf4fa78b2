#include "regionstore/upkeep/replay_batch.h"

#include "regionstore/memstore/memstore.h"

static struct memstore *memstore_of(const struct replayed_cell *cell)
{
    return region_current_view(cell->region)->active;
}

void replay_batch_empty(struct replay_batch *batch)
{
    const struct replayed_cell *const end = batch->cells + batch->count;
    struct memstore_claim claims[REPLAY_BATCH_CELLS];
    for (size_t i = 0; i < batch->count; i++) {
        const struct replayed_cell *each = &batch->cells[i];
        claims[i] = (struct memstore_claim){ memstore_of(each), each->cell.row, each->row_hash };
    }
    memstore_prefetch_claims(claims, batch->count);
    for (const struct replayed_cell *each = batch->cells; each < end; each++) {
        struct memstore *memstore = memstore_of(each);
        memstore_add(memstore, memstore_claim_row(memstore, each->cell.row, each->row_hash),
                     &each->cell, each->family, each->sequence_id);
        region_note_edits(each->region, batch->now_ms);
    }
    batch->count = 0;
}

bool replay_batch_hold(struct replay_batch *batch, struct span *cells)
{
    if (cells->len > sizeof batch->copies / 4)
        return false;
    if (batch->copied_bytes + cells->len > sizeof batch->copies) {
        replay_batch_empty(batch);
        batch->copied_bytes = 0;
    }
    uint8_t *copy = batch->copies + batch->copied_bytes;
    span_put(copy, *cells);
    batch->copied_bytes += cells->len;
    cells->ptr = copy;
    return true;
}

void replay_batch_add(struct replay_batch *batch, const struct replayed_cell *cell)
{
    batch->cells[batch->count++] = *cell;
    if (batch->count == REPLAY_BATCH_CELLS)
        replay_batch_empty(batch);
}
