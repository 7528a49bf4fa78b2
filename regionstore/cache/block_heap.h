/*
 * The memory of cached blocks: one mapping of huge pages, cut by good fit. malloc would spread
 * them over an arena for each loader, on small pages, and keep each arena's peak. The mapping's
 * size bounds what is resident, and pages are first touched only when no freed piece fits.
 */
#ifndef DORSAL_BLOCK_HEAP_H
#define DORSAL_BLOCK_HEAP_H

#include <stddef.h>

struct block_heap;

struct block_heap *block_heap_create(size_t bytes);

/* Frees the pieces too. */
void block_heap_destroy(struct block_heap *heap);

/* What a piece of that size takes of a heap. */
size_t block_heap_cost(size_t bytes);

/* One thread at a time. Aligned for a cache line, and not zeroed. NULL if there is no room. */
void *block_heap_take(struct block_heap *heap, size_t bytes);

/* Any thread, with no lock. */
void block_heap_give_back(struct block_heap *heap, void *memory);

#endif
