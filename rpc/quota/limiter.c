#include "rpc/quota/limiter.h"

#include <stdlib.h>

#include "rpc/quota/wording.h"

const struct throttle *limiter_find(const struct limiter *limiter, enum throttle_type type)
{
    for (unsigned i = 0; limiter != NULL && i < limiter->throttle_count; i++)
        if (limiter->throttles[i].type == type)
            return &limiter->throttles[i];
    return NULL;
}

static struct bucket *bucket_for(struct rate rate, const struct throttle *former,
                                 const struct quota_options *options, uint64_t now_ns)
{
    if (former != NULL && former->rate.amount == rate.amount &&
        former->rate.period_ms == rate.period_ms) {
        bucket_tend(former->bucket, now_ns);
        return former->bucket;
    }
    struct bucket *bucket =
        bucket_create(rate, options->refill_step_ms, options->core_count, now_ns);
    if (former != NULL)
        bucket_succeed(bucket, former->bucket, now_ns);
    return bucket;
}

static bool counts_calls(enum throttle_type type)
{
    return type == THROTTLE_REQUEST_NUMBER || type == THROTTLE_WRITE_NUMBER ||
           type == THROTTLE_READ_NUMBER || type == THROTTLE_ATOMIC_REQUEST_NUMBER;
}

struct limiter limiter_make(const struct rate rates[THROTTLE_TYPES], const struct limiter *former,
                            const struct quota_options *options, uint64_t now_ns,
                            struct arena *arena)
{
    size_t count = 0;
    for (enum throttle_type type = 0; type < THROTTLE_TYPES; type++)
        count += rates[type].amount > 0;
    struct limiter limiter = { .throttles = ARENA_NEW(arena, struct throttle, count) };
    for (enum throttle_type type = 0; type < THROTTLE_TYPES; type++) {
        if (rates[type].amount <= 0)
            continue;
        struct bucket *bucket =
            bucket_for(rates[type], limiter_find(former, type), options, now_ns);
        limiter.throttles[limiter.throttle_count++] =
            (struct throttle){ bucket, type, rates[type] };
        limiter.counts_bytes |= !counts_calls(type);
    }
    return limiter;
}

void limiter_release(const struct limiter *limiter, const struct limiter *successor)
{
    for (unsigned i = 0; i < limiter->throttle_count; i++) {
        const struct throttle *next = limiter_find(successor, limiter->throttles[i].type);
        if (next == NULL || next->bucket != limiter->throttles[i].bucket)
            free(limiter->throttles[i].bucket);
    }
}

void limiter_report(const struct limiter *limiter, struct quota_report owner, uint64_t now_ns,
                    void (*visit)(void *context, const struct quota_report *), void *context)
{
    for (unsigned i = 0; i < limiter->throttle_count; i++) {
        const struct throttle *throttle = &limiter->throttles[i];
        struct quota_report report = owner;
        report.type = throttle_type_name(throttle->type);
        report.unit = throttle_period_name(throttle->rate.period_ms);
        report.limit = throttle->rate.amount;
        report.available = bucket_available(throttle->bucket, now_ns);
        for (unsigned core = 0; core < throttle->bucket->core_count; core++) {
            report.admitted += counter_read(&throttle->bucket->leases[core].admitted);
            report.refused += counter_read(&throttle->bucket->leases[core].refused);
        }
        visit(context, &report);
    }
}
