#include "rpc/client/data/rows.h"

#include "base/block_pool.h"
#include "base/cell_codec.h"
#include "base/proto/client.pb-c.h"
#include "base/protobuf.h"
#include "base/wire.h"
#include "rpc/client/fields.h"

const uint8_t client_cell_types[] = {
    [DORSAL_CELL_VALUE] = CELL_PUT,
    [DORSAL_CELL_DELETE_COLUMN] = CELL_DELETE_COLUMN,
    [DORSAL_CELL_DELETE_VERSION] = CELL_DELETE_VERSION,
    [DORSAL_CELL_DELETE_FAMILY] = CELL_DELETE_FAMILY,
    [DORSAL_CELL_DELETE_FAMILY_VERSION] = CELL_DELETE_FAMILY_VERSION,
};

static bool convert(const struct cell *cell, struct dorsal_cell *out)
{
    *out = (struct dorsal_cell){
        .family = bytes_of_span(cell->family),
        .qualifier = bytes_of_span(cell->qualifier),
        .value = bytes_of_span(cell->value),
        .timestamp = cell->timestamp,
        .has_timestamp = true,
    };
    while (out->type < COUNT_OF(client_cell_types) && client_cell_types[out->type] != cell->type)
        out->type++;
    return out->type < COUNT_OF(client_cell_types);
}

bool client_take_cells(struct span *block, uint64_t count, struct span *cells)
{
    struct span rest = *block;
    for (; count > 0; count--) {
        uint32_t bytes;
        if (!span_take_be32(&rest, &bytes) || bytes < CELL_KEY_FIXED_BYTES ||
            !span_take(&rest, bytes, cells))
            return false;
    }
    return span_take(block, block->len - rest.len, cells);
}

bool client_take_row(struct span *block, uint64_t count, struct arena *arena,
                     struct dorsal_row *row)
{
    struct span encoded;
    if (!client_take_cells(block, count, &encoded))
        return false;
    encoded = arena_copy(arena, encoded);
    struct dorsal_cell *cells = arena_alloc(arena, count * sizeof *cells);
    *row = (struct dorsal_row){ .cells = cells, .cell_count = count };
    for (size_t i = 0; i < count; i++) {
        struct cell cell;
        if (!cell_decode(&encoded, &cell) || !convert(&cell, &cells[i]))
            return false;
        row->key = bytes_of_span(cell.row);
    }
    return true;
}

static bool read_inner_cells(struct span message, struct arena *arena, struct dorsal_row *row)
{
    const Pb__Result *result = protobuf_unpack(&pb__result__descriptor, message, arena);
    if (result == NULL)
        return false;
    struct dorsal_cell *cells = ARENA_NEW(arena, struct dorsal_cell, result->n_cell);
    *row = (struct dorsal_row){ .cells = cells, .cell_count = result->n_cell };
    for (size_t i = 0; i < result->n_cell; i++) {
        const Pb__Cell *inner = result->cell[i];
        const struct cell cell = { .family = span_of_binary(inner->family),
                                   .qualifier = span_of_binary(inner->qualifier),
                                   .value = span_of_binary(inner->value),
                                   .timestamp = (int64_t)inner->timestamp,
                                   .type = (uint8_t)inner->cell_type };
        if (!convert(&cell, &cells[i]))
            return false;
        row->key = bytes_of_span(span_of_binary(inner->row));
    }
    return true;
}

bool client_read_result(struct span result, struct span *block, struct arena *arena,
                        struct dorsal_row *row)
{
    uint64_t count = 0;
    bool has_inner_cells = false;
    struct span rest = result;
    for (struct wire_field field; rest.len > 0;) {
        if (!wire_take_field(&rest, &field))
            return false;
        if (field.tag == WIRE_VARINT(RESULT_CELL_COUNT))
            count = field.number;
        has_inner_cells |= field.tag == WIRE_BYTES(RESULT_CELL);
    }
    if (row == NULL)
        return count == 0 || client_take_cells(block, count, &rest);
    if (has_inner_cells)
        return count == 0 && read_inner_cells(result, arena, row);
    return client_take_row(block, count, arena, row);
}

bool client_read_row_reply(const struct client_reply *reply, struct arena *arena,
                           struct dorsal_row *row)
{
    struct span result = { 0 };
    struct span message = reply->message;
    for (struct wire_field field; message.len > 0;) {
        if (!wire_take_field(&message, &field))
            return false;
        if (field.tag == WIRE_BYTES(RESPONSE_RESULT))
            result = field.bytes;
    }
    struct span block = reply->cells;
    return client_read_result(result, &block, arena, row) && block.len == 0;
}

const struct dorsal_cell *dorsal_row_find(const struct dorsal_row *row, struct dorsal_bytes family,
                                          struct dorsal_bytes qualifier)
{
    for (size_t i = 0; i < row->cell_count; i++)
        if (span_equal(span_of_bytes(row->cells[i].qualifier), span_of_bytes(qualifier)) &&
            span_equal(span_of_bytes(row->cells[i].family), span_of_bytes(family)))
            return &row->cells[i];
    return NULL;
}

bool dorsal_cell_counter(const struct dorsal_cell *cell, int64_t *counter)
{
    if (cell == NULL || cell->value.size != sizeof *counter)
        return false;
    *counter = (int64_t)load_be64(cell->value.data);
    return true;
}

const struct dorsal_error *client_error_keep(const struct dorsal_error *error,
                                             const struct dorsal_error *last, struct arena *arena)
{
    if (last != NULL && last->kind == error->kind && strcmp(last->message, error->message) == 0 &&
        strcmp(last->server, error->server) == 0)
        return last;
    return memcpy(arena_alloc(arena, sizeof *error), error, sizeof *error);
}

/* A result lies straight after the arena that owns it. */
void *client_result_of(struct arena *arena, const void *value, size_t bytes)
{
    struct arena *owner = arena_alloc(arena, sizeof *owner + bytes);
    span_put((uint8_t *)(owner + 1), span_of(value, bytes));
    *owner = *arena;
    *arena = (struct arena){ 0 };
    return owner + 1;
}

void dorsal_free(void *result)
{
    if (result == NULL)
        return;
    struct arena arena = ((struct arena *)result)[-1];
    client_arena_free(&arena);
}

void client_arena_free(struct arena *arena)
{
    arena_release(arena);
    block_pool_drain();
}
