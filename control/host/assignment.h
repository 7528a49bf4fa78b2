/*
 * Opening and closing single regions, on the orders of HBase's master. These block. Any
 * number of workers may call them at once, and calls about one region take turns.
 */
#ifndef DORSAL_HOST_ASSIGNMENT_H
#define DORSAL_HOST_ASSIGNMENT_H

#include "control/host/host.h"

/*
 * Rereads the table's descriptor, loads the region, replays its recovered edits and serves
 * it. What Dorsal lacks is refused by name. A region that is open already stays as it is.
 */
bool host_open_region(struct host *host, const Pb__RegionInfo *info, uint64_t *open_sequence_id,
                      struct error *error);

/*
 * Refuses the region's calls, flushes it and lets go of it. Clients are sent on to the
 * destination, which may be NULL. A region that is not here counts as closed. After a failure
 * it serves no more, but the WAL still has edits of it: try again, or end the server.
 */
bool host_close_region(struct host *host, struct span encoded_name,
                       const Pb__ServerName *destination, struct error *error);

/* Meta goes last. It goes on after a failure, and reports the first. */
bool host_close_all(struct host *host, struct error *error);

#endif
