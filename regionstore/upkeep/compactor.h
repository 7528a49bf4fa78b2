/*
 * The compaction queue and its threads. A region has one compaction at a time. The
 * region whose writers are slowed most goes first, and otherwise the one that has
 * waited longest; after each compaction it queues again.
 */
#ifndef DORSAL_UPKEEP_COMPACTOR_H
#define DORSAL_UPKEEP_COMPACTOR_H

#include "regionstore/upkeep/upkeep.h"

void compactor_start(struct store *store);

/* After is_stopping has been set. */
void compactor_stop(struct store *store);

/* Queues an open region if the policy finds work, and sets the pressure of its files. */
void compactor_consider(struct kept_region *kept);

/* The same after a change of files, of which the store's listener is told too. */
void compactor_note_new_files(struct kept_region *kept);

/* Clears is_open, forgets the requests, and waits until a running compaction has given up. */
void compactor_withdraw(struct kept_region *kept);

/* Archives the files in kept->replaced. */
bool compactor_archive_replaced(struct kept_region *kept, struct error *error);

#endif
