/*
 * Fills a new region with links to the files that a snapshot names. No cell is copied.
 *
 * A back reference, which keeps an archived file from the cleaner, can only name a link.
 * So a region that gets references also gets a holder: a parent that never serves, has
 * a link to each file that is referred to, and stays until the region has been compacted.
 */
#ifndef DORSAL_CLONE_H
#define DORSAL_CLONE_H

#include "base/proto/files.pb-c.h"
#include "regionstore/files/region_directory.h"

/* Does not block. */
bool clone_needs_holder(const Pb__SnapshotRegionManifest *source);

/*
 * The directories exist, and the caller has checked the name of the source's table. A file
 * that is missing, or has another length, gets a CorruptedSnapshotException.
 */
bool clone_region_files(const Pb__SnapshotRegionManifest *source,
                        const struct region_directory *region, const struct region_info *holder,
                        struct error *error);

/* Only the checks of that, for the source's own directory. It changes nothing. */
bool clone_check_files(const Pb__SnapshotRegionManifest *source,
                       const struct region_directory *region, struct error *error);

#endif
