/* HBase's rules for the names of tables, which also make them safe to use in paths. */
#ifndef DORSAL_TABLE_NAME_H
#define DORSAL_TABLE_NAME_H

#include "base/error.h"
#include "regionstore/name_messages.h"

#define TABLE_QUALIFIER_BYTES_MAX 255 /* It is the name of a directory. */

/* False, with a NamespaceNotFoundException, unless it is "default" or "hbase". */
bool namespace_check_exists(struct span namespace, struct error *error);

/* Whether a table may have this name. */
bool table_name_check(struct span table, struct error *error);

/* The name in a request, in the arena. The table, and its namespace, need not exist. */
bool table_name_read(const Pb__TableName *message, struct arena *arena, struct span *table,
                     struct error *error);

#endif
