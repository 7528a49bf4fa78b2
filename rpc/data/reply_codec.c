/* The numbers are those of the fields in base/proto/client.proto. */
#include "rpc/data/reply_codec.h"

#include "base/wire.h"

/* Of a ResultOrException, beyond its index: its own tag and length, and three bytes inside. */
#define ENTRY_FIXED_BYTES 5

static uint32_t index_of(const Pb__RegionAction *part, size_t position)
{
    const Pb__Action *action = part->action[position];
    return action->has_index ? action->index : (uint32_t)position;
}

static size_t entries_bytes(const Pb__RegionAction *part)
{
    size_t bytes = part->n_action * ENTRY_FIXED_BYTES;
    for (size_t i = 0; i < part->n_action; i++)
        bytes += varint_bytes(index_of(part, i));
    return bytes;
}

static uint8_t *put_entry(uint8_t *out, uint32_t index)
{
    *out++ = WIRE_BYTES(1);
    uint8_t *length = out++;
    out = wire_begin_bytes_field(wire_put_varint_field(out, 1, index), 2, 0);
    *length = (uint8_t)(out - length - 1);
    return out;
}

struct span encode_multi_success(const Pb__MultiRequest *request, struct arena *arena)
{
    size_t bytes_max = 0;
    for (size_t i = 0; i < request->n_regionaction; i++)
        bytes_max += (request->regionaction[i]->n_action + 1) *
                     (ENTRY_FIXED_BYTES + varint_bytes(UINT32_MAX));
    uint8_t *const start = arena_alloc(arena, bytes_max);
    uint8_t *out = start;
    for (size_t i = 0; i < request->n_regionaction; i++) {
        const Pb__RegionAction *part = request->regionaction[i];
        out = wire_begin_bytes_field(out, 1, entries_bytes(part));
        for (size_t j = 0; j < part->n_action; j++)
            out = put_entry(out, index_of(part, j));
    }
    return span_of(start, (size_t)(out - start));
}

struct span encode_mutate_result(uint32_t cell_count, struct arena *arena)
{
    const size_t result_bytes = wire_varint_field_bytes(2, cell_count);
    const size_t bytes = wire_bytes_field_bytes(1, result_bytes);
    uint8_t *out = arena_alloc(arena, bytes);
    wire_put_varint_field(wire_begin_bytes_field(out, 1, result_bytes), 2, cell_count);
    return span_of(out, bytes);
}
