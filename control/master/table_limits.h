/* The limits that the server and namespaces set on tables. Under either of the master's locks. */
#ifndef DORSAL_TABLE_LIMITS_H
#define DORSAL_TABLE_LIMITS_H

#include "control/master/master.h"

#define TABLE_REGIONS_MAX 4096
#define SERVER_REGIONS_MAX 16384
#define SERVER_SPLIT_KEY_BYTES_MAX (4 * MIB)
#define SERVER_STORES_MAX 131072 /* A store is one family of one region. */
#define SERVER_DESCRIPTOR_BYTES_MAX (64 * MIB)

/* Whether there is room for such a table, in the place of any that has its name. */
bool limits_check_table(const struct master *master, struct span name,
                        const Pb__TableSchema *descriptor, const ProtobufCBinaryData *split_keys,
                        size_t split_key_count, struct error *error);

/* Whether the table's regions could have that descriptor instead. */
bool limits_check_descriptor(const struct master *master, const struct table *table,
                             const Pb__TableSchema *descriptor, struct error *error);

/* Whether there is room for one more region, which starts at that row. */
bool limits_check_split(const struct master *master, const struct table *table, struct span row,
                        struct error *error);

#endif
