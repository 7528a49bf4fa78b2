#include "rpc/quota/bucket.h"

#include "base/clock.h"
#include "base/memory.h"

/* No server is this fast, and at this rate 63 bits last for over three months. */
#define TOKENS_PER_MS_MAX INT64_C(1000000000)

/* All leases together stay a small part of a bucket, even of one whose period is short. */
#define LEASES_PER_CORE_SHARE 32

__extension__ typedef unsigned __int128 wide;

struct bucket *bucket_create(struct rate rate, uint32_t step_ms, unsigned core_count,
                             uint64_t now_ns)
{
    struct bucket *bucket =
        memory_alloc_lines(1, sizeof *bucket + core_count * sizeof(struct lease));
    bucket->capacity = MIN(rate.amount, TOKENS_PER_MS_MAX * rate.period_ms);
    bucket->period_ms = rate.period_ms;
    bucket->step_ms = MIN(step_ms, rate.period_ms);
    /* HBase rounds a step up. */
    bucket->step_tokens =
        (int64_t)(((wide)bucket->capacity * bucket->step_ms + rate.period_ms - 1) / rate.period_ms);
    bucket->epoch_ns = now_ns;
    bucket->core_count = core_count;
    const int64_t lease_tokens = MIN(bucket->capacity / rate.period_ms,
                                     bucket->capacity / LEASES_PER_CORE_SHARE / core_count);
    for (unsigned core = 0; core < core_count; core++)
        bucket->leases[core].tokens_max = 2 * lease_tokens;
    return bucket;
}

static uint64_t age_ns(const struct bucket *bucket, uint64_t now_ns)
{
    return now_ns - MIN(now_ns, bucket->epoch_ns);
}

static uint64_t earned_by(const struct bucket *bucket, uint64_t now_ns)
{
    const uint64_t ns = age_ns(bucket, now_ns);
    if (bucket->step_ms > 0)
        return ns / (bucket->step_ms * NS_PER_MS) * (uint64_t)bucket->step_tokens;
    return (uint64_t)((wide)ns * (wide)bucket->capacity / (wide)(bucket->period_ms * NS_PER_MS));
}

/* What a full bucket goes on earning is lost. */
static int64_t missing_tokens(uint64_t spent, uint64_t earned)
{
    return MAX((int64_t)(spent - earned), 0);
}

int64_t bucket_available(const struct bucket *bucket, uint64_t now_ns)
{
    const uint64_t spent = atomic_load_explicit(&bucket->spent, memory_order_relaxed);
    return bucket->capacity - missing_tokens(spent, earned_by(bucket, now_ns));
}

/* Takes the tokens that are owed, or gives back if that is below 0. Returns what more it took. */
static int64_t take(struct bucket *bucket, int64_t owed, int64_t more_max, uint64_t now_ns)
{
    const uint64_t earned = earned_by(bucket, now_ns);
    uint64_t spent = atomic_load_explicit(&bucket->spent, memory_order_relaxed);
    for (;;) {
        const int64_t missing = MAX(missing_tokens(spent, earned) + owed, 0);
        const int64_t more = MIN(MAX(bucket->capacity - missing, 0), more_max);
        if (atomic_compare_exchange_weak_explicit(&bucket->spent, &spent,
                                                  earned + (uint64_t)(missing + more),
                                                  memory_order_relaxed, memory_order_relaxed))
            return more;
    }
}

static uint64_t ms_to_earn(const struct bucket *bucket, int64_t tokens)
{
    return (uint64_t)MIN((wide)tokens * bucket->period_ms / (wide)bucket->capacity,
                         (wide)INT64_MAX);
}

/* A moment's debt under a high limit could take days to pay under a low one. */
static int64_t inherited_tokens(const struct bucket *bucket, const struct bucket *former,
                                uint64_t now_ns)
{
    const int64_t left = bucket_available(former, now_ns);
    if (left >= 0)
        return left;
    const wide debt = (wide)ms_to_earn(former, -left) * (wide)bucket->capacity / bucket->period_ms;
    return -(int64_t)MIN(debt, (wide)-left);
}

void bucket_succeed(struct bucket *bucket, const struct bucket *former, uint64_t now_ns)
{
    const int64_t raise = MAX(bucket->capacity - former->capacity, 0);
    take(bucket, bucket->capacity - raise - inherited_tokens(bucket, former, now_ns), 0, now_ns);
    for (unsigned core = 0; core < bucket->core_count; core++) {
        counter_add(&bucket->leases[core].admitted, counter_read(&former->leases[core].admitted));
        counter_add(&bucket->leases[core].refused, counter_read(&former->leases[core].refused));
    }
}

void bucket_tend(struct bucket *bucket, uint64_t now_ns)
{
    take(bucket, 0, 0, now_ns);
}

uint64_t bucket_wait_ms(const struct bucket *bucket, const struct lease *lease, int64_t amount,
                        uint64_t now_ns)
{
    if (amount <= lease->tokens)
        return 0;
    const int64_t lack =
        MIN(amount, bucket->capacity) - lease->tokens - bucket_available(bucket, now_ns);
    if (lack <= 0)
        return 0;
    if (bucket->step_ms == 0)
        return ms_to_earn(bucket, lack);
    const uint64_t steps = (uint64_t)((lack - 1) / bucket->step_tokens + 1);
    return steps * bucket->step_ms - age_ns(bucket, now_ns) / NS_PER_MS % bucket->step_ms;
}

void bucket_balance(struct bucket *bucket, struct lease *lease, uint64_t now_ns)
{
    lease->tokens = take(bucket, -lease->tokens, lease->tokens_max / 2, now_ns);
}
