/*
 * Sequence numbers, which wrap, and sets of them. A set serves both as the
 * receiver's record of early data and as the sender's SACK scoreboard.
 */
#ifndef DORSAL_TCP_RANGE_SET_H
#define DORSAL_TCP_RANGE_SET_H

#include <stdbool.h>
#include <stdint.h>

#define RANGE_SET_RANGES_MAX 32

static inline bool sequence_before(uint32_t a, uint32_t b)
{
    return (int32_t)(a - b) < 0;
}

static inline uint32_t sequence_min(uint32_t a, uint32_t b)
{
    return sequence_before(a, b) ? a : b;
}

static inline uint32_t sequence_max(uint32_t a, uint32_t b)
{
    return sequence_before(a, b) ? b : a;
}

/* From start up to, but not including, end. */
struct sequence_range {
    uint32_t start;
    uint32_t end;
};

/* In order, and with a gap between each two. A zeroed set is empty. */
struct range_set {
    uint32_t count;
    uint32_t bytes;
    struct sequence_range ranges[RANGE_SET_RANGES_MAX];
};

/* range is not empty. False, with nothing added, if the set would need one range too many. */
bool range_set_add(struct range_set *set, struct sequence_range range);

void range_set_drop_before(struct range_set *set, uint32_t sequence);

/* The first run inside within that the set lacks; empty if there is none. */
struct sequence_range range_set_first_gap(const struct range_set *set,
                                          struct sequence_range within);

/* How many numbers inside within the set lacks. */
uint32_t range_set_gap_bytes(const struct range_set *set, struct sequence_range within);

#endif
