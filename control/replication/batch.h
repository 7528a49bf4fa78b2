/*
 * WAL entries on their way to a peer, filtered and already in the form of ReplicateWALEntry
 * calls. A batch has a part for each call, and all of a region's entries are in one part.
 * One thread fills it; then each part may be read by another.
 */
#ifndef DORSAL_REPLICATION_BATCH_H
#define DORSAL_REPLICATION_BATCH_H

#include "control/replication/deletions.h"
#include "control/replication/selection.h"
#include "regionstore/wal/wal_entry.h"

struct entry_filter {
    struct selection selection;
    uint8_t own_id[CLUSTER_ID_BYTES];
    uint8_t peer_id[CLUSTER_ID_BYTES];
    struct deletions *deletions; /* What to leave out too, or NULL. */
};

struct batch_part {
    struct buffer request; /* A packed ReplicateWALEntryRequest. */
    struct buffer cells;
};

/* A zeroed one needs batch_reset. */
struct batch {
    struct batch_part *parts;
    size_t part_count;
    size_t bytes;
    uint64_t entry_count;
    uint64_t read_count; /* With the entries that were filtered out. */
    int64_t first_write_ms;
    int64_t last_write_ms;
};

/* Empties it, and keeps the memory if it has that many parts already. */
void batch_reset(struct batch *batch, size_t part_count);
void batch_release(struct batch *batch);

/* Copies what the peer is to get of the entry, if anything, and adds this cluster's id. */
void batch_add(struct batch *batch, const struct entry_filter *filter,
               const struct wal_entry *entry);

#endif
