#include "rpc/response.h"

#include "base/proto/rpc.pb-c.h"
#include "base/wire.h"

#define FRAMING_BYTES_MAX 32

static uint8_t *put_header(uint8_t *out, uint32_t call_id, size_t cell_block_bytes)
{
    uint8_t *length = out++; /* The header is short enough for a one-byte varint. */
    out = wire_put_varint_field(out, 1, call_id);
    if (cell_block_bytes > 0) {
        out = wire_begin_bytes_field(out, 3, wire_varint_field_bytes(1, cell_block_bytes));
        out = wire_put_varint_field(out, 1, cell_block_bytes);
    }
    *length = (uint8_t)(out - length - 1);
    return out;
}

void response_write(struct buffer *out, uint32_t call_id, struct span packed_message,
                    struct span cell_block)
{
    uint8_t *start = buffer_reserve(out, FRAMING_BYTES_MAX + packed_message.len + cell_block.len);
    uint8_t *body = start + sizeof(uint32_t);
    uint8_t *end = put_header(body, call_id, cell_block.len);
    end = span_put(put_varint(end, packed_message.len), packed_message);
    end = span_put(end, cell_block);
    put_be32(start, (uint32_t)(end - body));
    buffer_commit(out, end);
}

/* Clients rebuild the exception from what they take to be a Java stack trace. */
static char *trace_of(const struct error *error, struct arena *arena)
{
    return arena_format(arena, "%s: %s\n", error_java_class(error->kind), error->message);
}

void response_write_error(struct buffer *out, uint32_t call_id, const struct error *error)
{
    struct arena arena = { 0 };
    Pb__ExceptionResponse exception = PB__EXCEPTION_RESPONSE__INIT;
    exception.exception_class_name = (char *)error_java_class(error->kind);
    exception.stack_trace = trace_of(error, &arena);
    exception.has_do_not_retry = true;
    exception.do_not_retry = error_is_final(error->kind);
    exception.has_server_overloaded = exception.server_overloaded =
        error->kind == ERROR_CALL_QUEUE_TOO_BIG;

    Pb__ResponseHeader header = PB__RESPONSE_HEADER__INIT;
    header.has_call_id = true;
    header.call_id = call_id;
    header.exception = &exception;
    const size_t header_bytes = protobuf_c_message_get_packed_size(&header.base);
    put_be32(buffer_extend(out, sizeof(uint32_t)),
             (uint32_t)(varint_bytes(header_bytes) + header_bytes));
    protobuf_append_delimited(out, &header.base);
    arena_release(&arena);
}

Pb__NameBytesPair *response_nested_error(const struct error *error, struct arena *arena)
{
    Pb__NameBytesPair *pair = protobuf_new(&pb__name_bytes_pair__descriptor, arena);
    pair->name = (char *)error_java_class(error->kind);
    pair->has_value = true;
    pair->value = binary_of_span(span_of_text(trace_of(error, arena)));
    return pair;
}
