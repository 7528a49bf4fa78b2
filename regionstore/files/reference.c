/*
 * "PBUF" and a Reference message. Its split key is the least key of a row:
 * u16 length, row, u8 0 for no family, the latest timestamp, and type 255.
 */
#include "regionstore/files/reference.h"

#include "base/proto/files.pb-c.h"
#include "base/protobuf.h"

#define KEY_ENDING SPAN_LITERAL("\x00\x7f\xff\xff\xff\xff\xff\xff\xff\xff")

struct span reference_encode(struct reference reference, struct arena *arena)
{
    const size_t key_bytes = sizeof(uint16_t) + reference.row.len + KEY_ENDING.len;
    uint8_t *key = arena_alloc(arena, key_bytes);
    span_put(span_put(put_be16(key, (uint16_t)reference.row.len), reference.row), KEY_ENDING);
    Pb__Reference message = PB__REFERENCE__INIT;
    message.splitkey = binary_of_span(span_of(key, key_bytes));
    message.range = reference.is_top ? PB__REFERENCE__RANGE__TOP : PB__REFERENCE__RANGE__BOTTOM;
    return protobuf_pack_with_magic(&message.base, arena);
}

bool reference_decode(struct span content, struct arena *arena, struct reference *reference)
{
    const Pb__Reference *message =
        protobuf_unpack_with_magic(&pb__reference__descriptor, content, arena);
    if (message == NULL)
        return false;
    struct span key = span_of_binary(message->splitkey);
    uint16_t row_bytes;
    reference->is_top = message->range == PB__REFERENCE__RANGE__TOP;
    return span_take_be16(&key, &row_bytes) && span_take(&key, row_bytes, &reference->row) &&
           span_equal(key, KEY_ENDING) &&
           (reference->is_top || (message->range == PB__REFERENCE__RANGE__BOTTOM && row_bytes > 0));
}
