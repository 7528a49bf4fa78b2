/*
 * A bucket holds one period's allowance of a limit, and all cores share it. What it
 * has earned follows from the time alone, so its one changing word is what has been
 * spent, and to look into it writes nothing.
 *
 * A core takes about a millisecond's worth of tokens beyond what a call needs, as a
 * lease, and serves further calls from that. At low rates that is none, so no token
 * lies idle on one core while another refuses a call.
 *
 * As in HBase, asking and spending are two steps, and spending always succeeds. A
 * debt delays later calls. The time is handed in; cores need not agree on it.
 */
#ifndef DORSAL_RPC_BUCKET_H
#define DORSAL_RPC_BUCKET_H

#include <stdalign.h>
#include <stdbool.h>

#include "base/counter.h"
#include "base/macros.h"

struct rate {
    int64_t amount; /* At least 1. */
    uint32_t period_ms;
};

/* One core's. Other threads read only the counters. */
struct lease {
    alignas(CACHE_LINE_BYTES) int64_t tokens;
    int64_t tokens_max;
    struct counter admitted;
    struct counter refused;
};

struct bucket {
    int64_t capacity;
    uint32_t period_ms;
    uint32_t step_ms; /* 0 if it fills continuously. */
    int64_t step_tokens;
    uint64_t epoch_ns;
    unsigned core_count;

    /* It wraps around, and counts only by its distance from what has been earned. */
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t spent;
    struct lease leases[];
};

/* A full one. Release it with free(). */
struct bucket *bucket_create(struct rate rate, uint32_t step_ms, unsigned core_count,
                             uint64_t now_ns);

/*
 * Before it is shared: it starts with what a former limit had left, plus any raise. A debt
 * lasts no longer than it would have.
 */
void bucket_succeed(struct bucket *bucket, const struct bucket *former, uint64_t now_ns);

/* Any thread, at least once a month, so that what an idle bucket earns cannot wrap around. */
void bucket_tend(struct bucket *bucket, uint64_t now_ns);

/* Any thread. Leases are not counted. */
int64_t bucket_available(const struct bucket *bucket, uint64_t now_ns);

/* The rest is for the core that has the lease. */

/*
 * How long until there are so many tokens, or else until the bucket is full. As in HBase,
 * less than a millisecond counts as 0.
 */
uint64_t bucket_wait_ms(const struct bucket *bucket, const struct lease *lease, int64_t amount,
                        uint64_t now_ns);

/* Pays what the lease lacks and renews it, or returns what it has too much of. */
void bucket_balance(struct bucket *bucket, struct lease *lease, uint64_t now_ns);

/* An amount below 0 is a refund. */
static inline void bucket_spend(struct bucket *bucket, struct lease *lease, int64_t amount,
                                uint64_t now_ns)
{
    lease->tokens -= amount;
    if (lease->tokens < 0 || lease->tokens > lease->tokens_max)
        bucket_balance(bucket, lease, now_ns);
}

#endif
