/* Results on standard output, for people or as one line of JSON. */
#ifndef DORSAL_BENCH_REPORT_H
#define DORSAL_BENCH_REPORT_H

#include "tools/dorsal-bench/generator.h"

void report_measurement(const struct options *options, const struct measurement *measurement);

void report_buffered_load(const struct options *options, uint64_t elapsed_ns, uint64_t cpu_ns);

/* Both are readings of CLOCK_MONOTONIC, which a script can compare with its own. */
void report_wait(const struct options *options, uint64_t start_ns, uint64_t answered_ns);

#endif
