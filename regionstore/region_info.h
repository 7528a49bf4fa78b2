/*
 * A region's identity. Its name is "table,start key,id.encoded name.", where the
 * encoded name is the MD5 of the first three parts. Meta's two names are fixed.
 */
#ifndef DORSAL_REGION_INFO_H
#define DORSAL_REGION_INFO_H

#include "base/arena.h"
#include "base/span.h"

#define META_TABLE_NAME "hbase:meta"
#define META_REGION_ID 1
#define META_REGION_NAME "hbase:meta,,1"
#define META_ENCODED_NAME "1588230740"
#define ENCODED_NAME_BYTES 32

struct region_info {
    struct span table; /* "namespace:qualifier", or the bare qualifier in the default namespace. */
    struct span start_key;
    struct span end_key; /* Empty for a table's last region. */
    uint64_t id;
    struct span name;
    struct span encoded_name;
    bool is_meta;
};

/* Every span of the result lives in the arena, and has a NUL after it. */
struct region_info region_info_make(struct arena *arena, struct span table, struct span start_key,
                                    struct span end_key, uint64_t id);

/* The encoded name within a full name. Empty if the name has none. */
struct span region_name_encoded(struct span name);

/* Of a table's name, or of a region's full name. */
static inline bool name_is_of_system_table(struct span name)
{
    return span_starts_with(name, SPAN_LITERAL("hbase:"));
}

static inline bool region_info_contains(const struct region_info *info, struct span row)
{
    return (info->start_key.len == 0 || span_compare(row, info->start_key) >= 0) &&
           (info->end_key.len == 0 || span_compare(row, info->end_key) < 0);
}

#endif
