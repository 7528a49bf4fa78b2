/* What the calls of a command are, and what their replies must be. */
#ifndef DORSAL_BENCH_WORKLOAD_H
#define DORSAL_BENCH_WORKLOAD_H

#include "base/random.h"
#include "rpc/client/data_requests.h"
#include "rpc/client/region_lookup.h"
#include "tools/dorsal-bench/options.h"

struct workload {
    const struct options *options;
    const struct client_region_lookup *table;
    struct random random;
    uint32_t rows_loaded;

    /* Scratch space for one call. */
    uint64_t *hashes;
    struct client_put *puts;
    uint8_t *room;
};

struct workload_call {
    struct client_call call;
    uint64_t hash; /* Of a Get's row. */
    uint32_t row_count;
};

void workload_init(struct workload *workload, const struct options *options,
                   const struct client_region_lookup *table);
void workload_release(struct workload *workload);

/* Only a load ever runs out of calls. */
static inline bool workload_is_exhausted(const struct workload *workload)
{
    return workload->rows_loaded == workload->options->dataset.row_count;
}

bool workload_start_call(struct workload *workload, struct client_connection *connection,
                         struct workload_call *call, struct error *error);

bool workload_check_reply(struct workload *workload, const struct workload_call *call,
                          const struct client_reply *reply, struct error *error);

#endif
