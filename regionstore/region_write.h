/*
 * Puts and Deletes. A write is a batch of mutations for one region; those that
 * pass their checks share one WAL entry and become visible together.
 */
#ifndef DORSAL_REGION_WRITE_H
#define DORSAL_REGION_WRITE_H

#include "regionstore/region.h"

/* The cells of one row. TIMESTAMP_LATEST in a cell is replaced in place. */
struct mutation {
    struct span row;
    struct cell *cells;
    uint32_t cell_count; /* A Delete with no cells deletes every family. */
    bool is_delete;
    enum durability durability;
    int64_t timestamp; /* Only for a Delete with no cells. */
    /* The outcome: NULL, or why it was left out. One that is set beforehand is respected. */
    const struct error *error;
};

struct region_write {
    struct mutation *mutations;
    size_t mutation_count;
    /* Errors and added cells are allocated here. */
    struct arena *arena;
    /*
     * Writes that are slices of one call share this, and so are not ordered
     * against each other by timestamp. Zero the first slice's; it is filled in.
     */
    uint64_t call_id;
    /* On the owner, when the outcomes may be told; possibly before region_write returns. */
    void (*finished)(struct region_write *write);

    /* The region's. */
    struct region *region;
    uint64_t sequence_id;
    struct task commit_task;
};

/* Owner only. The cells' bytes are copied before this returns. now_ms is the wall clock. */
void region_write(struct region *region, struct region_write *write, int64_t now_ms);

/* From a worker: one write, made on the owner and awaited. False if any mutation was refused. */
bool region_write_and_wait(struct region *region, struct mutation *mutations, size_t count,
                           struct error *error);

#endif
