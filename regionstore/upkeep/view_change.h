/*
 * Replacing a region's view. The new one is built here and published by the owner,
 * between two writes. Each call waits until the former view has no reader, and frees it.
 */
#ifndef DORSAL_UPKEEP_VIEW_CHANGE_H
#define DORSAL_UPKEEP_VIEW_CHANGE_H

#include "regionstore/upkeep/upkeep.h"

/* While the region is being loaded, and has no reader. */
void view_set_first_files(struct kept_region *kept, struct file_run files);

/* Under flush_lock, while no memstore is frozen. Freezes the active one; sets frozen_sequence_id.
 */
void view_freeze(struct kept_region *kept);

/* Under flush_lock. The files take the place of the frozen memstore, which is freed. */
void view_finish_flush(struct kept_region *kept, struct file_run written);

/*
 * Under flush_lock, with no write since the last freeze. The files have the id after
 * frozen_sequence_id, and the read point reaches it once they are in the view.
 */
void view_finish_bulk_load(struct kept_region *kept, struct file_run added);

void view_replace_files(struct kept_region *kept, struct file_run added, struct file_run removed);

/* A copy of the present view, for its files. Free it with region_view_destroy. */
struct region_view *view_copy(struct kept_region *kept);

/* Takes the memory that open files hold out of the cache's share (sign 1), or gives it back. */
void view_account_for_files(struct store *store, struct file_run files, int sign);

#endif
