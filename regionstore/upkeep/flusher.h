/* The threads that decide which region is due for a flush, and flush it. */
#ifndef DORSAL_UPKEEP_FLUSHER_H
#define DORSAL_UPKEEP_FLUSHER_H

#include "regionstore/upkeep/upkeep.h"

void flusher_start(struct store *store);

/* After is_stopping has been set. */
void flusher_stop(struct store *store);

/* For struct region_keeper. */
void flusher_note_growth(struct region_keeper *keeper, struct region *region);

/* Wakes a flusher if a flush has become due by the passing of time or the rolling of WALs. */
void flusher_check(struct store *store);

/* Under the store's lock. Whether the regions of a start have all been opened for a while. */
bool flusher_is_start_over(const struct store *store);

#endif
