#include <sched.h>
#include <stdlib.h>

#include "base/rcu.h"
#include "base/worker.h"
#include "regionstore/cache/cached_block.h"

#define BYTES_PER_BUCKET (16 * KIB)
#define BYTES_PER_PASSED_OVER (64 * KIB) /* So it remembers about as many blocks as it holds. */
#define PASSED_OVER_MIN 256
#define PROBATION_SHARE 10 /* One part in this many. */
#define EVICTED_SHARE 16   /* Loaders wait rather than let more than this await its grace period. */
#define EVICTED_BYTES_MIN (4 * MIB)
#define BLOCKS_SWEPT_PER_LOCK 256

struct cached_block *block_cache_find(const struct block_cache *cache, uint64_t file_id,
                                      uint64_t key)
{
    struct cached_block *block =
        atomic_load_explicit(block_cache_bucket(cache, file_id, key), memory_order_acquire);
    while (block != NULL && (block->file_id != file_id || block->key != key))
        block = atomic_load_explicit(&block->next_in_bucket, memory_order_acquire);
    return block;
}

void cached_block_release(struct cached_block *block)
{
    if (atomic_fetch_sub(&block->references, 1) > 1)
        return;
    if (block->is_in_heap)
        block_heap_give_back(block->cache->heap, block);
    else
        free(block);
}

static void push(struct block_queue *queue, struct cached_block *block)
{
    STAILQ_INSERT_TAIL(&queue->blocks, block, link);
    queue->count++;
    queue->bytes += block->bytes;
}

static struct cached_block *pop(struct block_queue *queue)
{
    struct cached_block *block = STAILQ_FIRST(&queue->blocks);
    STAILQ_REMOVE_HEAD(&queue->blocks, link);
    queue->count--;
    queue->bytes -= block->bytes;
    return block;
}

/* Loaders do this themselves: liburcu's thread naps for 10 ms, and they would run out of room. */
static void reclaim_evicted(struct block_cache *cache)
{
    struct block_queue batch = { .blocks = STAILQ_HEAD_INITIALIZER(batch.blocks) };
    pthread_mutex_lock(&cache->lock);
    while (cache->evicted.count > 0)
        push(&batch, pop(&cache->evicted));
    pthread_mutex_unlock(&cache->lock);

    rcu_await_grace_period();
    const size_t bytes = batch.bytes;
    while (batch.count > 0)
        cached_block_release(pop(&batch));
    cache->unreclaimed_bytes -= bytes;
}

static void evict(struct block_cache *cache, struct cached_block *block)
{
    _Atomic(struct cached_block *) *link = block_cache_bucket(cache, block->file_id, block->key);
    while (*link != block)
        link = &(*link)->next_in_bucket;
    *link = block->next_in_bucket;
    cache->evicted_count++;
    cache->unreclaimed_bytes += block->bytes;
    push(&cache->evicted, block);
}

static size_t held_bytes(const struct block_cache *cache)
{
    return cache->probation.bytes + cache->established.bytes;
}

static size_t allowed_bytes(const struct block_cache *cache)
{
    return cache->limit_bytes - MIN((size_t)MAX(cache->reserved_bytes, 0), cache->limit_bytes);
}

static size_t evicted_bytes_max(const struct block_cache *cache)
{
    return MAX(cache->limit_bytes / EVICTED_SHARE, EVICTED_BYTES_MIN);
}

static void shrink_to(struct block_cache *cache, size_t limit_bytes)
{
    /* Readers may mark blocks as fast as the hand clears them, so its patience is finite. */
    size_t patience = cache->probation.count + cache->established.count;
    while (held_bytes(cache) > limit_bytes) {
        const bool takes_probation =
            cache->probation.bytes > limit_bytes / PROBATION_SHARE || cache->established.bytes == 0;
        struct cached_block *block = pop(takes_probation ? &cache->probation : &cache->established);
        if (patience > 0 &&
            atomic_exchange_explicit(&block->was_used, false, memory_order_relaxed)) {
            push(&cache->established, block);
            patience--;
        } else {
            evict(cache, block);
        }
    }
}

/* With the lock. */
static struct cached_block *find_and_retain(struct block_cache *cache, uint64_t file_id,
                                            uint64_t key)
{
    struct cached_block *block = block_cache_find(cache, file_id, key);
    if (block != NULL)
        block->references++;
    return block;
}

/* Returns the block that the cache then has, which is another's if that came first. */
static struct cached_block *insert(struct block_cache *cache, struct cached_block *block)
{
    pthread_mutex_lock(&cache->lock);
    struct cached_block *earlier = find_and_retain(cache, block->file_id, block->key);
    if (earlier == NULL) {
        _Atomic(struct cached_block *) *bucket =
            block_cache_bucket(cache, block->file_id, block->key);
        block->next_in_bucket = *bucket;
        *bucket = block;
        push(&cache->probation, block);
        shrink_to(cache, allowed_bytes(cache));
    }
    pthread_mutex_unlock(&cache->lock);
    if (earlier == NULL)
        return block;
    block_heap_give_back(cache->heap, block);
    return earlier;
}

/*
 * A full cache keeps a Get's block only at its second miss. Most are never wanted again, and
 * one that is not kept costs no eviction, and leaves its room warm for the next.
 */
static bool passes_over(struct block_cache *cache, struct cached_block *block)
{
    const uint32_t hash = block_hash(block->file_id, block->key);
    uint32_t *remembered = &cache->passed_over[hash % cache->passed_over_count];
    pthread_mutex_lock(&cache->lock);
    const bool is_full = held_bytes(cache) + block->bytes > allowed_bytes(cache);
    const bool was_missed_before = *remembered == hash;
    if (is_full)
        *remembered = hash;
    pthread_mutex_unlock(&cache->lock);
    block->was_used = is_full && was_missed_before;
    return is_full && !was_missed_before;
}

/* A heap that is too broken up for the block gets more holes, for the sake of later ones. */
static struct cached_block *take_room(struct block_cache *cache, size_t bytes)
{
    pthread_mutex_lock(&cache->lock);
    cache->loaded_count++;
    struct cached_block *room = block_heap_take(cache->heap, bytes);
    if (room == NULL && bytes <= allowed_bytes(cache) / PROBATION_SHARE)
        shrink_to(cache, held_bytes(cache) - MIN(bytes, held_bytes(cache)));
    pthread_mutex_unlock(&cache->lock);
    return room;
}

struct cached_block *block_cache_load(struct block_cache *cache, const struct hfile *file,
                                      struct block_handle handle, bool is_for_one_row,
                                      struct error *error)
{
    const uint64_t file_id = hfile_info(file)->id;
    pthread_mutex_lock(&cache->lock);
    struct cached_block *block = find_and_retain(cache, file_id, block_key_in_cache(handle));
    pthread_mutex_unlock(&cache->lock);
    if (block != NULL)
        return block;

    if (cache->unreclaimed_bytes > evicted_bytes_max(cache) / 4)
        reclaim_evicted(cache);
    /* It is checked and indexed in memory that the last load left in the processor's cache. */
    size_t bytes;
    struct cached_block *loaded = hfile_load_block(file, handle, sizeof *loaded, &bytes, error);
    if (loaded == NULL)
        return NULL;
    *loaded = (struct cached_block){ .file_id = file_id,
                                     .key = block_key_in_cache(handle),
                                     .was_used = handle.kind != BLOCK_DATA,
                                     .references = 1,
                                     .bytes = block_heap_cost(bytes),
                                     .cache = cache };
    block = take_room(cache, bytes);
    if (block == NULL)
        return loaded;
    memcpy(block, loaded, bytes);
    free(loaded);
    block->is_in_heap = true;
    if (is_for_one_row && handle.kind == BLOCK_DATA && passes_over(cache, block))
        return block;
    block->references++;
    return insert(cache, block);
}

static int compare_ids(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a;
    const uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* A whole turn of the queue leaves the other blocks in order. */
static void sweep(struct block_cache *cache, struct block_queue *queue,
                  struct store_file *const *files, size_t count, struct eviction *eviction)
{
    uint64_t *ids = memory_alloc(count, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = hfile_info(files[i]->hfile)->id;
    qsort(ids, count, sizeof *ids, compare_ids);

    pthread_mutex_lock(&cache->lock);
    for (size_t left = queue->count; left > 0 && queue->count > 0; left--) {
        struct cached_block *block = pop(queue);
        if (bsearch(&block->file_id, ids, count, sizeof *ids, compare_ids) != NULL) {
            eviction->blocks++;
            eviction->bytes += block->bytes;
            evict(cache, block);
        } else {
            push(queue, block);
        }
        if (left % BLOCKS_SWEPT_PER_LOCK == 0) {
            pthread_mutex_unlock(&cache->lock);
            sched_yield();
            pthread_mutex_lock(&cache->lock);
        }
    }
    pthread_mutex_unlock(&cache->lock);
    free(ids);
}

/* Blocks on probation soon go by themselves. */
void block_cache_forget(struct block_cache *cache, struct store_file *const *files, size_t count)
{
    sweep(cache, &cache->established, files, count, &(struct eviction){ 0 });
}

struct eviction block_cache_evict(struct block_cache *cache, struct store_file *const *files,
                                  size_t count)
{
    struct eviction eviction = { 0 };
    sweep(cache, &cache->probation, files, count, &eviction);
    sweep(cache, &cache->established, files, count, &eviction);
    return eviction;
}

/* On a CPU that it shares with an lcore, a loader then gets a turn's misses together. */
static void stop_preempting(void *unused)
{
    (void)unused;
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
}

struct block_cache *block_cache_create(size_t limit_bytes, unsigned thread_count)
{
    struct block_cache *cache = memory_alloc_lines(1, sizeof *cache);
    cache->limit_bytes = limit_bytes;
    while (cache->bucket_mask < limit_bytes / BYTES_PER_BUCKET)
        cache->bucket_mask = 2 * cache->bucket_mask + 1;
    cache->buckets = memory_alloc(cache->bucket_mask + 1, sizeof *cache->buckets);
    cache->passed_over_count = MAX(limit_bytes / BYTES_PER_PASSED_OVER, PASSED_OVER_MIN);
    cache->passed_over = memory_alloc(cache->passed_over_count, sizeof *cache->passed_over);
    cache->heap = block_heap_create(limit_bytes + evicted_bytes_max(cache));
    pthread_mutex_init(&cache->lock, NULL);
    STAILQ_INIT(&cache->probation.blocks);
    STAILQ_INIT(&cache->established.blocks);
    STAILQ_INIT(&cache->evicted.blocks);

    cache->loader_count = thread_count;
    cache->loaders = memory_alloc_lines(thread_count, sizeof *cache->loaders);
    for (unsigned i = 0; i < thread_count; i++) {
        cache->loaders[i].worker = worker_start(&(struct worker_options){ .name = "block-load" });
        executor_call(worker_executor(cache->loaders[i].worker), stop_preempting, NULL);
    }
    return cache;
}

void block_cache_destroy(struct block_cache *cache)
{
    for (unsigned i = 0; i < cache->loader_count; i++)
        worker_stop(cache->loaders[i].worker);
    reclaim_evicted(cache);
    block_heap_destroy(cache->heap);
    pthread_mutex_destroy(&cache->lock);
    free(cache->loaders);
    free(cache->passed_over);
    free((void *)cache->buckets);
    free(cache);
}

void block_cache_reserve(struct block_cache *cache, int64_t bytes)
{
    cache->reserved_bytes += bytes;
}

void block_cache_report(struct block_cache *cache,
                        void (*report)(void *context, const char *name, uint64_t value),
                        void *context)
{
    pthread_mutex_lock(&cache->lock);
    const size_t bytes = held_bytes(cache);
    const uint64_t loaded_count = cache->loaded_count;
    const uint64_t evicted_count = cache->evicted_count;
    pthread_mutex_unlock(&cache->lock);
    report(context, "cache_bytes", bytes);
    report(context, "cache_limit_bytes", cache->limit_bytes);
    report(context, "cache_blocks_loaded", loaded_count);
    report(context, "cache_blocks_evicted", evicted_count);
}
