/* HBase's rules for the names of tables and the like, which also make them safe in paths. */
#ifndef DORSAL_TABLE_NAME_H
#define DORSAL_TABLE_NAME_H

#include "base/error.h"
#include "regionstore/name_messages.h"

#define TABLE_QUALIFIER_BYTES_MAX 255 /* It is the name of a directory. */
#define NAMESPACE_TABLE_NAME "hbase:namespace"
#define ACL_TABLE_NAME "hbase:acl"
#define LABELS_TABLE_NAME "hbase:labels"
#define QUOTA_TABLE_NAME "hbase:quota"
#define QUOTA_FAMILY "q"

/* Whether there may be one of this name. */
bool namespace_name_check(struct span namespace, struct error *error);
bool snapshot_name_check(const char *name, struct error *error);
bool table_name_check(struct span table, struct error *error);

/* The catalog and the table of namespaces keep their schema and their one region, and serve. */
bool table_name_is_masters_own(struct span table);

/* HBase keeps in these what a start refuses to serve, so a client must not create one. */
bool table_name_check_not_reserved(struct span table, struct error *error);

/* Refuses the tables of access control and visibility, whose rules Dorsal would not enforce. */
bool table_name_check_not_guard(struct span table, struct error *error);

/* The name in a request, in the arena. The table, and its namespace, need not exist. */
bool table_name_read(const Pb__TableName *message, struct arena *arena, struct span *table,
                     struct error *error);

#endif
