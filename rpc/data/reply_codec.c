/* The numbers are those of the fields in base/proto/client.proto. */
#include "rpc/data/reply_codec.h"

#include "base/protobuf.h"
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

static uint8_t *put_optional(uint8_t *out, unsigned field, bool is_present, uint64_t value)
{
    return is_present ? wire_put_varint_field(out, field, value) : out;
}

struct span encode_scan_response(const Pb__ScanResponse *response, struct arena *arena)
{
    if (response->n_results > 0 || response->scan_metrics != NULL || response->cursor != NULL ||
        response->n_query_metrics > 0)
        return protobuf_pack(&response->base, arena);
    const size_t optional_count = 7;
    uint8_t *const start =
        arena_alloc(arena, response->n_cells_per_result * wire_varint_field_bytes(1, UINT32_MAX) +
                               response->n_partial_flag_per_result * wire_varint_field_bytes(7, 1) +
                               optional_count * (1 + VARINT_BYTES_MAX));
    uint8_t *out = start;
    for (size_t i = 0; i < response->n_cells_per_result; i++)
        out = wire_put_varint_field(out, 1, response->cells_per_result[i]);
    out = put_optional(out, 2, response->has_scanner_id, response->scanner_id);
    out = put_optional(out, 3, response->has_more_results, response->more_results != 0);
    out = put_optional(out, 4, response->has_ttl, response->ttl);
    out = put_optional(out, 6, response->has_stale, response->stale != 0);
    for (size_t i = 0; i < response->n_partial_flag_per_result; i++)
        out = wire_put_varint_field(out, 7, response->partial_flag_per_result[i] != 0);
    out = put_optional(out, 8, response->has_more_results_in_region,
                       response->more_results_in_region != 0);
    out = put_optional(out, 9, response->has_heartbeat_message, response->heartbeat_message != 0);
    out = put_optional(out, 11, response->has_mvcc_read_point, response->mvcc_read_point);
    return span_of(start, (size_t)(out - start));
}
