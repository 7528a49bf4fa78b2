/*
 * Counts and rates of regions and tables. A region knows only its own totals, so
 * rates come from reading those once a period. A table gains what its regions
 * gain, so its totals do not fall when one is split, merged or reopened.
 *
 * For one worker. A zeroed meter is ready. Its functions take the host's lock.
 */
#ifndef DORSAL_STATS_TABLE_METER_H
#define DORSAL_STATS_TABLE_METER_H

#include <jansson.h>

#include "control/host/host.h"

struct tally_set {
    struct tally *tallies; /* In order of name. */
    size_t count;
};

struct table_meter {
    struct tally_set tables;
    struct tally_set regions;
    uint64_t period_start_ns;
    struct arena arena;
};

void table_meter_end_period(struct table_meter *meter, struct host *host);

/* Adds an entry for each table and each open region, the busiest first. */
void table_meter_describe(struct table_meter *meter, struct host *host, json_t *tables,
                          json_t *regions);

void table_meter_release(struct table_meter *meter);

#endif
