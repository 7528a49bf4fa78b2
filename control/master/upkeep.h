/*
 * What the master does unasked: splits by size, the janitor's rounds, opens that failed,
 * the expiry of snapshots, and sampling the rate of requests.
 */
#ifndef DORSAL_UPKEEP_H
#define DORSAL_UPKEEP_H

#include "control/master/master.h"

#define UPKEEP_PERIOD_MS 250

/* Once a period, between the announcement and the close, on the worker that splits. */
void upkeep_run(struct master *master);

#endif
