/*
 * The matcher decides which stored cells a query returns. It is shown one
 * family of one row at a time, in order, and applies HBase's rules in HBase's
 * sequence: expiry, delete markers, time range, columns, then versions.
 *
 * Markers for a whole family have an empty qualifier, so they come first, mixed
 * with that column's cells. The matcher never asks to jump over one that matters.
 */
#ifndef DORSAL_CELL_MATCHER_H
#define DORSAL_CELL_MATCHER_H

#include "base/buffer.h"
#include "regionstore/query.h"
#include "regionstore/table_schema.h"

enum match {
    MATCH_INCLUDE,
    MATCH_SKIP,
    MATCH_NEXT_COLUMN,
    MATCH_SEEK_COLUMN, /* Go on at sought_qualifier. */
    MATCH_NEXT_FAMILY,
};

struct cell_matcher {
    const struct query *query;
    int64_t now_ms;

    const struct family_schema *family;
    struct family_selection selection; /* Less the qualifiers already passed. */
    struct time_range times;
    int64_t expiry_timestamp; /* Older cells have outlived the family's TTL. */
    uint32_t returned_versions_max;
    uint32_t matched_versions_max; /* More than that, if a filter is to choose among them. */
    bool may_have_family_markers;
    struct buffer family_deleted_versions; /* Timestamps, in descending order. */
    int64_t family_deleted_through;

    uint64_t column_count; /* Over the whole read. */
    struct span sought_qualifier;
    bool has_column;
    bool is_column_done;
    struct span qualifier; /* Borrowed from the last cell shown. */
    uint32_t version_count;
    int64_t settled_timestamp; /* The column's version that was last returned or deleted. */
    uint8_t settled_type;      /* In a raw read. */
};

static inline void cell_matcher_init(struct cell_matcher *matcher, const struct query *query,
                                     int64_t now_ms)
{
    matcher->query = query;
    matcher->now_ms = now_ms;
    matcher->family_deleted_versions = (struct buffer){ 0 };
    matcher->column_count = 0;
    matcher->qualifier = (struct span){ 0 };
}

static inline void cell_matcher_release(struct cell_matcher *matcher)
{
    buffer_release(&matcher->family_deleted_versions);
}

static inline void cell_matcher_begin_row(struct cell_matcher *matcher)
{
    matcher->family = NULL;
}

void cell_matcher_begin_family(struct cell_matcher *matcher, const struct table_schema *schema,
                               uint16_t family, bool may_have_family_markers);

enum match cell_matcher_match(struct cell_matcher *matcher, struct span qualifier,
                              int64_t timestamp, uint8_t type);

/* After a match, for a filter that wants no more of the column, or nothing before a later one. */
enum match cell_matcher_leave_column(struct cell_matcher *matcher);
enum match cell_matcher_seek_column(struct cell_matcher *matcher, struct span qualifier);

#endif
