/* A scan of consecutive rows of the dataset, call by call and region by region, checked. */
#ifndef DORSAL_BENCH_SCAN_H
#define DORSAL_BENCH_SCAN_H

#include "rpc/client/direct/region_lookup.h"
#include "tools/dorsal-bench/dataset.h"

/* What all scans of a run share. */
struct scan_table {
    const struct dataset *dataset;
    const struct client_region_lookup *regions;
    uint64_t *sorted_hashes;
    bool caches_blocks;
    bool is_filtered; /* By a ValueFilter that passes about one row in 256. */
    uint8_t *room;    /* For dataset_check. */
};

struct scan {
    uint32_t next_rank; /* Ranks index sorted_hashes. */
    uint32_t end_rank;
    const struct client_region *region;
    uint64_t call_sequence;
};

/* Starts the first call of a scan whose ranks are set, and are not equal. */
bool scan_open(const struct scan_table *table, struct scan *scan,
               struct client_connection *connection, struct client_call *call, struct error *error);

/* Checks a reply, and starts the next call unless it sets is_complete. */
bool scan_advance(const struct scan_table *table, struct scan *scan,
                  struct client_connection *connection, struct client_call *call,
                  const struct client_reply *reply, bool *is_complete, struct error *error);

#endif
