/* How calls are sorted into queues, and how those are served. Fixed once the loops run. */
#ifndef DORSAL_RPC_POLICY_H
#define DORSAL_RPC_POLICY_H

#include <stdbool.h>
#include <stdint.h>

enum queue_order {
    ORDER_FIFO,
    ORDER_DEADLINE,
    ORDER_CODEL,
};

/* control/tuning.c has their keys. */
struct scheduler_settings {
    int64_t general_handlers;
    int64_t priority_handlers;
    int64_t replication_handlers;
    int64_t general_length_max;
    int64_t priority_length_max;
    int64_t replication_length_max;
    double read_ratio;
    double scan_ratio;

    int order; /* An enum queue_order, for the general class. The others are first in, first out. */
    int64_t scan_delay_ms_max;
    double scan_delay_weight;
    int64_t codel_target_ms;
    int64_t codel_interval_ms;
    double codel_lifo_threshold;

    bool is_fair; /* Users share a core by CPU time. */
};

struct scheduler_settings scheduler_settings_default(void);

enum queue_kind {
    QUEUE_PRIORITY,
    QUEUE_REPLICATION,
    QUEUE_GENERAL, /* Or else, with a read ratio, the next three. */
    QUEUE_WRITE,
    QUEUE_READ,
    QUEUE_SCAN,
    QUEUE_KINDS,
};

enum queue_count {
    QUEUE_COUNT_CALLS,         /* Admitted. */
    QUEUE_COUNT_FAST_PATH,     /* Of those, the ones that never waited in the queue. */
    QUEUE_COUNT_SHED,          /* CallQueueTooBigException, for the queue's length. */
    QUEUE_COUNT_DROPPED,       /* CallDroppedException, from codel. */
    QUEUE_COUNT_EXPIRED,       /* Past their timeout. */
    QUEUE_COUNT_LIFO_SWITCHES, /* How often codel has turned to the newest calls. */
    QUEUE_COUNT_CPU_NS,
    QUEUE_COUNTS,
};

struct queue_policy {
    const char *name;
    /* Its weight, and how many of its calls may load blocks at once. 0 if it is not in use. */
    uint32_t handlers;
    uint32_t length_max;
    enum queue_order order;
    bool has_fast_path;
};

/* Divides the handlers as HBase does. */
struct queue_policy queue_policy_of(const struct scheduler_settings *settings,
                                    enum queue_kind kind);

#endif
