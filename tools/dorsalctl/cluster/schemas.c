#include <strings.h>

#include "tools/dorsalctl/cli/grid.h"
#include "tools/dorsalctl/cluster/commands.h"
#include "tools/dorsalctl/cluster/selection.h"

#define SET_FLAG                                                                                   \
    {                                                                                              \
        .name = "set", .value = "NAME=VALUE", .help = "a setting of the table", .may_repeat = true \
    }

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
            return true;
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

static bool read_schema(struct invocation *call, struct dorsal_schema *schema)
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

static enum outcome create(struct session *session)
{
    struct invocation *call = session->call;
    struct dorsal_schema schema;
    if (!read_schema(call, &schema))
        return OUTCOME_USAGE;
    size_t key_count;
    const char **words = flag_values(call, "split", &key_count);
    struct dorsal_bytes *keys = ARENA_NEW(&call->arena, struct dorsal_bytes, key_count);
    for (size_t i = 0; i < key_count; i++)
        keys[i] = read_bytes(call, words[i]);
    if (!session_connect(session) ||
        !dorsal_create_table(session->connection, &schema, keys, key_count, &session->error))
        return session_fail(session);
    return session_done(session, "Created table %s.", schema.name);
}

const struct command create_command = {
    .name = "create",
    .arguments = "TABLE FAMILY...",
    .summary = "create a table",
    .details =
        "A table is NAME or NAMESPACE:NAME. A family is NAME or NAME:SETTING=VALUE,... with\n"
        "the HBase shell's settings, such as VERSIONS, TTL, COMPRESSION and BLOOMFILTER.\n",
    .flags = FLAGS(
        { .name = "split", .value = "ROW", .help = "start a region here", .may_repeat = true },
        SET_FLAG),
    .examples = "create greetings f\n"
                "create photos f:VERSIONS=3,COMPRESSION=LZ4 thumbs --split g --split '\\x80'\n",
    .run_in_session = create,
};

static enum outcome alter(struct session *session)
{
    struct dorsal_schema changes;
    if (!read_schema(session->call, &changes))
        return OUTCOME_USAGE;
    size_t drop_count;
    const char **dropped = flag_values(session->call, "drop-family", &drop_count);
    const bool sets = changes.family_count + changes.setting_count > 0;
    if (!sets && drop_count == 0)
        return fail(OUTCOME_USAGE, "name a family, --set or --drop-family; see alter --help");
    if (!session_connect(session) ||
        (sets && !dorsal_alter_table(session->connection, &changes, &session->error)))
        return session_fail(session);
    for (size_t i = 0; i < drop_count; i++)
        if (!dorsal_delete_family(session->connection, changes.name, dropped[i], &session->error))
            return session_fail(session);
    return session_done(session, "Altered table %s.", changes.name);
}

const struct command alter_command = {
    .name = "alter",
    .arguments = "TABLE [FAMILY...]",
    .summary = "change a table's settings and families",
    .details =
        "Families are written as for create, and one that is new is added. Settings that are\n"
        "not named stay as they are. SETTING= with no value goes back to the default.\n",
    .flags = FLAGS(SET_FLAG, { .name = "drop-family",
                               .value = "NAME",
                               .help = "delete it, with its cells",
                               .may_repeat = true }),
    .examples = "alter photos f:TTL=86400 notes\n"
                "alter photos --set MAX_FILESIZE=1073741824 --drop-family thumbs\n",
    .run_in_session = alter,
};

static json_t *json_of_settings(const struct dorsal_setting *settings, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++) {
        json_t *name = json_of_text(settings[i].name);
        json_object_set_new(object, json_string_value(name), json_of_text(settings[i].value));
        json_decref(name);
    }
    return object;
}

static void print_schema_as_json(const struct dorsal_schema *schema, bool is_enabled)
{
    json_t *families = json_array();
    for (size_t i = 0; i < schema->family_count; i++) {
        const struct dorsal_family *family = &schema->families[i];
        json_array_append_new(families,
                              json_pack("{so so}", "name", json_of_text(family->name), "settings",
                                        json_of_settings(family->settings, family->setting_count)));
    }
    print_json(json_pack(
        "{so sb so so}", "table", json_of_text(schema->name), "enabled", is_enabled, "settings",
        json_of_settings(schema->settings, schema->setting_count), "families", families));
}

static void print_settings(const struct dorsal_setting *settings, size_t count)
{
    struct grid grid = grid_of("\t\t");
    for (size_t i = 0; i < count; i++) {
        grid_add(&grid, "%s", "");
        grid_add_bytes(&grid, span_of_text(settings[i].name));
        grid_add_bytes(&grid, span_of_text(settings[i].value));
    }
    grid_finish(&grid);
}

static enum outcome describe(struct session *session)
{
    const struct invocation *call = session->call;
    const char *table = call->arguments[0];
    bool is_enabled;
    if (!session_connect(session) ||
        !dorsal_is_table_enabled(session->connection, table, &is_enabled, &session->error))
        return session_fail(session);
    struct dorsal_schema *schema =
        dorsal_describe_table(session->connection, table, &session->error);
    if (schema == NULL)
        return session_fail(session);
    if (call->wants_json) {
        print_schema_as_json(schema, is_enabled);
    } else {
        say(call, "Table %s (%s)", schema->name, is_enabled ? "enabled" : "disabled");
        print_settings(schema->settings, schema->setting_count);
        for (size_t i = 0; i < schema->family_count; i++) {
            say(call, "Family %s%s", schema->families[i].name,
                schema->families[i].setting_count == 0 ? " (default settings)" : "");
            print_settings(schema->families[i].settings, schema->families[i].setting_count);
        }
    }
    dorsal_free(schema);
    return OUTCOME_OK;
}

const struct command describe_command = {
    .name = "describe",
    .arguments = "TABLE",
    .summary = "show a table's families and settings",
    .examples = "describe greetings\n",
    .run_in_session = describe,
};
