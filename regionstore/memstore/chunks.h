/*
 * A memstore's memory: taken in chunks, charged to the budget, and freed all at
 * once. Chunks start small, so that an idle region costs little, and grow to a
 * huge page, so that a large one misses the TLB less. For the owner only.
 */
#ifndef DORSAL_MEMSTORE_CHUNKS_H
#define DORSAL_MEMSTORE_CHUNKS_H

#include <stdint.h>

#include "base/memory.h"
#include "regionstore/memory_budget.h"

struct chunks {
    struct memory_budget *budget;
    uint8_t *next;
    size_t free_bytes;
    size_t total_bytes;
    struct chunk *newest;
};

/* Zeroed, and aligned for a pointer. */
NEVER_NULL void *chunks_alloc(struct chunks *chunks, size_t bytes);

void chunks_release(struct chunks *chunks);

/* Zeroed memory outside the chunks, charged in the same way. Any thread may free it. */
NEVER_NULL void *budgeted_alloc(struct memory_budget *budget, size_t bytes);
void budgeted_free(struct memory_budget *budget, void *memory, size_t bytes);

#endif
