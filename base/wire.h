/*
 * The protobuf wire format, for the few messages that are too hot for
 * protobuf-c. Writers take room that the caller has reserved, and return the
 * address after what they wrote.
 */
#ifndef DORSAL_WIRE_H
#define DORSAL_WIRE_H

#include "base/span.h"

#define VARINT_BYTES_MAX 10

/* A field's tag, as a constant for case labels. */
#define WIRE_VARINT(field) ((field) << 3)
#define WIRE_BYTES(field) ((field) << 3 | 2)

static inline size_t varint_bytes(uint64_t value)
{
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

static inline uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline bool span_take_varint(struct span *in, uint64_t *out)
{
    /* Tags and most lengths are one byte. */
    if (in->len > 0 && in->ptr[0] < 0x80) {
        *out = in->ptr[0];
        *in = span_after(*in, 1);
        return true;
    }
    uint64_t value = 0;
    for (size_t i = 0; i < in->len && i < VARINT_BYTES_MAX; i++) {
        value |= (uint64_t)(in->ptr[i] & 0x7f) << (7 * i);
        if (in->ptr[i] < 0x80) {
            *in = span_after(*in, i + 1);
            *out = value;
            return true;
        }
    }
    return false;
}

/* Takes a varint length and that many bytes. On failure, in may have advanced. */
static inline bool span_take_delimited(struct span *in, struct span *out)
{
    uint64_t length;
    return span_take_varint(in, &length) && span_take(in, length, out);
}

static inline size_t wire_varint_field_bytes(unsigned field, uint64_t value)
{
    return varint_bytes(WIRE_VARINT(field)) + varint_bytes(value);
}

static inline size_t wire_bytes_field_bytes(unsigned field, size_t length)
{
    return wire_varint_field_bytes(field, length) + length;
}

static inline uint8_t *wire_put_varint_field(uint8_t *out, unsigned field, uint64_t value)
{
    return put_varint(put_varint(out, WIRE_VARINT(field)), value);
}

/* The start of a nested message or of bytes; the content is the caller's to write. */
static inline uint8_t *wire_begin_bytes_field(uint8_t *out, unsigned field, size_t length)
{
    return put_varint(put_varint(out, WIRE_BYTES(field)), length);
}

static inline uint8_t *wire_put_bytes_field(uint8_t *out, unsigned field, struct span bytes)
{
    return span_put(wire_begin_bytes_field(out, field, bytes.len), bytes);
}

struct wire_field {
    uint32_t tag;
    uint64_t number;   /* Of a varint field. */
    struct span bytes; /* Of any other. */
};

/* Takes a message's next field. False if it is malformed; in may then have advanced. */
__attribute__((always_inline)) static inline bool wire_take_field(struct span *in,
                                                                  struct wire_field *field)
{
    uint64_t tag;
    if (!span_take_varint(in, &tag) || tag > UINT32_MAX || tag < WIRE_VARINT(1))
        return false;
    *field = (struct wire_field){ .tag = (uint32_t)tag };
    switch (tag & 7) {
    case 0:
        return span_take_varint(in, &field->number);
    case 1:
        return span_take(in, sizeof(uint64_t), &field->bytes);
    case 2:
        return span_take_delimited(in, &field->bytes);
    case 5:
        return span_take(in, sizeof(uint32_t), &field->bytes);
    default:
        return false;
    }
}

#endif
