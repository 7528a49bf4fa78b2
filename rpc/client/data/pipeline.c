#include "rpc/client/data/pipeline.h"

#include <stdlib.h>

#include "base/clock.h"

#define TASK_BYTES_MAX (4 * MIB) /* But for a single record. */

/* A call in flight, or one that this turn is filling. */
struct client_task {
    LIST_ENTRY(client_task) siblings;
    struct client_pipeline *pipeline;
    struct client_shipment shipment;
    uint64_t fresh_deadline_ns; /* For the records that have none. */
    uint64_t deadline_ns;       /* The latest of its runs. */
    bool is_sent;
};

static void pump(struct client_pipeline *pipeline);

/* A later success proves nothing: it may be a Put that a retry takes along. */
static bool has_first_success(const struct client_shipment *shipment,
                              const struct client_answer *answers)
{
    for (size_t i = 0; i < shipment->run_count; answers += shipment->runs[i++].bundle.count)
        if (answers->verdict != CLIENT_THREW)
            return true;
    return false;
}

static uint64_t deadline_of(const struct client_record *record, uint64_t fresh_deadline_ns)
{
    return record->deadline_ns != 0 ? record->deadline_ns : fresh_deadline_ns;
}

static void settle_runs(const struct client_task *task, const struct client_reply *reply,
                        const struct client_fault *fault)
{
    struct client_pipeline *pipeline = task->pipeline;
    const struct client_shipment *shipment = &task->shipment;
    struct arena scratch = { 0 };
    struct client_answer *answers =
        ARENA_NEW(&scratch, struct client_answer, shipment->record_count);
    struct client_fault malformed;
    if (fault == NULL && !client_shipment_read(shipment, reply, pipeline->results, answers)) {
        const char *server = shipment->runs[0].location->address;
        client_fault_format(&malformed, DORSAL_ERROR_PROTOCOL, server,
                            "%s: a reply is malformed or incomplete", server);
        fault = &malformed;
    }
    struct client_attempt attempt = {
        .fault = fault,
        .answers = answers,
        .deadline_ns = task->fresh_deadline_ns,
        .call_made_progress = fault == NULL && has_first_success(shipment, answers),
    };
    for (const struct client_run *run = shipment->runs; run < shipment->runs + shipment->run_count;
         run++) {
        attempt.lane = run->lane;
        attempt.location = run->location;
        attempt.records = buffer_span(&run->bundle.records);
        client_pipeline_settle(pipeline, &attempt);
        attempt.answers += run->bundle.count;
    }
    arena_release(&scratch);
}

static void end_task(struct client_task *task)
{
    struct client_shipment *shipment = &task->shipment;
    for (struct client_run *run = shipment->runs; run < shipment->runs + shipment->run_count;
         run++) {
        run->lane->runs_in_flight--;
        client_location_release(run->location);
        buffer_release(&run->bundle.records);
    }
    LIST_REMOVE(task, siblings);
    task->pipeline->task_count--;
    free(shipment->runs);
    free(task);
}

static void answered(struct client_exchange *exchange, const struct client_reply *reply,
                     const struct client_fault *fault)
{
    struct client_task *task = CONTAINER_OF(exchange, struct client_task, shipment.exchange);
    struct client_pipeline *pipeline = task->pipeline;
    struct client_shipment *shipment = &task->shipment;
    const bool is_acknowledged = fault == NULL && pipeline->succeeded == NULL &&
                                 client_shipment_is_acknowledged(shipment, reply);
    if (!is_acknowledged)
        settle_runs(task, reply, fault);
    for (size_t i = 0; is_acknowledged && i < shipment->run_count; i++)
        client_pipeline_acknowledge(pipeline, &shipment->runs[i]);
    end_task(task);
    pump(pipeline);
}

static void located(struct client_waiter *waiter, const struct client_fault *fault)
{
    struct client_lane *lane = CONTAINER_OF(waiter, struct client_lane, waiter);
    if (fault != NULL) {
        struct buffer queued = client_lane_drain(lane);
        client_pipeline_settle(lane->pipeline,
                               &(struct client_attempt){ .lane = lane,
                                                         .records = buffer_span(&queued),
                                                         .fault = fault,
                                                         .deadline_ns = lane->lookup_deadline_ns });
        buffer_release(&queued);
    }
    pump(lane->pipeline);
}

static bool has_work(const struct client_lane *lane, uint64_t now_ns)
{
    return client_lane_peek(lane) != NULL && lane->resume_ns <= now_ns &&
           lane->waiter.locator == NULL;
}

static bool is_located(const struct client_lane *lane)
{
    return lane->location != NULL && !lane->location->is_stale;
}

static void locate_lanes(struct client_pipeline *pipeline, uint64_t now_ns)
{
    const struct client_region_cache *cache = client_locator_cache(pipeline->locator);
    for (size_t i = 0; i < pipeline->lanes.count; i++) {
        struct client_lane *lane = pipeline->lanes.all[i];
        if (!has_work(lane, now_ns) || is_located(lane) || lane->runs_in_flight > 0)
            continue;
        client_lanes_divide(&pipeline->lanes, lane, cache);
        if (client_lane_peek(lane) == NULL || lane->location != NULL)
            continue;
        const struct client_record *first = client_bundle_first(client_lane_peek(lane));
        lane->waiter.done = located;
        lane->lookup_deadline_ns = client_deadline_ns(&pipeline->connection->policy);
        client_locate(pipeline->locator, (struct client_place){ .row = client_record_row(first) },
                      &lane->waiter, pipeline->connection->policy.rpc_timeout_ms,
                      deadline_of(first, lane->lookup_deadline_ns));
    }
}

/* After a merge, several lanes lead to one region. Only then are other lanes' runs looked at. */
static uint32_t count_tasks_of_region(const struct client_pipeline *pipeline, size_t index)
{
    const struct client_lane *lane = pipeline->lanes.all[index];
    const struct span end_key = index + 1 < pipeline->lanes.count
                                    ? pipeline->lanes.all[index + 1]->start_key
                                    : SPAN_LITERAL("");
    if (span_equal(lane->start_key, lane->location->start_key) &&
        span_equal(end_key, lane->location->end_key))
        return lane->runs_in_flight;
    uint32_t count = 0;
    for (const struct client_task *task = LIST_FIRST(&pipeline->tasks); task != NULL;
         task = LIST_NEXT(task, siblings))
        for (size_t i = 0; i < task->shipment.run_count; i++)
            count += span_equal(task->shipment.runs[i].location->name, lane->location->name);
    return count;
}

/* An unsent task for the lane's server that has room, a new one, or NULL at a limit. */
static struct client_task *task_for(struct client_pipeline *pipeline,
                                    const struct client_lane *lane)
{
    const struct client_bundle *next = client_lane_peek(lane);
    uint32_t at_server = 0;
    struct client_task *task;
    for (task = LIST_FIRST(&pipeline->tasks); task != NULL; task = LIST_NEXT(task, siblings)) {
        const struct client_shipment *shipment = &task->shipment;
        if (strcmp(shipment->runs[0].location->address, lane->location->address) != 0)
            continue;
        at_server++;
        if (!task->is_sent && shipment->record_count + next->count <= CLIENT_CALL_RECORDS_MAX &&
            shipment->bytes + buffer_length(&next->records) <= TASK_BYTES_MAX &&
            shipment->runs[shipment->run_count - 1].lane != lane)
            return task;
    }
    if (at_server >= pipeline->tasks_per_server || pipeline->task_count >= pipeline->tasks_in_total)
        return NULL;
    task = memory_alloc(1, sizeof *task);
    task->pipeline = pipeline;
    task->shipment.exchange.done = answered;
    task->fresh_deadline_ns = client_deadline_ns(&pipeline->connection->policy);
    return task;
}

/* False if a limit forbids it. */
static bool start_run(struct client_pipeline *pipeline, struct client_lane *lane)
{
    struct client_task *task = task_for(pipeline, lane);
    if (task == NULL)
        return false;
    struct client_shipment *shipment = &task->shipment;
    struct client_run run = { .lane = lane, .bundle = client_lane_take(lane) };
    client_pipeline_hold_back(pipeline, &run);
    if (run.bundle.count == 0) {
        if (shipment->run_count == 0)
            free(task);
        return true;
    }
    if (shipment->run_count == 0) {
        LIST_INSERT_HEAD(&pipeline->tasks, task, siblings);
        pipeline->task_count++;
    }
    run.location = client_location_hold(lane->location);
    lane->runs_in_flight++;
    shipment->runs = memory_resize(shipment->runs, shipment->run_count + 1, sizeof run);
    shipment->runs[shipment->run_count++] = run;
    shipment->record_count += run.bundle.count;
    shipment->bytes += buffer_length(&run.bundle.records);
    task->deadline_ns = MAX(task->deadline_ns,
                            deadline_of(client_bundle_first(&run.bundle), task->fresh_deadline_ns));
    return true;
}

static void send_runs(struct client_pipeline *pipeline, uint64_t now_ns)
{
    const size_t first = pipeline->next_lane;
    for (size_t i = 0; i < pipeline->lanes.count; i++) {
        const size_t index = (first + i) % pipeline->lanes.count;
        struct client_lane *lane = pipeline->lanes.all[index];
        while (has_work(lane, now_ns) && is_located(lane) &&
               count_tasks_of_region(pipeline, index) < pipeline->tasks_per_region &&
               start_run(pipeline, lane))
            pipeline->next_lane = index + 1;
    }
    const struct dorsal *connection = pipeline->connection;
    for (struct client_task *task = LIST_FIRST(&pipeline->tasks); task != NULL && !task->is_sent;
         task = LIST_NEXT(task, siblings)) {
        task->is_sent = true;
        client_shipment_send(
            &task->shipment, connection->cluster,
            client_attempt_timeout_ms(&connection->policy, task->deadline_ns, now_ns));
    }
}

static void resume(struct client_timer *timer)
{
    pump(CONTAINER_OF(timer, struct client_pipeline, timer));
}

static void pump(struct client_pipeline *pipeline)
{
    const uint64_t now_ns = clock_monotonic_ns();
    locate_lanes(pipeline, now_ns);
    send_runs(pipeline, now_ns);

    uint64_t resume_ns = UINT64_MAX;
    for (size_t i = 0; i < pipeline->lanes.count; i++) {
        const struct client_lane *lane = pipeline->lanes.all[i];
        if (client_lane_peek(lane) != NULL && lane->resume_ns > now_ns)
            resume_ns = MIN(resume_ns, lane->resume_ns);
    }
    if (resume_ns != UINT64_MAX)
        client_timer_set(&pipeline->connection->cluster->loop, &pipeline->timer, resume_ns, resume);
    pipeline->progressed(pipeline);
}

void client_pipeline_init(struct client_pipeline *pipeline, const char *table)
{
    pipeline->locator = client_locator_hold(&pipeline->connection->cluster->locators, table);
    client_lanes_init(&pipeline->lanes, pipeline);
}

void client_pipeline_add(struct client_pipeline *pipeline, struct span records)
{
    pipeline->unfinished_bytes += records.len;
    client_lanes_add(&pipeline->lanes, records);
    pump(pipeline);
}

void client_pipeline_release(struct client_pipeline *pipeline)
{
    assert(pipeline->unfinished_bytes == 0);
    client_timer_cancel(&pipeline->connection->cluster->loop, &pipeline->timer);
    client_lanes_release(&pipeline->lanes);
    client_kept_rows_release(&pipeline->kept);
    client_locator_release(pipeline->locator);
}

void client_pipeline_abandon(struct client_pipeline *pipeline)
{
    for (struct client_task *task = LIST_FIRST(&pipeline->tasks), *next; task != NULL;
         task = next) {
        next = LIST_NEXT(task, siblings);
        client_exchange_cancel(&task->shipment.exchange);
        end_task(task);
    }
    for (size_t i = 0; i < pipeline->lanes.count; i++) {
        client_waiter_cancel(&pipeline->lanes.all[i]->waiter);
        struct buffer queued = client_lane_drain(pipeline->lanes.all[i]);
        buffer_release(&queued);
    }
    pipeline->unfinished_bytes = 0;
    client_pipeline_release(pipeline);
}
