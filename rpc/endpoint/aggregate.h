/* AggregateService: one region's part of what HBase's AggregationClient works out. */
#ifndef DORSAL_RPC_AGGREGATE_H
#define DORSAL_RPC_AGGREGATE_H

#include "rpc/endpoint/endpoint_call.h"

enum aggregate_kind {
    AGGREGATE_MAX,
    AGGREGATE_MIN,
    AGGREGATE_SUM,
    AGGREGATE_ROW_COUNT,
    AGGREGATE_AVERAGE,
    AGGREGATE_DEVIATION,
    AGGREGATE_MEDIAN,
    AGGREGATE_METHOD_COUNT,
};

extern const struct endpoint_method aggregate_methods[AGGREGATE_METHOD_COUNT];

#endif
