/*
 * Splits and merges, while the regions serve. Both put new regions in the place
 * of old ones, by the same steps:
 *
 *   1  compact the old regions if they have borrowed files, and flush them
 *   2  take the change lock, and record the intent: the names of the new regions
 *   3  close the old regions, which flushes the little that has come since
 *   4  write the new regions' directories: references to the old files
 *   5  commit, by one synced edit of meta
 *   6  open the new regions
 *
 * Only from 3 to 6 are clients turned away. A failure before 5 opens the old regions
 * again. After a crash, meta says which regions there are, and the record of intent
 * which directories to take away. Each call is complete when it returns. They are
 * for one worker, which holds no lock.
 */
#ifndef DORSAL_RESHAPE_H
#define DORSAL_RESHAPE_H

#include "control/master/master.h"

/* With an empty row, at the middle of the region's files. */
bool reshape_split(struct master *master, struct span encoded_name, struct span row,
                   struct error *error);

/* The regions may be named in any order. Even is_forcible does not merge those that lie apart. */
bool reshape_merge(struct master *master, const struct span *encoded_names, size_t count,
                   bool is_forcible, struct error *error);

#endif
