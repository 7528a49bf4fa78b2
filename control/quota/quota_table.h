/*
 * hbase:quota, as HBase keeps it. In the family q, a cell is "PBUF" and a Quotas:
 *
 *   row            column           whose
 *   u.<user>       s                the user's
 *   u.<user>       s.<table>        the user's on that table
 *   u.<user>       s.<namespace>:   the user's in that namespace
 *   t.<table>      s                the table's
 *   n.<namespace>  s                the namespace's
 *   r.all          s                each server's
 *
 * The row exceedThrottleQuota has a Java boolean in q:s. The family u is for space
 * quotas. Clients may write to the table, so it may hold anything.
 *
 * For a worker that holds the master's change lock.
 */
#ifndef DORSAL_QUOTA_TABLE_H
#define DORSAL_QUOTA_TABLE_H

#include "control/master/master.h"
#include "control/quota/quota_cells.h"

/* Creates the table, unless it is there. */
bool quota_table_establish(struct master *master, struct error *error);

/* The family q, in the arena, but for cells that are too large. A table that is not there has none.
 */
bool quota_table_read(struct master *master, struct arena *arena, struct quota_cells *cells,
                      struct error *error);

/* Brings cells that were read before up to date in that one row. */
bool quota_table_reread_row(struct master *master, struct span row, struct arena *arena,
                            struct quota_cells *cells, struct error *error);

/*
 * Both return once the edit is on the disk, and fail if a later timestamp hides it. As in
 * HBase, the column s takes its row with it.
 */
bool quota_table_put(struct master *master, struct quota_key key, struct span value,
                     struct error *error);
bool quota_table_delete(struct master *master, struct quota_key key, struct error *error);

#endif
