/*
 * Splits and merges on disk. No cell is copied: a new region gets references and
 * links to its parents' files, and a .seqid above all of their sequence ids.
 *
 * The parents are closed and flushed. A new region's directory is made afresh, so
 * a call may be repeated until the catalog names the region; write .regioninfo
 * afterwards. To give up, use archive_region. A parent that itself still has a
 * reference is refused. Errors that no retry can mend are ERROR_DO_NOT_RETRY.
 */
#ifndef DORSAL_SPLIT_H
#define DORSAL_SPLIT_H

#include "regionstore/files/region_directory.h"

/*
 * The middle row of the largest file of the largest family, in the arena. Empty if
 * any file is borrowed or a side would have no rows. The files are all of a region's.
 */
bool best_split_row(struct store_file *const *files, size_t count, struct arena *arena,
                    struct span *row, struct error *error);

/* The split row is upper's start key. */
bool split_region_files(const struct region_directory *parent, const struct region_info *lower,
                        const struct region_info *upper, int64_t now_ms, struct error *error);

bool merge_region_files(const struct region_directory *parents, size_t parent_count,
                        const struct region_info *merged, int64_t now_ms, struct error *error);

#endif
