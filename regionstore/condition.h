/* What a row must be like for a write to be made. For the region's owner only. */
#ifndef DORSAL_CONDITION_H
#define DORSAL_CONDITION_H

#include "base/proto/client.pb-c.h"
#include "regionstore/column_query.h"
#include "regionstore/region.h"

struct condition {
    struct span row;
    struct time_range times;

    bool names_column; /* If not, the whole row is read. */
    struct span family;
    struct span qualifier;

    /* With a filter, it holds if any cell passes. Without, if "operand op value" is true. */
    const Pb__Filter *filter;
    size_t row_bytes_max; /* As in a query; 0 for its default. */
    Pb__CompareType op;
    struct span operand; /* An empty one asks whether the value is empty or absent. */

    Pb__QueryMetrics *metrics; /* To be filled in, or NULL. */
};

/* Sets up the query, unless the region lacks the row or the family. */
bool condition_begin(const struct condition *condition, const struct region *region,
                     struct column_query *columns, struct error *error);

/* found is the query's first cell, or NULL. */
bool condition_judge(const struct condition *condition, const struct cell *found, bool *is_true,
                     struct error *error);

#endif
