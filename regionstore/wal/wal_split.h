/*
 * Splits one WAL of a dead server, Dorsal's or HBase's, into its regions' recovered.edits/.
 * Any number of servers may split the same file at once, or die halfway and be followed by
 * another. The WAL itself is left for the master to archive.
 */
#ifndef DORSAL_WAL_SPLIT_H
#define DORSAL_WAL_SPLIT_H

#include "base/file_system.h"

struct wal_split_options {
    struct file_system *file_system; /* A member's is store_file_system(). */
    const char *root;
    bool skips_errors; /* hbase.hlog.split.skip.errors */
    /*
     * Asked once for each region: RegionStoreSequenceIds.last_flushed_sequence_id. Edits up
     * to it are dropped. -1 is always safe, and is the answer if the master cannot be reached.
     */
    int64_t (*last_flushed_id)(void *context, struct span encoded_region_name);
    void *context;
    size_t memory_bytes; /* Edits are written out whenever this much has gathered. 0 for 32 MiB. */
};

/*
 * Blocks. The output is durable when it returns. Regions whose directories are gone are passed
 * over, and so is a WAL that is gone: another server has split it.
 */
bool wal_split(const struct wal_split_options *options, const char *path, struct error *error);

#endif
