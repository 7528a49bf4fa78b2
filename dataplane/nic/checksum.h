/* The Internet checksum (RFC 1071): a one's complement sum of big-endian 16-bit words. */
#ifndef DORSAL_CHECKSUM_H
#define DORSAL_CHECKSUM_H

#include "base/span.h"

/* What bytes that include their own correct checksum add up to. */
#define CHECKSUM_VALID 0xffff

/* Reduces a plain sum of 16-bit and 32-bit fields to their one's complement sum. */
static inline uint16_t checksum_fold(uint64_t sum)
{
    /* Adding the swapped halves leaves their sum, with its carry added in, in the upper one. */
    const uint32_t half = (uint32_t)((sum + (sum << 32 | sum >> 32)) >> 32);
    return (uint16_t)((half + (half << 16 | half >> 16)) >> 16);
}

uint16_t checksum_sum(struct span bytes);

#endif
