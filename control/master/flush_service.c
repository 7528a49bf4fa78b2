/* The calls that flush a table. Each replies once its flush is over. */
#include "control/host/flush_service.h"
#include "base/printable.h"
#include "base/proto/master.pb-c.h"
#include "control/host/table_name.h"
#include "control/master/schema_change.h"
#include "control/master/services.h"

#define FLUSH_SIGNATURE "flush-table-proc"
#define FLUSH_TIMEOUT_MS 60000

/* The table's regions, each retained, in the arena. */
static struct region **retain_regions(struct master *master, struct span name, size_t *count,
                                      struct arena *arena, struct error *error)
{
    struct region **regions = NULL;
    master_lock_tables(master);
    const struct table *table = schema_find_enabled_table(master, name, error);
    if (table != NULL) {
        *count = table->region_count;
        regions = ARENA_NEW(arena, struct region *, *count);
        for (size_t i = 0; i < *count; i++)
            region_retain(regions[i] = table->regions[i]);
    }
    master_unlock_tables(master);
    return regions;
}

/* A region that a split or a merge closes meanwhile is flushed by that. */
static bool flush_regions_of(struct master *master, struct span table, struct families families,
                             struct arena *arena, struct error *error)
{
    size_t count;
    struct region **regions = retain_regions(master, table, &count, arena, error);
    if (regions == NULL)
        return false;
    bool is_flushed = true;
    for (size_t i = 0; i < count; i++) {
        is_flushed = is_flushed && host_flush_families(master->host, regions[i], families, error);
        region_release(regions[i]);
    }
    return is_flushed;
}

HANDLER(flush_table)
{
    struct master *master = context;
    const Pb__FlushTableRequest *request = (const void *)message;
    const struct families families = { request->column_family, request->n_column_family };
    struct span table;
    if (!table_name_read(request->table_name, arena, &table, error) ||
        !flush_regions_of(master, table, families, arena, error))
        return NULL;
    Pb__FlushTableResponse *response = protobuf_new(&pb__flush_table_response__descriptor, arena);
    /* A flush makes no edit of meta, so it borrows the id of one that has finished too. */
    response->has_proc_id = true;
    response->proc_id = (uint64_t)master->catalog.last_edit_ms;
    return &response->base;
}

static bool check_signature(const Pb__ProcedureDescription *procedure, struct error *error)
{
    const char *signature = procedure == NULL ? "" : procedure->signature;
    return strcmp(signature, FLUSH_SIGNATURE) == 0 ||
           error_set(error, ERROR_DO_NOT_RETRY, "The procedure '%s' is not implemented in Dorsal",
                     printable(span_of_text(signature)).text);
}

/* They are the value of the property "family", with commas between. */
static struct families families_of(const Pb__ProcedureDescription *procedure, struct arena *arena)
{
    char *list = NULL;
    for (size_t i = 0; i < procedure->n_configuration; i++)
        if (strcmp(procedure->configuration[i]->name, "family") == 0)
            list = procedure->configuration[i]->value;
    ProtobufCBinaryData *names = ARENA_NEW(arena, ProtobufCBinaryData, FAMILIES_MAX);
    size_t count = 0;
    while (list != NULL && list[0] != '\0' && count < FAMILIES_MAX)
        names[count++] = binary_of_span(span_of_text(strsep(&list, ",")));
    return (struct families){ names, count };
}

/* How clients before 2.6 flush a table. */
HANDLER(exec_procedure)
{
    const Pb__ProcedureDescription *procedure =
        ((const Pb__ExecProcedureRequest *)message)->procedure;
    const struct span table = span_of_text(procedure->instance == NULL ? "" : procedure->instance);
    if (!check_signature(procedure, error) ||
        !flush_regions_of(context, table, families_of(procedure, arena), arena, error))
        return NULL;
    Pb__ExecProcedureResponse *response =
        protobuf_new(&pb__exec_procedure_response__descriptor, arena);
    response->has_expected_timeout = true;
    response->expected_timeout = FLUSH_TIMEOUT_MS;
    return &response->base;
}

/* It queues behind every flush that came before it. */
HANDLER(is_procedure_done)
{
    if (!check_signature(((const Pb__IsProcedureDoneRequest *)message)->procedure, error))
        return NULL;
    Pb__IsProcedureDoneResponse *response =
        protobuf_new(&pb__is_procedure_done_response__descriptor, arena);
    response->has_done = response->done = true;
    return &response->base;
}

struct rpc_service table_flush_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "FlushTable", &pb__flush_table_request__descriptor, flush_table },
        { "ExecProcedure", &pb__exec_procedure_request__descriptor, exec_procedure },
        { "IsProcedureDone", &pb__is_procedure_done_request__descriptor, is_procedure_done },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 master };
}
