/*
 * A descriptor's options are pairs of text. Those that decide what the
 * store does are parsed. Those that Dorsal cannot honour are refused. The rest
 * are hints: the known ones are checked as HBase checks them, because a client
 * fails on a value that it cannot parse when it is given the descriptor back.
 */
#include "regionstore/table_schema.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/coprocessors.h"
#include "base/printable.h"
#include "base/protobuf.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define BLOCK_BYTES_MAX (16 * (int64_t)MIB)
#define REGION_SERVER_PACKAGE "org.apache.hadoop.hbase.regionserver."
#define CODECS WORDS("NONE", "GZ", "SNAPPY", "LZ4", "ZSTD")

/* The options of a table or of one family, as printable text. */
struct options {
    const char *owner; /* For messages. */
    struct option {
        const char *key;
        const char *value;
    } * pairs;
    size_t count;
};

static const struct refusal {
    const char *key_pattern;
    const char *harmless_value; /* NULL if there is none. */
    const char *feature;
} refusals[] = {
    { "REGION_REPLICATION", "1", "region replication" },
    { "NEW_VERSION_BEHAVIOR", "false", "the new version behaviour" },
    { "IS_MOB", "false", "MOB storage" },
    { "ENCRYPTION", NULL, "encryption" },
    { "ENCRYPTION_KEY", NULL, "encryption" },
    { "ERASURE_CODING_POLICY", NULL, "erasure coding" },
    { "INDEX_BLOCK_ENCODING", "NONE", "index block encoding" },
    { "hbase.store.file-tracker.impl", "DEFAULT", "that store file tracker" },
    { "hbase.hstore.engine.class", REGION_SERVER_PACKAGE "DefaultStoreEngine",
      "that store engine" },
    { "hbase.hregion.keyvalue.timestamp.slop.millisecs", NULL, "a limit on future timestamps" },
    { "hbase.io.compress.zstd.dictionary", NULL, "a ZSTD dictionary" },
    { "hbase.regionserver.region.split_restriction.type", "None", "restricting split rows" },
    { "hbase.table.max.rowsize", NULL, "a row size limit for one table" },
    { "hbase.wal.hsync", "false", "hsync for one table, other than by DURABILITY," },
};

static const struct word_hint {
    const char *key;
    const char *const *words;
} word_hints[] = {
    { "COMPRESSION_COMPACT", CODECS },
    { "COMPRESSION_COMPACT_MAJOR", CODECS },
    { "COMPRESSION_COMPACT_MINOR", CODECS },
    { "IN_MEMORY_COMPACTION", WORDS("NONE", "BASIC", "EAGER", "ADAPTIVE") },
};

static const struct number_hint {
    const char *key;
    int64_t min;
    int64_t max;
} number_hints[] = {
    { "MAX_FILESIZE", 2 * MIB, INT64_MAX }, { "MEMSTORE_FLUSHSIZE", MIB, INT64_MAX },
    { "BLOCKSIZE", KIB, BLOCK_BYTES_MAX },  { "REPLICATION_SCOPE", 0, REPLICATION_SCOPE_MAX },
    { "DFS_REPLICATION", 0, INT16_MAX },
};

/* As in HBase, an empty value means that the option is not set. */
static void add_option(struct options *options, struct span key, struct span value,
                       struct arena *arena)
{
    if (value.len > 0)
        options->pairs[options->count++] = (struct option){
            arena_format(arena, "%s", printable(key).text),
            arena_format(arena, "%s", printable(value).text),
        };
}

static struct options gather(const char *owner, Pb__BytesBytesPair *const *attributes,
                             size_t attribute_count, Pb__NameStringPair *const *configuration,
                             size_t configuration_count, struct arena *arena)
{
    struct options options = {
        .owner = owner,
        .pairs = ARENA_NEW(arena, struct option, attribute_count + configuration_count),
    };
    for (size_t i = 0; i < attribute_count; i++)
        add_option(&options, span_of_binary(attributes[i]->first),
                   span_of_binary(attributes[i]->second), arena);
    for (size_t i = 0; i < configuration_count; i++)
        add_option(&options, span_of_text(configuration[i]->name),
                   span_of_text(configuration[i]->value), arena);
    return options;
}

/* The last value given for the key, or NULL. */
static const char *find(const struct options *options, const char *key)
{
    for (size_t i = options->count; i-- > 0;)
        if (strcmp(options->pairs[i].key, key) == 0)
            return options->pairs[i].value;
    return NULL;
}

static bool has_value(const struct options *options, const char *key, const char *word)
{
    const char *value = find(options, key);
    return value != NULL && strcasecmp(value, word) == 0;
}

/* This and read_word leave the output alone if the option is not set. */
static bool read_number(const struct options *options, const char *key, int64_t min, int64_t max,
                        int64_t *number, struct error *error)
{
    const char *value = find(options, key);
    if (value == NULL)
        return true;
    char *end;
    errno = 0;
    *number = strtoll(value, &end, 10);
    if (value[0] == ' ' || *end != '\0' || errno != 0 || *number < min || *number > max)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "%s=%s of %s must be a whole number from %" PRId64 " to %" PRId64, key,
                         value, options->owner, min, max);
    return true;
}

static bool read_word(const struct options *options, const char *key, const char *const *words,
                      unsigned *index, struct error *error)
{
    const char *value = find(options, key);
    if (value == NULL)
        return true;
    for (*index = 0; words[*index] != NULL; ++*index)
        if (strcasecmp(value, words[*index]) == 0)
            return true;

    struct arena arena = { 0 };
    const char *choices = words[0];
    for (size_t i = 1; words[i] != NULL; i++)
        choices = arena_format(&arena, "%s, %s", choices, words[i]);
    error_format(error, ERROR_DO_NOT_RETRY, "%s=%s of %s is not one of those that Dorsal takes: %s",
                 key, value, options->owner, choices);
    arena_release(&arena);
    return false;
}

static bool check_coprocessors(const struct options *options, struct error *error)
{
    for (const struct option *pair = options->pairs; pair < options->pairs + options->count; pair++)
        if ((fnmatch("coprocessor$*", pair->key, FNM_CASEFOLD) == 0 &&
             !coprocessor_spec_is_built_in(pair->value)) ||
            (fnmatch("hbase.coprocessor.*classes", pair->key, FNM_CASEFOLD) == 0 &&
             !coprocessor_list_is_built_in(pair->value)))
            return error_set(error, ERROR_DO_NOT_RETRY,
                             "%s of %s is refused: the coprocessor %s is not implemented in Dorsal",
                             pair->key, options->owner, pair->value);
    return true;
}

static bool check_refusals(const struct options *options, struct error *error)
{
    for (const struct option *pair = options->pairs; pair < options->pairs + options->count; pair++)
        for (const struct refusal *rule = refusals; rule < refusals + COUNT_OF(refusals); rule++)
            if (fnmatch(rule->key_pattern, pair->key, FNM_CASEFOLD) == 0 &&
                (rule->harmless_value == NULL ||
                 strcasecmp(pair->value, rule->harmless_value) != 0))
                return error_set(error, ERROR_DO_NOT_RETRY,
                                 "%s of %s is refused: %s is not implemented in Dorsal", pair->key,
                                 options->owner, rule->feature);
    return check_coprocessors(options, error);
}

static bool check_hints(const struct options *options, bool checks_ranges, struct error *error)
{
    unsigned word;
    for (size_t i = 0; i < COUNT_OF(word_hints); i++)
        if (!read_word(options, word_hints[i].key, word_hints[i].words, &word, error))
            return false;
    int64_t number;
    for (size_t i = 0; i < COUNT_OF(number_hints); i++) {
        const struct number_hint *hint = &number_hints[i];
        if (!read_number(options, hint->key, checks_ranges ? hint->min : INT64_MIN,
                         checks_ranges ? hint->max : INT64_MAX, &number, error))
            return false;
    }
    return true;
}

/* A family's name becomes the name of a directory. */
static bool check_family_name(struct span name, struct error *error)
{
    bool is_legal = name.len > 0 && name.len <= FAMILY_BYTES_MAX && name.ptr[0] != '.' &&
                    !span_equal(name, SPAN_LITERAL("recovered.edits"));
    for (size_t i = 0; is_legal && i < name.len; i++)
        is_legal = name.ptr[i] >= ' ' && strchr("\x7f:/\\", name.ptr[i]) == NULL;
    return is_legal ||
           error_set(error, ERROR_DO_NOT_RETRY,
                     "Illegal column family name '%s': it takes 1 to %d bytes, has no control "
                     "character, colon, slash or leading period, and is not recovered.edits",
                     printable(name).text, FAMILY_BYTES_MAX);
}

static bool parse_retention(const struct options *options, struct family_schema *family,
                            struct error *error)
{
    int64_t max_versions = 1;
    int64_t min_versions = 0;
    int64_t ttl_seconds = INT32_MAX;
    unsigned keep_deleted = KEEP_DELETED_FALSE;
    if (!read_number(options, "VERSIONS", 1, INT32_MAX, &max_versions, error) ||
        !read_number(options, "MIN_VERSIONS", 0, max_versions, &min_versions, error) ||
        !read_number(options, "TTL", 1, INT32_MAX, &ttl_seconds, error) ||
        !read_word(options, "KEEP_DELETED_CELLS", WORDS("FALSE", "TRUE", "TTL"), &keep_deleted,
                   error))
        return false;
    family->max_versions = (uint32_t)max_versions;
    family->min_versions = (uint32_t)min_versions;
    family->ttl_ms = ttl_seconds == INT32_MAX ? TTL_FOREVER : ttl_seconds * 1000;
    family->keep_deleted_cells = keep_deleted;
    return true;
}

/* The words are in the order of their enums. */
static bool parse_file_format(const struct options *attributes, const struct options *configuration,
                              struct hfile_options *format, struct error *error)
{
    const char *const prefix_key = "RowPrefixBloomFilter.prefix_length";
    unsigned codec = CODEC_NONE;
    unsigned encoding = ENCODING_NONE;
    unsigned bloom = BLOOM_ROW;
    int64_t block_bytes = 0;
    int64_t prefix_bytes = 0;
    if (!read_word(attributes, "COMPRESSION", CODECS, &codec, error) ||
        !read_word(attributes, "DATA_BLOCK_ENCODING",
                   WORDS("NONE", "PREFIX", "DIFF", "FAST_DIFF", "ROW_INDEX_V1"), &encoding,
                   error) ||
        !read_word(attributes, "BLOOMFILTER",
                   WORDS("NONE", "ROW", "ROWCOL", "ROWPREFIX_FIXED_LENGTH"), &bloom, error) ||
        !read_number(attributes, "BLOCKSIZE", 0, INT32_MAX, &block_bytes, error) ||
        !read_number(configuration, prefix_key, 1, INT32_MAX, &prefix_bytes, error) ||
        !read_number(attributes, prefix_key, 1, INT32_MAX, &prefix_bytes, error))
        return false;
    if (bloom == BLOOM_ROW_PREFIX && prefix_bytes == 0)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "BLOOMFILTER=ROWPREFIX_FIXED_LENGTH of %s needs %s", attributes->owner,
                         prefix_key);
    *format = (struct hfile_options){ .block_bytes = (uint32_t)MIN(block_bytes, BLOCK_BYTES_MAX),
                                      .encoding = encoding,
                                      .codec = codec,
                                      .bloom = bloom,
                                      .bloom_prefix_bytes = (uint32_t)prefix_bytes };
    return true;
}

static bool parse_family(const Pb__ColumnFamilySchema *descriptor, bool checks_ranges,
                         struct family_schema *family, struct arena *arena, struct error *error)
{
    const struct span name = span_of_binary(descriptor->name);
    if (!check_family_name(name, error))
        return false;
    family->name_bytes = (uint8_t)name.len;
    span_put(family->name, name);

    /* Unlike a table's, a family's configuration does not stand in for its attributes. */
    const char *owner = arena_format(arena, "column family %s", printable(name).text);
    const struct options attributes =
        gather(owner, descriptor->attributes, descriptor->n_attributes, NULL, 0, arena);
    const struct options configuration =
        gather(owner, NULL, 0, descriptor->configuration, descriptor->n_configuration, arena);
    int64_t scope = 0;
    if (!read_number(&attributes, "REPLICATION_SCOPE", INT64_MIN, INT64_MAX, &scope, error))
        return false;
    family->replication_scope = scope > 0 && scope <= REPLICATION_SCOPE_MAX ? (uint8_t)scope : 0;
    return check_refusals(&attributes, error) && check_refusals(&configuration, error) &&
           check_hints(&attributes, checks_ranges, error) &&
           parse_retention(&attributes, family, error) &&
           parse_file_format(&attributes, &configuration, &family->file_format, error);
}

static int compare_families(const void *a, const void *b)
{
    return span_compare(family_name(a), family_name(b));
}

static bool sort_families(struct table_schema *schema, struct error *error)
{
    qsort(schema->families, schema->family_count, sizeof schema->families[0], compare_families);
    for (size_t i = 1; i < schema->family_count; i++)
        if (compare_families(&schema->families[i - 1], &schema->families[i]) == 0)
            return error_set(error, ERROR_DO_NOT_RETRY, "Column family %s is given twice",
                             printable(family_name(&schema->families[i])).text);
    return true;
}

bool split_policy_of_class(const char *class_name, enum split_policy *policy)
{
    static const char *const classes[] = {
        [SPLIT_POLICY_STEPPING] = REGION_SERVER_PACKAGE "SteppingSplitPolicy",
        [SPLIT_POLICY_INCREASING] = REGION_SERVER_PACKAGE "IncreasingToUpperBoundRegionSplitPolicy",
        [SPLIT_POLICY_CONSTANT_SIZE] = REGION_SERVER_PACKAGE "ConstantSizeRegionSplitPolicy",
        [SPLIT_POLICY_DISABLED] = REGION_SERVER_PACKAGE "DisabledRegionSplitPolicy",
    };
    for (*policy = SPLIT_POLICY_STEPPING; *policy < COUNT_OF(classes); ++*policy)
        if (strcmp(class_name, classes[*policy]) == 0)
            return true;
    return false;
}

/* A table may name a size by its own key, or by that of the server's setting. */
static bool read_size(const struct options *options, const char *key, const char *setting,
                      uint64_t *bytes, struct error *error)
{
    int64_t number = 0;
    const bool is_read = read_number(options, find(options, key) != NULL ? key : setting, INT64_MIN,
                                     INT64_MAX, &number, error);
    *bytes = (uint64_t)MAX(number, 0);
    return is_read;
}

/* As in Java, a switch is off unless it is "true". */
static bool is_switched_off(const struct options *options, const char *key)
{
    return find(options, key) != NULL && !has_value(options, key, "true");
}

static bool parse_upkeep(const struct options *options, struct table_schema *schema,
                         struct error *error)
{
    schema->forbids_split = is_switched_off(options, "SPLIT_ENABLED");
    schema->forbids_merge = is_switched_off(options, "MERGE_ENABLED");
    schema->forbids_compaction = is_switched_off(options, "COMPACTION_ENABLED");
    const char *policy = find(options, "SPLIT_POLICY");
    if (policy == NULL)
        policy = find(options, "hbase.regionserver.region.split.policy");
    if (policy != NULL && !split_policy_of_class(policy, &schema->split_policy))
        return error_set(error, ERROR_DO_NOT_RETRY, "SPLIT_POLICY=%s is not implemented in Dorsal",
                         policy);
    return read_size(options, "MAX_FILESIZE", "hbase.hregion.max.filesize", &schema->file_bytes_max,
                     error) &&
           read_size(options, "MEMSTORE_FLUSHSIZE", "hbase.hregion.memstore.flush.size",
                     &schema->memstore_flush_bytes, error);
}

static bool parse_table(const Pb__TableSchema *descriptor, bool is_new, struct table_schema *schema,
                        struct arena *arena, struct error *error)
{
    const struct options options =
        gather("the table", descriptor->attributes, descriptor->n_attributes,
               descriptor->configuration, descriptor->n_configuration, arena);
    const bool checks_ranges = is_new && !has_value(&options, "hbase.table.sanity.checks", "false");
    unsigned durability = DURABILITY_USE_DEFAULT;
    if (!check_refusals(&options, error) || !check_hints(&options, checks_ranges, error) ||
        !parse_upkeep(&options, schema, error) ||
        !read_word(&options, "DURABILITY",
                   WORDS("USE_DEFAULT", "SKIP_WAL", "ASYNC_WAL", "SYNC_WAL", "FSYNC_WAL"),
                   &durability, error))
        return false;
    schema->durability = durability;
    schema->is_read_only = has_value(&options, "READONLY", "true");

    for (size_t i = 0; i < schema->family_count; i++)
        if (!parse_family(descriptor->column_families[i], checks_ranges, &schema->families[i],
                          arena, error))
            return false;
    return sort_families(schema, error);
}

static struct table_schema *parse(const Pb__TableSchema *descriptor, bool is_new,
                                  struct error *error)
{
    const size_t family_count = descriptor->n_column_families;
    if (family_count == 0 || family_count > FAMILIES_MAX) {
        error_format(error, ERROR_DO_NOT_RETRY,
                     "Table should have at least one column family, and at most %d; it has %zu",
                     FAMILIES_MAX, family_count);
        return NULL;
    }
    struct table_schema *schema = memory_alloc(1, table_schema_bytes((uint16_t)family_count));
    schema->family_count = (uint16_t)family_count;
    struct arena arena = { 0 };
    const bool is_valid = parse_table(descriptor, is_new, schema, &arena, error);
    arena_release(&arena);
    if (is_valid)
        return schema;
    free(schema);
    return NULL;
}

struct table_schema *table_schema_parse(const Pb__TableSchema *descriptor, struct error *error)
{
    return parse(descriptor, true, error);
}

struct table_schema *table_schema_parse_stored(const Pb__TableSchema *descriptor,
                                               struct error *error)
{
    return parse(descriptor, false, error);
}
