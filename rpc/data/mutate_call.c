/* ClientService.Mutate: one Put or Delete. */
#include "base/wire.h"
#include "regionstore/row_key.h"
#include "rpc/data/client_service.h"
#include "rpc/data/mutation_parse.h"
#include "rpc/data/request_codec.h"
#include "rpc/data/write_job.h"

struct single_write {
    struct write_job job;
    struct mutation mutation;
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
    call->row_hash = row_hash(span_of_binary(request->mutation->row));
}

static void reply(struct write_job *job)
{
    static const uint8_t processed[] = { WIRE_VARINT(2), true };
    const struct error *error = job->write.mutations[0].error;
    if (error != NULL)
        call_fail(job->call, error);
    else
        call_reply(job->call, span_of(processed, sizeof processed));
}

static bool charge_growth(struct call *call, const struct mutation *mutation, struct error *error)
{
    const Pb__MutateRequest *request = call->request;
    const size_t family_count = call->region == NULL ? 0 : call->region->schema->family_count;
    return call_charge_growth(
        call, mutation_growth_bytes(request->mutation, mutation, family_count), error);
}

static void run(struct call *call)
{
    const Pb__MutateRequest *request = call->request;
    if (request == NULL) {
        call_fail_malformed(call);
        return;
    }
    struct single_write *single = arena_alloc(&call->arena, sizeof *single);
    struct error error;
    const bool is_valid = request->condition != NULL
                              ? error_not_implemented(&error, CONDITION_FEATURE)
                              : mutation_from_proto(request->mutation, &call->request_cells,
                                                    &call->arena, &single->mutation, &error);
    if (!is_valid || !charge_growth(call, &single->mutation, &error)) {
        call_fail(call, &error);
        return;
    }
    single->job = (struct write_job){
        .call = call,
        .region_name = request->region,
        .arena = &call->arena,
        .returned = reply,
        .write = { .mutations = &single->mutation, .mutation_count = 1 },
    };
    write_job_start(&single->job, call->region);
}

const struct call_type mutate_call_type = {
    .method = SPAN_INIT("Mutate"),
    .counter = COUNT_MUTATE_CALLS,
    .has_small_reply = true,
    .prepare = prepare,
    .run = run,
};
