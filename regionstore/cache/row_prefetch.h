/*
 * Brings rows of cached store files into the processor's cache. The way to a row is a chain of
 * misses, so many rows take each step together, and wait for memory once. It changes nothing, and
 * a row is left as soon as one of its blocks is not cached. For any RCU reader.
 */
#ifndef DORSAL_ROW_PREFETCH_H
#define DORSAL_ROW_PREFETCH_H

#include "regionstore/cache/block_cache.h"

struct row_prefetch {
    const struct block_cache *cache;
    const struct hfile *file;
    struct span row;

    /* The rest is scratch. */
    const struct hfile_block *block;
    uint32_t levels_below;
    uint64_t key;
};

/* Overwrites the array. */
void row_prefetch_all(struct row_prefetch *rows, size_t count);

#endif
