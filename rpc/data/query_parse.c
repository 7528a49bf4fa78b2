#include "rpc/data/query_parse.h"

#include <stdlib.h>

#include "base/protobuf.h"
#include "rpc/data/attributes.h"

/* Get and Scan have these fields in common, under the same names. */
#define PARSE_COMMON_FIELDS(read)                                                               \
    (*query = QUERY_EVERYTHING, query->max_versions = (read)->max_versions,                     \
     query->filter = (read)->filter, query->family_offset = (int32_t)(read)->store_offset,      \
     query->family_limit = (int32_t)(read)->store_limit,                                        \
     query->has_family_limit = (read)->has_store_limit && query->family_limit >= 0,             \
     query->loads_all_families =                                                                \
         (read)->has_load_column_families_on_demand && !(read)->load_column_families_on_demand, \
     parse_times((read)->time_range, (read)->cf_time_range, (read)->n_cf_time_range,            \
                 region->schema, arena, query, error) &&                                        \
         parse_columns((read)->column, (read)->n_column, region, arena, query, error) &&        \
         parse_attributes((read)->attribute, (read)->n_attribute, region->schema, query, error))

bool time_range_from_proto(const Pb__TimeRange *range, struct time_range *times,
                           struct error *error)
{
    times->min = range != NULL && range->has_from ? (int64_t)range->from : 0;
    times->max = range != NULL && range->has_to ? (int64_t)range->to : TIMESTAMP_LATEST;
    return (times->min >= 0 && times->min <= times->max) ||
           error_set(error, ERROR_DO_NOT_RETRY, "The time range is negative or runs backwards");
}

static bool parse_times(const Pb__TimeRange *range, Pb__ColumnFamilyTimeRange *const *own_ranges,
                        size_t own_count, const struct table_schema *schema, struct arena *arena,
                        struct query *query, struct error *error)
{
    struct time_range times;
    if (!time_range_from_proto(range, &times, error))
        return false;
    query->min_timestamp = times.min;
    query->max_timestamp = times.max;
    if (own_count == 0)
        return true;
    struct time_range *family_times = ARENA_NEW(arena, struct time_range, schema->family_count);
    for (uint16_t i = 0; i < schema->family_count; i++)
        family_times[i] = times;
    query->family_times = family_times;
    for (size_t i = 0; i < own_count; i++) {
        /* HBase ignores the range of a family that the table lacks. */
        const int family =
            table_schema_find_family(schema, span_of_binary(own_ranges[i]->column_family));
        if (!time_range_from_proto(own_ranges[i]->time_range,
                                   family >= 0 ? &family_times[family] : &times, error))
            return false;
    }
    return true;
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
        qsort(qualifiers, count, sizeof *qualifiers, span_compare_elements);
    return qualifiers;
}

static bool parse_columns(Pb__Column *const *columns, size_t column_count,
                          const struct region *region, struct arena *arena, struct query *query,
                          struct error *error)
{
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

static bool parse_attributes(Pb__NameBytesPair *const *attributes, size_t count,
                             const struct table_schema *schema, struct query *query,
                             struct error *error)
{
    if (count == 0)
        return true;
    const Pb__NameBytesPair *raw = attributes_find(attributes, count, "_raw_");
    query->is_raw = raw != NULL && raw->value.len > 0 && raw->value.data[0] != 0;
    for (uint16_t i = 0; query->is_raw && query->families != NULL && i < schema->family_count; i++)
        if (query->families[i].qualifier_count > 0)
            return error_set(error, ERROR_DO_NOT_RETRY, "Cannot specify any column for a raw scan");
    return attributes_check(attributes, count, error);
}

/* As before HBase 2, only the row and the family count, and meta answers within the row's table. */
static bool look_back(const Pb__Get *get, const struct region *region, struct arena *arena,
                      struct query *query, struct error *error)
{
    if (get->n_column != 1)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "closest_row_before needs exactly one family, not %zu", get->n_column);
    const struct span row = query->start_row;
    *query = QUERY_EVERYTHING;
    query->start_row = row;
    query->is_reversed = true;
    const uint8_t *comma = region->info.is_meta ? memchr(row.ptr, ',', row.len) : NULL;
    if (comma != NULL)
        query->stop_row = span_of(row.ptr, (size_t)(comma - row.ptr));
    Pb__Column family = *get->column[0];
    family.n_qualifier = 0;
    return parse_columns(&(Pb__Column *){ &family }, 1, region, arena, query, error);
}

bool query_from_get(const Pb__Get *get, const struct region *region, struct arena *arena,
                    struct query *query, struct error *error)
{
    if (!region_check_row(region, span_of_binary(get->row), ERROR_WRONG_REGION, error) ||
        !PARSE_COMMON_FIELDS(get))
        return false;
    query->start_row = span_of_binary(get->row);
    return !get->closest_row_before || look_back(get, region, arena, query, error);
}

bool query_from_scan(const Pb__Scan *scan, const struct region *region, struct arena *arena,
                     struct query *query, struct error *error)
{
    if (scan->start_row.len > ROW_BYTES_MAX || scan->stop_row.len > ROW_BYTES_MAX)
        return error_set(error, ERROR_DO_NOT_RETRY, "A scan's bounds must not exceed %d bytes",
                         ROW_BYTES_MAX);
    if (!PARSE_COMMON_FIELDS(scan))
        return false;
    query->start_row = arena_copy(arena, span_of_binary(scan->start_row));
    query->stop_row = arena_copy(arena, span_of_binary(scan->stop_row));
    query->includes_start_row = scan->include_start_row;
    /* Clients that predate the flag ask for one row by giving it as both bounds. */
    query->includes_stop_row = scan->has_include_stop_row
                                   ? scan->include_stop_row
                                   : span_equal(query->start_row, query->stop_row);
    query->is_reversed = scan->reversed;
    return true;
}
