/*
 * archive/data/ mirrors data/, and holds retired store files for as long as a
 * link or a snapshot may need them. A file that is open stays readable when it
 * is archived or deleted. Each call may be repeated after a failure or a crash.
 */
#ifndef DORSAL_ARCHIVE_H
#define DORSAL_ARCHIVE_H

#include "regionstore/files/region_directory.h"

/* For files that were compacted or have expired. */
bool archive_store_files(const struct region_directory *directory, struct store_file *const *files,
                         size_t count, int64_t now_ms, struct error *error);

/* These two archive the store files, and then delete the directory. */
bool archive_region(struct file_system *fs, const char *root, const struct region_info *region,
                    int64_t now_ms, struct error *error);
bool archive_table(struct file_system *fs, const char *root, struct span table, int64_t now_ms,
                   struct error *error);

/* Archives the families that the region's directory has, and its schema does not. */
bool archive_dropped_families(const struct region_directory *directory, int64_t now_ms,
                              struct error *error);

/*
 * Between these two nothing is cleaned, in any root directory. So files that were
 * listed in between are safe, once a snapshot that names them has been written.
 */
void archive_pause_cleaning(void);
void archive_resume_cleaning(void);

/*
 * Deletes what was archived at least ttl_ms ago (hbase.master.hfilecleaner.ttl),
 * unless a link or a snapshot needs it. It may run beside any other call.
 */
bool archive_clean(struct file_system *fs, const char *root, int64_t ttl_ms, int64_t now_ms,
                   struct error *error);

#endif
