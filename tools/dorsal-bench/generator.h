/*
 * The generator keeps a workload's calls in flight on one loop, and times them.
 *
 * In a closed loop every reply starts the next call, and the replies that arrive
 * within the measured window count. At a fixed rate call n is due at n / rate
 * whatever the server does; it waits if all connections are full, and is timed
 * from when it was due, so a stall shows in every call that it delayed. There
 * the calls that are due within the window count, however late they end.
 *
 * A write that finds its region busy or closed is sent again within 100 ms, HBase's
 * shortest pause, and keeps its due time.
 *
 * With --count-refusals a call that the server turns away is over, and is not timed.
 *
 * Either way the run ends only when every call has been answered and checked.
 */
#ifndef DORSAL_BENCH_GENERATOR_H
#define DORSAL_BENCH_GENERATOR_H

#include "rpc/client/direct/region_lookup.h"
#include "tools/dorsal-bench/histogram.h"
#include "tools/dorsal-bench/network.h"
#include "tools/dorsal-bench/options.h"

struct measurement {
    uint64_t rows;
    uint64_t retries;
    uint64_t elapsed_ns;
    /* What happened within the window, whenever the calls were due. */
    uint64_t offered;
    uint64_t served;
    uint64_t refused;
    struct histogram latency_ns; /* Of each call. */
    /* The generator leaves these two to its owner. */
    struct traffic traffic;
    bool has_flushed;
};

struct generator;

/* Called once, perhaps before generator_start returns. failure is NULL if every reply was right. */
typedef void generator_done(void *context, const struct error *failure);

/* On the network's loop. The arguments outlive the generator. */
struct generator *generator_start(const struct options *options, struct network *network,
                                  const struct client_region_lookup *table, generator_done *done,
                                  void *context);

struct measurement *generator_measurement(struct generator *generator);

/* Once the generator is done and the loop has stopped. */
void generator_destroy(struct generator *generator);

#endif
