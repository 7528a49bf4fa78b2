/* What the calls of a command are, and what their replies must be. */
#ifndef DORSAL_BENCH_WORKLOAD_H
#define DORSAL_BENCH_WORKLOAD_H

#include <sys/queue.h>

#include "base/random.h"
#include "rpc/client/direct/data_requests.h"
#include "tools/dorsal-bench/counts.h"
#include "tools/dorsal-bench/options.h"
#include "tools/dorsal-bench/scan.h"

struct workload {
    const struct options *options;
    const struct client_region_lookup *table;
    struct random random;
    uint32_t rows_covered; /* By the calls of a command that goes through the table once. */
    struct scan_table scan_table;
    struct counts counts;
    uint64_t nonce_group; /* Differs from run to run, whatever the seed. */

    /* Scratch space for one call. */
    uint64_t *hashes;
    struct client_put *puts;
    uint8_t *room;
};

/* A scan counts as one call, however many it takes. */
struct workload_call {
    struct client_call call;
    struct client_connection *connection;
    uint32_t row_count;
    uint32_t first_row;     /* Of a load. */
    uint64_t seed;          /* The rows of any other call follow from it. */
    uint64_t hash;          /* Of a Get's row. */
    uint64_t highest_count; /* When an Increment was chosen. */
    struct scan scan;

    /* While a pipeline has the call. */
    size_t reply_bytes;
    STAILQ_ENTRY(workload_call) pipeline_link;
};

void workload_init(struct workload *workload, const struct options *options,
                   const struct client_region_lookup *table);
void workload_release(struct workload *workload);

static inline bool workload_is_exhausted(const struct workload *workload)
{
    return workload->rows_covered == workload->options->dataset.row_count;
}

/* Chooses the rows of the next call. */
void workload_choose(struct workload *workload, struct workload_call *call);

/* The cell of the chosen call's first row. It lasts until the workload is next used. */
struct cell workload_first_cell(struct workload *workload, const struct workload_call *call);

/* Starts the chosen call. Sent again, a write has the same rows. */
bool workload_send(struct workload *workload, struct workload_call *call, struct error *error);

/* Unless it sets is_complete, the call is in flight again. */
bool workload_check_reply(struct workload *workload, struct workload_call *call,
                          const struct client_reply *reply, bool *is_complete, struct error *error);

/* Once every call has been answered. */
static inline bool workload_check_end(const struct workload *workload, struct error *error)
{
    return counts_check_all(&workload->counts, error);
}

#endif
