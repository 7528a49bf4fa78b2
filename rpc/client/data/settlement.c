/* What a pipeline does with the records of an attempt that has ended. */
#include <stdio.h>

#include "base/clock.h"
#include "rpc/client/data/pipeline.h"

/* HBase hides a write behind a Delete that it stamped in the same millisecond. */
#define PAUSE_AFTER_DELETE_NS NS_PER_MS

struct settlement {
    struct client_pipeline *pipeline;
    const struct client_attempt *attempt;
    uint64_t now_ns;
    struct buffer again;
    struct client_row_map rows_to_repeat; /* A record of theirs will be sent again. */
    bool has_success;
    bool has_counted_failure;
    bool is_out_of_time; /* For some record. */
    struct client_fault last_retryable;

    /* The last answer's exception, since the next is usually the same. */
    struct span exception;
    struct client_fault thrown;
};

bool client_pipeline_keeps(const struct client_pipeline *pipeline,
                           const struct client_record *record, const struct dorsal_error *error)
{
    const bool may_have_run =
        error->kind == DORSAL_ERROR_UNCERTAIN || error->kind == DORSAL_ERROR_PROTOCOL;
    return pipeline->keeps_failed_rows && !(record->is_unrepeatable && may_have_run);
}

static void fail_record(struct client_pipeline *pipeline, const struct client_record *record,
                        const struct dorsal_error *error)
{
    pipeline->unfinished_bytes -= record->bytes;
    if (client_pipeline_keeps(pipeline, record, error))
        client_kept_rows_add(&pipeline->kept, record);
    pipeline->failed(pipeline, record, error);
}

static void settle_success(struct settlement *settlement, const struct client_record *record,
                           const struct client_answer *answer)
{
    struct client_pipeline *pipeline = settlement->pipeline;
    struct client_lane *lane = settlement->attempt->lane;
    settlement->has_success = true;
    if (record->has_delete)
        lane->resume_ns = MAX(lane->resume_ns, settlement->now_ns + PAUSE_AFTER_DELETE_NS);

    /* The earlier Put would overwrite this one. */
    if (record->kind == CLIENT_RECORD_PUT && settlement->rows_to_repeat.count > 0 &&
        client_row_map_find(&settlement->rows_to_repeat, client_record_row(record)) != NULL) {
        client_record_append(&settlement->again, record);
        return;
    }
    pipeline->unfinished_bytes -= record->bytes;
    if (pipeline->succeeded != NULL)
        pipeline->succeeded(pipeline, record, answer);
}

static const struct client_fault *fault_of(struct settlement *settlement,
                                           const struct client_answer *answer)
{
    if (settlement->exception.ptr == NULL ||
        !span_equal(answer->exception, settlement->exception)) {
        const char *server = settlement->attempt->location->address;
        struct client_exception exception;
        settlement->exception = answer->exception;
        if (client_exception_parse(answer->exception, &exception))
            client_fault_of_exception(&settlement->thrown, server, &exception);
        else
            client_fault_format(&settlement->thrown, DORSAL_ERROR_PROTOCOL, server,
                                "%s: an exception is malformed", server);
    }
    return &settlement->thrown;
}

/* True if the record is to be sent again. */
static bool plan_retry(struct settlement *settlement, struct client_record *record,
                       const struct client_fault *fault, struct dorsal_error *error)
{
    const struct client_attempt *attempt = settlement->attempt;
    const struct client_policy *policy = &settlement->pipeline->connection->policy;
    struct client_lane *lane = attempt->lane;
    if (fault->remedy == CLIENT_RETRY_AT_ONCE && attempt->call_made_progress)
        return true;
    if (fault->remedy != CLIENT_GIVE_UP && !settlement->has_counted_failure) {
        settlement->has_counted_failure = true;
        settlement->last_retryable = *fault;
        client_backoff_count(&lane->backoff,
                             attempt->location == NULL ? NULL : attempt->location->address);
    }
    if (fault->remedy == CLIENT_RELOCATE && attempt->location != NULL)
        client_region_cache_forget(client_locator_cache(settlement->pipeline->locator),
                                   attempt->location);

    if (fault->remedy != CLIENT_GIVE_UP && record->is_unrepeatable && fault->may_have_run &&
        attempt->location != NULL) {
        *error = fault->error;
        error->kind = DORSAL_ERROR_UNCERTAIN;
        snprintf(error->message, sizeof error->message,
                 "%.440s (the write may have been applied, and is not repeated)",
                 fault->error.message);
        return false;
    }
    record->attempts++;
    if (record->deadline_ns == 0)
        record->deadline_ns = attempt->deadline_ns;
    const uint64_t due_ns = client_retry_time_ns(
        policy, fault, MIN(lane->backoff.failures, record->attempts), settlement->now_ns);
    settlement->is_out_of_time |= fault->remedy != CLIENT_GIVE_UP && due_ns >= record->deadline_ns;
    if (!client_may_retry(policy, fault, record->attempts, due_ns < record->deadline_ns, error))
        return false;
    lane->resume_ns = MAX(lane->resume_ns, due_ns);
    return true;
}

static void settle_failure(struct settlement *settlement, struct client_record *record,
                           const struct client_fault *fault)
{
    struct dorsal_error error;
    const bool is_retried = plan_retry(settlement, record, fault, &error);
    if (is_retried)
        client_record_append(&settlement->again, record);
    else
        fail_record(settlement->pipeline, record, &error);
    if ((is_retried || settlement->pipeline->keeps_failed_rows) &&
        settlement->attempt->fault == NULL)
        client_row_map_add(&settlement->rows_to_repeat, client_record_row(record), 0);
}

/*
 * When a region has taken nothing for the attempts or the time that a record gets, those that have
 * waited behind fail too. Otherwise a long queue would go through the backoff once for each call.
 */
static void count_barren_attempt(struct settlement *settlement)
{
    struct client_pipeline *pipeline = settlement->pipeline;
    const struct client_policy *policy = &pipeline->connection->policy;
    struct client_lane *lane = settlement->attempt->lane;
    struct dorsal_error error;
    if ((policy->retries == 0 && !settlement->is_out_of_time) ||
        client_may_retry(policy, &settlement->last_retryable, ++lane->barren_attempts,
                         !settlement->is_out_of_time, &error))
        return;
    struct buffer drained = client_lane_drain(lane);
    struct span queued = buffer_span(&drained);
    for (const struct client_record *record; (record = client_record_take(&queued)) != NULL;)
        fail_record(pipeline, record, &error);
    buffer_release(&drained);
}

void client_pipeline_settle(struct client_pipeline *pipeline, const struct client_attempt *attempt)
{
    struct client_lane *lane = attempt->lane;
    struct settlement settlement = { .pipeline = pipeline,
                                     .attempt = attempt,
                                     .now_ns = clock_monotonic_ns() };
    struct span rest = attempt->records;
    for (size_t i = 0; rest.len > 0; i++) {
        struct client_record *record = client_record_take(&rest);
        if (attempt->fault != NULL)
            settle_failure(&settlement, record, attempt->fault);
        else if (attempt->answers[i].verdict == CLIENT_THREW)
            settle_failure(&settlement, record, fault_of(&settlement, &attempt->answers[i]));
        else
            settle_success(&settlement, record, &attempt->answers[i]);
    }
    client_row_map_release(&settlement.rows_to_repeat);
    client_lane_take_back(lane, buffer_span(&settlement.again));
    buffer_release(&settlement.again);

    if (settlement.has_counted_failure && !settlement.has_success)
        count_barren_attempt(&settlement);
    const bool starts_afresh = !settlement.has_counted_failure || client_lane_peek(lane) == NULL;
    if (starts_afresh)
        lane->backoff.failures = 0;
    if (starts_afresh || settlement.has_success)
        lane->barren_attempts = 0;
}

void client_pipeline_acknowledge(struct client_pipeline *pipeline, const struct client_run *run)
{
    struct client_lane *lane = run->lane;
    pipeline->unfinished_bytes -= buffer_length(&run->bundle.records);
    lane->backoff.failures = lane->barren_attempts = 0;
    if (client_bundle_has(&run->bundle, CLIENT_RECORD_DELETE))
        lane->resume_ns = MAX(lane->resume_ns, clock_monotonic_ns() + PAUSE_AFTER_DELETE_NS);
}

void client_pipeline_hold_back(struct client_pipeline *pipeline, struct client_run *run)
{
    static const struct dorsal_error held_back = {
        .kind = DORSAL_ERROR_ROWS_FAILED,
        .message = "it waits behind an earlier mutation of its row, which failed and is kept",
    };
    if (buffer_length(&pipeline->kept.records) == 0)
        return;
    struct client_bundle free_to_go = { 0 };
    struct span rest = buffer_span(&run->bundle.records);
    for (const struct client_record *record; (record = client_record_take(&rest)) != NULL;) {
        if (client_kept_rows_precede(&pipeline->kept, record))
            fail_record(pipeline, record, &held_back);
        else
            client_bundle_add(&free_to_go, record);
    }
    buffer_release(&run->bundle.records);
    run->bundle = free_to_go;
}
