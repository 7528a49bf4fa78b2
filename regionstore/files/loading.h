/* The parts of loading and tidying that the rest of this folder uses. */
#ifndef DORSAL_LOADING_H
#define DORSAL_LOADING_H

#include "regionstore/files/file_name.h"
#include "regionstore/files/file_work.h"

/*
 * A bulk load is committed when its batch, .tmp/<hex>/<family>/<file>, is renamed
 * to end in this. From then on the files count as if they were in their families.
 */
#define COMMITTED_BATCH_SUFFIX ".committed"

/* Moves a committed batch's files to their families, and deletes the batch. */
bool complete_batch(struct file_work *work, const struct region_directory *directory,
                    const char *batch_path);

/* Where the file that a link or a reference stands for lies until it is archived. */
const char *borrowed_path(struct file_work *work, const struct region_directory *directory,
                          uint16_t family, const struct file_name *name);

/* Opens what has that name in the folder, be it an HFile, a link or a reference. */
struct store_file *open_store_file(struct file_work *work, const struct region_directory *directory,
                                   uint16_t family, const char *folder, const char *name);

/* The names that the file supersedes in its own directory, which may be gone by now. */
struct file_names replaced_names(const struct store_file *file, struct arena *arena);

#endif
