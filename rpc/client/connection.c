#include "rpc/client/connection.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/proto/rpc.pb-c.h"
#include "base/wire.h"

/* The magic, the version, and the code of simple authentication. */
#define PREAMBLE SPAN_LITERAL("HBas\x00\x50")
#define CELL_CODEC "org.apache.hadoop.hbase.codec.KeyValueCodec"

/* Servers read call ids as signed, and keep -1 for their verdict on a whole connection. */
#define CALL_ID_MASK ((uint32_t)INT32_MAX)
#define CALL_ID_OF_CONNECTION UINT32_MAX
#define CALL_SLOTS_MIN 4

enum {
    HEADER_CALL_ID = 1,
    HEADER_TRACE_INFO = 2,
    HEADER_METHOD_NAME = 3,
    HEADER_REQUEST_PARAM = 4,
    HEADER_CELL_BLOCK_META = 5,
    HEADER_PRIORITY = 6,
    HEADER_TIMEOUT = 7,
};
enum {
    CELL_BLOCK_META_LENGTH = 1
};

struct client_connection {
    struct client_transport *transport;
    void *stream;
    char *address;
    uint32_t timeout_ms;
    uint32_t priority;

    /* A call lies at its id modulo slot_count, a power of two. Ids skip the taken slots. */
    struct client_call **slots;
    uint32_t slot_count;
    uint32_t call_count;
    uint32_t next_id;

    bool is_completing; /* A call's done is on the stack, so closing must not free us yet. */
    bool is_closed;
    bool has_abandoned_calls;
    bool has_failed;
    struct error failure;
};

static void greet(struct buffer *out, const char *service, const struct client_identity *identity)
{
    Pb__UserInformation user = PB__USER_INFORMATION__INIT;
    user.effective_user = identity->user != NULL ? (char *)identity->user : CLIENT_DEFAULT_USER;

    /* Servers choose the form of their replies by this version. */
    Pb__VersionInfo version = PB__VERSION_INFO__INIT;
    version.version = identity->version != NULL ? (char *)identity->version : "2.6.0";
    version.revision = "Dorsal " DORSAL_VERSION;
    version.url = version.user = version.date = version.src_checksum = "";
    version.has_version_major = version.has_version_minor = true;
    char *rest;
    version.version_major = (uint32_t)strtoul(version.version, &rest, 10);
    version.version_minor = (uint32_t)strtoul(rest + (*rest == '.'), NULL, 10);

    Pb__ConnectionHeader header = PB__CONNECTION_HEADER__INIT;
    header.user_info = &user;
    header.service_name = (char *)service;
    header.cell_block_codec_class = identity->carries_tags ? CELL_CODEC "WithTags" : CELL_CODEC;
    header.version_info = &version;

    const size_t bytes = protobuf_c_message_get_packed_size(&header.base);
    buffer_append(out, PREAMBLE);
    uint8_t *room = buffer_extend(out, sizeof(uint32_t) + bytes);
    protobuf_c_message_pack(&header.base, put_be32(room, (uint32_t)bytes));
}

static void destroy(struct client_connection *connection)
{
    free(connection->slots);
    free(connection->address);
    free(connection);
}

struct client_connection *client_connection_open(struct client_transport *transport,
                                                 const char *address, const char *service,
                                                 const struct client_identity *identity,
                                                 uint32_t timeout_ms, struct error *error)
{
    struct client_connection *connection = memory_alloc(1, sizeof *connection);
    connection->transport = transport;
    connection->address = memory_copy(span_of_text(address));
    connection->timeout_ms = timeout_ms;
    connection->slot_count = CALL_SLOTS_MIN;
    connection->slots = memory_alloc(connection->slot_count, sizeof *connection->slots);
    connection->stream = transport->open(transport, address, connection, error);
    if (connection->stream == NULL) {
        destroy(connection);
        return NULL;
    }
    greet(transport->output(connection->stream), service, identity);
    return connection;
}

void client_connection_set_priority(struct client_connection *connection, uint32_t priority)
{
    connection->priority = priority;
}

void client_connection_close(struct client_connection *connection)
{
    connection->transport->close(connection->stream);
    connection->is_closed = true;
    if (!connection->is_completing)
        destroy(connection);
}

static struct client_call **slot_of(const struct client_connection *connection, uint32_t id)
{
    return &connection->slots[id & (connection->slot_count - 1)];
}

/* Ids that differ modulo the old size differ modulo the new one too. */
static void double_slots(struct client_connection *connection)
{
    struct client_call **old_slots = connection->slots;
    const uint32_t old_count = connection->slot_count;
    connection->slot_count *= 2;
    connection->slots = memory_alloc(connection->slot_count, sizeof *connection->slots);
    for (uint32_t i = 0; i < old_count; i++)
        if (old_slots[i] != NULL)
            *slot_of(connection, old_slots[i]->id) = old_slots[i];
    free(old_slots);
}

static void enrol(struct client_connection *connection, struct client_call *call)
{
    if (++connection->call_count > connection->slot_count / 2)
        double_slots(connection);
    do {
        call->id = connection->next_id++ & CALL_ID_MASK;
    } while (*slot_of(connection, call->id) != NULL);
    *slot_of(connection, call->id) = call;
}

/* The fields that Java 2.6 sends, its empty trace and default priority included. */
static uint8_t *put_header(uint8_t *out, uint32_t call_id, struct span method, size_t cell_bytes,
                           const struct client_connection *connection)
{
    out = wire_put_varint_field(out, HEADER_CALL_ID, call_id);
    out = wire_begin_bytes_field(out, HEADER_TRACE_INFO, 0);
    out = wire_put_bytes_field(out, HEADER_METHOD_NAME, method);
    out = wire_put_varint_field(out, HEADER_REQUEST_PARAM, true);
    if (cell_bytes > 0) {
        out = wire_begin_bytes_field(out, HEADER_CELL_BLOCK_META,
                                     wire_varint_field_bytes(CELL_BLOCK_META_LENGTH, cell_bytes));
        out = wire_put_varint_field(out, CELL_BLOCK_META_LENGTH, cell_bytes);
    }
    out = wire_put_varint_field(out, HEADER_PRIORITY, connection->priority);
    return wire_put_varint_field(out, HEADER_TIMEOUT, connection->timeout_ms);
}

/* With a name this short the header is under 128 bytes, so its length takes one. */
#define METHOD_BYTES_MAX 80
#define PREFIX_BYTES_MAX (sizeof(uint32_t) + 128 + VARINT_BYTES_MAX)

uint8_t *client_call_begin(struct client_connection *connection, struct client_call *call,
                           struct span method, size_t request_bytes, size_t cell_bytes,
                           struct error *error)
{
    assert(method.len <= METHOD_BYTES_MAX);
    const size_t body_bytes = request_bytes + cell_bytes;
    if (connection->has_failed) {
        *error = connection->failure;
        return NULL;
    }
    if (body_bytes > CLIENT_FRAME_BYTES_MAX - PREFIX_BYTES_MAX) {
        error_format(error, ERROR_REQUEST_TOO_BIG, "a request of %zu bytes is too big", body_bytes);
        return NULL;
    }
    enrol(connection, call);

    struct buffer *output = connection->transport->output(connection->stream);
    uint8_t *frame = buffer_reserve(output, PREFIX_BYTES_MAX + body_bytes);
    uint8_t *header = frame + sizeof(uint32_t) + 1;
    uint8_t *header_end = put_header(header, call->id, method, cell_bytes, connection);
    header[-1] = (uint8_t)(header_end - header);
    uint8_t *body = put_varint(header_end, request_bytes);
    put_be32(frame, (uint32_t)((size_t)(body - frame) + body_bytes - sizeof(uint32_t)));
    buffer_commit(output, body + body_bytes);
    return body;
}

bool client_call_start(struct client_connection *connection, struct client_call *call,
                       const char *method, const ProtobufCMessage *request, struct error *error)
{
    uint8_t *room = client_call_begin(connection, call, span_of_text(method),
                                      protobuf_c_message_get_packed_size(request), 0, error);
    if (room != NULL)
        protobuf_c_message_pack(request, room);
    return room != NULL;
}

void client_connection_set_timeout(struct client_connection *connection, uint32_t timeout_ms)
{
    connection->timeout_ms = timeout_ms;
}

bool client_connection_has_failed(const struct client_connection *connection)
{
    return connection->has_failed;
}

void client_call_abandon(struct client_connection *connection, struct client_call *call)
{
    *slot_of(connection, call->id) = NULL;
    connection->call_count--;
    connection->has_abandoned_calls = true;
}

static void fail(struct client_connection *connection, const char *reason)
{
    if (connection->has_failed)
        return;
    connection->has_failed = true;
    error_format(&connection->failure, ERROR_IO, "%s: %s", connection->address, reason);
    for (uint32_t i = 0; i < connection->slot_count && !connection->is_closed; i++) {
        struct client_call *call = connection->slots[i];
        connection->slots[i] = NULL;
        if (call != NULL)
            call->done(call, NULL, &connection->failure);
    }
}

static void complete(struct client_connection *connection, struct span frame)
{
    struct client_reply reply;
    if (!client_reply_parse(frame, &reply)) {
        fail(connection, "a reply is malformed");
        return;
    }
    struct error thrown;
    if (reply.has_exception)
        client_exception_describe(&reply.exception, &thrown);

    struct client_call **slot = slot_of(connection, reply.call_id);
    struct client_call *call = *slot;
    if (call == NULL || call->id != reply.call_id) {
        const bool is_refusal = reply.has_exception && reply.call_id == CALL_ID_OF_CONNECTION;
        if (is_refusal || !connection->has_abandoned_calls)
            fail(connection, is_refusal ? thrown.message : "a reply matches no call in flight");
        return;
    }
    *slot = NULL;
    connection->call_count--;
    call->done(call, &reply, reply.has_exception ? &thrown : NULL);
}

static void end_completing(struct client_connection *connection)
{
    connection->is_completing = false;
    if (connection->is_closed)
        destroy(connection);
}

size_t client_connection_receive(struct client_connection *connection, struct span bytes)
{
    struct span unread = bytes;
    connection->is_completing = true;
    while (!connection->has_failed && !connection->is_closed) {
        struct span rest = unread;
        struct span frame;
        uint32_t frame_bytes;
        if (!span_take_be32(&rest, &frame_bytes))
            break;
        if (frame_bytes > CLIENT_FRAME_BYTES_MAX) {
            fail(connection, "a reply claims over 256 MiB; is that an HBase RPC port?");
            break;
        }
        if (!span_take(&rest, frame_bytes, &frame))
            break;
        unread = rest;
        complete(connection, frame);
    }
    const size_t consumed = connection->has_failed ? bytes.len : bytes.len - unread.len;
    end_completing(connection);
    return consumed;
}

void client_connection_lose(struct client_connection *connection, const char *reason)
{
    connection->is_completing = true;
    fail(connection, reason);
    end_completing(connection);
}
