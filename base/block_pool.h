/*
 * The blocks behind arenas and buffers. Each thread keeps the blocks that it
 * has released, by size and up to a limit, so a core in a steady state neither
 * locks nor calls malloc. A block may be released by any thread.
 */
#ifndef DORSAL_BLOCK_POOL_H
#define DORSAL_BLOCK_POOL_H

#include <stddef.h>

#include "base/memory.h"

/* Raises *bytes to the size of the block returned. The block is not zeroed. */
NEVER_NULL void *block_pool_take(size_t *bytes);

/* bytes is what block_pool_take was asked for, or what it reported. */
void block_pool_release(void *block, size_t bytes);

/* Frees the calling thread's spare blocks; for a thread that is about to end. */
void block_pool_drain(void);

#endif
