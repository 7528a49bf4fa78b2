/*
 * A row that is written and deleted many times a millisecond gets timestamps ahead
 * of the clock (row_stamps.h). The WAL records them, but a flush releases the WAL, so
 * the flush saves those that are still well ahead, in the region's file .row-stamps:
 * a 64-bit row hash and a 64-bit timestamp for each row, big-endian.
 */
#ifndef DORSAL_UPKEEP_SAVED_STAMPS_H
#define DORSAL_UPKEEP_SAVED_STAMPS_H

#include "regionstore/upkeep/upkeep.h"

/* On the owner, at a freeze. */
void saved_stamps_collect(struct kept_region *kept);

/* Under flush_lock. Writes nothing if nothing was collected. */
bool saved_stamps_write(struct kept_region *kept, struct error *error);

/* Before the region first serves. */
bool saved_stamps_restore(struct kept_region *kept, struct error *error);

#endif
