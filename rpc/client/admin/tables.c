/* Listing tables, and the calls that take only a table's name. */
#include "base/proto/admin.pb-c.h"
#include "base/proto/master.pb-c.h"
#include "rpc/client/admin/ask.h"

static bool list_names(struct client_admin *admin, const char *namespace_name,
                       Pb__TableName ***names, size_t *count)
{
    if (namespace_name == NULL) {
        Pb__GetTableNamesRequest request = PB__GET_TABLE_NAMES_REQUEST__INIT;
        const Pb__GetTableNamesResponse *found = client_ask_master(
            admin, "GetTableNames", &request.base, &pb__get_table_names_response__descriptor);
        if (found == NULL)
            return false;
        *names = found->table_names;
        *count = found->n_table_names;
        return true;
    }
    Pb__ListTableNamesByNamespaceRequest request = PB__LIST_TABLE_NAMES_BY_NAMESPACE_REQUEST__INIT;
    request.namespacename = (char *)namespace_name;
    const Pb__ListTableNamesByNamespaceResponse *found =
        client_ask_master(admin, "ListTableNamesByNamespace", &request.base,
                          &pb__list_table_names_by_namespace_response__descriptor);
    if (found == NULL)
        return false;
    *names = found->tablename;
    *count = found->n_tablename;
    return true;
}

struct dorsal_names *dorsal_list_tables(struct dorsal *connection, const char *namespace_name,
                                        struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__TableName **names = NULL;
    size_t count = 0;
    const bool succeeded = list_names(&admin, namespace_name, &names, &count);
    const char **items = ARENA_NEW(&admin.arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        items[i] = client_table_text(&admin, names[i]);
    return client_admin_result(&admin, succeeded, &(struct dorsal_names){ items, count },
                               sizeof(struct dorsal_names));
}

bool dorsal_is_table_enabled(struct dorsal *connection, const char *table, bool *is_enabled,
                             struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__GetTableStateRequest request = PB__GET_TABLE_STATE_REQUEST__INIT;
    request.table_name = client_table_name(&admin, table);
    const Pb__GetTableStateResponse *found =
        request.table_name == NULL ? NULL
                                   : client_ask_master(&admin, "GetTableState", &request.base,
                                                       &pb__get_table_state_response__descriptor);
    if (found != NULL)
        *is_enabled = found->table_state->state == PB__TABLE_STATE__STATE__ENABLED;
    return client_admin_end(&admin, found != NULL);
}

bool dorsal_enable_table(struct dorsal *connection, const char *table, struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__EnableTableRequest request = PB__ENABLE_TABLE_REQUEST__INIT;
    request.table_name = client_table_name(&admin, table);
    return client_admin_end(&admin,
                            request.table_name != NULL &&
                                client_run_procedure(&admin, "EnableTable", &request.base,
                                                     &pb__enable_table_response__descriptor));
}

bool dorsal_disable_table(struct dorsal *connection, const char *table, struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__DisableTableRequest request = PB__DISABLE_TABLE_REQUEST__INIT;
    request.table_name = client_table_name(&admin, table);
    return client_admin_end(&admin,
                            request.table_name != NULL &&
                                client_run_procedure(&admin, "DisableTable", &request.base,
                                                     &pb__disable_table_response__descriptor));
}

bool dorsal_delete_table(struct dorsal *connection, const char *table, struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__DeleteTableRequest request = PB__DELETE_TABLE_REQUEST__INIT;
    request.table_name = client_table_name(&admin, table);
    return client_admin_end(&admin,
                            request.table_name != NULL &&
                                client_run_procedure(&admin, "DeleteTable", &request.base,
                                                     &pb__delete_table_response__descriptor));
}

bool dorsal_truncate_table(struct dorsal *connection, const char *table, bool keeps_splits,
                           struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__TruncateTableRequest request = PB__TRUNCATE_TABLE_REQUEST__INIT;
    request.tablename = client_table_name(&admin, table);
    request.has_preservesplits = true;
    request.preservesplits = keeps_splits;
    return client_admin_end(&admin,
                            request.tablename != NULL &&
                                client_run_procedure(&admin, "truncateTable", &request.base,
                                                     &pb__truncate_table_response__descriptor));
}

bool dorsal_flush_table(struct dorsal *connection, const char *table, struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__FlushTableRequest request = PB__FLUSH_TABLE_REQUEST__INIT;
    request.table_name = client_table_name(&admin, table);
    return client_admin_end(&admin,
                            request.table_name != NULL &&
                                client_run_procedure(&admin, "FlushTable", &request.base,
                                                     &pb__flush_table_response__descriptor));
}

bool dorsal_compact_table(struct dorsal *connection, const char *table, bool is_major,
                          struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    struct dorsal_table handle;
    Pb__RegionSpecifier region;
    Pb__CompactRegionRequest request = PB__COMPACT_REGION_REQUEST__INIT;
    request.region = &region;
    request.has_major = true;
    request.major = is_major;
    return client_admin_end(&admin, client_table_init(&handle, connection, table, error) &&
                                        client_ask_each_region(&admin, handle.name, "CompactRegion",
                                                               &request.base, &region));
}
