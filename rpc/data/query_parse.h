/* From the protocol's Get and Scan to a region's query, refusing by name what Dorsal lacks. */
#ifndef DORSAL_RPC_QUERY_PARSE_H
#define DORSAL_RPC_QUERY_PARSE_H

#include "base/proto/client.pb-c.h"
#include "regionstore/query.h"
#include "regionstore/region.h"

/* The query lives in the arena and the Get. */
bool query_from_get(const Pb__Get *get, const struct region *region, struct arena *arena,
                    struct query *query, struct error *error);

/* The query lives in the arena alone, since a scanner outlives the call that opens it. */
bool query_from_scan(const Pb__Scan *scan, const struct region *region, struct arena *arena,
                     struct query *query, struct error *error);

#endif
