#include "rpc/client/data/query.h"

#include <inttypes.h>

#include "base/cell.h"
#include "base/protobuf.h"
#include "base/wire.h"
#include "rpc/client/filter/filter_language.h"
#include "rpc/client/io/links.h"

#define BINARY_COMPARATOR "org.apache.hadoop.hbase.filter.BinaryComparator"
#define RAW_ATTRIBUTE "_raw_"
#define DEFAULT_BYTES_PER_CALL (2 * MIB)

enum {
    COMPARATOR_COMPARABLE = 1,
    COMPARABLE_VALUE = 1,
};

bool client_check_row(struct dorsal_bytes row, struct dorsal_error *error)
{
    return (row.size > 0 && row.size <= ROW_BYTES_MAX) ||
           client_invalid(error, "a row key has 1 to %d bytes, not %zu", ROW_BYTES_MAX, row.size);
}

bool client_check_family(struct dorsal_bytes family, struct dorsal_error *error)
{
    return (family.size > 0 && family.size <= FAMILY_BYTES_MAX) ||
           client_invalid(error, "a family's name has 1 to %d bytes, not %zu", FAMILY_BYTES_MAX,
                          family.size);
}

bool client_check_size(uint64_t request_bytes, struct dorsal_error *error)
{
    return request_bytes <= CLIENT_ARGUMENT_BYTES_MAX ||
           client_invalid(error, "a request of %" PRIu64 " bytes is over the limit of 255 MiB",
                          request_bytes);
}

static ProtobufCBinaryData copy_of(struct dorsal_bytes bytes, struct arena *arena)
{
    return binary_of_span(arena_copy(arena, span_of_bytes(bytes)));
}

static bool parse_filter(const char *text, struct arena *arena, Pb__Filter **filter,
                         struct dorsal_error *error)
{
    struct error cause;
    return text == NULL || filter_language_parse(text, arena, filter, &cause) ||
           client_invalid(error, "%s", cause.message);
}

static Pb__NameBytesPair *new_attribute(const char *name, struct dorsal_bytes value,
                                        struct arena *arena)
{
    Pb__NameBytesPair *pair = protobuf_new(&pb__name_bytes_pair__descriptor, arena);
    pair->name = arena_format(arena, "%s", name);
    pair->has_value = true;
    pair->value = copy_of(value, arena);
    return pair;
}

/* Servers keep only the last word on a family, so each gets one Column. */
static bool set_columns(Pb__Get *get, const struct dorsal_query *query, struct arena *arena,
                        struct dorsal_error *error)
{
    get->column = ARENA_NEW(arena, Pb__Column *, query->column_count);
    ProtobufCBinaryData *qualifiers = ARENA_NEW(arena, ProtobufCBinaryData, query->column_count);
    bool *is_listed = ARENA_NEW(arena, bool, query->column_count);
    for (size_t first = 0; first < query->column_count; first++) {
        const struct dorsal_bytes family = query->columns[first].family;
        if (is_listed[first])
            continue;
        if (!client_check_family(family, error))
            return false;
        Pb__Column *column = get->column[get->n_column++] =
            protobuf_new(&pb__column__descriptor, arena);
        column->family = copy_of(family, arena);
        column->qualifier = qualifiers;
        bool is_whole = false;
        for (size_t i = first; i < query->column_count; i++) {
            if (!span_equal(span_of_bytes(query->columns[i].family), span_of_bytes(family)))
                continue;
            is_listed[i] = true;
            is_whole |= query->columns[i].is_whole_family;
            if (!is_whole)
                *qualifiers++ = copy_of(query->columns[i].qualifier, arena);
        }
        column->n_qualifier = is_whole ? 0 : (size_t)(qualifiers - column->qualifier);
    }
    return true;
}

/* A Get without its row. It has room for one more attribute. */
static Pb__Get *query_message(const struct dorsal_query *query, struct arena *arena,
                              struct dorsal_error *error)
{
    const int64_t max_timestamp =
        query->max_timestamp == 0 ? TIMESTAMP_LATEST : query->max_timestamp;
    if (query->min_timestamp < 0 || max_timestamp < query->min_timestamp) {
        client_error_format(error, DORSAL_ERROR_INVALID,
                            "there is no time range from %" PRId64 " to %" PRId64,
                            query->min_timestamp, max_timestamp);
        return NULL;
    }
    Pb__Get *get = protobuf_new(&pb__get__descriptor, arena);
    if (!set_columns(get, query, arena, error) ||
        !parse_filter(query->filter, arena, &get->filter, error))
        return NULL;
    get->time_range = protobuf_new(&pb__time_range__descriptor, arena);
    get->time_range->has_from = get->time_range->has_to = true;
    get->time_range->from = (uint64_t)query->min_timestamp;
    get->time_range->to = (uint64_t)max_timestamp;
    get->has_max_versions = get->has_cache_blocks = true;
    get->max_versions = MIN(MAX(query->versions, 1), DORSAL_ALL_VERSIONS);
    get->cache_blocks = !query->skips_block_cache;
    get->attribute = ARENA_NEW(arena, Pb__NameBytesPair *, query->attribute_count + 1);
    for (size_t i = 0; i < query->attribute_count; i++)
        get->attribute[get->n_attribute++] =
            new_attribute(query->attributes[i].name, query->attributes[i].value, arena);
    return client_check_size(protobuf_c_message_get_packed_size(&get->base), error) ? get : NULL;
}

Pb__Get *client_get_message(struct dorsal_bytes row, const struct dorsal_query *query,
                            struct arena *arena, struct dorsal_error *error)
{
    static const struct dorsal_query everything = { 0 };
    Pb__Get *get = client_check_row(row, error)
                       ? query_message(query != NULL ? query : &everything, arena, error)
                       : NULL;
    if (get != NULL)
        get->row = copy_of(row, arena);
    return get;
}

Pb__Scan *client_scan_message(const struct dorsal_scan *scan, struct arena *arena,
                              struct dorsal_error *error)
{
    Pb__Get *query = query_message(&scan->query, arena, error);
    if (query == NULL)
        return NULL;
    if (scan->is_raw)
        query->attribute[query->n_attribute++] =
            new_attribute(RAW_ATTRIBUTE, dorsal_text("\xFF"), arena);

    Pb__Scan *message = protobuf_new(&pb__scan__descriptor, arena);
    message->n_column = query->n_column;
    message->column = query->column;
    message->n_attribute = query->n_attribute;
    message->attribute = query->attribute;
    message->filter = query->filter;
    message->time_range = query->time_range;
    message->has_max_versions = message->has_cache_blocks = true;
    message->max_versions = query->max_versions;
    message->cache_blocks = query->cache_blocks;
    message->has_reversed = message->has_max_result_size = message->has_caching = true;
    message->reversed = scan->is_reversed;
    message->max_result_size =
        scan->bytes_per_call == 0 ? DEFAULT_BYTES_PER_CALL : scan->bytes_per_call;
    message->caching = scan->rows_per_call == 0 ? INT32_MAX : MIN(scan->rows_per_call, INT32_MAX);
    return message;
}

static Pb__Comparator *binary_comparator(struct span value, struct arena *arena)
{
    const size_t comparable_bytes = wire_bytes_field_bytes(COMPARABLE_VALUE, value.len);
    const size_t bytes = wire_bytes_field_bytes(COMPARATOR_COMPARABLE, comparable_bytes);
    uint8_t *packed = arena_alloc(arena, bytes);
    wire_put_bytes_field(wire_begin_bytes_field(packed, COMPARATOR_COMPARABLE, comparable_bytes),
                         COMPARABLE_VALUE, value);

    Pb__Comparator *comparator = protobuf_new(&pb__comparator__descriptor, arena);
    comparator->name = BINARY_COMPARATOR;
    comparator->has_serialized_comparator = true;
    comparator->serialized_comparator = binary_of_span(span_of(packed, bytes));
    return comparator;
}

Pb__Condition *client_condition_message(struct dorsal_bytes row,
                                        const struct dorsal_condition *condition,
                                        struct arena *arena, struct dorsal_error *error)
{
    /* HBase has the operand on the left. */
    static const Pb__CompareType mirrored[] = {
        [DORSAL_IF_EQUAL] = PB__COMPARE_TYPE__EQUAL,
        [DORSAL_IF_NOT_EQUAL] = PB__COMPARE_TYPE__NOT_EQUAL,
        [DORSAL_IF_LESS] = PB__COMPARE_TYPE__GREATER,
        [DORSAL_IF_LESS_OR_EQUAL] = PB__COMPARE_TYPE__GREATER_OR_EQUAL,
        [DORSAL_IF_GREATER] = PB__COMPARE_TYPE__LESS,
        [DORSAL_IF_GREATER_OR_EQUAL] = PB__COMPARE_TYPE__LESS_OR_EQUAL,
    };
    Pb__Condition *message = protobuf_new(&pb__condition__descriptor, arena);
    message->row = copy_of(row, arena);
    if (condition->filter != NULL)
        return parse_filter(condition->filter, arena, &message->filter, error) ? message : NULL;
    if ((size_t)condition->comparison >= COUNT_OF(mirrored)) {
        client_error_format(error, DORSAL_ERROR_INVALID, "there is no comparison %d",
                            condition->comparison);
        return NULL;
    }
    if (!client_check_family(condition->family, error) ||
        !client_check_size(condition->value.size, error))
        return NULL;
    message->has_family = message->has_qualifier = message->has_compare_type = true;
    message->family = copy_of(condition->family, arena);
    message->qualifier = copy_of(condition->qualifier, arena);
    message->compare_type = mirrored[condition->comparison];
    message->comparator = binary_comparator(span_of_bytes(condition->value), arena);
    return message;
}
