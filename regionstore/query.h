/* What a Get or a Scan asks for. It owns none of its memory, and must outlive its scanner. */
#ifndef DORSAL_QUERY_H
#define DORSAL_QUERY_H

#include "base/cell.h"

struct family_selection {
    bool is_selected;
    uint32_t qualifier_count;      /* 0 selects them all. */
    const struct span *qualifiers; /* In bytewise order. */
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
    int64_t min_timestamp; /* Inclusive. */
    int64_t max_timestamp; /* Exclusive; but 0 to TIMESTAMP_LATEST is all of time. */
    uint32_t max_versions;
};

/* The newest version of every column. */
#define QUERY_EVERYTHING \
    ((struct query){     \
        .includes_start_row = true, .max_timestamp = TIMESTAMP_LATEST, .max_versions = 1 })

#endif
