/* The calls that list and describe tables. */
#include "base/proto/master.pb-c.h"
#include "control/host/name_pattern.h"
#include "control/host/table_name.h"
#include "control/master/namespaces.h"
#include "control/master/schema_change.h"
#include "control/master/services.h"
#include "control/master/table_limits.h"
#include "control/service.h"

enum wanted_state {
    ANY_STATE,
    ONLY_ENABLED,
    ONLY_DISABLED,
};

struct listing {
    const char *namespace;  /* NULL or empty for all. */
    const char *expression; /* NULL for all. */
    bool includes_system_tables;
    enum wanted_state state;
    /* If there are any, they take the place of all the above but the expression. */
    Pb__TableName *const *names;
    size_t name_count;

    struct table **found;
    size_t found_count;
};

static bool is_wanted(const struct listing *listing, const struct table *table)
{
    const struct span namespace = table_namespace(table->name);
    if (listing->namespace != NULL && !span_equal(namespace, span_of_text(listing->namespace)))
        return false;
    if (!listing->includes_system_tables && span_equal(namespace, SPAN_LITERAL(SYSTEM_NAMESPACE)))
        return false;
    return listing->state != (table->is_enabled ? ONLY_DISABLED : ONLY_ENABLED);
}

static bool find_wanted(const struct master *master, struct listing *listing, struct error *error)
{
    const struct table_set *set = &master->tables;
    if (listing->namespace != NULL && listing->namespace[0] == '\0')
        listing->namespace = NULL;
    if (listing->namespace != NULL &&
        namespaces_find(master, span_of_text(listing->namespace), error) == NULL)
        return false;
    for (size_t i = 0; i < set->count; i++)
        if (is_wanted(listing, set->tables[i]))
            listing->found[listing->found_count++] = set->tables[i];
    return true;
}

/* A name may be repeated, so the size of the reply needs a limit of its own. */
static bool find_named(const struct table_set *set, struct listing *listing, struct arena *arena,
                       struct error *error)
{
    size_t reply_bytes = 0;
    for (size_t i = 0; i < listing->name_count; i++) {
        struct span name;
        if (!table_name_read(listing->names[i], arena, &name, error))
            return false;
        struct table *table = table_set_find(set, name);
        if (table != NULL) {
            listing->found[listing->found_count++] = table;
            reply_bytes += table->descriptor.len;
        }
    }
    return reply_bytes <= SERVER_DESCRIPTOR_BYTES_MAX ||
           error_set(error, ERROR_DO_NOT_RETRY, "The descriptors asked for take over %zu bytes",
                     SERVER_DESCRIPTOR_BYTES_MAX);
}

/* As in HBase, a table of the default namespace also goes by "default:name". */
static bool test_table(struct name_pattern *pattern, struct span name, bool *matches,
                       struct error *error)
{
    if (!name_pattern_test(pattern, name, matches, error))
        return false;
    if (*matches || table_qualifier(name).len != name.len)
        return true;
    uint8_t full[sizeof DEFAULT_NAMESPACE + TABLE_QUALIFIER_BYTES_MAX];
    const uint8_t *end = span_put(span_put(full, SPAN_LITERAL(DEFAULT_NAMESPACE ":")), name);
    return name_pattern_test(pattern, span_of(full, (size_t)(end - full)), matches, error);
}

static bool keep_matching(struct listing *listing, struct error *error)
{
    struct name_pattern *pattern = name_pattern_compile(listing->expression, error);
    if (pattern == NULL)
        return false;
    bool is_tested = true;
    size_t kept = 0;
    for (size_t i = 0; is_tested && i < listing->found_count; i++) {
        bool matches;
        is_tested = test_table(pattern, listing->found[i]->name, &matches, error);
        if (is_tested && matches)
            listing->found[kept++] = listing->found[i];
    }
    listing->found_count = kept;
    name_pattern_free(pattern);
    return is_tested;
}

static bool find_tables(const struct master *master, struct listing *listing, struct arena *arena,
                        struct error *error)
{
    const struct table_set *set = &master->tables;
    const bool is_by_name = listing->name_count > 0;
    listing->found =
        ARENA_NEW(arena, struct table *, is_by_name ? listing->name_count : set->count);
    return (is_by_name ? find_named(set, listing, arena, error)
                       : find_wanted(master, listing, error)) &&
           (listing->expression == NULL || keep_matching(listing, error));
}

/* These two return the values of a repeated field, or NULL with the error. */
static Pb__TableName **list_names(const struct master *master, struct listing listing,
                                  size_t *count, struct arena *arena, struct error *error)
{
    if (!find_tables(master, &listing, arena, error))
        return NULL;
    *count = listing.found_count;
    Pb__TableName **names = ARENA_NEW(arena, Pb__TableName *, *count);
    for (size_t i = 0; i < *count; i++)
        names[i] = table_name_message(listing.found[i]->name, arena);
    return names;
}

static Pb__TableSchema **list_descriptors(const struct master *master, struct listing listing,
                                          size_t *count, struct arena *arena, struct error *error)
{
    if (!find_tables(master, &listing, arena, error))
        return NULL;
    *count = listing.found_count;
    Pb__TableSchema **descriptors = ARENA_NEW(arena, Pb__TableSchema *, *count);
    for (size_t i = 0; i < *count; i++)
        descriptors[i] = table_descriptor(listing.found[i], arena);
    return descriptors;
}

TABLES_HANDLER(get_table_names)
{
    const Pb__GetTableNamesRequest *request = (const void *)message;
    const struct listing listing = { .namespace = request->namespace_,
                                     .expression = request->regex,
                                     .includes_system_tables = request->include_sys_tables };
    Pb__GetTableNamesResponse *response =
        protobuf_new(&pb__get_table_names_response__descriptor, arena);
    response->table_names = list_names(context, listing, &response->n_table_names, arena, error);
    return response->table_names == NULL ? NULL : &response->base;
}

TABLES_HANDLER(get_table_descriptors)
{
    const Pb__GetTableDescriptorsRequest *request = (const void *)message;
    const struct listing listing = { .namespace = request->namespace_,
                                     .expression = request->regex,
                                     .includes_system_tables = request->include_sys_tables,
                                     .names = request->table_names,
                                     .name_count = request->n_table_names };
    Pb__GetTableDescriptorsResponse *response =
        protobuf_new(&pb__get_table_descriptors_response__descriptor, arena);
    response->table_schema =
        list_descriptors(context, listing, &response->n_table_schema, arena, error);
    return response->table_schema == NULL ? NULL : &response->base;
}

TABLES_HANDLER(list_names_by_state)
{
    const Pb__ListTableNamesByStateRequest *request = (const void *)message;
    const struct listing listing = { .state = request->is_enabled ? ONLY_ENABLED : ONLY_DISABLED };
    Pb__ListTableNamesByStateResponse *response =
        protobuf_new(&pb__list_table_names_by_state_response__descriptor, arena);
    response->table_names = list_names(context, listing, &response->n_table_names, arena, error);
    return response->table_names == NULL ? NULL : &response->base;
}

TABLES_HANDLER(list_descriptors_by_state)
{
    const Pb__ListTableDescriptorsByStateRequest *request = (const void *)message;
    const struct listing listing = { .state = request->is_enabled ? ONLY_ENABLED : ONLY_DISABLED };
    Pb__ListTableDescriptorsByStateResponse *response =
        protobuf_new(&pb__list_table_descriptors_by_state_response__descriptor, arena);
    response->table_schema =
        list_descriptors(context, listing, &response->n_table_schema, arena, error);
    return response->table_schema == NULL ? NULL : &response->base;
}

TABLES_HANDLER(list_names_by_namespace)
{
    const Pb__ListTableNamesByNamespaceRequest *request = (const void *)message;
    const struct listing listing = { .namespace = request->namespacename,
                                     .includes_system_tables = true };
    Pb__ListTableNamesByNamespaceResponse *response =
        protobuf_new(&pb__list_table_names_by_namespace_response__descriptor, arena);
    response->tablename = list_names(context, listing, &response->n_tablename, arena, error);
    return response->tablename == NULL ? NULL : &response->base;
}

TABLES_HANDLER(list_descriptors_by_namespace)
{
    const Pb__ListTableDescriptorsByNamespaceRequest *request = (const void *)message;
    const struct listing listing = { .namespace = request->namespacename,
                                     .includes_system_tables = true };
    Pb__ListTableDescriptorsByNamespaceResponse *response =
        protobuf_new(&pb__list_table_descriptors_by_namespace_response__descriptor, arena);
    response->tableschema =
        list_descriptors(context, listing, &response->n_tableschema, arena, error);
    return response->tableschema == NULL ? NULL : &response->base;
}

TABLES_HANDLER(get_table_state)
{
    const Pb__GetTableStateRequest *request = (const void *)message;
    struct span name;
    if (!table_name_read(request->table_name, arena, &name, error))
        return NULL;
    const struct table *table = schema_find_table(context, name, error);
    if (table == NULL)
        return NULL;
    Pb__GetTableStateResponse *response =
        protobuf_new(&pb__get_table_state_response__descriptor, arena);
    response->table_state = protobuf_new(&pb__table_state__descriptor, arena);
    response->table_state->state =
        table->is_enabled ? PB__TABLE_STATE__STATE__ENABLED : PB__TABLE_STATE__STATE__DISABLED;
    return &response->base;
}

/* Once an alteration's call has returned, only a region that failed to open is left to update. */
TABLES_HANDLER(get_schema_alter_status)
{
    const struct master *master = context;
    const Pb__GetSchemaAlterStatusRequest *request = (const void *)message;
    struct span name;
    if (!table_name_read(request->table_name, arena, &name, error))
        return NULL;
    const struct table *table = table_set_find(&master->tables, name);
    Pb__GetSchemaAlterStatusResponse *response =
        protobuf_new(&pb__get_schema_alter_status_response__descriptor, arena);
    response->has_total_regions = response->has_yet_to_update_regions = true;
    for (size_t i = 0; table != NULL && table->is_enabled && i < table->region_count; i++) {
        response->total_regions++;
        response->yet_to_update_regions += !table->regions[i]->is_serving;
    }
    return &response->base;
}

struct rpc_service listing_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "GetTableNames", &pb__get_table_names_request__descriptor, get_table_names },
        { "GetTableDescriptors", &pb__get_table_descriptors_request__descriptor,
          get_table_descriptors },
        { "ListTableNamesByState", &pb__list_table_names_by_state_request__descriptor,
          list_names_by_state },
        { "ListTableDescriptorsByState", &pb__list_table_descriptors_by_state_request__descriptor,
          list_descriptors_by_state },
        { "ListTableNamesByNamespace", &pb__list_table_names_by_namespace_request__descriptor,
          list_names_by_namespace },
        { "ListTableDescriptorsByNamespace",
          &pb__list_table_descriptors_by_namespace_request__descriptor,
          list_descriptors_by_namespace },
        { "GetTableState", &pb__get_table_state_request__descriptor, get_table_state },
        { "GetSchemaAlterStatus", &pb__get_schema_alter_status_request__descriptor,
          get_schema_alter_status },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 master };
}
