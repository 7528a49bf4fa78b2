#include "regionstore/condition.h"
#include "rpc/data/multi.h"
#include "rpc/data/reply_codec.h"
#include "rpc/data/write_results.h"
#include "rpc/response.h"

static const Pb__Result empty_result = PB__RESULT__INIT;

static Pb__ResultOrException *add_entries(Pb__RegionActionResult *report, size_t count,
                                          struct arena *arena)
{
    report->n_resultorexception = count;
    report->resultorexception = arena_alloc(arena, count * sizeof *report->resultorexception);
    Pb__ResultOrException *entries = arena_alloc(arena, count * sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        entries[i] = (Pb__ResultOrException)PB__RESULT_OR_EXCEPTION__INIT;
        entries[i].has_index = true;
        entries[i].index = (uint32_t)i;
        report->resultorexception[i] = &entries[i];
    }
    return entries;
}

static void report_success(struct call *call, const Pb__Action *action,
                           const struct outcome *outcome, Pb__ResultOrException *entry)
{
    const bool is_inline = call->connection->client.cell_format == CELLS_IN_PROTOBUF;
    const struct mutation *mutation = outcome->mutation;
    if (mutation != NULL && mutation->delta == NULL) {
        entry->result = (Pb__Result *)&empty_result;
    } else if (mutation != NULL) {
        entry->result = row_read_result(call, false, write_results_count(mutation), is_inline);
    } else if (action->service_call != NULL) {
        entry->service_result =
            protobuf_new(&pb__coprocessor_service_result__descriptor, &call->arena);
        entry->service_result->value = outcome->service_result;
    } else {
        entry->result =
            row_read_result(call, action->get->existence_only, outcome->cell_count, is_inline);
        entry->result->metrics = outcome->metrics;
    }
}

static const struct error *error_of(const struct outcome *outcome)
{
    return outcome->mutation != NULL ? outcome->mutation->error : outcome->error;
}

static void report_batch(struct call *call, const struct part *part, Pb__RegionActionResult *report)
{
    Pb__ResultOrException *entries = add_entries(report, part->request->n_action, &call->arena);
    const struct error *previous = NULL;
    for (size_t i = 0; i < part->request->n_action; i++) {
        const Pb__Action *action = part->request->action[i];
        const struct error *error = error_of(&part->outcomes[i]);
        if (action->has_index)
            entries[i].index = action->index;
        if (error == NULL)
            report_success(call, action, &part->outcomes[i], &entries[i]);
        else if (is_same_error(previous, error))
            entries[i].exception = entries[i - 1].exception;
        else
            entries[i].exception = response_nested_error(error, &call->arena);
        previous = error;
    }
}

/* Where processed goes, and which entries have a Result, are as HBase has them. */
static void report_atomic(struct call *call, const struct multi *multi, const struct part *part,
                          Pb__RegionActionResult *report, Pb__MultiResponse *response)
{
    const bool is_processed = !part->job.write.is_condition_false;
    const bool has_old_condition = multi->request->condition != NULL;
    const size_t count = MAX(part->request->n_action, part->condition == NULL);
    Pb__ResultOrException *entries = add_entries(report, count, &call->arena);
    for (size_t i = 0; part->condition == NULL && i < count; i++)
        entries[i].result = (Pb__Result *)&empty_result;
    Pb__Result *merged = has_old_condition ? NULL : write_results_merge(call, &part->job.write);
    if (merged != NULL)
        entries[0].result = merged;
    if (part->condition != NULL && !has_old_condition && count == 1)
        entries[0].metrics = part->job.write.conditions->metrics;

    report->has_processed = !has_old_condition;
    report->processed = is_processed;
    if (has_old_condition || part->condition == NULL) {
        response->has_processed = true;
        response->processed = is_processed;
    }
}

static bool has_only_successes(const struct multi *multi)
{
    for (const struct part *part = multi->parts; part < multi->parts + multi->part_count; part++) {
        if (part->error != NULL || part->mutation_count < part->request->n_action)
            return false;
        for (size_t i = 0; i < part->mutation_count; i++)
            if (part->mutations[i].error != NULL)
                return false;
    }
    return true;
}

struct span multi_pack_reply(struct call *call, const struct multi *multi)
{
    struct arena *arena = &call->arena;
    if (multi->is_plain && has_only_successes(multi))
        return encode_multi_success(multi->request, arena);

    Pb__MultiResponse response = PB__MULTI_RESPONSE__INIT;
    response.has_processed = response.processed =
        multi->request->condition != NULL && multi->part_count == 0;
    response.n_regionactionresult = multi->part_count;
    response.regionactionresult = ARENA_NEW(arena, Pb__RegionActionResult *, multi->part_count);
    for (size_t i = 0; i < multi->part_count; i++) {
        const struct part *part = &multi->parts[i];
        const struct error *error =
            part->error == NULL && part->is_atomic ? part->job.write.refusal : part->error;
        Pb__RegionActionResult *report = protobuf_new(&pb__region_action_result__descriptor, arena);
        if (error != NULL)
            report->exception = response_nested_error(error, arena);
        else if (part->is_atomic)
            report_atomic(call, multi, part, report, &response);
        else
            report_batch(call, part, report);
        response.regionactionresult[i] = report;
    }
    return protobuf_pack(&response.base, arena);
}
