/*
 * Asks for a flush of a table's first region while a load runs. The generator's own loop does it,
 * since a second process would take the CPU from the generator, and so be in its latencies.
 */
#ifndef DORSAL_BENCH_MIDWAY_FLUSH_H
#define DORSAL_BENCH_MIDWAY_FLUSH_H

#include "base/executor.h"
#include "rpc/client/direct/region_lookup.h"

struct midway_flush {
    struct client_errand errand;
    struct task task;
    const struct client_region *region;
    uint64_t flushed_ns; /* When the server said that it had written a file, or 0. */
    bool has_failed;
    struct error error;
};

/* table outlives the flush. Release the errand afterwards, however it ends. */
void midway_flush_schedule(struct midway_flush *flush, const struct client_region_lookup *table,
                           uint64_t delay_ns);

#endif
