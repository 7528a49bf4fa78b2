#include "rpc/metering/durations.h"

void durations_merge(struct durations *into, const struct durations *more)
{
    into->count += more->count;
    into->sum_ns += more->sum_ns;
    for (unsigned i = 0; i < DURATION_BUCKETS; i++)
        into->buckets[i] += more->buckets[i];
}

void durations_subtract(struct durations *from, const struct durations *earlier)
{
    from->count -= earlier->count;
    from->sum_ns -= earlier->sum_ns;
    for (unsigned i = 0; i < DURATION_BUCKETS; i++)
        from->buckets[i] -= earlier->buckets[i];
}

uint64_t durations_quantile_ns(const struct durations *durations, unsigned thousandths)
{
    return log_buckets_quantile(durations->buckets, durations->count, DURATION_PRECISION_BITS,
                                thousandths);
}

uint64_t durations_count_below(const struct durations *durations, unsigned power_of_two)
{
    const uint64_t end =
        log_bucket_of(UINT64_C(1) << MIN(power_of_two, DURATION_BITS), DURATION_PRECISION_BITS);
    uint64_t count = 0;
    for (uint64_t i = 0; i < end; i++)
        count += durations->buckets[i];
    return count;
}
