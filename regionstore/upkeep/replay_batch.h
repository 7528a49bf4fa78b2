/*
 * Replayed cells on their way to the memstores. They go in batches, across entries
 * and regions, so that their cache misses overlap. For one thread.
 */
#ifndef DORSAL_UPKEEP_REPLAY_BATCH_H
#define DORSAL_UPKEEP_REPLAY_BATCH_H

#include "regionstore/region.h"

#define REPLAY_BATCH_CELLS 32

struct replayed_cell {
    struct region *region;
    struct cell cell;
    uint64_t row_hash;
    uint64_t sequence_id;
    uint16_t family;
};

/* Set now_ms, and zero the rest. */
struct replay_batch {
    int64_t now_ms;
    struct replayed_cell cells[REPLAY_BATCH_CELLS];
    size_t count;
    uint8_t copies[16 * KIB];
    size_t copied_bytes;
};

/*
 * Copies an entry's cells, if they are few enough, and points the span at the copy.
 * Otherwise it returns false, and the batch must be emptied before they go away.
 */
bool replay_batch_hold(struct replay_batch *batch, struct span *cells);

void replay_batch_add(struct replay_batch *batch, const struct replayed_cell *cell);
void replay_batch_empty(struct replay_batch *batch);

#endif
