/* The table that a load creates: one family with HBase's defaults, in regions of equal size. */
#ifndef DORSAL_BENCH_TABLE_PLAN_H
#define DORSAL_BENCH_TABLE_PLAN_H

#include "rpc/client/direct/table_creation.h"
#include "tools/dorsal-bench/options.h"

/* The plan points into the arena and the options. */
struct client_table_plan table_plan(const struct options *options, struct arena *arena);

#endif
