/*
 * The tables and families that this cluster has deleted, by its root directory. Their edits may be
 * left out of a batch that the peer has refused for the lack of one. For one thread; it blocks.
 */
#ifndef DORSAL_REPLICATION_DELETIONS_H
#define DORSAL_REPLICATION_DELETIONS_H

#include "regionstore/root_directory.h"

enum deletion_kind {
    DELETED_TABLES = 1,
    DELETED_FAMILIES = 2,
};

/* Set the root, and zero the rest. */
struct deletions {
    const struct root_directory *root;
    unsigned kinds; /* Those to look for. */

    struct arena arena;
    bool has_listed;
    struct table_names tables;
    struct examined_table *examined;
};

/* False if in any doubt. The first time that it is true of a table, that is logged. */
bool deletions_include(struct deletions *deletions, struct span table, struct span family);

/* Frees what it has learnt, so that it looks again. */
void deletions_forget(struct deletions *deletions);

#endif
