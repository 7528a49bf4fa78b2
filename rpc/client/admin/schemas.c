/* Creating, describing and altering tables. */
#include <stdlib.h>

#include "base/printable.h"
#include "base/proto/master.pb-c.h"
#include "rpc/client/admin/ask.h"
#include "rpc/client/data/query.h"

/* Tables and families both have these two lists, which mean the same to a caller. */
struct setting_lists {
    Pb__BytesBytesPair ***attributes;
    size_t *attribute_count;
    Pb__NameStringPair **configuration;
    size_t *configuration_count;
};

#define SETTING_LISTS(schema)                                                \
    ((struct setting_lists){ &(schema)->attributes, &(schema)->n_attributes, \
                             (schema)->configuration, &(schema)->n_configuration })

/* A copy of an array of pointers, with room for more. */
static void *with_room(struct client_admin *admin, const void *pointers, size_t count, size_t more)
{
    uint8_t *copy = arena_alloc(&admin->arena, (count + more) * sizeof(void *));
    span_put(copy, span_of(pointers, count * sizeof(void *)));
    return copy;
}

static void remove_setting(struct setting_lists lists, const char *name)
{
    Pb__BytesBytesPair **attributes = *lists.attributes;
    for (size_t i = *lists.attribute_count; i-- > 0;)
        if (span_equal(span_of_binary(attributes[i]->first), span_of_text(name)))
            attributes[i] = attributes[--*lists.attribute_count];
    for (size_t i = *lists.configuration_count; i-- > 0;)
        if (strcmp(lists.configuration[i]->name, name) == 0)
            lists.configuration[i] = lists.configuration[--*lists.configuration_count];
}

static bool apply_settings(struct client_admin *admin, struct setting_lists lists,
                           const struct dorsal_setting *settings, size_t count)
{
    *lists.attributes = with_room(admin, *lists.attributes, *lists.attribute_count, count);
    for (size_t i = 0; i < count; i++) {
        if (!client_check_name(admin, settings[i].name, "a setting"))
            return false;
        remove_setting(lists, settings[i].name);
        if (settings[i].value == NULL)
            continue;
        Pb__BytesBytesPair *pair = protobuf_new(&pb__bytes_bytes_pair__descriptor, &admin->arena);
        pair->first = binary_of_span(span_of_text(settings[i].name));
        pair->second = binary_of_span(span_of_text(settings[i].value));
        (*lists.attributes)[(*lists.attribute_count)++] = pair;
    }
    return true;
}

static Pb__ColumnFamilySchema *find_family(const Pb__TableSchema *schema, const char *name)
{
    for (size_t i = 0; i < schema->n_column_families; i++)
        if (span_equal(span_of_binary(schema->column_families[i]->name), span_of_text(name)))
            return schema->column_families[i];
    return NULL;
}

static bool apply_changes(struct client_admin *admin, Pb__TableSchema *schema,
                          const struct dorsal_schema *changes)
{
    schema->column_families =
        with_room(admin, schema->column_families, schema->n_column_families, changes->family_count);
    for (size_t i = 0; i < changes->family_count; i++) {
        const struct dorsal_family *change = &changes->families[i];
        if (!client_check_name(admin, change->name, "a family") ||
            !client_check_family(dorsal_text(change->name), admin->error))
            return false;
        Pb__ColumnFamilySchema *family = find_family(schema, change->name);
        if (family == NULL) {
            family = protobuf_new(&pb__column_family_schema__descriptor, &admin->arena);
            family->name = binary_of_span(span_of_text(change->name));
            schema->column_families[schema->n_column_families++] = family;
        }
        if (!apply_settings(admin, SETTING_LISTS(family), change->settings, change->setting_count))
            return false;
    }
    return apply_settings(admin, SETTING_LISTS(schema), changes->settings, changes->setting_count);
}

static int compare_keys(const void *a, const void *b)
{
    return span_compare(span_of_binary(*(const ProtobufCBinaryData *)a),
                        span_of_binary(*(const ProtobufCBinaryData *)b));
}

static bool set_split_keys(struct client_admin *admin, Pb__CreateTableRequest *request,
                           const struct dorsal_bytes *keys, size_t count)
{
    request->n_split_keys = count;
    request->split_keys = ARENA_NEW(&admin->arena, ProtobufCBinaryData, count);
    for (size_t i = 0; i < count; i++) {
        if (!client_check_row(keys[i], admin->error))
            return false;
        request->split_keys[i] = binary_of_span(span_of_bytes(keys[i]));
    }
    qsort(request->split_keys, count, sizeof *request->split_keys, compare_keys);
    for (size_t i = 1; i < count; i++)
        if (compare_keys(&request->split_keys[i - 1], &request->split_keys[i]) == 0)
            return client_invalid(admin->error, "the split key '%s' is given twice",
                                  printable(span_of_binary(request->split_keys[i])).text);
    return true;
}

bool dorsal_create_table(struct dorsal *connection, const struct dorsal_schema *schema,
                         const struct dorsal_bytes *split_keys, size_t split_key_count,
                         struct dorsal_error *error)
{
    if (schema->family_count == 0)
        return client_invalid(error, "a table needs a family");
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__TableSchema message = PB__TABLE_SCHEMA__INIT;
    Pb__CreateTableRequest request = PB__CREATE_TABLE_REQUEST__INIT;
    request.table_schema = &message;
    message.table_name = client_table_name(&admin, schema->name);
    return client_admin_end(&admin,
                            message.table_name != NULL && apply_changes(&admin, &message, schema) &&
                                set_split_keys(&admin, &request, split_keys, split_key_count) &&
                                client_run_procedure(&admin, "CreateTable", &request.base,
                                                     &pb__create_table_response__descriptor));
}

static Pb__TableSchema *fetch_schema(struct client_admin *admin, const char *table)
{
    Pb__TableName *name = client_table_name(admin, table);
    if (name == NULL)
        return NULL;
    Pb__GetTableDescriptorsRequest request = PB__GET_TABLE_DESCRIPTORS_REQUEST__INIT;
    request.n_table_names = 1;
    request.table_names = &name;
    const Pb__GetTableDescriptorsResponse *found =
        client_ask_master(admin, "GetTableDescriptors", &request.base,
                          &pb__get_table_descriptors_response__descriptor);
    if (found == NULL)
        return NULL;
    if (found->n_table_schema == 0) {
        client_error_format(admin->error, DORSAL_ERROR_NOT_FOUND, "table %s does not exist", table);
        return NULL;
    }
    found->table_schema[0]->table_name = name;
    return found->table_schema[0];
}

bool dorsal_alter_table(struct dorsal *connection, const struct dorsal_schema *changes,
                        struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__ModifyTableRequest request = PB__MODIFY_TABLE_REQUEST__INIT;
    request.table_schema = fetch_schema(&admin, changes->name);
    if (request.table_schema == NULL || !apply_changes(&admin, request.table_schema, changes))
        return client_admin_end(&admin, false);
    request.table_name = request.table_schema->table_name;
    return client_admin_end(&admin, client_run_procedure(&admin, "ModifyTable", &request.base,
                                                         &pb__modify_table_response__descriptor));
}

bool dorsal_delete_family(struct dorsal *connection, const char *table, const char *family,
                          struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    const Pb__TableSchema *schema =
        client_check_name(&admin, family, "a family") ? fetch_schema(&admin, table) : NULL;
    if (schema == NULL)
        return client_admin_end(&admin, false);
    if (find_family(schema, family) == NULL)
        return client_admin_end(&admin, client_fail(error, DORSAL_ERROR_NOT_FOUND,
                                                    "table %s has no family %s", table, family));
    Pb__DeleteColumnRequest request = PB__DELETE_COLUMN_REQUEST__INIT;
    request.table_name = schema->table_name;
    request.column_name = binary_of_span(span_of_text(family));
    return client_admin_end(&admin, client_run_procedure(&admin, "DeleteColumn", &request.base,
                                                         &pb__delete_column_response__descriptor));
}

static const struct dorsal_setting *list_settings(struct client_admin *admin,
                                                  struct setting_lists lists, size_t *count)
{
    *count = *lists.attribute_count + *lists.configuration_count;
    struct dorsal_setting *settings = ARENA_NEW(&admin->arena, struct dorsal_setting, *count);
    struct dorsal_setting *next = settings;
    for (size_t i = 0; i < *lists.attribute_count; i++)
        *next++ = (struct dorsal_setting){ client_text_of(admin, (*lists.attributes)[i]->first),
                                           client_text_of(admin, (*lists.attributes)[i]->second) };
    for (size_t i = 0; i < *lists.configuration_count; i++)
        *next++ =
            (struct dorsal_setting){ lists.configuration[i]->name, lists.configuration[i]->value };
    return settings;
}

struct dorsal_schema *dorsal_describe_table(struct dorsal *connection, const char *table,
                                            struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    struct dorsal_schema described = { 0 };
    Pb__TableSchema *schema = fetch_schema(&admin, table);
    if (schema != NULL) {
        struct dorsal_family *families =
            ARENA_NEW(&admin.arena, struct dorsal_family, schema->n_column_families);
        for (size_t i = 0; i < schema->n_column_families; i++) {
            families[i].name = client_text_of(&admin, schema->column_families[i]->name);
            families[i].settings = list_settings(&admin, SETTING_LISTS(schema->column_families[i]),
                                                 &families[i].setting_count);
        }
        described.name = client_table_text(&admin, schema->table_name);
        described.families = families;
        described.family_count = schema->n_column_families;
        described.settings = list_settings(&admin, SETTING_LISTS(schema), &described.setting_count);
    }
    return client_admin_result(&admin, schema != NULL, &described, sizeof described);
}
