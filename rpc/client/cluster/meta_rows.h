/* The keys and rows of hbase:meta. For any thread. Results live in the arena or the row. */
#ifndef DORSAL_CLIENT_META_ROWS_H
#define DORSAL_CLIENT_META_ROWS_H

#include "base/arena.h"
#include "base/proto/hbase.pb-c.h"
#include "rpc/client/cluster/region_cache.h"
#include "rpc/client/dorsal.h"
#include "rpc/client/services.h"

/* In meta's order, no region of the table sorts before this. */
struct span client_meta_first_key(const char *table, struct arena *arena);

/* The row of the region at that place is the last one up to this key. */
struct span client_meta_key_after(const char *table, struct client_place place,
                                  struct arena *arena);

/* NULL unless the row is of a region that has not split. With no server, the address is empty. */
Pb__RegionInfo *client_meta_row_parse(const struct dorsal_row *row, struct arena *arena,
                                      struct client_location *location);

/* Of the row that has a table's name as its key. */
bool client_meta_says_disabled(const struct dorsal_row *row, struct arena *arena);

#endif
