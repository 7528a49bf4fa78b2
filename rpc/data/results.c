#include "rpc/data/results.h"

#include "base/cell_codec.h"
#include "rpc/scheduler.h"

void results_add_cell(struct call *call, struct cell *cell, int64_t *effort)
{
    if (call->connection->client.cell_format != CELLS_IN_BLOCK_WITH_TAGS)
        cell->tags.len = 0;
    const size_t bytes = cell_encoded_bytes(cell);
    cell_encode(buffer_extend(&call->reply_cells, bytes), cell);
    *effort -= (int64_t)(bytes / EFFORT_BYTES);
}

bool results_check_row_size(const struct call *call, size_t row_offset, struct error *error)
{
    const size_t limit = call_server(call)->limits.row_bytes_max;
    return buffer_length(&call->reply_cells) - row_offset <= limit ||
           error_set(error, ERROR_ROW_TOO_BIG, ROW_TOO_BIG_FORMAT, limit);
}

Pb__Cell *results_cell_proto(const struct cell *cell, struct arena *arena)
{
    Pb__Cell *proto = protobuf_new(&pb__cell__descriptor, arena);
    proto->has_row = proto->has_family = proto->has_qualifier = true;
    proto->has_timestamp = proto->has_cell_type = proto->has_value = true;
    proto->row = binary_of_span(arena_copy(arena, cell->row));
    proto->family = binary_of_span(arena_copy(arena, cell->family));
    proto->qualifier = binary_of_span(arena_copy(arena, cell->qualifier));
    proto->timestamp = (uint64_t)cell->timestamp;
    proto->cell_type = (Pb__CellType)cell->type;
    proto->value = binary_of_span(arena_copy(arena, cell->value));
    return proto;
}

Pb__QueryMetrics *results_query_metrics(uint64_t block_bytes, struct arena *arena)
{
    Pb__QueryMetrics *metrics = protobuf_new(&pb__query_metrics__descriptor, arena);
    metrics->has_block_bytes_scanned = true;
    metrics->block_bytes_scanned = block_bytes;
    return metrics;
}

Pb__Result *results_take_inline(struct call *call, uint32_t count)
{
    Pb__Result *result = protobuf_new(&pb__result__descriptor, &call->arena);
    result->cell = ARENA_NEW(&call->arena, Pb__Cell *, count);
    struct span block = buffer_span(&call->reply_cells);
    for (struct cell cell; result->n_cell < count && cell_decode(&block, &cell);)
        result->cell[result->n_cell++] = results_cell_proto(&cell, &call->arena);
    buffer_consume(&call->reply_cells, buffer_length(&call->reply_cells) - block.len);
    return result;
}
