/*
 * The blocks behind arenas and buffers. Each thread keeps the blocks that it
 * has released, by size and up to a limit, so a core in a steady state neither
 * locks nor calls malloc. A block may be released by any thread.
 *
 * While a thread releases blocks, it frees those that it has not needed for a
 * second. Otherwise it would keep its greatest peak of each size, and all that
 * other threads hand to it, and the process would grow for hours.
 */
#ifndef DORSAL_BLOCK_POOL_H
#define DORSAL_BLOCK_POOL_H

#include <stddef.h>

#include "base/memory.h"

/* Raises *bytes to the size of the block returned. The block is not zeroed. */
NEVER_NULL void *block_pool_take(size_t *bytes);

/* bytes is what block_pool_take was asked for, or what it reported. */
void block_pool_release(void *block, size_t bytes);

/* Frees the spares that this thread has not needed since its last trim. Returns their bytes. */
size_t block_pool_trim(void);

/* Frees the calling thread's spare blocks. The end of any thread but the main one does so too. */
void block_pool_drain(void);

#endif
