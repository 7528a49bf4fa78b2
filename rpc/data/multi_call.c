/*
 * ClientService.Multi. It answers as if its actions were taken one after another,
 * except that, as in HBase, a region's Puts and Deletes are put off until its next
 * Increment or Append, so that no Get in between sees them.
 *
 * The call's core goes through the actions in slices, running reads and setting
 * mutations aside. These go to their regions' owners as late as they can, and all
 * regions at once: at the end, or when what comes next could tell the difference.
 * The call rests until they are back.
 */
#include "base/wire.h"
#include "regionstore/delta.h"
#include "regionstore/row_key.h"
#include "rpc/data/client_service.h"
#include "rpc/data/condition_parse.h"
#include "rpc/data/multi.h"
#include "rpc/data/mutation_parse.h"
#include "rpc/data/request_codec.h"
#include "rpc/data/write_charge.h"
#include "rpc/data/write_results.h"
#include "rpc/endpoint/endpoint_call.h"
#include "rpc/metering/meter.h"
#include "rpc/scheduler.h"

#define ACTIONS_MAX 1000000
#define EFFORT_PER_ACTION 4
#define READY_WEIGHT_MAX 256

/* Jobs start in one turn of their owner, and each filter may take it to the match limit. */
#define WEIGHT_OF_FILTER 32

/* Clients before 1.2 cannot resume a Multi, so only the size of a frame limits theirs. */
#define OLD_CLIENT_RESULT_BYTES_MAX (512 * MIB)

static const struct error *keep_action_error(struct call *call, const struct error *error)
{
    struct multi *multi = call->state;
    if (!is_same_error(multi->latest_error, error))
        multi->latest_error = error_keep(error, &call->arena);
    return multi->latest_error;
}

static size_t result_bytes_max(const struct call *call)
{
    const size_t limit = call_server(call)->limits.result_bytes_max;
    return call->connection->client.version < CLIENT_VERSION(1, 2)
               ? MAX(limit, OLD_CLIENT_RESULT_BYTES_MAX)
               : limit;
}

static size_t result_bytes(const struct call *call)
{
    const struct multi *multi = call->state;
    return buffer_length(&call->reply_cells) + multi->inline_result_bytes;
}

/* The error for every action from here on, or NULL while the reply has room. */
static const struct error *check_reply_room(struct call *call, struct multi *multi)
{
    if (multi->too_large == NULL && result_bytes(call) > result_bytes_max(call)) {
        struct error error;
        error_format(&error, ERROR_MULTI_RESULT_TOO_LARGE, "Max size exceeded CellSize: %zu",
                     result_bytes(call));
        multi->too_large = error_keep(&error, &call->arena);
    }
    return multi->too_large;
}

static void reply(struct call *call)
{
    const struct multi *multi = call->state;
    const struct span packed = multi_pack_reply(call, multi);
    for (size_t i = 0; i < multi->part_count; i++)
        arena_release(&multi->parts[i].job_arena);
    call_reply(call, packed);
}

static void run_slice(struct call *call);

static void end_job(struct call *call)
{
    struct multi *multi = call->state;
    if (--multi->open_job_count > 0)
        return;
    for (const struct part *part = multi->first_ready; part != NULL; part = part->next_ready) {
        if (part->job.write.block_bytes != NULL)
            quota_correct(call->connection->core, part->ticket);
        if (part->is_atomic)
            multi->inline_result_bytes += part->job.write.result_bytes;
        else if (part->due_count > 0)
            write_results_add(call, &part->job.write);
    }
    multi->first_ready = NULL;
    multi->ready_weight = 0;
    if (multi->part_index == multi->part_count)
        reply(call);
    else
        scheduler_yield(call, loop_executor(loop_current()), run_slice);
}

static void job_returned(struct write_job *job)
{
    end_job(job->call);
}

/* The call goes on, or is answered, when the last is back. */
static void start_jobs(struct call *call)
{
    struct multi *multi = call->state;
    multi->open_job_count = 1; /* This one waits for all to start. */
    for (struct part *part = multi->first_ready; part != NULL; part = part->next_ready) {
        multi->open_job_count++;
        write_job_start(&part->job, NULL);
    }
    end_job(call);
}

/* Readies a job for the part's unsent mutations, up to that one. */
static void ready_job(struct call *call, struct part *part, size_t end)
{
    struct multi *multi = call->state;
    const size_t room_bytes =
        result_bytes_max(call) - MIN(result_bytes(call), result_bytes_max(call));
    part->job = (struct write_job){
        .call = call,
        .region_name = part->request->region,
        .arena = &part->job_arena,
        .returned = job_returned,
        .write = { .mutations = part->mutations + part->sent_count,
                   .mutation_count = end - part->sent_count,
                   .result_bytes_max = MAX(room_bytes, 1),
                   .block_bytes = write_charge_block_bytes(part->ticket) },
    };
    part->sent_count = end;
    if (part->has_appends)
        part->job.write.is_client_behind = &call->connection->is_far_behind;
    struct error error;
    if (part->is_atomic &&
        !atomic_write_from_proto(&part->job.write, part->condition, &call->arena, &error)) {
        part->error = keep_action_error(call, &error);
        return;
    }
    part->next_ready = NULL;
    *(multi->first_ready == NULL ? &multi->first_ready : &multi->last_ready->next_ready) = part;
    multi->last_ready = part;
    multi->ready_weight +=
        part->condition != NULL && part->condition->filter != NULL ? WEIGHT_OF_FILTER : 1;
}

/* An owner keeps the order of such writes by itself, so they need not wait for each other. */
static bool is_one_row_at_once(const struct part *part)
{
    const Pb__RegionAction *request = part->request;
    for (size_t i = 0; part->is_atomic && i < request->n_action; i++) {
        const Pb__MutationProto *mutation = request->action[i]->mutation;
        if (mutation == NULL || !mutation->has_row ||
            !span_equal(span_of_binary(mutation->row),
                        span_of_binary(request->action[0]->mutation->row)))
            return false;
    }
    return part->is_atomic;
}

static bool admit_part(struct call *call, struct part *part, struct region *region,
                       struct error *error)
{
    const Pb__RegionAction *request = part->request;
    struct quota_demand demand = { 0 };
    for (size_t i = 0; i < request->n_action; i++) {
        if (request->action[i]->mutation != NULL)
            write_charge_demand(&demand, request->action[i]->mutation, request->condition != NULL);
        else
            demand.reads += request->action[i]->get != NULL;
    }
    return quota_admit(call, call->connection->core, region, &demand, &part->ticket, error);
}

static void open_part(struct call *call, struct part *part)
{
    struct multi *multi = call->state;
    const Pb__RegionAction *request = part->request =
        multi->request->regionaction[multi->part_index];
    part->condition =
        multi->request->condition != NULL ? multi->request->condition : request->condition;
    part->is_atomic = request->atomic || part->condition != NULL;
    part->outcomes = ARENA_NEW(&call->arena, struct outcome, request->n_action);
    part->mutations = arena_alloc(&call->arena, request->n_action * sizeof *part->mutations);
    part->is_one_row = is_one_row_at_once(part);
    multi->is_plain &= !part->is_atomic;
    struct error error;
    struct region *region = client_service_find_region(call, request->region, &error);
    const bool counts_actions = call_server(call)->accounting == ACCOUNTING_1_X;
    if (counts_actions)
        call->meter.requests += (uint32_t)request->n_action - (multi->part_index == 0);
    if (region == NULL) {
        part->error = keep_action_error(call, &error);
        return;
    }
    part->region_hash = row_hash(region->info.encoded_name);
    meter_region_requests(call->connection->core, region, counts_actions ? request->n_action : 1);
    if (quotas_are_throttling(call) && !admit_part(call, part, region, &error))
        part->error = keep_action_error(call, &error);
}

static bool must_follow_ready_jobs(const struct multi *multi, const struct part *part)
{
    if (multi->ready_weight >= READY_WEIGHT_MAX)
        return true;
    for (const struct part *ready = multi->first_ready; ready != NULL; ready = ready->next_ready)
        if (ready->region_hash == part->region_hash && !(ready->is_one_row && part->is_one_row))
            return true;
    return false;
}

/* Even in a part that has failed, so that the cells of later parts stay theirs. */
static void set_mutation_aside(struct call *call, struct part *part, const Pb__MutationProto *proto,
                               struct outcome *outcome, int64_t *effort)
{
    struct multi *multi = call->state;
    struct mutation *mutation = &part->mutations[part->mutation_count];
    struct error error;
    const bool is_valid = mutation_from_proto(proto, multi->request->noncegroup,
                                              &call->request_cells, &call->arena, mutation, &error);
    *effort -= mutation->cell_count;
    if (outcome->error != NULL)
        return;
    if (!is_valid) {
        outcome->error = keep_action_error(call, &error);
        return;
    }
    write_charge_cells(part->ticket, mutation);
    outcome->mutation = mutation;
    part->mutation_count++;
    if (mutation->delta != NULL) {
        part->due_count = part->mutation_count;
        part->has_appends |= delta_returns_appended(mutation->delta);
        multi->is_plain = false;
    }
}

static void service_returned(struct endpoint_call *service)
{
    struct call *call = service->call;
    struct multi *multi = call->state;
    struct outcome *outcome = &multi->parts[multi->part_index].outcomes[multi->action_index++];
    outcome->error = service->error;
    outcome->service_result = &service->result;
    multi->inline_result_bytes += service->result.value.len;
    scheduler_yield(call, loop_executor(loop_current()), run_slice);
}

static bool begin_read(struct call *call, const struct part *part, const Pb__Action *action,
                       struct error *error)
{
    struct multi *multi = call->state;
    if (part->is_atomic)
        return error_set(error, ERROR_DO_NOT_RETRY, "Atomic put and/or delete only, not a Get");
    if (action->get == NULL)
        return error_set(error, ERROR_DO_NOT_RETRY, "Unexpected Action type");
    struct region *region = client_service_find_region(call, part->request->region, error);
    multi->read.ticket = part->ticket;
    return region != NULL && row_read_begin(&multi->read, call, region, action->get,
                                            row_hash(span_of_binary(action->get->row)), error);
}

/* False if the call has gone away, and will come back to run_slice. */
static bool advance_read(struct call *call, struct part *part, const Pb__Action *action,
                         struct outcome *outcome, int64_t *effort)
{
    struct multi *multi = call->state;
    if (part->sent_count < part->due_count && !part->is_atomic) {
        ready_job(call, part, part->due_count);
        start_jobs(call);
        return false;
    }
    if (action->service_call != NULL && !part->is_atomic) {
        endpoint_call_start(call, part->request->region, action->service_call, service_returned);
        return false;
    }
    struct error error;
    const enum read_status status = multi->is_reading || begin_read(call, part, action, &error)
                                        ? row_read_continue(&multi->read, call, effort, &error)
                                        : READ_FAILED;
    if (status == READ_FAILED)
        outcome->error = keep_action_error(call, &error);
    outcome->cell_count = multi->read.cell_count;
    outcome->metrics = multi->read.metrics;
    multi->is_reading = read_is_unfinished(status);
    return !read_defer(call, status, &multi->read.scanner, run_slice);
}

/* Likewise. */
static bool advance_action(struct call *call, struct part *part, int64_t *effort)
{
    struct multi *multi = call->state;
    const Pb__Action *action = part->request->action[multi->action_index];
    struct outcome *outcome = &part->outcomes[multi->action_index];
    if (!multi->is_reading)
        outcome->error = part->error != NULL ? part->error : check_reply_room(call, multi);
    if (action->mutation != NULL)
        set_mutation_aside(call, part, action->mutation, outcome, effort);
    else if (outcome->error == NULL && !advance_read(call, part, action, outcome, effort))
        return false;
    if (part->is_atomic)
        part->error = outcome->error;
    multi->action_index++;
    return true;
}

/* False if the jobs must run now: results go into the reply in order, and within its limit. */
static bool close_part(struct call *call, struct part *part)
{
    struct multi *multi = call->state;
    const bool has_results = part->sent_count < part->due_count;
    /* Now, so that the next part is not refused over this one's estimate. */
    quota_correct(call->connection->core, part->ticket);
    if (part->error == NULL && part->sent_count < part->mutation_count)
        ready_job(call, part, part->mutation_count);
    multi->part_index++;
    multi->action_index = 0;
    return !has_results;
}

static void run_slice(struct call *call)
{
    struct multi *multi = call->state;
    for (int64_t effort = scheduler_slice_effort(call); multi->part_index < multi->part_count;
         effort -= EFFORT_PER_ACTION) {
        struct part *part = &multi->parts[multi->part_index];
        if (effort <= 0) {
            scheduler_yield(call, loop_executor(loop_current()), run_slice);
            return;
        }
        if (part->request == NULL) {
            open_part(call, part);
            if (must_follow_ready_jobs(multi, part))
                break;
        } else if (multi->action_index == part->request->n_action) {
            if (!close_part(call, part))
                break;
        } else if (!advance_action(call, part, &effort)) {
            return;
        }
    }
    start_jobs(call);
}

/* Before anything is applied, so that a call that is refused for its size has done nothing. */
static bool charge_growth(struct call *call, const Pb__MultiRequest *request, struct error *error)
{
    size_t bytes = 0;
    for (size_t i = 0; i < request->n_regionaction; i++) {
        const Pb__RegionAction *part = request->regionaction[i];
        struct error reported_later;
        const struct region *region =
            client_service_find_region(call, part->region, &reported_later);
        for (size_t j = 0; region != NULL && j < part->n_action; j++)
            if (part->action[j]->mutation != NULL)
                bytes +=
                    mutation_growth_bytes(part->action[j]->mutation, region->schema->family_count);
    }
    return call_charge_growth(call, bytes, error);
}

/* Read off the wire, so that a request past the limit is refused before it takes any memory. */
static bool check_action_count(struct span in, struct error *error)
{
    if (in.len <= ACTIONS_MAX)
        return true;
    size_t count = 0;
    for (struct wire_field part; count <= ACTIONS_MAX && wire_take_field(&in, &part);) {
        size_t action_count = 0;
        for (struct wire_field field; part.tag == WIRE_BYTES(1) && action_count <= ACTIONS_MAX &&
                                      wire_take_field(&part.bytes, &field);)
            action_count += field.tag == WIRE_BYTES(3);
        count += part.tag == WIRE_BYTES(1) ? MAX(action_count, 1) : 0;
    }
    return count <= ACTIONS_MAX ||
           error_set(error, ERROR_DO_NOT_RETRY, "A Multi's actions are over the limit of %d",
                     ACTIONS_MAX);
}

static void run(struct call *call)
{
    struct error error;
    if (!check_action_count(call->parameter, &error)) {
        call_fail(call, &error);
        return;
    }
    Pb__MultiRequest *request = decode_multi_request(call->parameter, &call->arena);
    if (request == NULL) {
        call_fail_malformed(call);
    } else if (!charge_growth(call, request, &error)) {
        call_fail(call, &error);
    } else {
        struct multi *multi = ARENA_NEW(&call->arena, struct multi, 1);
        multi->request = request;
        multi->is_plain = request->condition == NULL;
        /* A condition on the whole request is an old client's, and is about its first part. */
        multi->part_count =
            multi->is_plain ? request->n_regionaction : MIN(request->n_regionaction, 1);
        multi->parts = ARENA_NEW(&call->arena, struct part, multi->part_count);
        call->state = multi;
        run_slice(call);
    }
}

const struct call_type multi_call_type = {
    .method = SPAN_INIT("Multi"),
    .counter = COUNT_MULTI_CALLS,
    .run = run,
};
