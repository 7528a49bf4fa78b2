/*
 * Gives a table a whole new set of regions: to create it, truncate it, or make it from
 * a snapshot. The regions have ids that no committed region has had, so no log
 * entry of a former table can be replayed into them.
 *
 *   1  record the intent: the table, and the new and former regions
 *   2  write the new regions' directories, and open them
 *   3  commit, by one synced edit of meta
 *   4  settle the intent: archive the former regions, and replace the descriptor
 */
#ifndef DORSAL_TABLE_PLAN_H
#define DORSAL_TABLE_PLAN_H

#include "base/proto/files.pb-c.h"
#include "control/master/master.h"

struct table_plan {
    const Pb__TableSchema *descriptor; /* Its name has been checked. */
    const struct table_schema *schema;
    const ProtobufCBinaryData *split_keys;
    size_t split_key_count;
    Pb__SnapshotRegionManifest *const *sources; /* One for each region; or NULL, for no files. */
    bool is_enabled;
};

/* Under the change lock. Any table of that name is disabled. A failure has changed nothing. */
bool table_plan_carry_out(struct master *master, const struct table_plan *plan,
                          struct error *error);

/* Likewise: a table of one region, with the descriptor that the function makes. */
bool table_plan_create_system_table(struct master *master,
                                    Pb__TableSchema *(*describe)(struct arena *arena),
                                    struct error *error);

#endif
