/* The scan of hbase:meta by which a Java client finds one row's region, checked. */
#ifndef DORSAL_BENCH_LOCATE_H
#define DORSAL_BENCH_LOCATE_H

#include "rpc/client/direct/region_lookup.h"

/* It gives the connection meta's priority. */
bool locate_start(const struct client_region_lookup *table, struct span row,
                  struct client_connection *connection, struct client_call *call,
                  struct error *error);

/* Whether the reply names the region and the server that the table's lookup found for the row. */
bool locate_check(const struct client_region_lookup *table, struct span row,
                  const struct client_reply *reply, struct error *error);

#endif
