#include "rpc/response.h"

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
static size_t trace_bytes_of(struct span java_class, struct span message)
{
    return java_class.len + strlen(": \n") + message.len;
}

static uint8_t *put_trace(uint8_t *out, struct span java_class, struct span message)
{
    out = span_put(span_put(out, java_class), SPAN_LITERAL(": "));
    return span_put(span_put(out, message), SPAN_LITERAL("\n"));
}

/* Written by hand, since an overloaded server refuses more calls than it serves. */
void response_write_error(struct buffer *out, uint32_t call_id, const struct error *error)
{
    const struct span java_class = span_of_text(error_java_class(error->kind));
    const struct span message = span_of_text(error->message);
    const bool is_overloaded =
        error->kind == ERROR_CALL_QUEUE_TOO_BIG || error->kind == ERROR_CALL_DROPPED;
    const size_t trace_bytes = trace_bytes_of(java_class, message);
    const size_t exception_bytes =
        wire_bytes_field_bytes(1, java_class.len) + wire_bytes_field_bytes(2, trace_bytes) +
        wire_varint_field_bytes(5, true) + (is_overloaded ? wire_varint_field_bytes(6, true) : 0);
    const size_t header_bytes =
        wire_varint_field_bytes(1, call_id) + wire_bytes_field_bytes(2, exception_bytes);
    const size_t frame_bytes = varint_bytes(header_bytes) + header_bytes;

    uint8_t *end =
        put_be32(buffer_extend(out, sizeof(uint32_t) + frame_bytes), (uint32_t)frame_bytes);
    end = wire_put_varint_field(put_varint(end, header_bytes), 1, call_id);
    end = wire_put_bytes_field(wire_begin_bytes_field(end, 2, exception_bytes), 1, java_class);
    end = put_trace(wire_begin_bytes_field(end, 2, trace_bytes), java_class, message);
    end = wire_put_varint_field(end, 5, error_is_final(error->kind));
    if (is_overloaded)
        wire_put_varint_field(end, 6, true);
}

Pb__NameBytesPair *response_nested_error(const struct error *error, struct arena *arena)
{
    Pb__NameBytesPair *pair = protobuf_new(&pb__name_bytes_pair__descriptor, arena);
    pair->name = (char *)error_java_class(error->kind);
    pair->has_value = true;
    const struct span java_class = span_of_text(pair->name);
    const struct span message = span_of_text(error->message);
    pair->value.len = trace_bytes_of(java_class, message);
    pair->value.data = arena_alloc(arena, pair->value.len);
    put_trace(pair->value.data, java_class, message);
    return pair;
}
