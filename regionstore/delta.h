/*
 * An Increment or an Append. Its cells are sorted, merged with what the row holds
 * and stamped, all in place, and from then on it is written as a Put. The same
 * cells are its result. For the owner only.
 */
#ifndef DORSAL_DELTA_H
#define DORSAL_DELTA_H

#include "regionstore/column_query.h"
#include "regionstore/mutation.h"
#include "regionstore/nonce_table.h"

struct delta {
    bool is_append;
    bool returns_cells;      /* If not, the cells last only until they are written. */
    struct time_range times; /* Of the versions that count. */
    struct nonce nonce;      /* Ignored in an atomic write, which has its own. */

    /* The region's; zeroed beforehand. */
    bool is_repeat; /* Its cells are an earlier call's result, and are not written. */
    int64_t *former_timestamps;
    int64_t latest_stamp_ms; /* What delta_stamp returned. */
};

/* Whether its result may be far larger than its request. */
static inline bool delta_returns_appended(const struct delta *delta)
{
    return delta->is_append && delta->returns_cells;
}

/* One delta's read. */
struct delta_merge {
    struct mutation *mutation;
    const struct region *region;
    struct arena *arena; /* For the new values. */
    uint32_t merged_count;
};

/* For a prepared mutation that has cells, which may move to the arena. Sets up the query. */
void delta_merge_begin(struct delta_merge *merge, struct column_query *columns,
                       struct arena *arena);

/*
 * Takes each cell that the query finds, and then NULL. False once it needs no more,
 * or with the error, which is left in the mutation.
 */
bool delta_merge_take(struct delta_merge *merge, const struct cell *current, struct arena *arena);

/* Answers a repeat without a read, if the outcome is enough for that. */
bool delta_recall(struct mutation *mutation, const struct nonce_outcome *outcome,
                  struct arena *arena);

/* Gives the merged cells their timestamps. Returns the latest that counts as the server's. */
int64_t delta_stamp(struct mutation *mutation, struct region *region, uint64_t call_id);

#endif
