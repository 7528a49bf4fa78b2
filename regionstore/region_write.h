/*
 * Puts and Deletes. A write is a batch of mutations for one region. Those that
 * pass their checks share a WAL entry and become visible together; a long write
 * is cut into slices between mutations, and other calls run in between.
 */
#ifndef DORSAL_REGION_WRITE_H
#define DORSAL_REGION_WRITE_H

#include "regionstore/mutation.h"

struct region_write {
    struct mutation *mutations;
    size_t mutation_count;
    /* Errors and added cells are allocated here. */
    struct arena *arena;
    /* All mutations or none, in one WAL entry. Not for Deletes of the latest version. */
    bool is_atomic;
    /* On the owner, when the outcomes may be told; possibly before region_write returns. */
    void (*finished)(struct region_write *write);

    /* The region's; zeroed beforehand. */
    struct region *region;
    uint64_t call_id;
    size_t applied_count;
    uint64_t sequence_id;
    struct version_aim *aim; /* Of the next mutation, while that waits for a block. */
    uint64_t held_since_ns;
    bool retains_region;
    struct task task;
};

/*
 * Owner only. The write, and all that it points to, stay in use until it is finished.
 * now_ms is the wall clock.
 */
void region_write(struct region *region, struct region_write *write, int64_t now_ms);

/* For the gate: applies the next slice of a write that it held. */
void region_write_proceed(struct region_write *write);

/* Finishes a write by giving the error to every mutation that has not been applied. */
void region_write_refuse(struct region_write *write, const struct error *error);

/* From a worker: one atomic write, made on the owner and awaited. False if it was refused. */
bool region_write_and_wait(struct region *region, struct mutation *mutations, size_t count,
                           struct error *error);

#endif
