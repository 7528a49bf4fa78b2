/* The parts of the archive that the rest of this folder uses. */
#ifndef DORSAL_ARCHIVING_H
#define DORSAL_ARCHIVING_H

#include <pthread.h>

#include "regionstore/files/file_name.h"
#include "regionstore/files/file_work.h"

/*
 * Every link has a back reference beside the place where its target is or will be
 * archived: an empty file .links-<HFile>/<link's region>.<link's table>.
 */
#define BACK_REFERENCES_PREFIX ".links-"

/* Keeps the cleaner from removing a directory or a back reference that is about to be used. */
extern pthread_mutex_t archive_lock;

/* Archives those of the names that exist in the family's directory, in order. */
bool archive_names(struct file_work *work, const char *family_path, struct file_names names,
                   int64_t now_ms);

/* The link exists already, or the cleaner would take its back reference for stale. */
bool add_back_reference(struct file_work *work, const struct region_directory *directory,
                        uint16_t family, const struct file_name *link);

#endif
