/*
 * The catalog: the rows of hbase:meta, which say what tables and regions there are.
 *
 *   row             columns
 *   table name      table:state
 *   region name     info:regioninfo, server, serverstartcode, seqnumDuringOpen, sn, state;
 *                   and info:merge0000... while the parents of a merge have files
 *   split parent's  info:regioninfo (offline and split), splitA, splitB, state (CLOSED)
 *
 * Every edit has a later timestamp than any before it, a stock HBase's included and
 * whatever the clock does. So it supersedes them, and also serves as an id that
 * never repeats. Edits are made under the master's change lock.
 */
#ifndef DORSAL_CATALOG_H
#define DORSAL_CATALOG_H

#include "control/identity.h"
#include "control/master/table.h"

#define INFO_FAMILY "info"
#define TABLE_FAMILY "table"
#define MERGE_COLUMN_PREFIX "merge"

struct catalog {
    struct region *meta;
    const struct identity *identity;
    _Atomic int64_t last_edit_ms; /* Any thread may read it. */
};

/* A table as the catalog has it. Its regions cover every row, in order. */
struct catalog_entry {
    struct span name;
    bool is_enabled;
    struct region_info *regions;
    size_t region_count;
    struct parent *parents;
    struct catalog_entry *next;
};

/* The descriptors of hbase:meta itself, hbase:namespace and hbase:quota, in the arena. */
Pb__TableSchema *catalog_descriptor(struct arena *arena);
Pb__TableSchema *catalog_namespace_descriptor(struct arena *arena);
Pb__TableSchema *catalog_quota_descriptor(struct arena *arena);

/* As table_schema_parse_stored, for a table that clients may read and only the master writes. */
struct table_schema *catalog_schema(const Pb__TableSchema *descriptor, struct error *error);

/* The list lives in the arena. A table or a region in transition is an error that names it. */
bool catalog_read(struct catalog *catalog, struct arena *arena, struct catalog_entry **first,
                  struct error *error);

/* Meta has a cell, or a delete marker, with that timestamp. */
void catalog_note_timestamp(struct catalog *catalog, int64_t timestamp);

/* No earlier edit has this timestamp. */
int64_t catalog_next_edit_ms(const struct catalog *catalog);

/* The row that would describe meta itself, in order and in the arena. Returns its length. */
size_t catalog_own_cells(struct catalog *catalog, struct arena *arena, const struct cell **cells);

/* Each makes one edit, and returns once it is on the disk. One that is refused changes nothing. */
bool catalog_put_table(struct catalog *catalog, const struct table *table, bool is_enabled,
                       struct error *error);
/* former may be NULL. A region has at most one parent; they were added in the regions' order. */
bool catalog_put_new_table(struct catalog *catalog, const struct table *table,
                           const struct table *former, struct error *error);
bool catalog_delete_table(struct catalog *catalog, const struct table *table, struct error *error);
bool catalog_put_split(struct catalog *catalog, const struct region_info *parent,
                       struct region *const daughters[2], struct error *error);
bool catalog_put_merge(struct catalog *catalog, const struct parent *parents, size_t parent_count,
                       const struct region *merged, struct error *error);
bool catalog_delete_parent(struct catalog *catalog, const struct parent *parent,
                           struct error *error);

#endif
