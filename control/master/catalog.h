/*
 * The catalog: the rows of hbase:meta, which say what tables and regions there are.
 *
 *   row          columns
 *   table name   table:state
 *   region name  info:regioninfo, server, serverstartcode, seqnumDuringOpen, sn, state
 *
 * Every edit has a later timestamp than the last, across restarts and whatever
 * the clock does, so an edit's timestamp also serves as an id that never repeats.
 * All of this is for the master's thread.
 */
#ifndef DORSAL_CATALOG_H
#define DORSAL_CATALOG_H

#include "control/identity.h"
#include "control/master/table.h"

struct catalog {
    struct region *meta;
    const struct identity *identity;
    /* Both are 0 until there is an edit. */
    int64_t first_edit_ms;
    int64_t last_edit_ms;
};

/* A table as the catalog has it. Its regions cover every row, in order. */
struct catalog_entry {
    struct span name;
    bool is_enabled;
    struct region_info *regions;
    size_t region_count;
    struct catalog_entry *next;
};

/* The descriptor of hbase:meta itself, in the arena. */
Pb__TableSchema *catalog_descriptor(struct arena *arena);

/* For wal_replay, with the catalog as the context. */
bool catalog_replay(void *context, const struct wal_entry *entry, struct error *error);

/* The list lives in the arena. The calling thread is not an RCU reader. */
bool catalog_read(const struct catalog *catalog, struct arena *arena, struct catalog_entry **first,
                  struct error *error);

/* No earlier edit has this timestamp, and the next edit's is no lower. */
int64_t catalog_next_edit_ms(const struct catalog *catalog);

/* Each makes one edit, and returns once that is on the disk. */
void catalog_put_table(struct catalog *catalog, const struct table *table);
void catalog_delete_table(struct catalog *catalog, const struct table *table);

#endif
