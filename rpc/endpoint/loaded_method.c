#include "rpc/endpoint/loaded_method.h"

#include "base/printable.h"
#include "rpc/data/write_job.h"
#include "rpc/endpoint/endpoint_scan.h"
#include "rpc/scheduler.h"

struct loaded_call {
    struct endpoint_scan scan; /* First, since it is the endpoint call's state. */
    struct dorsal_call handle;
    dorsal_step *next;

    /* What the last step has asked for. */
    unsigned request_count; /* Over 1 during a scan, if its visitor has asked too. */
    void (*carry_out)(struct loaded_call *loaded);
    struct span bytes;
    dorsal_visitor *visit;
    struct write_job job;
};

static struct loaded_call *loaded_of(struct dorsal_call *handle)
{
    return CONTAINER_OF(handle, struct loaded_call, handle);
}

static struct arena *arena_of(const struct loaded_call *loaded)
{
    return &loaded->scan.endpoint->call->arena;
}

static struct dorsal_bytes bytes_of(struct span span)
{
    return (struct dorsal_bytes){ span.ptr, span.len };
}

static struct span keep(const struct loaded_call *loaded, struct dorsal_bytes bytes)
{
    return arena_copy(arena_of(loaded), span_of(bytes.data, bytes.size));
}

static void describe_fault(const struct loaded_call *loaded, const char *fault, struct error *error)
{
    const struct endpoint_method *method = loaded->scan.endpoint->method;
    error_format(error, ERROR_DO_NOT_RETRY, "%s.%s: %s", method->service, method->name, fault);
}

static void blame(const struct loaded_call *loaded, const char *fault)
{
    struct error error;
    describe_fault(loaded, fault, &error);
    endpoint_call_fail(loaded->scan.endpoint, &error);
}

static void run_step(struct call *call)
{
    struct endpoint_call *endpoint = call->state;
    struct loaded_call *loaded = endpoint->state;
    struct error error;
    if (!endpoint_call_check_wanted(endpoint, &error)) {
        endpoint_call_fail(endpoint, &error);
        return;
    }
    loaded->request_count = 0;
    loaded->next(&loaded->handle);
    if (loaded->request_count == 1)
        loaded->carry_out(loaded);
    else
        blame(loaded, "a step must call exactly one of reply, fail, scan and put");
}

static void end_step(struct endpoint_call *endpoint, const struct error *failure)
{
    if (failure != NULL)
        endpoint_call_fail(endpoint, failure);
    else
        scheduler_yield(endpoint->call, loop_executor(loop_current()), run_step);
}

static void carry_out_reply(struct loaded_call *loaded)
{
    endpoint_call_reply(loaded->scan.endpoint, loaded->bytes);
}

static void carry_out_failure(struct loaded_call *loaded)
{
    blame(loaded, printable(loaded->bytes).text);
}

/* For a scan or a put. False once it has failed the call. */
static bool check_region_and_next(const struct loaded_call *loaded)
{
    if (loaded->scan.endpoint->region_name == NULL)
        blame(loaded, "a method of the server has no region to scan or to put into");
    else if (loaded->next == NULL)
        blame(loaded, "a scan or a put needs a next step");
    else
        return true;
    return false;
}

static enum scan_verdict take(struct endpoint_scan *scan, const struct cell *cell, int64_t *effort,
                              struct error *error)
{
    (void)effort;
    struct loaded_call *loaded = CONTAINER_OF(scan, struct loaded_call, scan);
    if (cell == NULL)
        return VERDICT_GO_ON;
    const struct dorsal_endpoint_cell shown = { bytes_of(cell->row), bytes_of(cell->family),
                                                bytes_of(cell->qualifier), bytes_of(cell->value),
                                                cell->timestamp };
    const bool goes_on = loaded->visit(&loaded->handle, &shown);
    if (loaded->request_count == 1)
        return goes_on ? VERDICT_GO_ON : VERDICT_STOP;
    describe_fault(loaded, "a visitor must call none of reply, fail, scan and put", error);
    return VERDICT_FAIL;
}

static void scan_ended(struct endpoint_scan *scan, const struct error *failure)
{
    end_step(scan->endpoint, failure);
}

static void carry_out_scan(struct loaded_call *loaded)
{
    if (!check_region_and_next(loaded))
        return;
    if (loaded->visit == NULL) {
        blame(loaded, "a scan needs a visitor");
        return;
    }
    const Pb__Scan *request =
        endpoint_call_unpack(loaded->scan.endpoint, &pb__scan__descriptor, loaded->bytes);
    if (request != NULL)
        endpoint_scan_start(&loaded->scan, request);
}

static void job_returned(struct write_job *job)
{
    end_step(job->call->state, job->write.refusal);
}

static void carry_out_put(struct loaded_call *loaded)
{
    if (check_region_and_next(loaded))
        write_job_start(&loaded->job, NULL);
}

static struct loaded_call *note_request(struct dorsal_call *handle,
                                        void (*carry_out)(struct loaded_call *loaded),
                                        dorsal_step *next)
{
    struct loaded_call *loaded = loaded_of(handle);
    loaded->request_count++;
    loaded->carry_out = carry_out;
    loaded->next = next;
    return loaded;
}

static void *allocate(struct dorsal_call *handle, size_t size)
{
    return arena_alloc_zeroed(arena_of(loaded_of(handle)), size);
}

static void reply(struct dorsal_call *handle, struct dorsal_bytes response)
{
    struct loaded_call *loaded = note_request(handle, carry_out_reply, NULL);
    loaded->bytes = keep(loaded, response);
}

static void fail(struct dorsal_call *handle, const char *message)
{
    struct loaded_call *loaded = note_request(handle, carry_out_failure, NULL);
    loaded->bytes = keep(loaded, bytes_of(span_of_text(message)));
}

static void scan(struct dorsal_call *handle, struct dorsal_bytes packed, dorsal_visitor *visit,
                 dorsal_step *next)
{
    struct loaded_call *loaded = note_request(handle, carry_out_scan, next);
    loaded->bytes = keep(loaded, packed);
    loaded->visit = visit;
}

static void put(struct dorsal_call *handle, const struct dorsal_endpoint_cell *cells, size_t count,
                dorsal_step *next)
{
    struct loaded_call *loaded = note_request(handle, carry_out_put, next);
    struct mutation *mutations = ARENA_NEW(arena_of(loaded), struct mutation, count);
    for (size_t i = 0; i < count; i++) {
        struct cell *cell = arena_alloc(arena_of(loaded), sizeof *cell);
        *cell = (struct cell){ .row = keep(loaded, cells[i].row),
                               .family = keep(loaded, cells[i].family),
                               .qualifier = keep(loaded, cells[i].qualifier),
                               .value = keep(loaded, cells[i].value),
                               .timestamp = cells[i].timestamp,
                               .type = CELL_PUT };
        mutations[i] = (struct mutation){ .row = cell->row, .cells = cell, .cell_count = 1 };
    }
    loaded->job = (struct write_job){
        .call = loaded->scan.endpoint->call,
        .region_name = loaded->scan.endpoint->region_name,
        .arena = arena_of(loaded),
        .returned = job_returned,
        .write = { .mutations = mutations, .mutation_count = count, .is_atomic = true },
    };
}

static void run(struct endpoint_call *endpoint)
{
    const struct dorsal_method *method = endpoint->method->context;
    struct loaded_call *loaded = endpoint->state =
        arena_alloc(&endpoint->call->arena, sizeof *loaded);
    *loaded = (struct loaded_call){
        .scan = { .endpoint = endpoint, .take = take, .ended = scan_ended },
        .handle = { .request = bytes_of(span_of_binary(endpoint->request->request)),
                    .row = bytes_of(span_of_binary(endpoint->request->row)),
                    .allocate = allocate,
                    .reply = reply,
                    .fail = fail,
                    .scan = scan,
                    .put = put },
        .next = method->run,
    };
    run_step(endpoint->call);
}

struct endpoint_method loaded_method(const struct dorsal_method *method)
{
    /* Clients know the response's type from the method, and do not read this name. */
    return (struct endpoint_method){ .service = method->service,
                                     .name = method->name,
                                     .response_type = "",
                                     .is_for_server = method->is_for_server,
                                     .run = run,
                                     .context = method };
}
