#include "dataplane/tcp/range_set.h"

#include <string.h>

/* Replaces ranges first to last - 1 with room for added ranges. */
static void splice(struct range_set *set, uint32_t first, uint32_t last, uint32_t added)
{
    for (uint32_t i = first; i < last; i++)
        set->bytes -= set->ranges[i].end - set->ranges[i].start;
    memmove(set->ranges + first + added, set->ranges + last,
            (set->count - last) * sizeof *set->ranges);
    set->count = set->count - (last - first) + added;
}

bool range_set_add(struct range_set *set, struct sequence_range range)
{
    uint32_t first = 0;
    while (first < set->count && sequence_before(set->ranges[first].end, range.start))
        first++;
    uint32_t last = first;
    for (; last < set->count && !sequence_before(range.end, set->ranges[last].start); last++) {
        range.start = sequence_min(range.start, set->ranges[last].start);
        range.end = sequence_max(range.end, set->ranges[last].end);
    }
    if (first == last && set->count == RANGE_SET_RANGES_MAX)
        return false;
    splice(set, first, last, 1);
    set->ranges[first] = range;
    set->bytes += range.end - range.start;
    return true;
}

void range_set_drop_before(struct range_set *set, uint32_t sequence)
{
    uint32_t passed = 0;
    while (passed < set->count && !sequence_before(sequence, set->ranges[passed].end))
        passed++;
    splice(set, 0, passed, 0);
    if (set->count > 0 && sequence_before(set->ranges[0].start, sequence)) {
        set->bytes -= sequence - set->ranges[0].start;
        set->ranges[0].start = sequence;
    }
}

struct sequence_range range_set_first_gap(const struct range_set *set, struct sequence_range within)
{
    for (uint32_t i = 0; i < set->count; i++) {
        if (sequence_before(within.start, set->ranges[i].start)) {
            within.end = sequence_min(within.end, set->ranges[i].start);
            break;
        }
        within.start = sequence_max(within.start, set->ranges[i].end);
    }
    within.end = sequence_max(within.start, within.end);
    return within;
}

uint32_t range_set_gap_bytes(const struct range_set *set, struct sequence_range within)
{
    if (!sequence_before(within.start, within.end))
        return 0;
    uint32_t bytes = within.end - within.start;
    for (uint32_t i = 0; i < set->count; i++) {
        const uint32_t start = sequence_max(within.start, set->ranges[i].start);
        const uint32_t end = sequence_min(within.end, set->ranges[i].end);
        if (sequence_before(start, end))
            bytes -= end - start;
    }
    return bytes;
}
