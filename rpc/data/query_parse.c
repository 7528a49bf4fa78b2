#include "rpc/data/query_parse.h"

#include <stdlib.h>

#include "base/printable.h"
#include "base/protobuf.h"
#include "rpc/data/attributes.h"

/* Get and Scan have these fields in common, under the same names. */
#define CHECK_COMMON_OPTIONS(read, error)                                       \
    (check_filter((read)->filter, error) &&                                     \
     attributes_check((read)->attribute, (read)->n_attribute, error) &&         \
     check_family_options((read)->n_cf_time_range > 0, (read)->has_store_limit, \
                          (read)->store_offset > 0, error) &&                   \
     (!(read)->query_metrics_enabled || error_not_implemented(error, "Reporting query metrics")))

static bool check_filter(const Pb__Filter *filter, struct error *error)
{
    return filter == NULL ||
           error_set(error, ERROR_DO_NOT_RETRY, "The filter %s is not implemented in Dorsal",
                     printable(span_of_text(filter->name)).text);
}

static bool check_family_options(bool has_time_range, bool has_limit, bool has_offset,
                                 struct error *error)
{
    if (has_time_range)
        return error_not_implemented(error, "A time range per column family (cf_time_range)");
    if (has_limit)
        return error_not_implemented(error, "A limit per column family (store_limit)");
    return !has_offset ||
           error_not_implemented(error, "An offset per column family (store_offset)");
}

static bool parse_time_range(const Pb__TimeRange *range, struct query *query, struct error *error)
{
    query->min_timestamp = range != NULL && range->has_from ? (int64_t)range->from : 0;
    query->max_timestamp = range != NULL && range->has_to ? (int64_t)range->to : TIMESTAMP_LATEST;
    return (query->min_timestamp >= 0 && query->min_timestamp <= query->max_timestamp) ||
           error_set(error, ERROR_DO_NOT_RETRY, "The time range is negative or runs backwards");
}

static int compare_qualifiers(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

/*
 * A family may be named more than once. Its qualifiers then add up, except that
 * naming it bare drops those named before, as in HBase.
 */
static bool count_qualifiers(Pb__Column *const *columns, size_t column_count,
                             const struct region *region, struct family_selection *selections,
                             struct error *error)
{
    for (size_t i = 0; i < column_count; i++) {
        const int family = region_find_family(region, span_of_binary(columns[i]->family), error);
        if (family < 0)
            return false;
        selections[family].is_selected = true;
        if (columns[i]->n_qualifier == 0)
            selections[family].qualifier_count = 0;
        selections[family].qualifier_count += (uint32_t)columns[i]->n_qualifier;
    }
    return true;
}

/* The qualifiers that count are the family's last ones. */
static const struct span *gather_qualifiers(Pb__Column *const *columns, size_t column_count,
                                            struct span family, uint32_t count, struct arena *arena)
{
    struct span *qualifiers = arena_alloc(arena, count * sizeof *qualifiers);
    uint32_t missing = count;
    for (size_t i = column_count; missing > 0 && i-- > 0;) {
        if (!span_equal(span_of_binary(columns[i]->family), family))
            continue;
        for (size_t j = columns[i]->n_qualifier; j-- > 0;)
            qualifiers[--missing] = arena_copy(arena, span_of_binary(columns[i]->qualifier[j]));
    }
    if (count > 1)
        qsort(qualifiers, count, sizeof *qualifiers, compare_qualifiers);
    return qualifiers;
}

static bool parse_columns(Pb__Column *const *columns, size_t column_count,
                          const struct region *region, struct arena *arena, struct query *query,
                          struct error *error)
{
    query->families = NULL;
    if (column_count == 0)
        return true;
    const struct table_schema *schema = region->schema;
    struct family_selection *selections =
        ARENA_NEW(arena, struct family_selection, schema->family_count);
    if (!count_qualifiers(columns, column_count, region, selections, error))
        return false;
    for (uint16_t i = 0; i < schema->family_count; i++)
        if (selections[i].qualifier_count > 0)
            selections[i].qualifiers =
                gather_qualifiers(columns, column_count, family_name(&schema->families[i]),
                                  selections[i].qualifier_count, arena);
    query->families = selections;
    return true;
}

bool query_from_get(const Pb__Get *get, const struct region *region, struct arena *arena,
                    struct query *query, struct error *error)
{
    if (get->closest_row_before)
        return error_set(error, ERROR_UNKNOWN_PROTOCOL,
                         "getClosestRowBefore is not implemented in Dorsal; use a reverse Scan");
    query->start_row = span_of_binary(get->row);
    query->max_versions = get->max_versions;
    return CHECK_COMMON_OPTIONS(get, error) &&
           region_check_row(region, query->start_row, ERROR_WRONG_REGION, error) &&
           parse_time_range(get->time_range, query, error) &&
           parse_columns(get->column, get->n_column, region, arena, query, error);
}

static bool check_scan_options(const Pb__Scan *scan, struct error *error)
{
    if (scan->need_cursor_result)
        return error_not_implemented(error, "A scan cursor (need_cursor_result)");
    if (scan->start_row.len > ROW_BYTES_MAX || scan->stop_row.len > ROW_BYTES_MAX)
        return error_set(error, ERROR_DO_NOT_RETRY, "A scan's bounds must not exceed %d bytes",
                         ROW_BYTES_MAX);
    return CHECK_COMMON_OPTIONS(scan, error);
}

bool query_from_scan(const Pb__Scan *scan, const struct region *region, struct arena *arena,
                     struct query *query, struct error *error)
{
    if (!check_scan_options(scan, error))
        return false;
    query->start_row = arena_copy(arena, span_of_binary(scan->start_row));
    query->stop_row = arena_copy(arena, span_of_binary(scan->stop_row));
    query->includes_start_row = scan->include_start_row;
    /* Clients that predate the flag ask for one row by giving it as both bounds. */
    query->includes_stop_row = scan->has_include_stop_row
                                   ? scan->include_stop_row
                                   : span_equal(query->start_row, query->stop_row);
    query->is_reversed = scan->reversed;
    query->max_versions = scan->max_versions;
    return parse_time_range(scan->time_range, query, error) &&
           parse_columns(scan->column, scan->n_column, region, arena, query, error);
}
