/* Random filters over the names of sample_table.h. */
#ifndef DORSAL_TEST_RANDOM_FILTER_H
#define DORSAL_TEST_RANDOM_FILTER_H

#include "base/cell.h"
#include "base/random.h"

/*
 * One that passes or stops each cell for its own sake; most also give hints. Sets
 * passes[i] to what it says of cells[i], by the filter's definition.
 */
struct span random_plain_filter(struct random *random, unsigned depth, const struct cell *cells,
                                size_t count, bool *passes);

/* Any filter whose answer does not depend on chance. */
struct span random_filter(struct random *random, unsigned depth);

#endif
