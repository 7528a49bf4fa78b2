/* From the protocol's Get and Scan to a region's query. */
#ifndef DORSAL_RPC_QUERY_PARSE_H
#define DORSAL_RPC_QUERY_PARSE_H

#include "base/proto/client.pb-c.h"
#include "regionstore/query.h"
#include "regionstore/region.h"

/*
 * The query lives in the arena and the Get. For closest_row_before it is a reversed
 * scan, whose first row with cells is the answer.
 */
bool query_from_get(const Pb__Get *get, const struct region *region, struct arena *arena,
                    struct query *query, struct error *error);

/* But for its filter, the query lives in the arena alone: a scanner outlives its first call. */
bool query_from_scan(const Pb__Scan *scan, const struct region *region, struct arena *arena,
                     struct query *query, struct error *error);

/* NULL is all of time. */
bool time_range_from_proto(const Pb__TimeRange *range, struct time_range *times,
                           struct error *error);

#endif
