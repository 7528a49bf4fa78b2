/*
 * How long calls took. Each power of two is cut into eight buckets, so a
 * percentile is never too low, and at most an eighth too high. A zeroed one is
 * empty. It has one user at a time.
 */
#ifndef DORSAL_RPC_DURATIONS_H
#define DORSAL_RPC_DURATIONS_H

#include "base/log_buckets.h"

#define DURATION_PRECISION_BITS 3

/* About 18 minutes. A longer one counts as this long. */
#define DURATION_BITS 40
#define DURATION_BUCKETS LOG_BUCKET_COUNT(DURATION_BITS, DURATION_PRECISION_BITS)

struct durations {
    uint64_t count;
    uint64_t sum_ns;
    uint64_t buckets[DURATION_BUCKETS];
};

static inline void durations_add(struct durations *durations, uint64_t ns, uint64_t times)
{
    ns = MIN(ns, (UINT64_C(1) << DURATION_BITS) - 1);
    durations->buckets[log_bucket_of(ns, DURATION_PRECISION_BITS)] += times;
    durations->count += times;
    durations->sum_ns += ns * times;
}

void durations_merge(struct durations *into, const struct durations *more);

/* Takes out an earlier state of the same durations. */
void durations_subtract(struct durations *from, const struct durations *earlier);

/* The least duration that so many thousandths of all do not exceed; 0 if there are none. */
uint64_t durations_quantile_ns(const struct durations *durations, unsigned thousandths);

/* How many took less than 2 to that power nanoseconds. It is exact. */
uint64_t durations_count_below(const struct durations *durations, unsigned power_of_two);

#endif
