#include "rpc/endpoint/mutate_rows.h"

#include "base/proto/endpoints.pb-c.h"
#include "regionstore/delta.h"
#include "rpc/data/client_service.h"
#include "rpc/data/condition_parse.h"
#include "rpc/data/mutation_parse.h"
#include "rpc/data/write_job.h"

static void reply(struct write_job *job)
{
    struct endpoint_call *endpoint = job->call->state;
    Pb__MutateRowsResponse response = PB__MUTATE_ROWS_RESPONSE__INIT;
    response.has_processed = true;
    response.processed = !job->write.is_condition_false;
    if (job->write.refusal != NULL)
        endpoint_call_fail(endpoint, job->write.refusal);
    else
        endpoint_call_reply(endpoint, protobuf_pack(&response.base, job->arena));
}

static bool parse_mutations(const Pb__MutateRowsRequest *request, const struct region *region,
                            struct region_write *write, struct arena *arena, struct error *error)
{
    write->mutation_count = request->n_mutation_request;
    write->mutations = ARENA_NEW(arena, struct mutation, write->mutation_count);
    for (size_t i = 0; i < write->mutation_count; i++) {
        struct mutation *mutation = &write->mutations[i];
        /* If the first row is elsewhere the region may have split, so the client looks again. */
        if (!mutation_from_proto(request->mutation_request[i], 0, &(struct span){ 0 }, arena,
                                 mutation, error) ||
            !region_check_row(region, mutation->row,
                              i == 0 ? ERROR_WRONG_REGION : ERROR_DO_NOT_RETRY, error))
            return false;
        if (mutation->delta != NULL)
            mutation->delta->returns_cells = false;
    }
    return true;
}

static bool parse_conditions(const Pb__MutateRowsRequest *request, struct region_write *write,
                             struct arena *arena, struct error *error)
{
    write->condition_count = request->n_condition;
    write->conditions = ARENA_NEW(arena, struct condition, write->condition_count);
    for (size_t i = 0; i < write->condition_count; i++)
        if (!endpoint_condition_from_proto(request->condition[i], arena, &write->conditions[i],
                                           error))
            return false;
    return true;
}

static void run(struct endpoint_call *endpoint)
{
    struct call *call = endpoint->call;
    const Pb__MutateRowsRequest *request = endpoint_call_unpack(
        endpoint, &pb__mutate_rows_request__descriptor, span_of_binary(endpoint->request->request));
    if (request == NULL)
        return;
    struct write_job *job = arena_alloc(&call->arena, sizeof *job);
    *job = (struct write_job){
        .call = call,
        .region_name = endpoint->region_name,
        .arena = &call->arena,
        .returned = reply,
        .write = { .is_atomic = true, .nonce = { request->nonce_group, request->nonce } },
    };
    struct error error;
    struct region *region = client_service_find_region(call, endpoint->region_name, &error);
    size_t growth_bytes = 0;
    for (size_t i = 0; region != NULL && i < request->n_mutation_request; i++)
        growth_bytes +=
            mutation_growth_bytes(request->mutation_request[i], region->schema->family_count);
    if (region != NULL && call_charge_growth(call, growth_bytes, &error) &&
        parse_mutations(request, region, &job->write, &call->arena, &error) &&
        parse_conditions(request, &job->write, &call->arena, &error))
        write_job_start(job, region);
    else
        endpoint_call_fail(endpoint, &error);
}

const struct endpoint_method mutate_rows_method = {
    .service = "MultiRowMutationService",
    .name = "MutateRows",
    .response_type =
        "org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos$MutateRowsResponse",
    .run = run,
};
