/* The commands under /dorsal/ on DPDK's telemetry socket. */
#ifndef DORSAL_STATS_TELEMETRY_H
#define DORSAL_STATS_TELEMETRY_H

#include "control/stats/sampler.h"

/* Once, before the EAL starts. The sampler lasts as long as the process. */
void telemetry_register(struct sampler *sampler);

/*
 * /dorsal/stats reads these until they are replaced by NULL. It needs no loop, so it also
 * answers while regions open and while calls drain. Any thread but theirs; the struct is copied.
 */
void telemetry_offer_counters(const struct stats_sources *sources);

#endif
