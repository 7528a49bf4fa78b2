/* Flushing one region, on the calling thread and under the region's flush_lock. */
#ifndef DORSAL_UPKEEP_FLUSH_H
#define DORSAL_UPKEEP_FLUSH_H

#include "regionstore/upkeep/upkeep.h"

/* Must succeed once before anything is written to the region's directory. */
bool flush_prepare_directory(struct kept_region *kept, struct error *error);

/* Writes out the frozen memstore, if there is one. After a failure it is still there. */
bool flush_frozen(struct kept_region *kept, struct error *error);

/* Writes out every edit that the region holds, and lets go of the logs that it recovered from. */
bool flush_region(struct kept_region *kept, struct error *error);

/* As store_add_files. */
bool flush_and_add_files(struct kept_region *kept, const struct staged_file *files, size_t count,
                         struct error *error);

#endif
