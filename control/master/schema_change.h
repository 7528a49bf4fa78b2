/*
 * Changes to the set of tables. Each takes the change lock, commits by one synced
 * edit of meta and is complete when it returns. One that fails has changed nothing.
 *
 * A change that touches the table's directory first records its intent. Whenever
 * the process dies, the next start then makes the directory agree with meta.
 */
#ifndef DORSAL_SCHEMA_CHANGE_H
#define DORSAL_SCHEMA_CHANGE_H

#include "control/master/master.h"

bool schema_create_table(struct master *master, const Pb__TableSchema *descriptor,
                         const ProtobufCBinaryData *split_keys, size_t split_key_count,
                         struct error *error);

/* Flushes the table. If that fails, the table is enabled again. */
bool schema_disable_table(struct master *master, struct span name, struct error *error);
bool schema_enable_table(struct master *master, struct span name, struct error *error);

/* Its store files go to the archive. */
bool schema_delete_table(struct master *master, struct span name, struct error *error);

/* Empties a disabled table, and enables it. */
bool schema_truncate_table(struct master *master, struct span name, bool keeps_splits,
                           struct error *error);

/* Under either lock. NULL, with a TableNotFoundException, if there is none. */
struct table *schema_find_table(const struct master *master, struct span name, struct error *error);

/* The same, or with a TableNotEnabledException or a TableNotDisabledException. */
struct table *schema_find_enabled_table(const struct master *master, struct span name,
                                        struct error *error);
struct table *schema_find_disabled_table(const struct master *master, struct span name,
                                         struct error *error);

#endif
