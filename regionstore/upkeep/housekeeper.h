/* The store's periodic work: watching the disk, archiving WALs, and cleaning the archives. */
#ifndef DORSAL_UPKEEP_HOUSEKEEPER_H
#define DORSAL_UPKEEP_HOUSEKEEPER_H

#include "regionstore/upkeep/upkeep.h"

/* Once the WAL groups exist. */
void housekeeper_start(struct store *store);

/* Any thread. Whether some WAL group is waiting for room on the disk. */
bool housekeeper_sees_stalled_wal(const struct store *store);

/* Also finishes the WALs, and archives every log that is no longer needed. */
void housekeeper_stop(struct store *store);

#endif
