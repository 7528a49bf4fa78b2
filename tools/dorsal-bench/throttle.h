/* Asks the master to limit the requests a second of a user, a table or every server. */
#ifndef DORSAL_BENCH_THROTTLE_H
#define DORSAL_BENCH_THROTTLE_H

#include "rpc/client/errand.h"
#include "tools/dorsal-bench/options.h"

struct throttle_errand {
    struct client_errand errand;
    const struct options *options;
};

/* Release the errand afterwards, however it ends. */
void throttle_errand_start(struct throttle_errand *throttle, const struct client_cluster *cluster,
                           const struct options *options, client_errand_done *done);

#endif
