/*
 * Flushes and compactions: cells go through the family's retention rules into
 * new store files, which are durable and in place when the call returns. A call
 * that fails or is abandoned takes its files away again, and may be repeated.
 */
#ifndef DORSAL_REWRITE_H
#define DORSAL_REWRITE_H

#include "regionstore/files/region_directory.h"

#define PACE_BYTES (64 * KIB)

struct memstore;

struct rewrite {
    struct region_directory *directory;
    uint64_t least_read_point; /* No read, now or later, has a lower one. */
    int64_t now_ms;
    bool frames_zstd_in_blocks; /* See hfile_writer_options. */

    /* Optional. Called after about every PACE_BYTES read; may sleep. False abandons the work. */
    bool (*pace)(void *context);
    void *pace_context;
};

/*
 * The memstore no longer changes, and with the older files holds every edit up
 * to max_sequence_id. Gives one file for each family that has cells in it.
 */
bool flush_memstore(const struct rewrite *rewrite, const struct memstore *memstore,
                    uint64_t max_sequence_id, struct store_files *written, struct error *error);

/*
 * The inputs are of one family, and neighbours in the order of store_files_sort.
 * The result, which may have no cells, replaces them from now on, across a crash
 * too; pass them to archive_store_files. has_all_files: the family has no older
 * or newer file, so delete markers can go.
 */
struct store_file *compact_files(const struct rewrite *rewrite, struct store_file *const *inputs,
                                 size_t count, bool has_all_files, struct error *error);

#endif
