#include "tools/dorsal-bench/histogram.h"

#include "base/macros.h"

#define BUCKETS_PER_POWER (UINT64_C(1) << HISTOGRAM_PRECISION_BITS)

static uint64_t bucket_of(uint64_t value)
{
    const unsigned top_bit = 63 - (unsigned)__builtin_clzll(value | BUCKETS_PER_POWER);
    const unsigned dropped_bits = top_bit - HISTOGRAM_PRECISION_BITS;
    return dropped_bits * BUCKETS_PER_POWER + (value >> dropped_bits);
}

static uint64_t largest_in(uint64_t bucket)
{
    const uint64_t dropped_bits = MAX(bucket / BUCKETS_PER_POWER, 1) - 1;
    return ((bucket - dropped_bits * BUCKETS_PER_POWER + 1) << dropped_bits) - 1;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
    histogram->buckets[bucket_of(value)]++;
    histogram->count++;
    histogram->largest = MAX(histogram->largest, value);
}

uint64_t histogram_quantile(const struct histogram *histogram, unsigned thousandths)
{
    const uint64_t rank = (histogram->count * thousandths + 999) / 1000;
    uint64_t bucket = 0;
    for (uint64_t seen = histogram->buckets[0]; seen < rank;)
        seen += histogram->buckets[++bucket];
    return MIN(largest_in(bucket), histogram->largest);
}
