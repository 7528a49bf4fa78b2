/* The replication source's settings. control/tuning.c has their keys. */
#ifndef DORSAL_REPLICATION_SETTINGS_H
#define DORSAL_REPLICATION_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

struct replication_settings {
    int64_t batch_bytes_max;
    int64_t batch_entries_max;
    int64_t parallel_calls_max; /* For one batch. */
    int64_t call_timeout_ms;
    int64_t retry_pause_ms;   /* After the nth failure in a row, n times this, */
    int64_t retry_pauses_max; /* up to this many times. */
    double sink_ratio;
    int64_t sink_failures_max;
    int64_t bandwidth; /* Bytes a second, for a peer that names none; 0 for no limit. */
    bool drops_deleted_tables;
    bool drops_deleted_families;
    bool skips_damage;
};

#define REPLICATION_DEFAULT_SETTINGS                            \
    ((struct replication_settings){ .batch_bytes_max = 4 * MIB, \
                                    .batch_entries_max = 25000, \
                                    .parallel_calls_max = 10,   \
                                    .call_timeout_ms = 60000,   \
                                    .retry_pause_ms = 1000,     \
                                    .retry_pauses_max = 300,    \
                                    .sink_ratio = 0.5,          \
                                    .sink_failures_max = 3 })

#endif
