#include "tools/dorsalctl/cli/grid.h"
#include "tools/dorsalctl/cluster/commands.h"
#include "tools/dorsalctl/cluster/schema_lookup.h"
#include "tools/dorsalctl/cluster/schema_words.h"
#include "tools/dorsalctl/cluster/selection.h"

#define SET_FLAG                                                                                   \
    {                                                                                              \
        .name = "set", .value = "NAME=VALUE", .help = "a setting of the table", .may_repeat = true \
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

/* A drop cannot be undone, so a mistake in one name must not leave the others dropped. */
static enum outcome check_drops(struct session *session, const struct dorsal_schema *changes,
                                const char **names, size_t count)
{
    struct dorsal_schema *table =
        dorsal_describe_table(session->connection, changes->name, &session->error);
    if (table == NULL)
        return session_fail(session);
    size_t left = table->family_count;
    for (size_t i = 0; i < changes->family_count; i++)
        left += !schema_has_family(table, dorsal_text(changes->families[i].name));
    enum outcome outcome = OUTCOME_OK;
    for (size_t i = 0; i < count && outcome == OUTCOME_OK; i++)
        if (!schema_has_family(table, dorsal_text(names[i])))
            outcome = fail(OUTCOME_NOT_FOUND, "table %s has no family %s; nothing was changed",
                           changes->name, names[i]);
    if (outcome == OUTCOME_OK && count >= left)
        outcome = fail(OUTCOME_FAILED, "a table must keep a family; nothing was changed");
    dorsal_free(table);
    return outcome;
}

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
    for (size_t i = 0; i < drop_count; i++)
        if (schema_has_family(&changes, dorsal_text(dropped[i])))
            return fail(OUTCOME_USAGE, "family %s is both set and dropped", dropped[i]);
    if (!session_connect(session))
        return session_fail(session);
    const enum outcome outcome = check_drops(session, &changes, dropped, drop_count);
    if (outcome != OUTCOME_OK)
        return outcome;
    if (sets && !dorsal_alter_table(session->connection, &changes, &session->error))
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
