#include "rpc/quota/default_users.h"

#include <stdlib.h>

#include "base/memory.h"
#include "regionstore/row_key.h"

struct default_users *default_users_create(const struct quota_options *options, uint64_t now_ns)
{
    bool has_limits = false;
    for (enum throttle_type type = 0; type < THROTTLE_TYPES; type++)
        has_limits |= options->default_user_rates[type].amount > 0;
    if (!has_limits)
        return NULL;
    struct default_users *set = memory_alloc_lines(1, sizeof *set);
    for (size_t i = 0; i < DEFAULT_USERS_MAX; i++)
        set->users[i].limiter =
            limiter_make(options->default_user_rates, NULL, options, now_ns, &set->arena);
    return set;
}

void default_users_destroy(struct default_users *set)
{
    if (set == NULL)
        return;
    for (size_t i = 0; i < DEFAULT_USERS_MAX; i++)
        limiter_release(&set->users[i].limiter, NULL);
    arena_release(&set->arena);
    free(set);
}

uint32_t default_users_claim(struct default_users *set, struct span name)
{
    const uint64_t hash = row_hash(name) | UINT64_C(1) << 63;
    for (uint64_t probe = 0; probe < DEFAULT_USERS_MAX; probe++) {
        const uint32_t index = (uint32_t)((hash + probe) % DEFAULT_USERS_MAX);
        struct default_user *user = &set->users[index];
        uint64_t found = atomic_load_explicit(&user->name_hash, memory_order_relaxed);
        if (found == 0 && atomic_compare_exchange_strong(&user->name_hash, &found, hash)) {
            user->name_bytes = (uint8_t)MIN(name.len, sizeof user->name);
            span_put(user->name, span_of(name.ptr, user->name_bytes));
            user->is_named = true;
            return index;
        }
        if (found == hash)
            return index;
    }
    return (uint32_t)(hash % DEFAULT_USERS_MAX);
}

void default_users_tend(const struct default_users *set, uint64_t now_ns)
{
    for (size_t i = 0; set != NULL && i < DEFAULT_USERS_MAX; i++)
        for (unsigned j = 0; j < set->users[i].limiter.throttle_count; j++)
            bucket_tend(set->users[i].limiter.throttles[j].bucket, now_ns);
}

void default_users_report(const struct default_users *set, uint64_t now_ns,
                          void (*visit)(void *context, const struct quota_report *), void *context)
{
    for (size_t i = 0; set != NULL && i < DEFAULT_USERS_MAX; i++) {
        const struct default_user *user = &set->users[i];
        if (user->is_named)
            limiter_report(&user->limiter,
                           (struct quota_report){ .user = span_of(user->name, user->name_bytes) },
                           now_ns, visit, context);
    }
}
