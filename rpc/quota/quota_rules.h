/* What the cores are told about quotas: the settings, and the contents of hbase:quota. */
#ifndef DORSAL_RPC_QUOTA_RULES_H
#define DORSAL_RPC_QUOTA_RULES_H

#include "base/span.h"
#include "rpc/quota/bucket.h"

/* In the order in which HBase checks them, which decides what a refusal names. */
enum throttle_type {
    THROTTLE_REQUEST_NUMBER,
    THROTTLE_REQUEST_SIZE,
    THROTTLE_REQUEST_CAPACITY_UNIT,
    THROTTLE_ATOMIC_REQUEST_NUMBER,
    THROTTLE_WRITE_NUMBER,
    THROTTLE_WRITE_SIZE,
    THROTTLE_WRITE_CAPACITY_UNIT,
    THROTTLE_ATOMIC_WRITE_SIZE,
    THROTTLE_READ_NUMBER,
    THROTTLE_READ_SIZE,
    THROTTLE_READ_CAPACITY_UNIT,
    THROTTLE_ATOMIC_READ_SIZE,
    THROTTLE_TYPES,
};

struct quota_options {
    unsigned core_count;
    uint32_t refill_step_ms; /* 0 to refill continuously. */
    int64_t read_unit_bytes;
    int64_t write_unit_bytes;
    bool counts_only_results; /* And not the blocks that a read scans. */
    /* For each user whom no rule names. An amount of 0 is no limit. */
    struct rate default_user_rates[THROTTLE_TYPES];
};

/* One cell of hbase:quota. */
struct quota_rule {
    bool has_user;
    bool bypasses_globals; /* Counts only for a user, with no scope. */
    struct span user;
    struct span scope; /* A table; a namespace and a colon; or empty, for the whole server. */
    struct rate rates[THROTTLE_TYPES]; /* An amount of 0 is no limit. */
};

struct quota_rules {
    struct quota_rule *rules;
    size_t count;
    bool lends_server_quota; /* HBase's exceed mode. */
};

static inline bool quota_scope_is_namespace(struct span scope)
{
    return scope.len > 0 && scope.ptr[scope.len - 1] == ':';
}

#endif
