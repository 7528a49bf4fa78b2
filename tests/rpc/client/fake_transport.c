#include "tests/rpc/client/fake_transport.h"

#include "base/wire.h"
#include "tests/support/unit.h"

static void *open_stream(struct client_transport *transport, const char *address,
                         struct client_connection *connection, struct error *error)
{
    (void)error;
    struct fake_transport *fake = CONTAINER_OF(transport, struct fake_transport, transport);
    assert_null(fake->connection);
    fake->connection = connection;
    fake->address = arena_format(&fake->arena, "%s", address);
    fake->greeting = NULL;
    return fake;
}

static struct buffer *stream_output(void *stream)
{
    return &((struct fake_transport *)stream)->output;
}

static void close_stream(void *stream)
{
    struct fake_transport *fake = stream;
    fake->connection = NULL;
    buffer_release(&fake->output);
}

static void schedule(struct client_transport *transport, struct task *task, uint32_t delay_ms)
{
    assert_true(delay_ms > 0);
    CONTAINER_OF(transport, struct fake_transport, transport)->scheduled = task;
}

void fake_transport_init(struct fake_transport *fake)
{
    *fake = (struct fake_transport){
        .transport = { open_stream, stream_output, close_stream, schedule },
    };
}

void fake_transport_release(struct fake_transport *fake)
{
    assert_null(fake->connection);
    arena_release(&fake->arena);
}

static struct span take_bytes(struct fake_transport *fake, size_t count)
{
    require(count <= buffer_length(&fake->output));
    const struct span bytes =
        arena_copy(&fake->arena, span_of(buffer_span(&fake->output).ptr, count));
    buffer_consume(&fake->output, count);
    return bytes;
}

static struct span take_frame(struct fake_transport *fake)
{
    return take_bytes(fake, load_be32(take_bytes(fake, sizeof(uint32_t)).ptr));
}

struct fake_request fake_take_request(struct fake_transport *fake)
{
    if (fake->greeting == NULL) {
        assert_span_equal(take_bytes(fake, 6), SPAN_LITERAL("HBas\0P"));
        fake->greeting =
            protobuf_unpack(&pb__connection_header__descriptor, take_frame(fake), &fake->arena);
        require(fake->greeting != NULL);
    }
    struct fake_request request = { .cells = take_frame(fake) };
    require(span_take_delimited(&request.cells, &request.header_bytes));
    require(span_take_delimited(&request.cells, &request.message));
    request.header =
        protobuf_unpack(&pb__request_header__descriptor, request.header_bytes, &fake->arena);
    require(request.header != NULL);
    return request;
}

static struct span make_frame(struct fake_transport *fake, Pb__ResponseHeader *header,
                              uint32_t call_id, const ProtobufCMessage *response, struct span cells)
{
    header->has_call_id = true;
    header->call_id = call_id;
    struct buffer body = { 0 };
    protobuf_append_delimited(&body, &header->base);
    if (response != NULL)
        protobuf_append_delimited(&body, response);
    buffer_append(&body, cells);

    const size_t bytes = sizeof(uint32_t) + buffer_length(&body);
    uint8_t *frame = arena_alloc(&fake->arena, bytes);
    span_put(put_be32(frame, (uint32_t)buffer_length(&body)), buffer_span(&body));
    buffer_release(&body);
    return span_of(frame, bytes);
}

struct span fake_reply_frame(struct fake_transport *fake, uint32_t call_id,
                             const ProtobufCMessage *response, struct span cells)
{
    Pb__CellBlockMeta meta = PB__CELL_BLOCK_META__INIT;
    meta.has_length = true;
    meta.length = (uint32_t)cells.len;
    Pb__ResponseHeader header = PB__RESPONSE_HEADER__INIT;
    header.cell_block_meta = cells.len > 0 ? &meta : NULL;
    return make_frame(fake, &header, call_id, response, cells);
}

struct span fake_exception_frame(struct fake_transport *fake, uint32_t call_id,
                                 const char *java_class, const char *text)
{
    Pb__ExceptionResponse exception = PB__EXCEPTION_RESPONSE__INIT;
    exception.exception_class_name = (char *)java_class;
    exception.stack_trace = (char *)text;
    Pb__ResponseHeader header = PB__RESPONSE_HEADER__INIT;
    header.exception = &exception;
    return make_frame(fake, &header, call_id, NULL, SPAN_LITERAL(""));
}

void fake_deliver(struct fake_transport *fake, struct span bytes)
{
    require(fake->connection != NULL);
    assert_int_equal(client_connection_receive(fake->connection, bytes), bytes.len);
}
