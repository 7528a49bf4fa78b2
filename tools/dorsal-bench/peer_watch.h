/* The commands that wait for rows to reach a replication peer. They block, and print the result. */
#ifndef DORSAL_BENCH_PEER_WATCH_H
#define DORSAL_BENCH_PEER_WATCH_H

#include "rpc/client/dorsal.h"
#include "tools/dorsal-bench/options.h"

/* Until the last row of the dataset has the value of its salt. */
bool peer_watch_last_row(struct dorsal_table *copy, const struct options *options,
                         struct dorsal_error *failure);

/* Writes one row again and again, and times each Put from its sending until the copy has it. */
bool peer_watch_lag(struct dorsal_table *source, struct dorsal_table *copy,
                    const struct options *options, struct dorsal_error *failure);

#endif
