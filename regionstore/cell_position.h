/* A place in one family of one row: before the first cell that is not ahead of it. */
#ifndef DORSAL_CELL_POSITION_H
#define DORSAL_CELL_POSITION_H

#include "base/span.h"

/* Qualifiers ascend; timestamps, types and sequence ids then descend. */
struct cell_position {
    struct span qualifier;
    int64_t timestamp;
    uint8_t type;
    uint64_t sequence_id;
};

static inline struct cell_position column_start(struct span qualifier)
{
    return (struct cell_position){ qualifier, INT64_MAX, UINT8_MAX, UINT64_MAX };
}

static inline struct cell_position column_end(struct span qualifier)
{
    return (struct cell_position){ qualifier, INT64_MIN, 0, 0 };
}

static inline int cell_position_compare(const struct cell_position *a,
                                        const struct cell_position *b)
{
    const int order = span_compare(a->qualifier, b->qualifier);
    if (order != 0)
        return order;
    if (a->timestamp != b->timestamp)
        return a->timestamp > b->timestamp ? -1 : 1;
    if (a->type != b->type)
        return a->type > b->type ? -1 : 1;
    return (a->sequence_id < b->sequence_id) - (a->sequence_id > b->sequence_id);
}

#endif
