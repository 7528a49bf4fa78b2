#include "tools/dorsal-bench/histogram.h"

#include "base/log_buckets.h"

void histogram_add(struct histogram *histogram, uint64_t value)
{
    histogram->buckets[log_bucket_of(value, HISTOGRAM_PRECISION_BITS)]++;
    histogram->count++;
    histogram->largest = MAX(histogram->largest, value);
}

uint64_t histogram_quantile(const struct histogram *histogram, unsigned thousandths)
{
    const uint64_t bound = log_buckets_quantile(histogram->buckets, histogram->count,
                                                HISTOGRAM_PRECISION_BITS, thousandths);
    return MIN(bound, histogram->largest);
}
