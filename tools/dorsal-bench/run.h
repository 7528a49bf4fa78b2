/* One run of a command: find the table, create it for a load, generate the calls, and report. */
#ifndef DORSAL_BENCH_RUN_H
#define DORSAL_BENCH_RUN_H

#include "dataplane/loop.h"
#include "dataplane/transport.h"
#include "tools/dorsal-bench/options.h"

/* Runs the group's only loop on this thread until the command ends. */
bool run_command(const struct options *options, struct loop_group *loops,
                 struct transport *transport, struct error *error);

#endif
