/*
 * The file that a WAL group writes. One thread at a time calls these, and they
 * block. The file has a thread of its own that syncs what has been written
 * within a second, and sleeps while nothing is.
 *
 * Once the file exists, a failed write or sync ends the process: the kernel may
 * have dropped the data, so trying again could report a success that is false.
 */
#ifndef DORSAL_WAL_FILE_H
#define DORSAL_WAL_FILE_H

#include "regionstore/wal/wal.h"

struct wal_file;

struct wal_file *wal_file_create(const struct wal_options *options, struct error *error);

/* Seals whole entries in place, and writes them in one call. */
void wal_file_write(struct wal_file *file, uint8_t *entries, size_t bytes);

/* Afterwards the file's name and all that was written survive a power loss. */
void wal_file_sync(struct wal_file *file);

/* Writes the trailer and syncs, or deletes a file that has no entries. */
void wal_file_close(struct wal_file *file);

#endif
