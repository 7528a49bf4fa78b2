/* The tables that the master knows. master.h says which locks guard them. */
#ifndef DORSAL_TABLE_H
#define DORSAL_TABLE_H

#include "base/proto/hbase.pb-c.h"
#include "regionstore/store.h"

/* A region that was split or merged, and whose files other regions may still refer to. */
struct parent {
    struct region_info info;
    /* Where meta records the parent of a merge. Both are empty for a split's, which has a row. */
    struct span merged_row;
    struct span merge_column;
    struct parent *next;
    struct arena arena;
};

struct table {
    struct span name;
    struct span descriptor; /* A packed TableSchema, as the client gave it. */
    bool is_enabled;
    size_t region_count;
    struct region **regions; /* In order of start key. The table holds a reference to each. */
    struct parent *parents;
    struct arena arena;
};

/* Enabled, with room for that many regions, which the caller adds. */
struct table *table_create(struct span name, const Pb__TableSchema *descriptor,
                           size_t region_count);

/* Unloads the regions. */
void table_destroy(struct table *table, struct store *store);

/* A copy in the arena, which may outlive the table. */
Pb__TableSchema *table_descriptor(const struct table *table, struct arena *arena);

/* The index of the region, or region_count if the table has none of that name. */
size_t table_find_region(const struct table *table, struct span encoded_name);

/* Puts new regions in the place of a run of old ones, whose references pass to the caller. */
void table_replace_regions(struct table *table, size_t first, size_t old_count,
                           struct region *const *regions, size_t count);

/* Copies the parent, to the front of the list. */
void table_add_parent(struct table *table, const struct parent *parent);

size_t table_count_parents(const struct table *table);

/* Takes the parent that the link points to out of its list, and frees it. */
void table_drop_parent(struct parent **link);

/* Tables in the order of table_name_compare. A zeroed set is empty. */
struct table_set {
    struct table **tables;
    size_t count;
};

/* NULL if there is none. */
struct table *table_set_find(const struct table_set *set, struct span name);
void table_set_add(struct table_set *set, struct table *table);
void table_set_remove(struct table_set *set, const struct table *table);

/* Destroys the tables too. */
void table_set_release(struct table_set *set, struct store *store);

#endif
