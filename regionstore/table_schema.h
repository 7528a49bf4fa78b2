/* The part of a table's descriptor that decides what reads and writes do. It never changes. */
#ifndef DORSAL_TABLE_SCHEMA_H
#define DORSAL_TABLE_SCHEMA_H

#include "base/cell.h"
#include "base/error.h"
#include "base/proto/hbase.pb-c.h"
#include "regionstore/durability.h"
#include "regionstore/hfile/hfile_options.h"

#define FAMILIES_MAX 1024
#define TTL_FOREVER INT64_MAX
#define REPLICATION_SCOPE_MAX 2

enum keep_deleted_cells {
    KEEP_DELETED_FALSE,
    KEEP_DELETED_TRUE,
    KEEP_DELETED_TTL,
};

enum split_policy {
    SPLIT_POLICY_OF_SERVER,
    SPLIT_POLICY_STEPPING,
    SPLIT_POLICY_INCREASING,
    SPLIT_POLICY_CONSTANT_SIZE,
    SPLIT_POLICY_DISABLED,
};

struct family_schema {
    uint32_t max_versions;
    uint32_t min_versions;
    int64_t ttl_ms;
    enum keep_deleted_cells keep_deleted_cells;
    struct hfile_options file_format;
    uint8_t replication_scope;
    uint8_t name_bytes;
    uint8_t name[FAMILY_BYTES_MAX];
};

/* One allocation, without pointers. */
struct table_schema {
    enum durability durability;
    bool is_read_only;
    bool is_masters_alone; /* Clients may not write. No descriptor says so: the built-in master
                              does. */
    bool forbids_split;
    bool forbids_merge;
    bool forbids_compaction;
    enum split_policy split_policy;
    uint64_t file_bytes_max;       /* MAX_FILESIZE; 0 for the server's setting. */
    uint64_t memstore_flush_bytes; /* MEMSTORE_FLUSHSIZE; likewise. */
    uint16_t family_count;
    struct family_schema families[]; /* In bytewise order of name. */
};

/*
 * Release the result with free(). NULL, with a DoNotRetryIOException that names
 * the cause, if HBase would refuse the descriptor or it asks for what Dorsal lacks.
 */
struct table_schema *table_schema_parse(const Pb__TableSchema *descriptor, struct error *error);

/* The same for a table that exists, whose sizes need not be within HBase's sanity checks. */
struct table_schema *table_schema_parse_stored(const Pb__TableSchema *descriptor,
                                               struct error *error);

/* False if Dorsal lacks the policy of that Java class. */
bool split_policy_of_class(const char *class_name, enum split_policy *policy);

static inline size_t table_schema_bytes(uint16_t family_count)
{
    return sizeof(struct table_schema) + family_count * sizeof(struct family_schema);
}

static inline struct span family_name(const struct family_schema *family)
{
    return span_of(family->name, family->name_bytes);
}

/* The family's index, or -1. */
static inline int table_schema_find_family(const struct table_schema *schema, struct span name)
{
    for (int i = 0; i < schema->family_count; i++)
        if (span_equal(family_name(&schema->families[i]), name))
            return i;
    return -1;
}

#endif
