/*
 * Reads a ReplicateWALEntryRequest and its cell block as edits, without unpacking or copying
 * either. Each WALEntry names a table and the clusters that have had it, and counts its cells in
 * the block. An edit is as many of an entry's cells in a row as have one row key, and are all
 * values or all delete markers.
 */
#ifndef DORSAL_EDIT_READER_H
#define DORSAL_EDIT_READER_H

#include "base/cell.h"
#include "base/error.h"
#include "regionstore/wal/wal_entry.h"

#define EDIT_CLUSTERS_MAX 256

struct edit {
    struct span table;
    struct span cluster_ids; /* As the attribute _cs.id has them. They last until the next edit. */
    struct span row;
    struct span cells;
    uint32_t cell_count;
    bool is_delete;
};

/* Its user sets the first two fields, and zeroes the rest. */
struct edit_reader {
    struct span request;
    struct span cells;

    /* So far. */
    uint64_t entry_count;
    int64_t write_time_ms;

    /* The entry that is being read. */
    struct span table;
    uint32_t cells_left;
    uint32_t cluster_count;
    uint8_t cluster_ids[sizeof(uint32_t) + (size_t)EDIT_CLUSTERS_MAX * CLUSTER_ID_BYTES];
};

enum edit_status {
    EDIT_FOUND,
    EDIT_END,
    EDIT_REFUSED, /* The request is malformed, or asks for what Dorsal lacks. */
};

enum edit_status edit_reader_next(struct edit_reader *reader, struct edit *edit,
                                  struct error *error);

#endif
