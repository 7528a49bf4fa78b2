/* Builds one bloom filter, which wrongly admits about one key in a hundred. See bloom.h. */
#ifndef DORSAL_BLOOM_WRITER_H
#define DORSAL_BLOOM_WRITER_H

#include "regionstore/hfile/block_writer.h"
#include "regionstore/hfile/bloom.h"
#include "regionstore/hfile/index_entries.h"

#define BLOOM_QUEUE_KEYS 256

/* Set the first three fields, and zero the rest. */
struct bloom_writer {
    struct block_writer *blocks;
    uint32_t chunk_bytes;   /* A power of two. */
    const char *comparator; /* The Java class that orders the keys; empty for bare rows. */

    struct buffer bits;
    struct buffer first_key;
    uint32_t free_keys; /* How many more the chunk has room for. */
    struct index_entries chunks;
    uint64_t key_count;
    uint64_t total_bytes;
    /* Keys whose bits are not set yet. Set together, their cache misses overlap. */
    struct bloom_probes queue[BLOOM_QUEUE_KEYS];
    size_t queue_length;
};

/* Keys ascend, and do not repeat. It may write a chunk. */
bool bloom_writer_add(struct bloom_writer *writer, struct span key, struct error *error);

/* These two write nothing for a filter without keys. */
bool bloom_writer_write_last_chunk(struct bloom_writer *writer, struct error *error);
bool bloom_writer_write_head(const struct bloom_writer *writer, enum block_type type,
                             struct error *error);

void bloom_writer_release(struct bloom_writer *writer);

#endif
