/* A limiter is the throttles of one owner: a user, a table, a user on a table, and so on. */
#ifndef DORSAL_RPC_LIMITER_H
#define DORSAL_RPC_LIMITER_H

#include "base/arena.h"
#include "rpc/quota/quota_report.h"
#include "rpc/quota/quota_rules.h"

struct throttle {
    struct bucket *bucket;
    enum throttle_type type;
    struct rate rate;
};

/* Only its buckets change once the cores can see it. */
struct limiter {
    struct throttle *throttles; /* In order of type. */
    unsigned throttle_count;
    bool counts_bytes;
    uint64_t id; /* Its successors have the same. 0 for one that is never replaced. */
};

/*
 * former is the owner's limiter so far, or NULL. The two share the bucket of each
 * limit that has not changed.
 */
struct limiter limiter_make(const struct rate rates[THROTTLE_TYPES], const struct limiter *former,
                            const struct quota_options *options, uint64_t now_ns,
                            struct arena *arena);

/* Frees the buckets that it does not share with its successor, which may be NULL. */
void limiter_release(const struct limiter *limiter, const struct limiter *successor);

/* NULL if it has none of that type. */
const struct throttle *limiter_find(const struct limiter *limiter, enum throttle_type type);

/* Reports each throttle, under the names in owner. */
void limiter_report(const struct limiter *limiter, struct quota_report owner, uint64_t now_ns,
                    void (*visit)(void *context, const struct quota_report *), void *context);

#endif
