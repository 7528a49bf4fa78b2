/* The cache as its loaders and fetchers see it. Private to regionstore/cache/. */
#ifndef DORSAL_CACHED_BLOCK_H
#define DORSAL_CACHED_BLOCK_H

#include <pthread.h>
#include <stdalign.h>
#include <sys/queue.h>

#include "regionstore/cache/block_cache.h"
#include "regionstore/cache/block_heap.h"

/* The header of a block's allocation. A hit reads only its first four fields. */
struct cached_block {
    alignas(16) _Atomic(struct cached_block *) next_in_bucket;
    uint64_t file_id;
    uint64_t key;
    atomic_bool was_used;

    bool is_in_heap; /* If not, it is from malloc, and only the read that loaded it knows of it. */
    /* The cache's, which outlasts eviction by a grace period, and those of parked reads. */
    _Atomic unsigned references;
    size_t bytes;
    struct block_cache *cache;
    STAILQ_ENTRY(cached_block) link;
};

struct block_queue {
    STAILQ_HEAD(, cached_block) blocks;
    size_t count;
    size_t bytes;
};

struct loader {
    alignas(CACHE_LINE_BYTES) struct worker *worker;
    _Atomic unsigned load_count; /* Queued or running. */
};

struct block_cache {
    size_t limit_bytes;
    size_t bucket_mask;
    _Atomic(struct cached_block *) *buckets;
    struct loader *loaders;
    unsigned loader_count;
    struct block_heap *heap;

    /* For changes to the buckets and the queues, and for taking from the heap. No lcore takes it.
     */
    alignas(CACHE_LINE_BYTES) pthread_mutex_t lock;
    struct block_queue probation;
    struct block_queue established;
    struct block_queue evicted; /* Out of the buckets, but readers may still hold them. */
    uint32_t *passed_over;      /* Tags of the blocks that were lately loaded and not kept. */
    size_t passed_over_count;
    uint64_t loaded_count;
    uint64_t evicted_count;

    _Atomic int64_t reserved_bytes;
    _Atomic size_t unreclaimed_bytes; /* Evicted, and not yet past their grace period. */
};

static inline const struct hfile_block *cached_block_content(const struct cached_block *block)
{
    return (const struct hfile_block *)(const void *)(block + 1);
}

/* A malformed index could name one offset as two kinds of block, so the kind is in the key. */
static inline uint64_t block_key_in_cache(struct block_handle handle)
{
    return handle.offset << 2 | handle.kind;
}

static inline uint32_t block_hash(uint64_t file_id, uint64_t key)
{
    return (uint32_t)((key + (file_id << 40)) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static inline _Atomic(struct cached_block *) *block_cache_bucket(const struct block_cache *cache,
                                                                 uint64_t file_id, uint64_t key)
{
    return &cache->buckets[block_hash(file_id, key) & cache->bucket_mask];
}

/* For an RCU reader, or with the lock. NULL on a miss. */
struct cached_block *block_cache_find(const struct block_cache *cache, uint64_t file_id,
                                      uint64_t key);

/* Blocks. The block from the cache or else from the disk, with a reference for the caller. */
struct cached_block *block_cache_load(struct block_cache *cache, const struct hfile *file,
                                      struct block_handle handle, bool is_for_one_row,
                                      struct error *error);

/* Any thread. */
void cached_block_release(struct cached_block *block);

#endif
