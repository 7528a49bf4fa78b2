#include "tools/dorsal-bench/table_plan.h"

#include "base/protobuf.h"

static Pb__TableName *table_name(const char *text, struct arena *arena)
{
    Pb__TableName *name = protobuf_new(&pb__table_name__descriptor, arena);
    const char *colon = strchr(text, ':');
    name->namespace_ = binary_of_span(colon == NULL ? SPAN_LITERAL("default")
                                                    : span_of(text, (size_t)(colon - text)));
    name->qualifier = binary_of_span(span_of_text(colon == NULL ? text : colon + 1));
    return name;
}

static Pb__BytesBytesPair *attribute(const char *key, const char *value, struct arena *arena)
{
    Pb__BytesBytesPair *pair = protobuf_new(&pb__bytes_bytes_pair__descriptor, arena);
    pair->first = binary_of_span(span_of_text(key));
    pair->second = binary_of_span(span_of_text(value));
    return pair;
}

static Pb__TableSchema *table_schema(const struct options *options, struct arena *arena)
{
    Pb__ColumnFamilySchema *family = protobuf_new(&pb__column_family_schema__descriptor, arena);
    family->name = binary_of_span(DATASET_FAMILY);

    Pb__TableSchema *schema = protobuf_new(&pb__table_schema__descriptor, arena);
    schema->table_name = table_name(options->table, arena);
    schema->n_column_families = 1;
    schema->column_families = ARENA_NEW(arena, Pb__ColumnFamilySchema *, 1);
    schema->column_families[0] = family;
    schema->attributes = ARENA_NEW(arena, Pb__BytesBytesPair *, 2);
    /* A run looks the regions up once, so it could not follow a split. */
    schema->attributes[schema->n_attributes++] = attribute("SPLIT_ENABLED", "false", arena);
    if (options->flush_mib != 0)
        schema->attributes[schema->n_attributes++] =
            attribute("MEMSTORE_FLUSHSIZE",
                      arena_format(arena, "%zu", (size_t)options->flush_mib * MIB), arena);
    return schema;
}

struct client_table_plan table_plan(const struct options *options, struct arena *arena)
{
    const size_t key_count = options->region_count - 1;
    const uint64_t hashes_per_region = UINT64_MAX / options->region_count;
    ProtobufCBinaryData *keys = ARENA_NEW(arena, ProtobufCBinaryData, key_count);
    for (size_t i = 0; i < key_count; i++)
        keys[i] = binary_of_span(
            dataset_key((i + 1) * hashes_per_region, arena_alloc(arena, DATASET_KEY_BYTES)));
    return (struct client_table_plan){ table_schema(options, arena), keys, key_count };
}
