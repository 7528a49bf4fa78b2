/* What is counted, and by whose rules. control/tuning.c has the keys. */
#ifndef DORSAL_RPC_METER_SETTINGS_H
#define DORSAL_RPC_METER_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

/* The release of HBase whose rules the counters and the quotas follow. */
enum accounting {
    ACCOUNTING_2_6,
    ACCOUNTING_1_X,
};

struct meter_settings {
    int accounting;            /* An enum accounting. */
    bool is_detailed;          /* Latencies, hot rows and clients are kept. */
    int64_t slow_call_ms;      /* -1 for never. */
    int64_t large_reply_bytes; /* Likewise. */
};

#define METER_DEFAULT_SETTINGS \
    ((struct meter_settings){  \
        .is_detailed = true, .slow_call_ms = 10000, .large_reply_bytes = 100 * MIB })

#endif
