/*
 * Idle connections. Each is opened and makes one Get. When all have, a line on standard output
 * says so, and they stay silent until standard input has a line or ends. A second Get on each then
 * shows that the server had kept them all.
 */
#ifndef DORSAL_BENCH_IDLERS_H
#define DORSAL_BENCH_IDLERS_H

#include "tools/dorsal-bench/generator.h"

struct idlers;

/* As generator_start and generator_destroy. */
struct idlers *idlers_start(const struct options *options, struct network *network,
                            const struct client_region_lookup *table, generator_done *done,
                            void *context);
void idlers_destroy(struct idlers *idlers);

#endif
