/* The commands under /dorsal/ on DPDK's telemetry socket. */
#ifndef DORSAL_STATS_TELEMETRY_H
#define DORSAL_STATS_TELEMETRY_H

#include "control/stats/sampler.h"

/* Once, before the EAL starts. The sampler lasts as long as the process. */
void telemetry_register(struct sampler *sampler);

#endif
