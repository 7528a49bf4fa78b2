/*
 * ClientService.Multi. The call's core goes through the actions in slices,
 * running Gets and setting mutations aside, so that, as in HBase, no Get sees
 * them. Then each region's mutations go to its owner, all regions at once, and
 * the reply is made when the last is back.
 */
#include "base/printable.h"
#include "base/wire.h"
#include "regionstore/row_key.h"
#include "rpc/data/client_service.h"
#include "rpc/data/mutation_parse.h"
#include "rpc/data/request_codec.h"
#include "rpc/data/row_read.h"
#include "rpc/data/write_job.h"
#include "rpc/response.h"
#include "rpc/scheduler.h"

#define ACTIONS_MAX 1000000
#define EFFORT_PER_ACTION 4

/* Clients before 1.2 cannot resume a Multi, so only the size of a frame limits theirs. */
#define OLD_CLIENT_RESULT_BYTES_MAX (512 * MIB)

struct outcome {
    const struct error *error;
    const struct mutation *mutation; /* NULL unless the action was set aside for the owner. */
    uint32_t cell_count;
};

/* One RegionAction. */
struct part {
    const Pb__RegionAction *request;
    const struct error *error; /* Of the whole part. */
    size_t family_count;
    struct outcome *outcomes;
    struct write_job job;
    struct arena job_arena;
};

struct multi {
    struct part *parts;
    size_t part_count;
    size_t part_index;
    size_t action_index;
    bool is_reading;
    struct row_read read;
    const struct error *too_large;
    const struct error *latest_error;
    size_t growth_bytes;
    size_t open_job_count;
};

/* An error is far larger than an action, and actions in a row mostly fail alike, so they share. */
static bool is_same_error(const struct error *earlier, const struct error *error)
{
    return earlier != NULL && earlier->kind == error->kind &&
           strcmp(earlier->message, error->message) == 0;
}

static const struct error *keep_action_error(struct call *call, const struct error *error)
{
    struct multi *multi = call->state;
    if (!is_same_error(multi->latest_error, error))
        multi->latest_error = error_keep(error, &call->arena);
    return multi->latest_error;
}

static Pb__Result *result_of(struct call *call, const Pb__Action *action,
                             const struct outcome *outcome)
{
    static const Pb__Result empty = PB__RESULT__INIT;
    if (outcome->mutation != NULL)
        return (Pb__Result *)&empty;
    return row_read_result(call, action->get->existence_only, outcome->cell_count,
                           call->connection->client.cell_format == CELLS_IN_PROTOBUF);
}

static Pb__RegionActionResult *report_part(struct call *call, const struct part *part)
{
    struct arena *arena = &call->arena;
    Pb__RegionActionResult *report = protobuf_new(&pb__region_action_result__descriptor, arena);
    if (part->error != NULL) {
        report->exception = response_nested_error(part->error, arena);
        return report;
    }
    const size_t count = report->n_resultorexception = part->request->n_action;
    report->resultorexception = arena_alloc(arena, count * sizeof *report->resultorexception);
    Pb__ResultOrException *entries = arena_alloc(arena, count * sizeof *entries);
    const struct error *previous = NULL;
    for (size_t i = 0; i < count; i++) {
        const Pb__Action *action = part->request->action[i];
        const struct outcome *outcome = &part->outcomes[i];
        const struct error *error =
            outcome->mutation != NULL ? outcome->mutation->error : outcome->error;
        entries[i] = (Pb__ResultOrException)PB__RESULT_OR_EXCEPTION__INIT;
        entries[i].has_index = true;
        entries[i].index = action->has_index ? action->index : (uint32_t)i;
        if (error == NULL)
            entries[i].result = result_of(call, action, outcome);
        else if (is_same_error(previous, error))
            entries[i].exception = entries[i - 1].exception;
        else
            entries[i].exception = response_nested_error(error, arena);
        previous = error;
        report->resultorexception[i] = &entries[i];
    }
    return report;
}

static void end_job(struct call *call)
{
    struct multi *multi = call->state;
    if (--multi->open_job_count > 0)
        return;
    Pb__MultiResponse response = PB__MULTI_RESPONSE__INIT;
    response.n_regionactionresult = multi->part_count;
    response.regionactionresult =
        ARENA_NEW(&call->arena, Pb__RegionActionResult *, multi->part_count);
    for (size_t i = 0; i < multi->part_count; i++) {
        response.regionactionresult[i] = report_part(call, &multi->parts[i]);
        arena_release(&multi->parts[i].job_arena);
    }
    call_reply_message(call, &response.base);
}

static void job_returned(struct write_job *job)
{
    end_job(job->call);
}

static void start_jobs(struct call *call)
{
    struct multi *multi = call->state;
    struct error error;
    if (!call_charge_growth(call, multi->growth_bytes, &error)) {
        call_fail(call, &error);
        return;
    }
    multi->open_job_count = 1; /* Holds the reply back until every job has started. */
    for (struct part *part = multi->parts; part < multi->parts + multi->part_count; part++) {
        if (part->job.write.mutation_count == 0)
            continue;
        part->job.call = call;
        part->job.region_name = part->request->region;
        part->job.arena = &part->job_arena;
        part->job.returned = job_returned;
        multi->open_job_count++;
        write_job_start(&part->job, NULL);
    }
    end_job(call);
}

static void open_part(struct call *call, struct part *part, const Pb__RegionAction *request)
{
    part->request = request;
    part->outcomes = ARENA_NEW(&call->arena, struct outcome, request->n_action);
    part->job.write.mutations =
        arena_alloc(&call->arena, request->n_action * sizeof(struct mutation));
    struct error error;
    const bool is_valid =
        (request->condition == NULL || error_not_implemented(&error, CONDITION_FEATURE)) &&
        (!request->atomic || error_not_implemented(&error, "RowMutations"));
    const struct region *region =
        is_valid ? client_service_find_region(call, request->region, &error) : NULL;
    if (region == NULL)
        part->error = error_keep(&error, &call->arena);
    else
        part->family_count = region->schema->family_count;
}

/* The error for every action from here on, or NULL while the reply has room. */
static const struct error *check_reply_room(struct call *call, struct multi *multi)
{
    size_t limit = call_server(call)->limits.result_bytes_max;
    if (call->connection->client.version < CLIENT_VERSION(1, 2))
        limit = MAX(limit, OLD_CLIENT_RESULT_BYTES_MAX);
    if (multi->too_large == NULL && buffer_length(&call->reply_cells) > limit) {
        struct error error;
        error_format(&error, ERROR_MULTI_RESULT_TOO_LARGE, "Max size exceeded CellSize: %zu",
                     buffer_length(&call->reply_cells));
        multi->too_large = error_keep(&error, &call->arena);
    }
    return multi->too_large;
}

/* Even in a part that has failed, so that the cells of later parts stay theirs. */
static void set_mutation_aside(struct call *call, struct part *part, const Pb__MutationProto *proto,
                               struct outcome *outcome, int64_t *effort)
{
    struct multi *multi = call->state;
    struct region_write *write = &part->job.write;
    struct mutation *mutation = &write->mutations[write->mutation_count];
    struct error error;
    const bool is_valid =
        mutation_from_proto(proto, &call->request_cells, &call->arena, mutation, &error);
    *effort -= mutation->cell_count;
    if (outcome->error != NULL)
        return;
    if (is_valid) {
        outcome->mutation = mutation;
        write->mutation_count++;
        multi->growth_bytes += mutation_growth_bytes(proto, mutation, part->family_count);
    } else {
        outcome->error = keep_action_error(call, &error);
    }
}

static bool begin_read(struct call *call, const struct part *part, const Pb__Action *action,
                       struct error *error)
{
    struct multi *multi = call->state;
    if (action->service_call != NULL)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "The coprocessor service %s (ExecService) is not implemented in Dorsal",
                         printable(span_of_text(action->service_call->service_name)).text);
    if (action->get == NULL)
        return error_set(error, ERROR_DO_NOT_RETRY, "Unexpected Action type");
    struct region *region = client_service_find_region(call, part->request->region, error);
    return region != NULL && row_read_begin(&multi->read, call, region, action->get,
                                            row_hash(span_of_binary(action->get->row)), error);
}

static enum read_status advance_action(struct call *call, struct part *part, int64_t *effort)
{
    struct multi *multi = call->state;
    const Pb__Action *action = part->request->action[multi->action_index];
    struct outcome *outcome = &part->outcomes[multi->action_index];
    struct error error;
    enum read_status status = READ_PAUSED;
    if (!multi->is_reading) {
        outcome->error = part->error != NULL ? part->error : check_reply_room(call, multi);
        if (action->mutation != NULL)
            set_mutation_aside(call, part, action->mutation, outcome, effort);
        if (action->mutation != NULL || outcome->error != NULL)
            return READ_DONE;
        if (!begin_read(call, part, action, &error))
            status = READ_FAILED;
    }
    if (status != READ_FAILED)
        status = row_read_continue(&multi->read, call, effort, &error);
    if (status == READ_FAILED)
        outcome->error = keep_action_error(call, &error);
    outcome->cell_count = multi->read.cell_count;
    multi->is_reading = read_is_unfinished(status);
    return status;
}

static void run_slice(struct call *call)
{
    struct multi *multi = call->state;
    const Pb__MultiRequest *request = call->request;
    for (int64_t effort = SLICE_EFFORT; multi->part_index < multi->part_count;
         effort -= EFFORT_PER_ACTION) {
        struct part *part = &multi->parts[multi->part_index];
        if (part->request == NULL)
            open_part(call, part, request->regionaction[multi->part_index]);
        if (multi->action_index == part->request->n_action) {
            multi->part_index++;
            multi->action_index = 0;
            continue;
        }
        const enum read_status status =
            effort > 0 ? advance_action(call, part, &effort) : READ_PAUSED;
        if (read_defer(call, status, &multi->read.scanner, run_slice))
            return;
        multi->action_index++;
    }
    start_jobs(call);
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
    } else if (request->condition != NULL) {
        (void)error_not_implemented(&error, CONDITION_FEATURE);
        call_fail(call, &error);
    } else {
        struct multi *multi = ARENA_NEW(&call->arena, struct multi, 1);
        multi->part_count = request->n_regionaction;
        multi->parts = ARENA_NEW(&call->arena, struct part, multi->part_count);
        call->request = request;
        call->state = multi;
        run_slice(call);
    }
}

const struct call_type multi_call_type = {
    .method = SPAN_INIT("Multi"),
    .counter = COUNT_MULTI_CALLS,
    .run = run,
};
