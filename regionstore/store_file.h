/*
 * A store file: an HFile as one family of one region sees it, directly or by way
 * of a link or a reference. It does not change, and is counted.
 */
#ifndef DORSAL_STORE_FILE_H
#define DORSAL_STORE_FILE_H

#include <stdatomic.h>

#include "regionstore/hfile/hfile.h"

struct store_file {
    struct hfile *hfile;
    const char *name; /* In the family's directory. */
    uint16_t family;  /* An index into the schema's families. */
    bool is_borrowed; /* From a parent region, by a reference or a link. */
    bool is_cloned;   /* A link to another table's file, which may stay for good. */

    /* The rows that count: from start_row, and before end_row. Empty is no bound. */
    struct span start_row;
    struct span end_row;

    uint64_t max_sequence_id;
    uint64_t bulk_sequence_id; /* If not 0, it stands for the sequence id of every cell. */

    _Atomic unsigned references;
    struct arena arena;
};

/* Any thread. */
static inline void store_file_retain(struct store_file *file)
{
    atomic_fetch_add(&file->references, 1);
}

/* Not on an lcore: the last release closes the file. */
void store_file_release(struct store_file *file);

/* Takes over the HFile, and copies the name. The result has one reference, and no bounds. */
struct store_file *store_file_create(struct hfile *hfile, const char *name, uint16_t family);

/* Into a view's order: by family, and then the newest first. */
void store_files_sort(struct store_file **files, size_t count);

/* An array from malloc, which holds one reference to each file. A zeroed one is empty. */
struct store_files {
    struct store_file **files;
    size_t count;
};

/* Takes over the caller's reference. */
void store_files_add(struct store_files *files, struct store_file *file);

/* Releases each file, and leaves the array empty. */
void store_files_release(struct store_files *files);

#endif
