/* A cell's tags lie end to end: each is a 16-bit length, then a type byte and its value. */
#ifndef DORSAL_CELL_TAGS_H
#define DORSAL_CELL_TAGS_H

#include "base/cell.h"

#define TAG_TYPE_TTL 8 /* Its value is the cell's time to live, as 64-bit milliseconds. */

/* Takes the next tag. False at the end, and if the tags are malformed. */
static inline bool span_take_tag(struct span *tags, uint8_t *type, struct span *value)
{
    struct span rest = *tags;
    uint16_t tag_bytes;
    if (!span_take_be16(&rest, &tag_bytes) || !span_take(&rest, tag_bytes, value) ||
        !span_take_u8(value, type))
        return false;
    *tags = rest;
    return true;
}

static inline bool cell_has_outlived_ttl_tag(const struct cell *cell, int64_t now_ms)
{
    struct span tags = cell->tags;
    struct span value;
    uint64_t ttl_ms;
    for (uint8_t type; span_take_tag(&tags, &type, &value);)
        if (type == TAG_TYPE_TTL && span_take_be64(&value, &ttl_ms))
            return (int64_t)((uint64_t)cell->timestamp + ttl_ms) < now_ms;
    return false;
}

#endif
