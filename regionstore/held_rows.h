/*
 * The rows of a region that parked writes hold. A write that must read first parks
 * when its read needs a block or has run long. Until it is applied, later writes
 * to its rows wait here, in order. A write that never parks holds nothing.
 *
 * Rows are known by hash: two that collide wait for each other, which harms neither.
 * For the region's owner only. A zeroed table is empty and ready, and an empty one
 * has no memory.
 */
#ifndef DORSAL_HELD_ROWS_H
#define DORSAL_HELD_ROWS_H

#include <stdint.h>

#include "base/executor.h"

struct held_rows {
    struct held_row *slots;
    size_t slot_count;
    size_t row_count;
};

bool held_rows_lookup(const struct held_rows *rows, uint64_t hash);

static inline bool held_rows_has(const struct held_rows *rows, uint64_t hash)
{
    return rows->row_count > 0 && held_rows_lookup(rows, hash);
}

/* The row is free, or this holder has it already. */
void held_rows_hold(struct held_rows *rows, uint64_t hash, const void *holder);

/* The row is held. */
void held_rows_await(struct held_rows *rows, uint64_t hash, struct task *waiter);

/* If this holder has the row, frees it, and wakes its waiters until one holds it again. */
void held_rows_release(struct held_rows *rows, uint64_t hash, const void *holder,
                       void (*wake)(struct task *waiter));

#endif
