/* How row keys are ordered and hashed. */
#ifndef DORSAL_ROW_KEY_H
#define DORSAL_ROW_KEY_H

#include "base/span.h"

/*
 * Meta's rows are "table,start key,id", split at the first and last comma and
 * compared part by part, because a start key may hold bytes below the comma.
 */
int meta_row_compare(struct span a, struct span b);

static inline int row_compare(bool is_meta, struct span a, struct span b)
{
    return is_meta ? meta_row_compare(a, b) : span_compare(a, b);
}

/* Seeded anew in each process, so that no client can choose rows that collide. */
uint64_t row_hash(struct span row);

#endif
