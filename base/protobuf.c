#include "base/protobuf.h"

#include "base/wire.h"

/*
 * A field of two bytes can unpack into a struct of a hundred, and protobuf-c
 * merges a message that is given many times in quadratic space. So unpacking
 * has an allowance, which no message that a client would build comes near.
 */
#define ALLOWANCE_PER_BYTE 128
#define ALLOWANCE_BYTES_MIN (64 * KIB)
#define ALLOWANCE_BYTES_MAX GIB

struct allowance {
    struct arena *arena;
    size_t bytes;
};

static void *allocate(void *context, size_t bytes)
{
    struct allowance *allowance = context;
    if (bytes > allowance->bytes)
        return NULL;
    allowance->bytes -= bytes;
    return arena_alloc(allowance->arena, bytes);
}

static void leave_to_arena(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

void *protobuf_unpack(const ProtobufCMessageDescriptor *descriptor, struct span bytes,
                      struct arena *arena)
{
    struct allowance allowance = { arena,
                                   bytes.len + ALLOWANCE_BYTES_MIN +
                                       MIN(bytes.len * ALLOWANCE_PER_BYTE, ALLOWANCE_BYTES_MAX) };
    ProtobufCAllocator allocator = { allocate, leave_to_arena, &allowance };
    return protobuf_c_message_unpack(descriptor, &allocator, bytes.len, bytes.ptr);
}

void *protobuf_unpack_with_magic(const ProtobufCMessageDescriptor *descriptor, struct span bytes,
                                 struct arena *arena)
{
    if (!span_starts_with(bytes, PROTOBUF_MAGIC))
        return NULL;
    return protobuf_unpack(descriptor, span_after(bytes, PROTOBUF_MAGIC.len), arena);
}

static struct span pack_after(struct span prefix, const ProtobufCMessage *message,
                              struct arena *arena)
{
    const size_t bytes = prefix.len + protobuf_c_message_get_packed_size(message);
    uint8_t *packed = arena_alloc(arena, bytes);
    protobuf_c_message_pack(message, span_put(packed, prefix));
    return span_of(packed, bytes);
}

struct span protobuf_pack(const ProtobufCMessage *message, struct arena *arena)
{
    return pack_after(SPAN_LITERAL(""), message, arena);
}

struct span protobuf_pack_with_magic(const ProtobufCMessage *message, struct arena *arena)
{
    return pack_after(PROTOBUF_MAGIC, message, arena);
}

void protobuf_append_delimited(struct buffer *out, const ProtobufCMessage *message)
{
    const size_t bytes = protobuf_c_message_get_packed_size(message);
    uint8_t *room = buffer_extend(out, varint_bytes(bytes) + bytes);
    protobuf_c_message_pack(message, put_varint(room, bytes));
}

void *protobuf_new(const ProtobufCMessageDescriptor *descriptor, struct arena *arena)
{
    void *message = arena_alloc(arena, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}
