/*
 * Java's BigDecimal as HBase stores it: a 32-bit scale, then an integer in two's
 * complement, both big-endian. The value is the integer over ten to the scale.
 */
#ifndef DORSAL_FILTER_DECIMAL_H
#define DORSAL_FILTER_DECIMAL_H

#include "base/span.h"

#define DECIMAL_BYTES_MIN 5
#define DECIMAL_BYTES_MAX 1024

static inline bool decimal_has_valid_length(struct span bytes)
{
    return bytes.len >= DECIMAL_BYTES_MIN && bytes.len <= DECIMAL_BYTES_MAX;
}

/* By value, so 1.0 equals 1.00. Both have valid lengths. Adds its cost to *work. */
int decimal_compare(struct span a, struct span b, uint64_t *work);

#endif
