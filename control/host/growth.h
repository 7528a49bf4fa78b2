/* Finding the regions that have outgrown their split policy. For one worker, which polls. */
#ifndef DORSAL_HOST_GROWTH_H
#define DORSAL_HOST_GROWTH_H

#include "control/host/host.h"

/* For the store's listener, with the host as the context. */
void host_note_files_changed(void *context, struct region *region);

/* One that has been flushed or compacted, or NULL if none has. The caller gets a reference. */
struct region *host_take_changed_region(struct host *host);

/*
 * The row, in the arena, at which the region should split now. Empty if it should not, or if
 * its files cannot be read, which is logged. As in HBase, a policy counts the table's regions
 * on this server.
 */
struct span host_due_split_row(struct host *host, struct region *region, struct arena *arena);

#endif
