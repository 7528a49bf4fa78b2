/* What the server reports of itself and its regions. For any worker; results are in the arena. */
#ifndef DORSAL_LOADS_H
#define DORSAL_LOADS_H

#include "base/proto/cluster.pb-c.h"
#include "control/host/host.h"

Pb__RegionLoad *load_of_region(const struct host *host, struct region *region, struct arena *arena);

/* These take the host's lock. Sample every few seconds at least, for the load's request rate. */
Pb__ServerLoad *load_of_server(struct host *host, struct arena *arena);
void load_sample_request_rate(struct host *host);

#endif
