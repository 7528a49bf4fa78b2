/*
 * Changes to a table's descriptor, whether the table serves or not. A region's schema
 * never changes, so the regions are closed and loaded again:
 *
 *   1  take the change lock, record the intent, give each new family its first file, and flush
 *   2  close the regions, which flushes the little that has come since
 *   3  commit, by the rename that puts the new descriptor in place
 *   4  open the regions, and settle the intent: archive the families that were dropped
 *
 * Only from 2 to 4 are clients turned away. Each call is complete when it returns, and
 * one that fails has changed nothing.
 */
#ifndef DORSAL_TABLE_ALTERATION_H
#define DORSAL_TABLE_ALTERATION_H

#include "control/master/master.h"

enum alteration_kind {
    ALTER_TABLE,
    ALTER_TABLE_LAZILY, /* In HBase it reopens no region, so the count of families is kept. */
    ALTER_ADD_FAMILY,
    ALTER_MODIFY_FAMILY,
    ALTER_DELETE_FAMILY,
};

struct alteration {
    enum alteration_kind kind;
    const Pb__TableSchema *descriptor; /* For the first two kinds. */
    Pb__ColumnFamilySchema *family;    /* For the others. To delete it, only the name counts. */
};

bool table_alter(struct master *master, struct span name, const struct alteration *alteration,
                 struct error *error);

#endif
