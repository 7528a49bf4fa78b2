#include "regionstore/name_messages.h"

static const uint8_t *find_colon(struct span table)
{
    return table.len == 0 ? NULL : memchr(table.ptr, ':', table.len);
}

struct span table_namespace(struct span table)
{
    const uint8_t *colon = find_colon(table);
    return colon == NULL ? SPAN_LITERAL(DEFAULT_NAMESPACE)
                         : span_of(table.ptr, (size_t)(colon - table.ptr));
}

struct span table_qualifier(struct span table)
{
    const uint8_t *colon = find_colon(table);
    return colon == NULL ? table : span_after(table, (size_t)(colon + 1 - table.ptr));
}

int table_name_compare(struct span a, struct span b)
{
    const int order = span_compare(table_namespace(a), table_namespace(b));
    return order != 0 ? order : span_compare(table_qualifier(a), table_qualifier(b));
}

struct span table_name_of_message(const Pb__TableName *message, struct arena *arena)
{
    const struct span namespace = span_of_binary(message->namespace_);
    const struct span qualifier = span_of_binary(message->qualifier);
    if (span_equal(namespace, SPAN_LITERAL(DEFAULT_NAMESPACE)))
        return arena_copy(arena, qualifier);
    const size_t bytes = namespace.len + 1 + qualifier.len;
    uint8_t *text = arena_alloc(arena, bytes);
    span_put(span_put(span_put(text, namespace), SPAN_LITERAL(":")), qualifier);
    return span_of(text, bytes);
}

Pb__TableName *table_name_message(struct span table, struct arena *arena)
{
    Pb__TableName *message = protobuf_new(&pb__table_name__descriptor, arena);
    table = arena_copy(arena, table);
    message->namespace_ = binary_of_span(table_namespace(table));
    message->qualifier = binary_of_span(table_qualifier(table));
    return message;
}

Pb__RegionInfo *region_info_message(const struct region_info *info, struct arena *arena)
{
    Pb__RegionInfo *message = protobuf_new(&pb__region_info__descriptor, arena);
    message->region_id = info->id;
    message->table_name = table_name_message(info->table, arena);
    message->start_key = binary_of_span(arena_copy(arena, info->start_key));
    message->end_key = binary_of_span(arena_copy(arena, info->end_key));
    /* HBase spells out every field, and compares .regioninfo files by their length. */
    message->has_start_key = message->has_end_key = true;
    message->has_offline = message->has_split = message->has_replica_id = true;
    return message;
}

struct region_info region_info_of_message(const Pb__RegionInfo *message, struct arena *arena)
{
    return region_info_make(arena, table_name_of_message(message->table_name, arena),
                            span_of_binary(message->start_key), span_of_binary(message->end_key),
                            message->region_id);
}

struct span encoded_name_of_specifier(const Pb__RegionSpecifier *specifier)
{
    const struct span name = span_of_binary(specifier->value);
    return specifier->type == PB__REGION_SPECIFIER__REGION_SPECIFIER_TYPE__REGION_NAME
               ? region_name_encoded(name)
               : name;
}
