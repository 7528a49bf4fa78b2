/*
 * A row that is written and deleted many times a millisecond gets timestamps ahead
 * of the clock (row_stamps.h). The WAL records them, but a flush releases the WAL, so
 * the flush saves those that are still ahead, in the region's file .row-stamps:
 * a 64-bit row hash and a 64-bit timestamp for each row, big-endian. A snapshot's
 * manifest has the same records, for the regions that are made from it.
 */
#ifndef DORSAL_SAVED_STAMPS_H
#define DORSAL_SAVED_STAMPS_H

#include "base/buffer.h"
#include "regionstore/files/region_directory.h"
#include "regionstore/region_view.h"
#include "regionstore/row_stamps.h"

/* Does not block. Appends the records of the stamps that are ahead of the clock. */
void saved_stamps_collect(const struct row_stamps *stamps, struct buffer *records);

/* Writes nothing if there are no records. */
bool saved_stamps_write(const struct region_directory *directory, struct span records,
                        struct error *error);

/* Adds to the stamps those of the region's file that the clock has yet to pass. */
bool saved_stamps_restore(const struct region_directory *directory, struct row_stamps *stamps,
                          struct error *error);

/* For a split or a merge: without its parents' stamps, an heir would hide new writes. */
bool saved_stamps_pass_on(const struct region_directory *parents, size_t parent_count,
                          const struct region_directory *heir, struct error *error);

/* HBase's master passes nothing on, so a member reads those of its files' lenders. */
bool saved_stamps_inherit(const struct region_directory *heir, struct file_run files,
                          struct row_stamps *stamps, struct error *error);

#endif
