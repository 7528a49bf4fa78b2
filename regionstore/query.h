/* What a Get or a Scan asks for. It owns none of its memory, and must outlive its scanner. */
#ifndef DORSAL_QUERY_H
#define DORSAL_QUERY_H

#include "base/cell.h"
#include "base/macros.h"
#include "base/proto/client.pb-c.h"

/* A read's effort is counted in stored cells looked at. Handling this many bytes is one more. */
#define EFFORT_BYTES 64

#define ROW_TOO_BIG_FORMAT \
    "Max row size allowed: %zu (hbase.table.max.rowsize), but the row is bigger"

struct family_selection {
    bool is_selected;
    uint32_t qualifier_count;      /* 0 selects them all. */
    const struct span *qualifiers; /* In bytewise order. */
};

struct time_range {
    int64_t min; /* Inclusive. */
    int64_t max; /* Exclusive; but 0 to TIMESTAMP_LATEST is all of time. */
};

struct query {
    /* In the order of the scan. An empty bound is the region's edge. */
    struct span start_row;
    struct span stop_row;
    bool includes_start_row;
    bool includes_stop_row;
    bool is_reversed;

    /* One for each family of the schema, in its order; NULL selects every cell. */
    const struct family_selection *families;
    /* Likewise; NULL gives every family the time range that follows. */
    const struct time_range *family_times;
    int64_t min_timestamp;
    int64_t max_timestamp;
    uint32_t max_versions;
    bool is_raw; /* Markers are returned, and neither they nor the family's limits hide a cell. */

    /* Of the cells of one family in one row. */
    bool has_family_limit;
    int32_t family_limit;
    int32_t family_offset;

    /* Or NULL. Opening a scanner makes a copy, so this need not outlive that. */
    const Pb__Filter *filter;
    bool loads_all_families; /* Even those that the filter does not need, before it has judged. */
    size_t row_bytes_max;    /* Of a row that is held for a filter. */
};

/* The newest version of every column. */
#define QUERY_EVERYTHING                                \
    ((struct query){ .includes_start_row = true,        \
                     .max_timestamp = TIMESTAMP_LATEST, \
                     .max_versions = 1,                 \
                     .row_bytes_max = GIB })

#endif
