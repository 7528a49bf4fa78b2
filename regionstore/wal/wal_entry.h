/* One WAL entry: the cells that one write added to one region. It owns none of its bytes. */
#ifndef DORSAL_WAL_ENTRY_H
#define DORSAL_WAL_ENTRY_H

#include "base/macros.h"
#include "base/span.h"
#include "regionstore/nonce_table.h"

/* Of one entry's cells together. A larger write must be refused before it reaches the WAL. */
#define WAL_CELLS_BYTES_MAX GIB

/* A cluster's UUID, high byte first, as in the mutation attribute _cs.id and in libuuid. */
#define CLUSTER_ID_BYTES 16

#define REPLICATION_SCOPE_GLOBAL 1

struct wal_entry {
    struct span encoded_region_name;
    struct span table_name;
    uint64_t sequence_id;
    int64_t write_time_ms;
    /* The latest timestamp that the server gave a cell, if that is after write_time_ms; else 0. */
    int64_t advanced_stamp_ms;
    struct nonce nonce;
    uint32_t cell_count;
    struct span cells; /* End to end, as base/cell_codec.h lays them out, with their tags. */
    /*
     * The WALKey's scopes and cluster_ids, as protobuf fields; empty if it has none. In an
     * entry that was read, other fields may lie among them. Use the functions below.
     */
    struct span scope_fields;
    struct span cluster_id_fields;
};

/* Whether the entry's own scopes have that family's cells shipped. */
bool wal_entry_replicates(const struct wal_entry *entry, struct span family);

/* Takes the next from a copy of cluster_id_fields. False at the end. */
bool wal_take_cluster_id(struct span *fields, uint8_t id[CLUSTER_ID_BYTES]);

/* Each writes one field, of no more than this many bytes and the family's, and returns its end. */
#define WAL_REPLICATION_FIELD_BYTES_MAX 24
uint8_t *wal_put_scope(uint8_t *out, struct span family, uint8_t scope);
uint8_t *wal_put_cluster_id(uint8_t *out, const uint8_t id[CLUSTER_ID_BYTES]);

#endif
