/* A histogram's buckets: each power of two is cut into 2^precision_bits of equal width. */
#ifndef DORSAL_LOG_BUCKETS_H
#define DORSAL_LOG_BUCKETS_H

#include <stdint.h>

#include "base/macros.h"

#define LOG_BUCKET_COUNT(value_bits, precision_bits) \
    (((value_bits) - (precision_bits) + 1) << (precision_bits))

static inline uint64_t log_bucket_of(uint64_t value, unsigned precision_bits)
{
    const unsigned top_bit = 63 - (unsigned)__builtin_clzll(value | UINT64_C(1) << precision_bits);
    const uint64_t dropped_bits = top_bit - precision_bits;
    return (dropped_bits << precision_bits) + (value >> dropped_bits);
}

static inline uint64_t log_bucket_largest(uint64_t bucket, unsigned precision_bits)
{
    const uint64_t dropped_bits = MAX(bucket >> precision_bits, 1) - 1;
    return ((bucket - (dropped_bits << precision_bits) + 1) << dropped_bits) - 1;
}

/* The most that the bucket can hold in which so many thousandths of count values are reached. */
static inline uint64_t log_buckets_quantile(const uint64_t *buckets, uint64_t count,
                                            unsigned precision_bits, unsigned thousandths)
{
    const uint64_t rank = (count * thousandths + 999) / 1000;
    uint64_t bucket = 0;
    for (uint64_t seen = buckets[0]; seen < rank;)
        seen += buckets[++bucket];
    return log_bucket_largest(bucket, precision_bits);
}

#endif
