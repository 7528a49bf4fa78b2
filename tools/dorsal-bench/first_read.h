/* One checked Get of the row that a load writes last, as an errand that may be tried again. */
#ifndef DORSAL_BENCH_FIRST_READ_H
#define DORSAL_BENCH_FIRST_READ_H

#include "rpc/client/direct/region_lookup.h"
#include "tools/dorsal-bench/dataset.h"

struct first_read {
    struct client_errand errand;
    const struct dataset *dataset;
    bool was_answered; /* If so, a failure is a wrong answer, which no retry may hide. */
};

/* Release the errand afterwards, however it ends. */
void first_read_start(struct first_read *read, const struct client_region_lookup *table,
                      const struct dataset *dataset, client_errand_done *done);

#endif
