#include "rpc/call.h"

#include "base/block_pool.h"
#include "base/clock.h"
#include "base/printable.h"
#include "rpc/admission.h"
#include "rpc/cell_compression.h"
#include "rpc/data/client_service.h"
#include "rpc/metering/meter.h"
#include "rpc/replication_call.h"
#include "rpc/response.h"
#include "rpc/scheduler.h"
#include "rpc/scheduling/reply_room.h"
#include "rpc/service_call.h"

#define CALL_BLOCK_BYTES (2 * KIB)
#define TIMEOUT_MS_MIN 20

/* Up to this, the limit on a connection's open calls is bound enough. */
#define UNCHARGED_GROWTH_BYTES_MAX (64 * KIB)

static struct call *create(struct connection *connection, const struct request_header *header,
                           uint32_t frame_bytes)
{
    size_t block_bytes = CALL_BLOCK_BYTES;
    struct call *call = block_pool_take(&block_bytes);
    *call = (struct call){
        .connection = connection,
        .id = header->call_id,
        .frame_bytes = frame_bytes,
        .arena = arena_on(call + 1, block_bytes - sizeof *call),
        .ticket.received_ns = loop_now_ns(connection->core->loop),
    };
    if (header->timeout_ms > 0)
        call->deadline_ns =
            call->ticket.received_ns + MAX(header->timeout_ms, TIMEOUT_MS_MIN) * NS_PER_MS;
    core_count(connection->core, COUNT_REQUESTS, 1);
    core_count(connection->core, COUNT_CALLS_OPEN, 1);
    return call;
}

static bool is_coprocessor_call(struct span method)
{
    return span_starts_with(method, SPAN_LITERAL("Exec")) &&
           memmem(method.ptr, method.len, "Service", strlen("Service")) != NULL;
}

static bool choose_type(struct call *call, struct span method, struct error *error)
{
    const struct client_profile *client = &call->connection->client;
    call->type = client->uses_client_service ? client_service_find(method)
                                             : replication_call_find(call, method);
    if (call->type != NULL)
        call->method = (const char *)call->type->method.ptr;
    else
        call->type = service_call_find(call, method);
    return call->type != NULL ||
           error_set(error, ERROR_DO_NOT_RETRY, "The method %s.%s%s is not implemented in Dorsal",
                     client->service_name, printable(method).text,
                     is_coprocessor_call(method) ? ", a coprocessor call," : "");
}

void call_accept(struct connection *connection, const struct request_header *header,
                 struct span payload, uint32_t frame_bytes)
{
    struct call *call = create(connection, header, frame_bytes);
    struct error error;
    if (!choose_type(call, header->method, &error)) {
        call_fail(call, &error);
    } else if (!frame_split_payload(arena_copy(&call->arena, payload), header, &call->parameter,
                                    &call->request_cells)) {
        call_fail_malformed(call);
    } else {
        core_count(connection->core, call->type->counter, 1);
        const struct placement placement = priority_place(call, header);
        if (connection->client.compressor != NULL && call->request_cells.len > 0)
            cell_compression_precede(call);
        scheduler_admit(call, placement);
    }
}

bool call_charge_growth(struct call *call, size_t bytes, struct error *error)
{
    if (bytes <= UNCHARGED_GROWTH_BYTES_MAX)
        return true;
    struct rpc_core *core = call->connection->core;
    const size_t total_bytes = call->frame_bytes + call->growth_bytes + bytes;
    if (total_bytes > core->server->limits.queued_bytes_max)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "The call's cells, each with its row key, take %zu bytes, which is over "
                         "the limit of hbase.ipc.server.max.callqueue.size",
                         total_bytes);
    if (!admission_charge(core, bytes, bytes)) {
        core_count(core, COUNT_CALLS_SHED, 1);
        call->was_refused = true;
        *error = admission_refusal;
        return false;
    }
    call->growth_bytes += bytes;
    return true;
}

void call_refund_admission(const struct call *call)
{
    struct rpc_core *core = call->connection->core;
    admission_refund(core, call->frame_bytes, call->frame_bytes);
    if (call->growth_bytes > 0)
        admission_refund(core, call->growth_bytes, call->growth_bytes);
}

void call_drop(struct call *call)
{
    struct connection *connection = call->connection;
    const uint32_t frame_bytes = call->frame_bytes;
    meter_call_ended(call);
    reply_room_release(call);
    if (call->is_charged_apart)
        replication_call_refund(call);
    else
        call_refund_admission(call);
    buffer_release(&call->reply_cells);
    arena_release(&call->arena);
    block_pool_release(call, CALL_BLOCK_BYTES);
    counter_subtract(&connection->core->counters[COUNT_CALLS_OPEN], 1);
    connection_end_call(connection, frame_bytes);
}

void call_refuse(struct call *call, const struct error *error)
{
    if (call->connection->stream != NULL)
        response_write_error(stream_output(call->connection->stream), call->id, error);
    call->was_refused = true;
    call_drop(call);
}

static void send_reply(struct task *task)
{
    struct call *call = CONTAINER_OF(task, struct call, task);
    struct connection *connection = call->connection;
    if (connection->stream != NULL) {
        struct buffer *out = stream_output(connection->stream);
        const size_t earlier_bytes = buffer_length(out);
        if (call->error != NULL)
            response_write_error(out, call->id, call->error);
        else
            response_write(out, call->id, call->packed_reply, buffer_span(&call->reply_cells));
        core_count(connection->core, COUNT_SENT_BYTES, buffer_length(out) - earlier_bytes);
        core_count(connection->core, COUNT_CALLS_FAILED, call->error != NULL);
        meter_call_answered(call, buffer_length(out) - earlier_bytes);
    }
    call_drop(call);
}

static void go_home_and_reply(struct call *call)
{
    core_run(call->connection->core, &call->task, send_reply);
}

void call_reply_as_is(struct call *call, struct span packed_message)
{
    if (packed_message.len + buffer_length(&call->reply_cells) > RESPONSE_BYTES_MAX) {
        struct error error;
        error_format(&error, ERROR_DO_NOT_RETRY, "The reply would be larger than 2 GiB");
        call_fail(call, &error);
        return;
    }
    call->packed_reply = packed_message;
    go_home_and_reply(call);
}

void call_reply(struct call *call, struct span packed_message)
{
    const size_t cell_bytes = buffer_length(&call->reply_cells);
    if (call->connection->client.compressor != NULL && cell_bytes > 0 &&
        cell_bytes <= RESPONSE_BYTES_MAX)
        cell_compression_reply(call, packed_message);
    else
        call_reply_as_is(call, packed_message);
}

void call_reply_message(struct call *call, const ProtobufCMessage *message)
{
    call_reply(call, protobuf_pack(message, &call->arena));
}

void call_fail(struct call *call, const struct error *error)
{
    call->error = error_keep(error, &call->arena);
    go_home_and_reply(call);
}

void call_fail_malformed(struct call *call)
{
    struct error error;
    error_format(&error, ERROR_DO_NOT_RETRY, "Unable to read call parameter: it is malformed");
    call_fail(call, &error);
}
