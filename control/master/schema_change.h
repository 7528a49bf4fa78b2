/*
 * Changes to the set of tables, on the master's thread. Each commits by one synced
 * edit of meta and is complete when it returns. One that fails has changed nothing.
 *
 * A change that touches the table's directory first records its intent. Whenever
 * the process dies, the next start then makes the directory agree with meta.
 */
#ifndef DORSAL_SCHEMA_CHANGE_H
#define DORSAL_SCHEMA_CHANGE_H

#include "control/master/master.h"

#define TABLE_REGIONS_MAX 4096
#define SERVER_REGIONS_MAX 16384
#define SERVER_SPLIT_KEY_BYTES_MAX (4 * MIB)
#define SERVER_STORES_MAX 131072 /* A store is one family of one region. */
#define SERVER_DESCRIPTOR_BYTES_MAX (64 * MIB)

bool schema_create_table(struct master *master, const Pb__TableSchema *descriptor,
                         const ProtobufCBinaryData *split_keys, size_t split_key_count,
                         struct error *error);

/* A disabled table keeps its data, in memory too. */
bool schema_disable_table(struct master *master, struct span name, struct error *error);
bool schema_enable_table(struct master *master, struct span name, struct error *error);
bool schema_delete_table(struct master *master, struct span name, struct error *error);

/* NULL, with a TableNotFoundException, if there is none. */
struct table *schema_find_table(const struct master *master, struct span name, struct error *error);

#endif
