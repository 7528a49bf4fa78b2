/* ClientService.Get. It runs on the core that received it. */
#include "base/block_pool.h"
#include "base/wire.h"
#include "regionstore/row_key.h"
#include "rpc/data/client_service.h"
#include "rpc/data/request_codec.h"
#include "rpc/data/row_read.h"
#include "rpc/metering/meter.h"
#include "rpc/scheduler.h"

static void prepare(struct call *call)
{
    if (call->request == NULL)
        call->request = decode_get_request(call->parameter, &call->arena);
    const Pb__GetRequest *request = call->request;
    if (request == NULL)
        return;
    struct error error;
    call->region = client_service_find_region(call, request->region, &error);
    call->error = call->region == NULL ? error_keep(&error, &call->arena) : NULL;
    call->read_row = span_of_binary(request->get->row);
    call->row_hash = row_hash(call->read_row);
}

static void reply(struct call *call, const struct row_read *read)
{
    const struct client_profile *client = &call->connection->client;
    const bool has_inline_cells =
        client->cell_format == CELLS_IN_PROTOBUF || client->version < CLIENT_VERSION(1, 3);
    if (has_inline_cells || read->is_existence_only || read->metrics != NULL) {
        Pb__GetResponse response = PB__GET_RESPONSE__INIT;
        response.result =
            row_read_result(call, read->is_existence_only, read->cell_count, has_inline_cells);
        response.result->metrics = read->metrics;
        call_reply_message(call, &response.base);
        return;
    }
    /* GetResponse { result { associated_cell_count } }, which is sent before this returns. */
    uint8_t packed[4 + VARINT_BYTES_MAX];
    uint8_t *end = wire_begin_bytes_field(packed, 1, wire_varint_field_bytes(2, read->cell_count));
    end = wire_put_varint_field(end, 2, read->cell_count);
    call_reply(call, span_of(packed, (size_t)(end - packed)));
}

static void read_slice(struct call *call)
{
    struct row_read *read = call->state;
    int64_t effort = scheduler_slice_effort(call);
    struct error error;
    const enum read_status status = row_read_continue(read, call, &effort, &error);
    if (read_defer(call, status, &read->scanner, read_slice))
        return;
    quota_correct(call->connection->core, read->ticket);
    if (status == READ_DONE)
        reply(call, read);
    else
        call_fail(call, &error);
    block_pool_release(read, sizeof *read);
}

static bool begin(struct call *call, struct row_read *read, struct error *error)
{
    static const struct quota_demand demand = { .reads = 1 };
    const Pb__GetRequest *request = call->request;
    read->ticket = NULL;
    if (quotas_are_throttling(call) &&
        !quota_admit(call, call->connection->core, call->region, &demand, &read->ticket, error))
        return false;
    if (row_read_begin(read, call, call->region, request->get, call->row_hash, error))
        return true;
    quota_correct(call->connection->core, read->ticket);
    return false;
}

/* Not from the call's arena: the block that the last Get gave back is still in the CPU's cache. */
static void start_reading(struct call *call)
{
    size_t bytes = sizeof(struct row_read);
    struct row_read *read = call->state = block_pool_take(&bytes);
    struct error error;
    if (begin(call, read, &error)) {
        read_slice(call);
        return;
    }
    block_pool_release(read, bytes);
    call_fail(call, &error);
}

static void run(struct call *call)
{
    const Pb__GetRequest *request = call->request;
    if (call->region != NULL)
        meter_region_requests(call->connection->core, call->region, 1);
    if (request == NULL)
        call_fail_malformed(call);
    else if (call->region == NULL)
        call_fail(call, call->error);
    else
        start_reading(call);
}

const struct call_type get_call_type = {
    .method = SPAN_INIT("Get"),
    .counter = COUNT_GET_CALLS,
    .prepare = prepare,
    .run = run,
};
