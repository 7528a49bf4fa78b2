#include "tools/dorsalctl/cluster/schema_words.h"

#include <strings.h>

/* A server stores any name without a word, so a mistyped one has to be caught here. */
static const char *const family_setting_names[] = {
    "BLOCKCACHE",
    "BLOCKSIZE",
    "BLOOMFILTER",
    "CACHE_BLOOMS_ON_WRITE",
    "CACHE_DATA_ON_WRITE",
    "CACHE_INDEX_ON_WRITE",
    "COMPRESSION",
    "COMPRESSION_COMPACT",
    "COMPRESSION_COMPACT_MAJOR",
    "COMPRESSION_COMPACT_MINOR",
    "COMPRESS_TAGS",
    "DATA_BLOCK_ENCODING",
    "DFS_REPLICATION",
    "ENCRYPTION",
    "EVICT_BLOCKS_ON_CLOSE",
    "INDEX_BLOCK_ENCODING",
    "IN_MEMORY",
    "IN_MEMORY_COMPACTION",
    "IS_MOB",
    "KEEP_DELETED_CELLS",
    "MIN_VERSIONS",
    "MOB_COMPACT_PARTITION_POLICY",
    "MOB_THRESHOLD",
    "NEW_VERSION_BEHAVIOR",
    "PREFETCH_BLOCKS_ON_OPEN",
    "REPLICATION_SCOPE",
    "STORAGE_POLICY",
    "TTL",
    "VERSIONS",
    NULL,
};
static const char *const table_setting_names[] = {
    "COMPACTION_ENABLED",
    "DURABILITY",
    "ERASURE_CODING_POLICY",
    "FLUSH_POLICY",
    "MAX_FILESIZE",
    "MEMSTORE_FLUSHSIZE",
    "MERGE_ENABLED",
    "NORMALIZATION_ENABLED",
    "NORMALIZER_TARGET_REGION_COUNT",
    "NORMALIZER_TARGET_REGION_SIZE_MB",
    "PRIORITY",
    "READONLY",
    "REGION_MEMSTORE_REPLICATION",
    "REGION_REPLICATION",
    "SPLIT_ENABLED",
    "SPLIT_POLICY",
    NULL,
};

/* A server reads any other word as false. */
static const char *const boolean_setting_names[] = {
    "BLOCKCACHE",
    "CACHE_BLOOMS_ON_WRITE",
    "CACHE_DATA_ON_WRITE",
    "CACHE_INDEX_ON_WRITE",
    "COMPACTION_ENABLED",
    "COMPRESS_TAGS",
    "EVICT_BLOCKS_ON_CLOSE",
    "IN_MEMORY",
    "IS_MOB",
    "MERGE_ENABLED",
    "NEW_VERSION_BEHAVIOR",
    "NORMALIZATION_ENABLED",
    "PREFETCH_BLOCKS_ON_OPEN",
    "READONLY",
    "REGION_MEMSTORE_REPLICATION",
    "SPLIT_ENABLED",
};

static bool check_value(const struct dorsal_setting *setting)
{
    const char *value = setting->value;
    if (value == NULL || strcasecmp(value, "true") == 0 || strcasecmp(value, "false") == 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(boolean_setting_names); i++)
        if (strcmp(setting->name, boolean_setting_names[i]) == 0)
            return fail(false, "%s is true or false, not '%s'", setting->name, value);
    return true;
}

/* NAME=VALUE, or NAME= for none. A name with a dot or a $ is a configuration key, and is free. */
static bool read_setting(struct invocation *call, const char *word, const char *const *names,
                         struct dorsal_setting *setting)
{
    const char *equals = strchr(word, '=');
    if (equals == NULL)
        return fail(false, "a setting is NAME=VALUE, not '%s'", word);
    setting->name = arena_format(&call->arena, "%.*s", (int)(equals - word), word);
    setting->value = equals[1] != '\0' ? equals + 1 : NULL;
    const char *known = "";
    for (const char *const *name = names; *name != NULL; name++) {
        if (strcasecmp(*name, setting->name) == 0) {
            setting->name = *name;
            return check_value(setting);
        }
        known = arena_format(&call->arena, "%s %s", known, *name);
    }
    return strpbrk(setting->name, ".$") != NULL ||
           fail(false, "a %s has no setting '%s'. It has:%s",
                names == table_setting_names ? "table" : "family", setting->name, known);
}

/* NAME[:SETTING,...]. No family's name has a colon. */
static bool read_family(struct invocation *call, const char *word, struct dorsal_family *family)
{
    char *rest = arena_format(&call->arena, "%s", word);
    struct dorsal_setting *settings = ARENA_NEW(&call->arena, struct dorsal_setting, strlen(word));
    *family = (struct dorsal_family){ .name = strsep(&rest, ":"), .settings = settings };
    while (rest != NULL && *rest != '\0')
        if (!read_setting(call, strsep(&rest, ","), family_setting_names,
                          &settings[family->setting_count++]))
            return false;
    return true;
}

bool read_schema(struct invocation *call, struct dorsal_schema *schema)
{
    *schema = (struct dorsal_schema){ .name = call->arguments[0],
                                      .family_count = call->argument_count - 1 };
    const char **words = flag_values(call, "set", &schema->setting_count);
    struct dorsal_setting *settings =
        ARENA_NEW(&call->arena, struct dorsal_setting, schema->setting_count);
    struct dorsal_family *families =
        ARENA_NEW(&call->arena, struct dorsal_family, schema->family_count);
    schema->settings = settings;
    schema->families = families;
    for (size_t i = 0; i < schema->setting_count; i++)
        if (!read_setting(call, words[i], table_setting_names, &settings[i]))
            return false;
    for (size_t i = 0; i < schema->family_count; i++)
        if (!read_family(call, call->arguments[i + 1], &families[i]))
            return false;
    return true;
}
