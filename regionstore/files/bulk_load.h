/* Bulk load: a client's HFiles are copied under the region's .tmp, and then added together. */
#ifndef DORSAL_BULK_LOAD_H
#define DORSAL_BULK_LOAD_H

#include "regionstore/files/region_directory.h"

/* An HFile under the region's .tmp directory, checked to fit the family and the region. */
struct staged_file {
    uint16_t family;
    const char *path;
};

/*
 * Copies the file, and checks the copy (bulk_check.h). The caller has confined the
 * source's path. ERROR_WRONG_REGION means that the file crosses the region's boundary,
 * and the client should split it; a bad file is ERROR_DO_NOT_RETRY. The staged path
 * lives in the arena. A failure leaves nothing to discard.
 */
bool bulk_load_stage(const struct region_directory *directory, uint16_t family,
                     const char *source_path, struct arena *arena, struct staged_file *staged,
                     struct error *error);

/* Deletes what is left of staged files. Harmless after a commit, whatever its result. */
void bulk_load_discard(const struct region_directory *directory, const struct staged_file *staged,
                       size_t count);

/*
 * Adds the files, whose cells all get that sequence id, which is not 0. After a
 * crash, the next load finds all of them or none. After a failure it finds none,
 * unless the error says otherwise.
 */
bool bulk_load_commit(struct region_directory *directory, const struct staged_file *staged,
                      size_t count, uint64_t sequence_id, struct store_files *added,
                      struct error *error);

#endif
