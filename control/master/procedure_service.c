/* The calls that change tables and their regions. */
#include "base/proto/admin.pb-c.h"
#include "base/proto/master.pb-c.h"
#include "control/host/region_size.h"
#include "control/host/table_name.h"
#include "control/master/procedure.h"
#include "control/master/reshape.h"
#include "control/master/schema_change.h"
#include "control/master/table_alteration.h"

PROCEDURE_HANDLER(create_table, CreateTable)
{
    struct span name;
    return table_name_read(request->table_schema->table_name, arena, &name, error) &&
           table_name_check_not_reserved(name, error) &&
           schema_create_table(master, request->table_schema, request->split_keys,
                               request->n_split_keys, error);
}

PROCEDURE_HANDLER(disable_table, DisableTable)
{
    struct span name;
    return table_name_read(request->table_name, arena, &name, error) &&
           schema_disable_table(master, name, error);
}

PROCEDURE_HANDLER(enable_table, EnableTable)
{
    struct span name;
    return table_name_read(request->table_name, arena, &name, error) &&
           schema_enable_table(master, name, error);
}

PROCEDURE_HANDLER(delete_table, DeleteTable)
{
    struct span name;
    if (!table_name_read(request->table_name, arena, &name, error) ||
        !schema_delete_table(master, name, error))
        return false;
    master_tell_of_deletion(master, name, false);
    return true;
}

PROCEDURE_HANDLER(truncate_table, TruncateTable)
{
    struct span name;
    return table_name_read(request->tablename, arena, &name, error) &&
           schema_truncate_table(master, name, request->preservesplits, error);
}

static bool alter(struct master *master, const Pb__TableName *table, struct alteration alteration,
                  struct arena *arena, struct error *error)
{
    struct span name;
    return table_name_read(table, arena, &name, error) &&
           table_alter(master, name, &alteration, error);
}

PROCEDURE_HANDLER(modify_table, ModifyTable)
{
    const struct alteration alteration = { request->reopen_regions ? ALTER_TABLE
                                                                   : ALTER_TABLE_LAZILY,
                                           .descriptor = request->table_schema };
    return alter(master, request->table_name, alteration, arena, error);
}

PROCEDURE_HANDLER(add_column, AddColumn)
{
    const struct alteration alteration = { ALTER_ADD_FAMILY, .family = request->column_families };
    return alter(master, request->table_name, alteration, arena, error);
}

PROCEDURE_HANDLER(modify_column, ModifyColumn)
{
    const struct alteration alteration = { ALTER_MODIFY_FAMILY,
                                           .family = request->column_families };
    return alter(master, request->table_name, alteration, arena, error);
}

PROCEDURE_HANDLER(delete_column, DeleteColumn)
{
    Pb__ColumnFamilySchema family = PB__COLUMN_FAMILY_SCHEMA__INIT;
    family.name = request->column_name;
    const struct alteration alteration = { ALTER_DELETE_FAMILY, .family = &family };
    return alter(master, request->table_name, alteration, arena, error);
}

PROCEDURE_HANDLER(split_table_region, SplitTableRegion)
{
    const struct region_info parent = region_info_of_message(request->region_info, arena);
    return reshape_split(master, parent.encoded_name, span_of_binary(request->split_row), error);
}

PROCEDURE_HANDLER(merge_table_regions, MergeTableRegions)
{
    struct span *names = ARENA_NEW(arena, struct span, request->n_region);
    for (size_t i = 0; i < request->n_region; i++)
        names[i] = encoded_name_of_specifier(request->region[i]);
    return reshape_merge(master, names, request->n_region, request->forcible, error);
}

HANDLER(merge_for_old_client)
{
    const Pb__DorsalDispatchMergingRegionsRequest *request = (const void *)message;
    const struct span names[] = { encoded_name_of_specifier(request->region_a),
                                  encoded_name_of_specifier(request->region_b) };
    return reshape_merge(context, names, COUNT_OF(names), request->forcible, error)
               ? protobuf_new(&pb__dorsal_dispatch_merging_regions_response__descriptor, arena)
               : NULL;
}

/* Such a client asks this of each region of a table, so one that has no middle is no error. */
HANDLER(split_for_old_client)
{
    struct master *master = context;
    const Pb__DorsalSplitRegionRequest *request = (const void *)message;
    const struct span name = encoded_name_of_specifier(request->region);
    struct region *region = host_retain_region(master->host, name, error);
    if (region == NULL)
        return NULL;
    struct span row = span_of_binary(request->split_point);
    const bool is_well =
        (row.len > 0 || (store_flush(master->host->store, region, error) &&
                         region_middle_row(master->host->store, region, arena, &row, error))) &&
        (row.len == 0 || reshape_split(master, name, row, error));
    region_release(region);
    return is_well ? protobuf_new(&pb__dorsal_split_region_response__descriptor, arena) : NULL;
}

struct rpc_service reshape_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "SplitRegion", &pb__split_table_region_request__descriptor, split_table_region },
        { "MergeTableRegions", &pb__merge_table_regions_request__descriptor, merge_table_regions },
        { "DispatchMergingRegions", &pb__dorsal_dispatch_merging_regions_request__descriptor,
          merge_for_old_client },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 master };
}

struct rpc_service region_split_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "SplitRegion", &pb__dorsal_split_region_request__descriptor, split_for_old_client },
    };
    return (struct rpc_service){ ADMIN_SERVICE_NAME, methods, COUNT_OF(methods), executor, master };
}

struct rpc_service procedure_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "CreateTable", &pb__create_table_request__descriptor, create_table },
        { "DisableTable", &pb__disable_table_request__descriptor, disable_table },
        { "EnableTable", &pb__enable_table_request__descriptor, enable_table },
        { "DeleteTable", &pb__delete_table_request__descriptor, delete_table },
        { "truncateTable", &pb__truncate_table_request__descriptor, truncate_table },
        { "ModifyTable", &pb__modify_table_request__descriptor, modify_table },
        { "AddColumn", &pb__add_column_request__descriptor, add_column },
        { "ModifyColumn", &pb__modify_column_request__descriptor, modify_column },
        { "DeleteColumn", &pb__delete_column_request__descriptor, delete_column },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 master };
}
