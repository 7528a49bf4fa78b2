/*
 * One WAL file that is being written. Its calls block. One thread at a time
 * writes, and one at a time syncs.
 *
 * A failed write or sync ends the process, unless it is a write to a full disk:
 * the kernel may have dropped data, so trying again could report a false success.
 */
#ifndef DORSAL_WAL_FILE_H
#define DORSAL_WAL_FILE_H

#include "base/file_system.h"

struct wal_file {
    struct file_system *fs;
    struct file *file;
    char *path;
    uint64_t bytes; /* Up to the end of the last whole entry. */
    bool has_entries;
    struct live_wal *live; /* The series's: set from the announcement until the finish. */
    bool was_announced;
    bool is_cut; /* A write met a full disk, so nothing may follow it. */
};

/* Writes the header. A failure leaves no file. */
struct wal_file *wal_file_create(struct file_system *fs, const char *path, struct error *error);

/*
 * Seals whole entries in place, and writes them in one call. Returns the length of those
 * that the file now has whole, which is all of them unless it is cut.
 */
size_t wal_file_write(struct wal_file *file, uint8_t *entries, size_t bytes);

void wal_file_sync(struct wal_file *file);

/* One thread at a time, beside those two. Frees the kernel's copy of what has been synced. */
void wal_file_uncache(struct wal_file *file);

/*
 * Writes the trailer, syncs, and returns the path, to free(). A file that has no
 * entries, and that no queue can name, is deleted instead, and the result is NULL.
 */
char *wal_file_close(struct wal_file *file);

__attribute__((noreturn)) void wal_stop_process(const struct error *cause);

#endif
