/* The tables that the master knows. All of this is for the master's thread. */
#ifndef DORSAL_TABLE_H
#define DORSAL_TABLE_H

#include "base/proto/hbase.pb-c.h"
#include "regionstore/region.h"

struct table {
    struct span name;
    struct span descriptor; /* A packed TableSchema, as the client gave it. */
    bool is_enabled;
    size_t region_count;
    struct region **regions; /* In order of start key. The table holds a reference to each. */
    struct arena arena;
};

/* Enabled, with room for the regions, which the caller adds. */
struct table *table_create(struct span name, const Pb__TableSchema *descriptor,
                           size_t region_count);
void table_destroy(struct table *table);

/* A copy in the arena, which may outlive the table. */
Pb__TableSchema *table_descriptor(const struct table *table, struct arena *arena);

void table_open_regions(const struct table *table);
void table_close_regions(const struct table *table);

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
void table_set_release(struct table_set *set);

#endif
