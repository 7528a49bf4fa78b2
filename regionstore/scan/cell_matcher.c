#include "regionstore/scan/cell_matcher.h"

#include "regionstore/timestamps.h"

#define NO_TIMESTAMP (-1)

static void set_limits(struct cell_matcher *matcher)
{
    const struct query *query = matcher->query;
    const struct family_schema *family = matcher->family;
    const uint32_t kept_versions = query->is_raw ? UINT32_MAX : family->max_versions;
    matcher->returned_versions_max = MIN(kept_versions, query->max_versions);
    matcher->matched_versions_max =
        query->filter != NULL ? kept_versions : matcher->returned_versions_max;
    matcher->expiry_timestamp = family->ttl_ms == TTL_FOREVER || query->is_raw
                                    ? INT64_MIN
                                    : matcher->now_ms - family->ttl_ms;
}

void cell_matcher_begin_family(struct cell_matcher *matcher, const struct table_schema *schema,
                               uint16_t family, bool may_have_family_markers)
{
    const struct query *query = matcher->query;
    matcher->family = &schema->families[family];
    matcher->selection = query->families == NULL ? (struct family_selection){ .is_selected = true }
                                                 : query->families[family];
    matcher->times = query->family_times == NULL
                         ? (struct time_range){ query->min_timestamp, query->max_timestamp }
                         : query->family_times[family];
    set_limits(matcher);
    matcher->may_have_family_markers = may_have_family_markers && !query->is_raw;
    buffer_truncate(&matcher->family_deleted_versions, 0);
    matcher->family_deleted_through = NO_TIMESTAMP;
    matcher->has_column = false;
}

static bool names_columns(const struct cell_matcher *matcher)
{
    return matcher->selection.qualifier_count > 0;
}

static struct span wanted_column(const struct cell_matcher *matcher)
{
    return matcher->selection.qualifiers[0];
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
    matcher->column_count++;
    matcher->has_column = true;
    matcher->qualifier = qualifier;
    matcher->version_count = 0;
    matcher->settled_timestamp = NO_TIMESTAMP;
    matcher->is_column_done = false;
    if (names_columns(matcher)) {
        matcher->selection.is_selected = pass_qualifiers(&matcher->selection, qualifier);
        matcher->is_column_done =
            !matcher->selection.is_selected || !span_equal(wanted_column(matcher), qualifier);
    }
}

static bool must_step(const struct cell_matcher *matcher)
{
    return matcher->qualifier.len == 0 && matcher->may_have_family_markers;
}

enum match cell_matcher_seek_column(struct cell_matcher *matcher, struct span qualifier)
{
    matcher->is_column_done = true;
    matcher->sought_qualifier = qualifier;
    return must_step(matcher) ? MATCH_SKIP : MATCH_SEEK_COLUMN;
}

enum match cell_matcher_leave_column(struct cell_matcher *matcher)
{
    matcher->is_column_done = true;
    if (must_step(matcher))
        return MATCH_SKIP;
    if (!matcher->selection.is_selected)
        return MATCH_NEXT_FAMILY;
    if (names_columns(matcher) && !span_equal(wanted_column(matcher), matcher->qualifier))
        return cell_matcher_seek_column(matcher, wanted_column(matcher));
    return MATCH_NEXT_COLUMN;
}

static bool is_after_range(const struct cell_matcher *matcher, int64_t timestamp)
{
    const struct time_range times = matcher->times;
    return timestamp >= times.max && !(times.min == 0 && times.max == TIMESTAMP_LATEST);
}

/* Where deleted cells are kept, a query that ends before a marker does not see it. */
static bool marker_applies(const struct cell_matcher *matcher, int64_t timestamp)
{
    return matcher->family->keep_deleted_cells == KEEP_DELETED_FALSE ||
           !is_after_range(matcher, timestamp);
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

static bool is_family_version_deleted(const struct cell_matcher *matcher, int64_t timestamp)
{
    const struct span deleted = buffer_span(&matcher->family_deleted_versions);
    return timestamps_contain((const int64_t *)(const void *)deleted.ptr,
                              deleted.len / sizeof timestamp, timestamp);
}

static enum match match_column_marker(struct cell_matcher *matcher, int64_t timestamp, uint8_t type)
{
    if (!marker_applies(matcher, timestamp))
        return MATCH_SKIP;
    if (type == CELL_DELETE_COLUMN)
        return cell_matcher_leave_column(matcher);
    matcher->settled_timestamp = timestamp;
    return MATCH_SKIP;
}

static enum match count_version(struct cell_matcher *matcher, int64_t timestamp, bool is_expired)
{
    const uint32_t min_versions = matcher->family->min_versions;
    const uint32_t max_versions = matcher->matched_versions_max;
    const uint32_t count = ++matcher->version_count;
    /* For a column that the query names, HBase returns the first version that is past its limit. */
    if (!names_columns(matcher) && (count > max_versions || (is_expired && count > min_versions)))
        return cell_matcher_leave_column(matcher);
    matcher->settled_timestamp = timestamp;
    matcher->is_column_done = count >= max_versions || (is_expired && count >= min_versions);
    return MATCH_INCLUDE;
}

/* Markers do not count as versions, and come as long as no version has been refused. */
static enum match match_raw(struct cell_matcher *matcher, int64_t timestamp, uint8_t type)
{
    if (matcher->is_column_done || timestamp < matcher->times.min)
        return cell_matcher_leave_column(matcher);
    if (is_after_range(matcher, timestamp) ||
        (timestamp == matcher->settled_timestamp && type == matcher->settled_type))
        return MATCH_SKIP;
    matcher->version_count += type == CELL_PUT;
    if (matcher->version_count > matcher->matched_versions_max)
        return cell_matcher_leave_column(matcher);
    matcher->settled_timestamp = timestamp;
    matcher->settled_type = type;
    return MATCH_INCLUDE;
}

enum match cell_matcher_match(struct cell_matcher *matcher, struct span qualifier,
                              int64_t timestamp, uint8_t type)
{
    if (!matcher->selection.is_selected)
        return MATCH_NEXT_FAMILY;
    if (!matcher->has_column || !span_equal(qualifier, matcher->qualifier))
        begin_column(matcher, qualifier);
    if (matcher->query->is_raw)
        return match_raw(matcher, timestamp, type);
    if (cell_type_is_family_marker(type))
        return match_family_marker(matcher, timestamp, type);

    const bool is_expired = timestamp < matcher->expiry_timestamp;
    if (matcher->is_column_done || (is_expired && matcher->family->min_versions == 0) ||
        timestamp <= matcher->family_deleted_through || timestamp < matcher->times.min)
        return cell_matcher_leave_column(matcher);
    if (type != CELL_PUT)
        return match_column_marker(matcher, timestamp, type);
    if (timestamp == matcher->settled_timestamp || is_after_range(matcher, timestamp) ||
        is_family_version_deleted(matcher, timestamp))
        return MATCH_SKIP;
    return count_version(matcher, timestamp, is_expired);
}
