/*
 * The calls that change tables and their regions. To HBase's clients each is a procedure, whose id
 * they poll. Here it has finished by the time they get the id, which is the
 * timestamp of its edit of meta; so a restart forgets no procedure.
 */
#include "base/proto/master.pb-c.h"
#include "control/master/reshape.h"
#include "control/master/schema_change.h"
#include "control/master/services.h"
#include "control/master/table_name.h"
#include "control/service.h"

/* The id of the procedure that an earlier try of this call ran, or 0. */
static uint64_t find_procedure(struct master *master, struct nonce nonce)
{
    uint64_t id = 0;
    master_lock_tables(master);
    for (size_t i = 0; id == 0 && nonce.value != 0 && i < NONCES_REMEMBERED; i++) {
        const struct finished_procedure *procedure = &master->recent_procedures[i];
        if (procedure->nonce.value == nonce.value && procedure->nonce.group == nonce.group)
            id = procedure->id;
    }
    master_unlock_tables(master);
    return id;
}

static uint64_t remember_procedure(struct master *master, struct nonce nonce)
{
    const uint64_t id = (uint64_t)master->catalog.last_edit_ms;
    master_lock_tables(master);
    master->recent_procedures[master->procedure_count++ % NONCES_REMEMBERED] =
        (struct finished_procedure){ nonce, id };
    master_unlock_tables(master);
    return id;
}

HANDLER(create_table)
{
    const Pb__CreateTableRequest *request = (const void *)message;
    const struct nonce nonce = { request->nonce_group, request->nonce };
    Pb__CreateTableResponse *response = protobuf_new(&pb__create_table_response__descriptor, arena);
    response->has_proc_id = true;
    response->proc_id = find_procedure(context, nonce);
    if (response->proc_id != 0)
        return &response->base;
    if (!schema_create_table(context, request->table_schema, request->split_keys,
                             request->n_split_keys, error))
        return NULL;
    response->proc_id = remember_procedure(context, nonce);
    return &response->base;
}

/* The procedure's id, or 0 with the error. */
static uint64_t change_table(struct master *master, table_change *change,
                             const Pb__TableName *table, struct nonce nonce, struct arena *arena,
                             struct error *error)
{
    const uint64_t earlier = find_procedure(master, nonce);
    if (earlier != 0)
        return earlier;
    struct span name;
    if (!table_name_read(table, arena, &name, error) || !change(master, name, error))
        return 0;
    return remember_procedure(master, nonce);
}

HANDLER(disable_table)
{
    const Pb__DisableTableRequest *request = (const void *)message;
    const struct nonce nonce = { request->nonce_group, request->nonce };
    Pb__DisableTableResponse *response =
        protobuf_new(&pb__disable_table_response__descriptor, arena);
    response->has_proc_id = true;
    response->proc_id =
        change_table(context, schema_disable_table, request->table_name, nonce, arena, error);
    return response->proc_id == 0 ? NULL : &response->base;
}

HANDLER(enable_table)
{
    const Pb__EnableTableRequest *request = (const void *)message;
    const struct nonce nonce = { request->nonce_group, request->nonce };
    Pb__EnableTableResponse *response = protobuf_new(&pb__enable_table_response__descriptor, arena);
    response->has_proc_id = true;
    response->proc_id =
        change_table(context, schema_enable_table, request->table_name, nonce, arena, error);
    return response->proc_id == 0 ? NULL : &response->base;
}

HANDLER(delete_table)
{
    const Pb__DeleteTableRequest *request = (const void *)message;
    const struct nonce nonce = { request->nonce_group, request->nonce };
    Pb__DeleteTableResponse *response = protobuf_new(&pb__delete_table_response__descriptor, arena);
    response->has_proc_id = true;
    response->proc_id =
        change_table(context, schema_delete_table, request->table_name, nonce, arena, error);
    return response->proc_id == 0 ? NULL : &response->base;
}

HANDLER(split_region)
{
    const Pb__SplitTableRegionRequest *request = (const void *)message;
    const struct nonce nonce = { request->nonce_group, request->nonce };
    Pb__SplitTableRegionResponse *response =
        protobuf_new(&pb__split_table_region_response__descriptor, arena);
    response->has_proc_id = true;
    response->proc_id = find_procedure(context, nonce);
    if (response->proc_id != 0)
        return &response->base;
    const struct region_info parent = region_info_of_message(request->region_info, arena);
    if (!reshape_split(context, parent.encoded_name, span_of_binary(request->split_row), error))
        return NULL;
    response->proc_id = remember_procedure(context, nonce);
    return &response->base;
}

HANDLER(merge_regions)
{
    const Pb__MergeTableRegionsRequest *request = (const void *)message;
    const struct nonce nonce = { request->nonce_group, request->nonce };
    Pb__MergeTableRegionsResponse *response =
        protobuf_new(&pb__merge_table_regions_response__descriptor, arena);
    response->has_proc_id = true;
    response->proc_id = find_procedure(context, nonce);
    if (response->proc_id != 0)
        return &response->base;
    struct span *names = ARENA_NEW(arena, struct span, request->n_region);
    for (size_t i = 0; i < request->n_region; i++)
        names[i] = encoded_name_of_specifier(request->region[i]);
    if (!reshape_merge(context, names, request->n_region, request->forcible, error))
        return NULL;
    response->proc_id = remember_procedure(context, nonce);
    return &response->base;
}

struct rpc_service reshape_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "SplitRegion", &pb__split_table_region_request__descriptor, split_region },
        { "MergeTableRegions", &pb__merge_table_regions_request__descriptor, merge_regions },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 master };
}

struct rpc_service procedure_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "CreateTable", &pb__create_table_request__descriptor, create_table },
        { "DisableTable", &pb__disable_table_request__descriptor, disable_table },
        { "EnableTable", &pb__enable_table_request__descriptor, enable_table },
        { "DeleteTable", &pb__delete_table_request__descriptor, delete_table },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 master };
}
