#include "regionstore/scan/cell_matcher.h"

#include <stdlib.h>

#include "base/macros.h"

#define NO_TIMESTAMP (-1)

void cell_matcher_begin_family(struct cell_matcher *matcher, const struct table_schema *schema,
                               uint16_t family, bool may_have_family_markers)
{
    const struct family_selection *selections = matcher->query->families;
    matcher->family = &schema->families[family];
    matcher->selection =
        selections == NULL ? (struct family_selection){ .is_selected = true } : selections[family];
    matcher->may_have_family_markers = may_have_family_markers;
    buffer_truncate(&matcher->family_deleted_versions, 0);
    matcher->family_deleted_through = NO_TIMESTAMP;
    matcher->has_column = false;
}

static bool names_columns(const struct cell_matcher *matcher)
{
    return matcher->selection.qualifier_count > 0;
}

/* Drops the selected qualifiers that sort before this one. False if that is all of them. */
static bool pass_qualifiers(struct family_selection *selection, struct span qualifier)
{
    uint32_t low = 0;
    uint32_t high = selection->qualifier_count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (span_compare(selection->qualifiers[middle], qualifier) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    selection->qualifiers += low;
    selection->qualifier_count -= low;
    return selection->qualifier_count > 0;
}

static void begin_column(struct cell_matcher *matcher, struct span qualifier)
{
    matcher->has_column = true;
    matcher->qualifier = qualifier;
    matcher->version_count = 0;
    matcher->settled_timestamp = NO_TIMESTAMP;
    matcher->is_column_done = false;
    if (names_columns(matcher)) {
        matcher->selection.is_selected = pass_qualifiers(&matcher->selection, qualifier);
        matcher->is_column_done = !matcher->selection.is_selected ||
                                  !span_equal(cell_matcher_wanted_column(matcher), qualifier);
    }
}

static enum match leave_column(struct cell_matcher *matcher)
{
    matcher->is_column_done = true;
    if (matcher->qualifier.len == 0 && matcher->may_have_family_markers)
        return MATCH_SKIP;
    if (!matcher->selection.is_selected)
        return MATCH_NEXT_FAMILY;
    if (names_columns(matcher) &&
        !span_equal(cell_matcher_wanted_column(matcher), matcher->qualifier))
        return MATCH_SEEK_WANTED_COLUMN;
    return MATCH_NEXT_COLUMN;
}

static bool is_after_range(const struct query *query, int64_t timestamp)
{
    const bool is_all_time = query->min_timestamp == 0 && query->max_timestamp == TIMESTAMP_LATEST;
    return timestamp >= query->max_timestamp && !is_all_time;
}

/* Where deleted cells are kept, a query that ends before a marker does not see it. */
static bool marker_applies(const struct cell_matcher *matcher, int64_t timestamp)
{
    return matcher->family->keep_deleted_cells == KEEP_DELETED_FALSE ||
           !is_after_range(matcher->query, timestamp);
}

static enum match match_family_marker(struct cell_matcher *matcher, int64_t timestamp, uint8_t type)
{
    if (!marker_applies(matcher, timestamp))
        return MATCH_SKIP;
    if (type == CELL_DELETE_FAMILY_VERSION) {
        buffer_append(&matcher->family_deleted_versions, span_of(&timestamp, sizeof timestamp));
        return MATCH_SKIP;
    }
    /* All that follows in this column is older, and so is covered. */
    matcher->family_deleted_through = MAX(matcher->family_deleted_through, timestamp);
    return MATCH_NEXT_COLUMN;
}

static int compare_descending(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left;
    const int64_t b = *(const int64_t *)right;
    return (a < b) - (a > b);
}

static bool is_family_version_deleted(const struct cell_matcher *matcher, int64_t timestamp)
{
    const struct span deleted = buffer_span(&matcher->family_deleted_versions);
    return deleted.len > 0 && bsearch(&timestamp, deleted.ptr, deleted.len / sizeof timestamp,
                                      sizeof timestamp, compare_descending) != NULL;
}

static enum match match_column_marker(struct cell_matcher *matcher, int64_t timestamp, uint8_t type)
{
    if (!marker_applies(matcher, timestamp))
        return MATCH_SKIP;
    if (type == CELL_DELETE_COLUMN)
        return leave_column(matcher);
    matcher->settled_timestamp = timestamp;
    return MATCH_SKIP;
}

static enum match count_version(struct cell_matcher *matcher, int64_t timestamp, bool is_expired)
{
    const uint32_t min_versions = matcher->family->min_versions;
    const uint32_t max_versions = MIN(matcher->family->max_versions, matcher->query->max_versions);
    const uint32_t count = ++matcher->version_count;
    /* For a column that the query names, HBase returns the first version that is past its limit. */
    if (!names_columns(matcher) && (count > max_versions || (is_expired && count > min_versions)))
        return leave_column(matcher);
    matcher->settled_timestamp = timestamp;
    matcher->is_column_done = count >= max_versions || (is_expired && count >= min_versions);
    return MATCH_INCLUDE;
}

enum match cell_matcher_match(struct cell_matcher *matcher, struct span qualifier,
                              int64_t timestamp, uint8_t type)
{
    if (!matcher->selection.is_selected)
        return MATCH_NEXT_FAMILY;
    if (!matcher->has_column || !span_equal(qualifier, matcher->qualifier))
        begin_column(matcher, qualifier);
    if (type == CELL_DELETE_FAMILY || type == CELL_DELETE_FAMILY_VERSION)
        return match_family_marker(matcher, timestamp, type);

    const int64_t ttl_ms = matcher->family->ttl_ms;
    const bool is_expired = ttl_ms != TTL_FOREVER && timestamp < matcher->now_ms - ttl_ms;
    if (matcher->is_column_done || (is_expired && matcher->family->min_versions == 0) ||
        timestamp <= matcher->family_deleted_through || timestamp < matcher->query->min_timestamp)
        return leave_column(matcher);
    if (type != CELL_PUT)
        return match_column_marker(matcher, timestamp, type);
    if (timestamp == matcher->settled_timestamp || is_after_range(matcher->query, timestamp) ||
        is_family_version_deleted(matcher, timestamp))
        return MATCH_SKIP;
    return count_version(matcher, timestamp, is_expired);
}
