/*
 * The block cache, and the pool of threads that fills it.
 *
 * Any RCU reader looks blocks up, with no lock and no count. A new block is on
 * probation, and is soon evicted unless it is used again; the rest of the cache
 * is a CLOCK. So a long scan cannot push out the blocks that are in steady use.
 * Once the cache is full, a Get's block has to be missed twice to enter it.
 */
#ifndef DORSAL_BLOCK_CACHE_H
#define DORSAL_BLOCK_CACHE_H

#include "base/executor.h"
#include "regionstore/store_file.h"

struct block_cache;

/* Its threads take the caller's CPU affinity. */
struct block_cache *block_cache_create(size_t limit_bytes, unsigned thread_count);

/* No load is under way, and no reader is left. */
void block_cache_destroy(struct block_cache *cache);

/*
 * Any thread. Makes room within the limit for memory that is held elsewhere,
 * such as open files' indexes; a negative amount gives it back.
 */
void block_cache_reserve(struct block_cache *cache, int64_t bytes);

/* Any thread but an lcore. Frees the room of files that have left every view. */
void block_cache_forget(struct block_cache *cache, struct store_file *const *files, size_t count);

struct eviction {
    uint64_t blocks;
    uint64_t bytes;
};

/* Any thread but an lcore. Evicts every block of the files, which may still be in use. */
struct eviction block_cache_evict(struct block_cache *cache, struct store_file *const *files,
                                  size_t count);

/* Any thread but an lcore. Reports each of its counters. */
void block_cache_report(struct block_cache *cache,
                        void (*report)(void *context, const char *name, uint64_t value),
                        void *context);

#endif
