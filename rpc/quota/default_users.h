/*
 * The limiters of users whom no rule names, under hbase.quota.default.user.machine.*.
 * All are made at the start, and the first core to meet a user claims one for good.
 * Users who come after the last has been claimed share those of others.
 */
#ifndef DORSAL_RPC_DEFAULT_USERS_H
#define DORSAL_RPC_DEFAULT_USERS_H

#include "rpc/quota/limiter.h"

#define DEFAULT_USERS_MAX 4096

/* Of what is reported. The whole name tells users apart. */
#define DEFAULT_USER_NAME_BYTES_MAX 64

struct default_user {
    struct limiter limiter;
    _Atomic uint64_t name_hash; /* 0 until it is claimed. */
    atomic_bool is_named;
    uint8_t name_bytes;
    uint8_t name[DEFAULT_USER_NAME_BYTES_MAX];
};

struct default_users {
    struct default_user users[DEFAULT_USERS_MAX];
    struct arena arena;
};

/* NULL if there are no default limits. The functions that return nothing take that. */
struct default_users *default_users_create(const struct quota_options *options, uint64_t now_ns);
void default_users_destroy(struct default_users *set);

/* Any thread may call these three. */
uint32_t default_users_claim(struct default_users *set, struct span name);
void default_users_tend(const struct default_users *set, uint64_t now_ns);
void default_users_report(const struct default_users *set, uint64_t now_ns,
                          void (*visit)(void *context, const struct quota_report *), void *context);

#endif
