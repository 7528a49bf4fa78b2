#include "rpc/frame.h"

#include "base/wire.h"

static bool parse_cell_block_meta(struct span in, struct request_header *header)
{
    for (struct wire_field field; in.len > 0;) {
        if (!wire_take_field(&in, &field))
            return false;
        if (field.tag == WIRE_VARINT(1))
            header->cell_block_bytes = (uint32_t)field.number;
    }
    return true;
}

static bool parse_header(struct span in, struct request_header *header)
{
    *header = (struct request_header){ 0 };
    for (struct wire_field field; in.len > 0;) {
        if (!wire_take_field(&in, &field))
            return false;
        switch (field.tag) {
        case WIRE_VARINT(1):
            header->call_id = (uint32_t)field.number;
            break;
        case WIRE_BYTES(3):
            header->method = field.bytes;
            break;
        case WIRE_VARINT(4):
            header->has_parameter = field.number != 0;
            break;
        case WIRE_BYTES(5):
            if (!parse_cell_block_meta(field.bytes, header))
                return false;
            break;
        case WIRE_VARINT(6):
            header->has_priority = true;
            header->priority = (int32_t)field.number;
            break;
        case WIRE_VARINT(7):
            header->timeout_ms = (uint32_t)field.number;
            break;
        default: /* Tracing and attributes do not change an answer. */
            break;
        }
    }
    return true;
}

enum header_status frame_take_header(struct span *body, struct request_header *header)
{
    struct span rest = *body;
    uint64_t header_bytes;
    if (!span_take_varint(&rest, &header_bytes))
        return rest.len < VARINT_BYTES_MAX ? HEADER_INCOMPLETE : HEADER_MALFORMED;
    if (header_bytes > HEADER_BYTES_MAX)
        return HEADER_MALFORMED;
    struct span encoded;
    if (!span_take(&rest, header_bytes, &encoded))
        return HEADER_INCOMPLETE;
    if (!parse_header(encoded, header))
        return HEADER_MALFORMED;
    *body = rest;
    return HEADER_OK;
}

bool frame_split_payload(struct span payload, const struct request_header *header,
                         struct span *parameter, struct span *cell_block)
{
    *parameter = SPAN_LITERAL("");
    if (header->has_parameter && !span_take_delimited(&payload, parameter))
        return false;
    *cell_block = payload;
    return payload.len == header->cell_block_bytes;
}
