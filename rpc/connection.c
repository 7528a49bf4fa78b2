#include "rpc/connection.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "rpc/admission.h"
#include "rpc/metering/meter.h"
#include "rpc/response.h"
#include "rpc/scheduling/reply_room.h"

#define OPEN_CALLS_MAX 1024
#define OPEN_CALL_BYTES_MAX (64 * MIB)

/* While a core holds too many replies, a connection may sit on this much for only this long. */
#define HOARDED_BYTES_MIN MIB
#define HOARDING_NS NS_PER_SECOND

/* Old clients send this in place of a length, to keep the connection alive. */
#define PING_LENGTH UINT32_MAX

enum intake {
    INTAKE_TOOK,  /* Something was consumed; go on. */
    INTAKE_WAITS, /* For more bytes. */
    INTAKE_ENDED, /* The connection is closed, and may be gone. */
};

static bool is_overloaded(const struct connection *connection)
{
    return connection->call_count >= OPEN_CALLS_MAX ||
           connection->call_bytes >= OPEN_CALL_BYTES_MAX ||
           stream_unsent_bytes(connection->stream) >= REPLY_BACKLOG_BYTES_MAX;
}

static bool is_over_share(const struct rpc_core *core, size_t reply_bytes)
{
    return reply_bytes * core->server->core_count > core->server->limits.queued_bytes_max;
}

static void resume_if_relieved(struct connection *connection)
{
    const bool is_far_behind =
        connection->stream != NULL &&
        is_over_share(connection->core, stream_unsent_bytes(connection->stream));
    atomic_store_explicit(&connection->is_far_behind, is_far_behind, memory_order_relaxed);
    if (connection->stream != NULL && connection->stream->is_paused && !connection->is_resting &&
        !is_overloaded(connection))
        stream_resume(connection->stream);
    reply_room_retry_stalled(connection);
}

void connection_rest(struct connection *connection)
{
    struct rpc_core *core = connection->core;
    if (connection->is_resting || connection->stream == NULL)
        return;
    if (LIST_EMPTY(&core->resting_connections))
        core->resting_since_ns = loop_now_ns(core->loop);
    connection->is_resting = true;
    LIST_INSERT_HEAD(&core->resting_connections, connection, resting_link);
}

static void end_rest(struct connection *connection)
{
    if (connection->is_resting)
        LIST_REMOVE(connection, resting_link);
    connection->is_resting = false;
}

void connections_wake(struct rpc_core *core)
{
    for (struct connection *each; (each = LIST_FIRST(&core->resting_connections)) != NULL;) {
        end_rest(each);
        resume_if_relieved(each);
    }
}

static void refund_partial_frame(struct connection *connection)
{
    if (connection->partial_charged_bytes > 0)
        admission_refund(connection->core, connection->partial_frame_bytes,
                         connection->partial_charged_bytes);
    connection->partial_charged_bytes = 0;
}

static void destroy(struct connection *connection)
{
    if (connection->parties.user != NULL)
        parties_release(connection->core, connection->parties);
    free(connection);
}

static void forget_stream(struct connection *connection)
{
    if (connection->parties.user != NULL)
        meter_connection_closed(connection);
    end_rest(connection);
    connection->stream = NULL;
    refund_partial_frame(connection);
    LIST_REMOVE(connection, link);
    counter_subtract(&connection->core->counters[COUNT_CONNECTIONS_OPEN], 1);
    if (connection->call_count == 0)
        destroy(connection);
    else
        reply_room_retry_stalled(connection);
}

void connection_close(struct connection *connection)
{
    stream_close(connection->stream);
    forget_stream(connection);
}

void connection_end_call(struct connection *connection, size_t frame_bytes)
{
    connection->call_count--;
    connection->call_bytes -= frame_bytes;
    if (connection->stream == NULL && connection->call_count == 0)
        destroy(connection);
    else
        resume_if_relieved(connection);
}

static void note_drop(struct connection *connection, const char *reason)
{
    /* The lcore writes the line, so a flood of bad connections must not get one each. */
    struct counter *dropped = &connection->core->counters[COUNT_CONNECTIONS_DROPPED];
    counter_add(dropped, 1);
    if (counter_read(dropped) <= 100 || counter_read(dropped) % 1000 == 0)
        log_warning("dropping the connection from %s: %s",
                    endpoint_text(connection->stream->peer).text, reason);
}

static enum intake drop(struct connection *connection, uint32_t call_id, const struct error *error)
{
    note_drop(connection, error->message);
    response_write_error(stream_output(connection->stream), call_id, error);
    connection_close(connection);
    return INTAKE_ENDED;
}

static enum intake drop_malformed(struct connection *connection, const char *what)
{
    struct error error;
    error_format(&error, ERROR_FATAL_CONNECTION, "Malformed request: %s", what);
    return drop(connection, CONNECTION_CALL_ID, &error);
}

static enum intake drop_oversized(struct connection *connection, uint32_t call_id,
                                  size_t frame_bytes)
{
    struct error error;
    error_format(&error, client_request_too_big_kind(&connection->client),
                 "RPC data length of %zu is greater than max allowed %zu. Set "
                 "\"hbase.ipc.max.request.size\" on server to override this limit",
                 frame_bytes, connection->core->server->limits.request_bytes_max);
    return drop(connection, call_id, &error);
}

/* Answers a call that there is no room for, and passes over its frame. */
static enum intake shed(struct connection *connection, uint32_t call_id, size_t frame_bytes)
{
    response_write_error(stream_output(connection->stream), call_id, &admission_refusal);
    meter_add(connection->core, connection->parties, USAGE_REFUSALS, 1);
    core_count(connection->core, COUNT_CALLS_SHED, 1);
    connection->bytes_to_discard = FRAME_LENGTH_BYTES + frame_bytes;
    return INTAKE_TOOK;
}

static enum intake take_request(struct connection *connection, struct span *in)
{
    struct rpc_core *core = connection->core;
    struct span body = *in;
    uint32_t frame_bytes;
    if (!span_take_be32(&body, &frame_bytes))
        return INTAKE_WAITS;
    if (frame_bytes == PING_LENGTH) {
        *in = body;
        return INTAKE_TOOK;
    }
    const size_t arrived_bytes = body.len = MIN(body.len, frame_bytes);
    const bool is_whole = arrived_bytes == frame_bytes;

    /* Even a refusal needs the header, for the call's id. */
    struct request_header header;
    const enum header_status status = frame_take_header(&body, &header);
    if (status == HEADER_INCOMPLETE && !is_whole)
        return INTAKE_WAITS;
    if (status != HEADER_OK)
        return drop_malformed(connection, "its header cannot be parsed");
    if (frame_bytes > core->server->limits.request_bytes_max)
        return drop_oversized(connection, header.call_id, frame_bytes);

    refund_partial_frame(connection);
    if (!admission_charge(core, frame_bytes, arrived_bytes))
        return shed(connection, header.call_id, frame_bytes);
    if (!is_whole) {
        connection->partial_frame_bytes = frame_bytes;
        connection->partial_charged_bytes = arrived_bytes;
        return INTAKE_WAITS;
    }

    *in = span_after(*in, FRAME_LENGTH_BYTES + (size_t)frame_bytes);
    connection->calls_made++;
    connection->call_count++;
    connection->call_bytes += frame_bytes;
    call_accept(connection, &header, body, frame_bytes);
    return INTAKE_TOOK;
}

static void identify(struct connection *connection, const struct user_name *name)
{
    connection->parties = parties_retain(connection->core, span_of_text(name->text),
                                         connection->stream->peer.address);
    meter_connection_opened(connection);
}

static enum intake take_handshake(struct connection *connection, struct span *in)
{
    struct user_name user;
    struct error error;
    switch (handshake_advance(&connection->handshake_step, in, connection->core->server,
                              &connection->client, &user, stream_output(connection->stream),
                              &error)) {
    case HANDSHAKE_ADVANCED:
        if (connection->handshake_step == HANDSHAKE_DONE)
            identify(connection, &user);
        return INTAKE_TOOK;
    case HANDSHAKE_NEEDS_BYTES:
        return INTAKE_WAITS;
    case HANDSHAKE_ANSWERED:
        connection_close(connection);
        return INTAKE_ENDED;
    default:
        return drop(connection, CONNECTION_CALL_ID, &error);
    }
}

static enum intake take_next(struct connection *connection, struct span *in)
{
    if (connection->bytes_to_discard > 0) {
        const size_t discarded = MIN(connection->bytes_to_discard, in->len);
        connection->bytes_to_discard -= discarded;
        *in = span_after(*in, discarded);
        return INTAKE_TOOK;
    }
    if (is_overloaded(connection)) {
        stream_pause(connection->stream);
        return INTAKE_WAITS;
    }
    return connection->handshake_step == HANDSHAKE_DONE ? take_request(connection, in)
                                                        : take_handshake(connection, in);
}

static size_t received(void *context, struct span bytes)
{
    struct connection *connection = context;
    struct span rest = bytes;
    enum intake intake = INTAKE_TOOK;
    while (intake == INTAKE_TOOK && rest.len > 0)
        intake = take_next(connection, &rest);
    if (intake == INTAKE_ENDED)
        return bytes.len;

    connection->has_progressed = true;
    connection->awaits_input = (rest.len > 0 && !connection->stream->is_paused) ||
                               connection->bytes_to_discard > 0 ||
                               connection->handshake_step != HANDSHAKE_DONE;
    if (connection->is_resting)
        stream_pause(connection->stream);
    core_count(connection->core, COUNT_RECEIVED_BYTES, bytes.len - rest.len);
    return bytes.len - rest.len;
}

static void drained(void *context)
{
    struct connection *connection = context;
    connection->has_progressed = true;
    resume_if_relieved(connection);
}

static void closed(void *context, int error_number)
{
    (void)error_number;
    forget_stream(context);
}

void connection_accept(struct rpc_core *core, struct stream *stream)
{
    static const struct stream_handler handler = { received, drained, closed };
    struct connection *connection = memory_alloc_lines(1, sizeof *connection);
    connection->core = core;
    connection->stream = stream;
    connection->awaits_input = true;
    connection->has_progressed = true;
    LIST_INSERT_HEAD(&core->connections, connection, link);
    stream_set_handler(stream, &handler, connection);
    core_count(core, COUNT_CONNECTIONS_ACCEPTED, 1);
    core_count(core, COUNT_CONNECTIONS_OPEN, 1);
}

static bool holds_too_many_replies(const struct rpc_core *core)
{
    size_t bytes = 0;
    const struct connection *each;
    LIST_FOREACH (each, &core->connections, link)
        bytes += stream_unsent_bytes(each->stream) + each->building_bytes;
    return is_over_share(core, bytes);
}

void connections_drop_stuck(struct rpc_core *core)
{
    const uint64_t now_ns = loop_now_ns(core->loop);
    const uint64_t timeout_ns = core->server->limits.stall_timeout_ms * NS_PER_MS;
    const bool is_impatient = holds_too_many_replies(core);
    struct connection *next;
    for (struct connection *each = LIST_FIRST(&core->connections); each != NULL; each = next) {
        next = LIST_NEXT(each, link);
        const bool awaits_peer = each->awaits_input || stream_unsent_bytes(each->stream) > 0;
        if (each->has_progressed || !awaits_peer)
            each->stuck_since_ns = now_ns;
        each->has_progressed = false;
        const uint64_t stuck_ns = now_ns - each->stuck_since_ns;
        const bool is_hoarding = is_impatient && stuck_ns > HOARDING_NS &&
                                 stream_unsent_bytes(each->stream) >= HOARDED_BYTES_MIN;
        if (is_hoarding || stuck_ns > timeout_ns) {
            note_drop(each, is_hoarding ? "it takes no replies, and too many are unsent"
                                        : "it was stuck for dorsal.connection.stall.timeout.ms");
            stream_abort(each->stream);
            forget_stream(each);
        }
    }
}
