/*
 * HBase's bloom filters. A filter is a series of chunks, each a bare array of bits
 * for a range of keys, and a head that is read when the file is opened:
 *
 *   bytes  field
 *   4      version, 3
 *   8      bytes in all chunks
 *   4      probes for each key
 *   4      hash function; 1 is Murmur
 *   8      keys
 *   8      keys that the chunks have room for
 *   4      chunks
 *          a vlong length and a comparator's class; none if keys are bare rows
 *          an index of the chunks, in the root form
 */
#ifndef DORSAL_BLOOM_H
#define DORSAL_BLOOM_H

#include "base/span.h"

#define BLOOM_VERSION 3
#define BLOOM_HASH_MURMUR 1

/* MurmurHash2, except that Java's signed bytes extend their sign in the tail. */
static inline uint32_t bloom_murmur(struct span key, uint32_t seed)
{
    const uint32_t multiplier = 0x5bd1e995;
    uint32_t hash = seed ^ (uint32_t)key.len;
    size_t at = 0;
    for (; at + sizeof(uint32_t) <= key.len; at += sizeof(uint32_t)) {
        uint32_t word = __builtin_bswap32(load_be32(key.ptr + at)) * multiplier;
        word = (word ^ word >> 24) * multiplier;
        hash = hash * multiplier ^ word;
    }
    if (at < key.len) {
        for (unsigned shift = 0; at < key.len; at++, shift += 8)
            hash ^= (uint32_t)(int8_t)key.ptr[at] << shift;
        hash *= multiplier;
    }
    hash = (hash ^ hash >> 13) * multiplier;
    return hash ^ hash >> 15;
}

struct bloom_probes {
    uint32_t hash;
    uint32_t step;
};

static inline struct bloom_probes bloom_probes_of(struct span key)
{
    const uint32_t hash = bloom_murmur(key, 0);
    return (struct bloom_probes){ hash, bloom_murmur(key, hash) };
}

/* Java's Math.abs(hash % bit_count). Bits are numbered from the low end of each byte. */
static inline uint32_t bloom_next_bit(struct bloom_probes *probes, uint32_t bit_count)
{
    const uint32_t magnitude = (int32_t)probes->hash < 0 ? -probes->hash : probes->hash;
    probes->hash += probes->step;
    return (bit_count & (bit_count - 1)) == 0 ? magnitude & (bit_count - 1) : magnitude % bit_count;
}

#endif
