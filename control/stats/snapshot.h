/*
 * All the statistics at one moment. Once taken, a snapshot never changes and refers
 * to nothing of the server's, so any thread may read it. It is counted. Its JSON
 * values are to be copied, never retained: Jansson reads their counts without atomics.
 */
#ifndef DORSAL_STATS_SNAPSHOT_H
#define DORSAL_STATS_SNAPSHOT_H

#include "control/stats/fields.h"
#include "control/stats/sections.h"
#include "control/stats/sources.h"
#include "control/stats/table_meter.h"
#include "rpc/metering/report.h"

#define HEALTHY "ok"

struct snapshot {
    json_t *sections[SECTION_COUNT];
    const struct rpc_report *calls;
    struct method_report all_methods;
    int64_t taken_at_ms;
    _Atomic unsigned references;
    struct arena arena;
};

/* From a worker. It waits for a turn of each loop. The caller has the one reference. */
struct snapshot *snapshot_take(const struct stats_sources *sources, struct table_meter *meter);

struct snapshot *snapshot_retain(struct snapshot *snapshot);

/* It may be NULL. */
void snapshot_release(struct snapshot *snapshot);

/* The flat counters of /dorsal/stats, as a new object. Any thread; no loop takes part. */
json_t *snapshot_counters(const struct stats_sources *sources);

#endif
