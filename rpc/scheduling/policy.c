#include "rpc/scheduling/policy.h"

#include "base/macros.h"

#define DEFAULT_LENGTH_MAX 4096

struct scheduler_settings scheduler_settings_default(void)
{
    return (struct scheduler_settings){
        .general_handlers = 30,
        .priority_handlers = 20,
        .replication_handlers = 3,
        .general_length_max = DEFAULT_LENGTH_MAX,
        .priority_length_max = DEFAULT_LENGTH_MAX,
        .replication_length_max = DEFAULT_LENGTH_MAX,
        .order = ORDER_FIFO,
        .scan_delay_ms_max = 5000,
        .scan_delay_weight = 1,
        .codel_target_ms = 100,
        .codel_interval_ms = 100,
        .codel_lifo_threshold = 0.8,
        .is_fair = true,
    };
}

static int64_t general_handlers_of(const struct scheduler_settings *settings, enum queue_kind kind)
{
    if (settings->read_ratio <= 0)
        return kind == QUEUE_GENERAL ? settings->general_handlers : 0;
    const int64_t all = MAX(settings->general_handlers, 2);
    const int64_t rounded_share = (int64_t)(2 * (double)all * settings->read_ratio + 1) / 2;
    const int64_t readers = MIN(MAX(rounded_share, 1), all - 1);
    /* HBase can leave Gets without a handler. */
    const int64_t scanners =
        MIN((int64_t)((float)readers * (float)MAX(settings->scan_ratio, 0)), readers - 1);
    const int64_t shares[QUEUE_KINDS] = {
        [QUEUE_WRITE] = all - readers, [QUEUE_READ] = readers - scanners, [QUEUE_SCAN] = scanners
    };
    return shares[kind];
}

struct queue_policy queue_policy_of(const struct scheduler_settings *settings, enum queue_kind kind)
{
    static const char *const names[QUEUE_KINDS] = { "priority", "replication", "general",
                                                    "write",    "read",        "scan" };
    struct queue_policy policy = { .name = names[kind], .has_fast_path = true };
    if (kind == QUEUE_PRIORITY) {
        policy.handlers = (uint32_t)settings->priority_handlers;
        policy.length_max = (uint32_t)MAX(settings->priority_length_max, 1);
    } else if (kind == QUEUE_REPLICATION) {
        policy.handlers = (uint32_t)settings->replication_handlers;
        policy.length_max = (uint32_t)MAX(settings->replication_length_max, 1);
    } else {
        policy.handlers = (uint32_t)general_handlers_of(settings, kind);
        policy.length_max = (uint32_t)settings->general_length_max;
        policy.order = (enum queue_order)settings->order;
        policy.has_fast_path = policy.order != ORDER_DEADLINE || kind != QUEUE_GENERAL;
    }
    return policy;
}
