/*
 * All file access goes through this interface, which asks no more than HDFS
 * gives: files are created, appended to and never overwritten.
 *
 * Every call may block, so none is for an lcore. A file system serves any
 * number of threads. A file has one writer at a time, but another thread may
 * sync it meanwhile. Errors name the path and the cause. They are ERROR_IO, or
 * ERROR_DISK_FULL for want of space or quota.
 *
 * What is appended survives the process at once, and a power loss after
 * file_sync. A name that was created, renamed or deleted survives a power loss
 * only after its directory has been synced. A path through "directory/.." leads
 * nowhere once that directory has lost its name; fencing relies on this.
 */
#ifndef DORSAL_FILE_SYSTEM_H
#define DORSAL_FILE_SYSTEM_H

#include "base/arena.h"
#include "base/error.h"

enum file_kind {
    FILE_ABSENT,
    FILE_REGULAR,
    FILE_DIRECTORY,
};

struct file_status {
    enum file_kind kind;
    uint64_t bytes;      /* Of a regular file. */
    int64_t modified_ms; /* By the wall clock. A rename leaves it as it is. */
};

struct file_names {
    const char **names; /* Without the directory's path, in no order. */
    size_t count;
};

enum lock_kind {
    LOCK_ALONE,
    LOCK_SHARED,
};

struct file {
    const struct file_operations *operations;
};

struct file_operations {
    bool (*append)(struct file *file, struct span bytes, struct error *error);
    bool (*sync)(struct file *file, struct error *error);
    bool (*read)(struct file *file, uint64_t offset, uint8_t *out, size_t bytes,
                 struct error *error);
    void (*close)(struct file *file);
    void (*uncache)(struct file *file);
};

/* Call these directly, with the file system as the first argument. */
struct file_system {
    /* A new, empty file to append to. It is an error if the path exists. */
    struct file *(*create)(struct file_system *fs, const char *path, struct error *error);
    /* An existing file, to read. */
    struct file *(*open)(struct file_system *fs, const char *path, struct error *error);
    /* A missing path is not an error: it is FILE_ABSENT. */
    bool (*stat)(struct file_system *fs, const char *path, struct file_status *status,
                 struct error *error);
    /* The parent must exist. It is no error if the directory does too. */
    bool (*make_directory)(struct file_system *fs, const char *path, struct error *error);
    bool (*sync_directory)(struct file_system *fs, const char *path, struct error *error);
    /* The names live in the arena. */
    bool (*list)(struct file_system *fs, const char *path, struct arena *arena,
                 struct file_names *names, struct error *error);
    /* Atomic. It replaces a file at the new path. */
    bool (*rename)(struct file_system *fs, const char *from, const char *to, struct error *error);
    /* A file or an empty directory. */
    bool (*remove)(struct file_system *fs, const char *path, struct error *error);
    bool (*set_modified_time)(struct file_system *fs, const char *path, int64_t time_ms,
                              struct error *error);
    /* How much more this process could write below the directory. */
    bool (*free_space)(struct file_system *fs, const char *path, uint64_t *bytes,
                       struct error *error);
    /*
     * Claims a directory until file_close or the end of the process. Fails at
     * once if the directory cannot be written, or is claimed already and not both claims are
     * shared.
     */
    struct file *(*lock_directory)(struct file_system *fs, const char *path, enum lock_kind kind,
                                   struct error *error);
};

/* The machine's own files. It needs no clean-up. */
struct file_system *posix_file_system(void);

/* After a failure, any leading part of the bytes may be in the file. */
static inline bool file_append(struct file *file, struct span bytes, struct error *error)
{
    return file->operations->append(file, bytes, error);
}

static inline bool file_sync(struct file *file, struct error *error)
{
    return file->operations->sync(file, error);
}

/* One thread at a time. Advises that what has been synced will not be read soon. */
static inline void file_uncache(struct file *file)
{
    file->operations->uncache(file);
}

/* Reads exactly that many bytes; it is an error if the file ends sooner. */
static inline bool file_read(struct file *file, uint64_t offset, uint8_t *out, size_t bytes,
                             struct error *error)
{
    return file->operations->read(file, offset, out, bytes, error);
}

/* Does not sync. */
static inline void file_close(struct file *file)
{
    file->operations->close(file);
}

/* As list, but a missing directory has no names in it. */
bool file_system_list_if_present(struct file_system *fs, const char *path, struct arena *arena,
                                 struct file_names *names, struct error *error);

/* The content lives in the arena. A file of more than bytes_max is an error. */
bool file_system_read_whole(struct file_system *fs, const char *path, size_t bytes_max,
                            struct arena *arena, struct span *content, struct error *error);

/*
 * Creates or replaces a file, atomically and durably. A crash may leave a
 * sibling named ".<name>.tmp", which the next call for that path removes.
 */
bool file_system_replace(struct file_system *fs, const char *path, struct span content,
                         struct error *error);

/* Makes the directory and its missing ancestors, durably. */
bool file_system_make_path(struct file_system *fs, const char *path, struct error *error);

/* Deletes a file, or a directory and all below it, durably. A missing path is not an error. */
bool file_system_delete_tree(struct file_system *fs, const char *path, struct error *error);

#endif
