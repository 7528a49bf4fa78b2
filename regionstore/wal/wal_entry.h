/* One WAL entry: the cells that one write added to one region. It owns none of its bytes. */
#ifndef DORSAL_WAL_ENTRY_H
#define DORSAL_WAL_ENTRY_H

#include "base/macros.h"
#include "base/span.h"
#include "regionstore/nonce_table.h"

/* Of one entry's cells together. A larger write must be refused before it reaches the WAL. */
#define WAL_CELLS_BYTES_MAX GIB

struct wal_entry {
    struct span encoded_region_name;
    struct span table_name;
    uint64_t sequence_id;
    int64_t write_time_ms;
    /* The latest timestamp that the server gave a cell, if that is after write_time_ms; else 0. */
    int64_t advanced_stamp_ms;
    struct nonce nonce;
    uint32_t cell_count;
    struct span cells; /* End to end, as base/cell_codec.h lays them out. */
};

#endif
