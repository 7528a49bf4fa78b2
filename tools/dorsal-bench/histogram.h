/*
 * A histogram of durations. Each power of two is cut into 1,024 buckets, so a
 * percentile is never too low, and at most 0.1% too high. A zeroed one is empty.
 */
#ifndef DORSAL_BENCH_HISTOGRAM_H
#define DORSAL_BENCH_HISTOGRAM_H

#include <stdint.h>

#define HISTOGRAM_PRECISION_BITS 10

struct histogram {
    uint64_t count;
    uint64_t largest;
    uint64_t buckets[(64 - HISTOGRAM_PRECISION_BITS + 1) << HISTOGRAM_PRECISION_BITS];
};

void histogram_add(struct histogram *histogram, uint64_t value);

/* The least value that so many thousandths of all values do not exceed; 0 if there are none. */
uint64_t histogram_quantile(const struct histogram *histogram, unsigned thousandths);

#endif
