/* What the server reports of itself and its regions. Under the tables lock; results are in the
 * arena. */
#ifndef DORSAL_LOADS_H
#define DORSAL_LOADS_H

#include "base/proto/cluster.pb-c.h"
#include "control/master/master.h"

/* Those of the enabled tables. */
struct region **open_regions(const struct master *master, size_t *count, struct arena *arena);

Pb__RegionLoad *load_of_region(struct store *store, struct region *region, struct arena *arena);
Pb__ServerLoad *load_of_server(const struct master *master, struct arena *arena);

#endif
