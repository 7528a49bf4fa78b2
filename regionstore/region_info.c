#include "regionstore/region_info.h"

#include <inttypes.h>
#include <md5.h>
#include <stdio.h>

static struct span terminated_copy(struct arena *arena, struct span bytes)
{
    uint8_t *copy = arena_alloc(arena, bytes.len + 1);
    *span_put(copy, bytes) = '\0';
    return span_of(copy, bytes.len);
}

static void derive_names(struct arena *arena, struct region_info *info)
{
    const size_t suffix_bytes_max = sizeof ",,18446744073709551615.." + ENCODED_NAME_BYTES;
    uint8_t *name = arena_alloc(arena, info->table.len + info->start_key.len + suffix_bytes_max);
    uint8_t *end = span_put(name, info->table);
    *end++ = ',';
    end = span_put(end, info->start_key);
    end += sprintf((char *)end, ",%" PRIu64, info->id);

    char *encoded_name = arena_alloc(arena, MD5_DIGEST_STRING_LENGTH);
    MD5Data(name, (size_t)(end - name), encoded_name);
    end += sprintf((char *)end, ".%s.", encoded_name);
    info->name = span_of(name, (size_t)(end - name));
    info->encoded_name = span_of_text(encoded_name);
}

struct region_info region_info_make(struct arena *arena, struct span table, struct span start_key,
                                    struct span end_key, uint64_t id)
{
    struct region_info info = {
        .table = terminated_copy(arena, table),
        .start_key = terminated_copy(arena, start_key),
        .end_key = terminated_copy(arena, end_key),
        .id = id,
        .name = SPAN_LITERAL(META_REGION_NAME),
        .encoded_name = SPAN_LITERAL(META_ENCODED_NAME),
        .is_meta = span_equal(table, SPAN_LITERAL(META_TABLE_NAME)),
    };
    if (!info.is_meta)
        derive_names(arena, &info);
    return info;
}

struct span region_name_encoded(struct span name)
{
    const size_t suffix_bytes = ENCODED_NAME_BYTES + 2;
    if (name.len > suffix_bytes && name.ptr[name.len - 1] == '.' &&
        name.ptr[name.len - suffix_bytes] == '.')
        return span_of(name.ptr + name.len - suffix_bytes + 1, ENCODED_NAME_BYTES);
    if (span_equal(name, SPAN_LITERAL(META_REGION_NAME)))
        return SPAN_LITERAL(META_ENCODED_NAME);
    return SPAN_LITERAL("");
}
