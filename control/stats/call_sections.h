/* The sections that come from the RPC server's report. */
#ifndef DORSAL_STATS_CALL_SECTIONS_H
#define DORSAL_STATS_CALL_SECTIONS_H

#include "control/stats/snapshot.h"

/* From snapshot->calls, while the snapshot is being taken. It also sums all_methods. */
void call_sections_fill(struct snapshot *snapshot);

#endif
