#include "regionstore/nonce_table.h"

#include <errno.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/memory.h"

#define BUCKET_SLOTS 15
#define NOT_A_COUNTER (-1)

/* Fingerprints that no nonce has. */
enum {
    SLOT_UNUSED,
    SLOT_BEING_WRITTEN,
    FINGERPRINT_MIN,
};

/* A search reads only the first two cache lines. */
struct bucket {
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t added_count;
    _Atomic uint64_t fingerprints[BUCKET_SLOTS];
    struct {
        _Atomic int64_t timestamp;
        _Atomic uint64_t number;
    } outcomes[BUCKET_SLOTS];
};

struct nonce_table {
    struct bucket *buckets;
    size_t bucket_count;
};

struct nonce_table *nonce_table_create(size_t bytes)
{
    struct nonce_table *table = memory_alloc_lines(1, sizeof *table);
    table->bucket_count = MAX(bytes / sizeof *table->buckets, 1);
    bytes = table->bucket_count * sizeof *table->buckets;
    table->buckets = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (table->buckets == MAP_FAILED)
        log_fatal("cannot map %zu bytes for nonces: %s", bytes, strerror(errno));
    madvise(table->buckets, bytes, MADV_HUGEPAGE);
    return table;
}

void nonce_table_destroy(struct nonce_table *table)
{
    munmap(table->buckets, table->bucket_count * sizeof *table->buckets);
    free(table);
}

/* The fingerprint shares no bits with the choice of bucket, so all 64 tell nonces apart. */
static struct bucket *locate(const struct nonce_table *table, struct nonce nonce,
                             uint64_t *fingerprint)
{
    const XXH128_hash_t hash = XXH3_128bits(&nonce, sizeof nonce);
    *fingerprint = MAX(hash.high64, FINGERPRINT_MIN);
    return &table->buckets[(size_t)((unsigned __int128)hash.low64 * table->bucket_count >> 64)];
}

void nonce_table_add(struct nonce_table *table, struct nonce nonce, uint64_t sequence_id,
                     const struct cell *only_cell)
{
    uint64_t fingerprint;
    struct bucket *bucket = locate(table, nonce, &fingerprint);
    size_t slot;
    do
        slot = atomic_fetch_add(&bucket->added_count, 1) % BUCKET_SLOTS;
    while (atomic_exchange(&bucket->fingerprints[slot], SLOT_BEING_WRITTEN) == SLOT_BEING_WRITTEN);

    const bool is_counter =
        only_cell != NULL && only_cell->value.len == sizeof(uint64_t) && only_cell->tags.len == 0;
    atomic_store_explicit(&bucket->outcomes[slot].timestamp,
                          is_counter ? only_cell->timestamp : NOT_A_COUNTER, memory_order_release);
    atomic_store_explicit(&bucket->outcomes[slot].number,
                          is_counter ? load_be64(only_cell->value.ptr) : sequence_id,
                          memory_order_release);
    atomic_store_explicit(&bucket->fingerprints[slot], fingerprint, memory_order_release);
}

bool nonce_table_find(const struct nonce_table *table, struct nonce nonce,
                      struct nonce_outcome *outcome)
{
    uint64_t fingerprint;
    const struct bucket *bucket = locate(table, nonce, &fingerprint);
    for (size_t slot = 0; slot < BUCKET_SLOTS; slot++) {
        if (atomic_load(&bucket->fingerprints[slot]) != fingerprint)
            continue;
        outcome->timestamp = atomic_load(&bucket->outcomes[slot].timestamp);
        outcome->count = atomic_load(&bucket->outcomes[slot].number);
        outcome->is_counter = outcome->timestamp != NOT_A_COUNTER;
        /* Another owner may have pushed it out meanwhile. */
        return atomic_load(&bucket->fingerprints[slot]) == fingerprint;
    }
    return false;
}

void nonce_table_prefetch(const struct nonce_table *table, struct nonce nonce)
{
    uint64_t fingerprint;
    const char *bucket = (const char *)locate(table, nonce, &fingerprint);
    __builtin_prefetch(bucket, 1);
    __builtin_prefetch(bucket + CACHE_LINE_BYTES, 1);
}
