/* protobuf-c with Dorsal's spans, arenas and buffers. */
#ifndef DORSAL_PROTOBUF_H
#define DORSAL_PROTOBUF_H

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/buffer.h"

/* HBase puts this before a message that it stores in a file, a cell or a znode. */
#define PROTOBUF_MAGIC SPAN_LITERAL("PBUF")

static inline struct span span_of_binary(ProtobufCBinaryData binary)
{
    return span_of(binary.data, binary.len);
}

/* protobuf-c's type is not const, but packing only reads it. */
static inline ProtobufCBinaryData binary_of_span(struct span bytes)
{
    return (ProtobufCBinaryData){ .len = bytes.len, .data = (uint8_t *)bytes.ptr };
}

/*
 * The message lives in the arena. NULL if the bytes are malformed, lack a required
 * field, or would unpack to over 128 times their size or to over 1 GiB more than it.
 */
void *protobuf_unpack(const ProtobufCMessageDescriptor *descriptor, struct span bytes,
                      struct arena *arena);

/* The bytes live in the arena. */
struct span protobuf_pack(const ProtobufCMessage *message, struct arena *arena);

/* The same two, for bytes that start with PROTOBUF_MAGIC. */
void *protobuf_unpack_with_magic(const ProtobufCMessageDescriptor *descriptor, struct span bytes,
                                 struct arena *arena);
struct span protobuf_pack_with_magic(const ProtobufCMessage *message, struct arena *arena);

/* Appends the message's length as a varint, then the message. */
void protobuf_append_delimited(struct buffer *out, const ProtobufCMessage *message);

/* A message of that type with its defaults, in the arena. */
void *protobuf_new(const ProtobufCMessageDescriptor *descriptor, struct arena *arena);

#endif
