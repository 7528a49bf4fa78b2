/* What the steps of one operation on files share, and the small steps themselves. */
#ifndef DORSAL_FILE_WORK_H
#define DORSAL_FILE_WORK_H

#include "regionstore/files/region_directory.h"

#define DRAFTS_DIRECTORY ".tmp"
#define EDITS_DIRECTORY "recovered.edits"
#define ARCHIVE_DIRECTORY "archive"

struct file_work {
    struct file_system *fs;
    const char *root;
    struct error *error;
    struct arena arena; /* Paths and listings. */
};

static inline struct file_work work_in(const struct region_directory *directory,
                                       struct error *error)
{
    return (struct file_work){ .fs = directory->fs, .root = directory->root, .error = error };
}

/* Passes the result on. */
static inline bool work_end(struct file_work *work, bool result)
{
    arena_release(&work->arena);
    return result;
}

const char *work_join(struct file_work *work, const char *directory, const char *name);
const char *work_join_span(struct file_work *work, const char *directory, struct span name);

/* A path in the region's directory. */
const char *work_region_path(struct file_work *work, const struct region_directory *directory,
                             const char *name);

/* What a path below the root becomes in one of the root's mirrors: "archive" or ".tmp". */
const char *work_mirror_path(struct file_work *work, const char *mirror, const char *path);

bool work_stat(struct file_work *work, const char *path, struct file_status *status);
bool work_exists(struct file_work *work, const char *path, bool *exists);

/* Anything but a directory has no names in it. */
bool work_list(struct file_work *work, const char *path, struct file_names *names);

/* The same, but only the directories whose names do not start with a dot. */
bool work_list_directories(struct file_work *work, const char *path, struct file_names *names);

bool work_rename(struct file_work *work, const char *from, const char *to);
bool work_sync(struct file_work *work, const char *directory);

/*
 * Makes the directories that lead from base to path. It syncs even those that it
 * finds, since whoever made them may have failed or been killed before doing so.
 */
bool work_make_path(struct file_work *work, const char *base, const char *path);

/* Creates and syncs a file, unless it exists. The directory is left to be synced. */
bool work_create(struct file_work *work, const char *path, struct span content);

/* The same in a family's directory, which it makes and syncs. */
bool work_add_to_family(struct file_work *work, const struct region_directory *directory,
                        uint16_t family, const char *name, struct span content);

/* Tries to delete a draft. If that fails, tidying will. */
void work_discard(struct file_work *work, const char *path);

/* Sets may_hold_strays, and logs why. */
void note_stray(struct region_directory *directory, const struct error *cause);

#endif
