/* ClientService.Mutate: one Put, Delete, Increment or Append, perhaps under a condition. */
#include "base/wire.h"
#include "regionstore/delta.h"
#include "regionstore/row_key.h"
#include "rpc/data/client_service.h"
#include "rpc/data/condition_parse.h"
#include "rpc/data/mutation_parse.h"
#include "rpc/data/reply_codec.h"
#include "rpc/data/request_codec.h"
#include "rpc/data/row_read.h"
#include "rpc/data/write_charge.h"
#include "rpc/data/write_job.h"
#include "rpc/data/write_results.h"
#include "rpc/metering/meter.h"

struct single_write {
    struct write_job job;
    struct mutation mutation;
    struct quota_ticket *ticket;
};

static void prepare(struct call *call)
{
    const Pb__MutateRequest *request = decode_mutate_request(call->parameter, &call->arena);
    call->request = (void *)request;
    if (request == NULL)
        return;
    /* If there is no such region, the write job finds that out again and reports it. */
    struct error error;
    call->region = client_service_find_region(call, request->region, &error);
    call->written_row = span_of_binary(request->mutation->row);
    call->row_hash = row_hash(call->written_row);
    if (request->mutation->nonce != 0 && call->region != NULL)
        nonce_table_prefetch(call->region->nonces,
                             (struct nonce){ request->nonce_group, request->mutation->nonce });
}

/* NULL unless it is an Increment or an Append, and was made. */
static Pb__Result *take_result(struct call *call, const struct region_write *write)
{
    if (write->mutations->delta == NULL || write->is_condition_false)
        return NULL;
    write_results_add(call, write);
    return row_read_result(call, false, write_results_count(write->mutations),
                           call->connection->client.cell_format == CELLS_IN_PROTOBUF);
}

static void reply_in_full(struct call *call, const struct region_write *write)
{
    Pb__MutateResponse response = PB__MUTATE_RESPONSE__INIT;
    response.result = take_result(call, write);
    response.has_processed = write->condition_count > 0;
    response.processed = !write->is_condition_false;
    response.metrics = write->condition_count > 0 ? write->conditions->metrics : NULL;
    call_reply_message(call, &response.base);
}

static void reply(struct write_job *job)
{
    static const uint8_t processed[] = { WIRE_VARINT(2), true };
    struct call *call = job->call;
    const struct region_write *write = &job->write;
    const struct mutation *mutation = write->mutations;
    quota_correct(call->connection->core, CONTAINER_OF(job, struct single_write, job)->ticket);
    /* Under a false condition, what is wrong with the mutation does not count. */
    if (mutation->error != NULL && !write->is_condition_false) {
        call_fail(call, mutation->error);
    } else if (write->condition_count == 0 && mutation->delta == NULL) {
        call_reply(call, span_of(processed, sizeof processed));
    } else if (write->condition_count == 0 &&
               call->connection->client.cell_format != CELLS_IN_PROTOBUF) {
        write_results_add(call, write);
        call_reply(call, encode_mutate_result(write_results_count(mutation), &call->arena));
    } else {
        reply_in_full(call, write);
    }
}

static bool parse(struct call *call, struct region_write *write, struct error *error)
{
    const Pb__MutateRequest *request = call->request;
    const size_t family_count = call->region == NULL ? 0 : call->region->schema->family_count;
    return call_charge_growth(call, mutation_growth_bytes(request->mutation, family_count),
                              error) &&
           mutation_from_proto(request->mutation, request->nonce_group, &call->request_cells,
                               &call->arena, write->mutations, error) &&
           (request->condition == NULL ||
            atomic_write_from_proto(write, request->condition, &call->arena, error));
}

static bool admit(struct call *call, struct quota_ticket **ticket, struct error *error)
{
    const Pb__MutateRequest *request = call->request;
    *ticket = NULL;
    if (call->region == NULL || !quotas_are_throttling(call))
        return true;
    struct quota_demand demand = { 0 };
    write_charge_demand(&demand, request->mutation, request->condition != NULL);
    return quota_admit(call, call->connection->core, call->region, &demand, ticket, error);
}

static void run(struct call *call)
{
    const Pb__MutateRequest *request = call->request;
    if (request == NULL) {
        call_fail_malformed(call);
        return;
    }
    if (call->region != NULL)
        meter_region_requests(call->connection->core, call->region, 1);
    struct single_write *single = arena_alloc(&call->arena, sizeof *single);
    single->job = (struct write_job){
        .call = call,
        .region_name = request->region,
        .arena = &call->arena,
        .returned = reply,
        .write = { .mutations = &single->mutation, .mutation_count = 1 },
    };
    struct error error;
    if (!admit(call, &single->ticket, &error) || !parse(call, &single->job.write, &error)) {
        quota_correct(call->connection->core, single->ticket);
        call_fail(call, &error);
        return;
    }
    write_charge_cells(single->ticket, &single->mutation);
    single->job.write.block_bytes = write_charge_block_bytes(single->ticket);
    if (single->mutation.delta != NULL && delta_returns_appended(single->mutation.delta))
        single->job.write.is_client_behind = &call->connection->is_far_behind;
    write_job_start(&single->job, call->region);
}

const struct call_type mutate_call_type = {
    .method = SPAN_INIT("Mutate"),
    .counter = COUNT_MUTATE_CALLS,
    .has_small_reply = true,
    .prepare = prepare,
    .run = run,
};
