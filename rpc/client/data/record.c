#include "rpc/client/data/record.h"

#include "base/cell_codec.h"
#include "base/protobuf.h"
#include "base/wire.h"
#include "rpc/client/data/query.h"
#include "rpc/client/fields.h"

#define TTL_ATTRIBUTE "_ttl"
#define RETURN_RESULTS_ATTRIBUTE "_rr_"
#define CLUSTER_IDS_ATTRIBUTE "_cs.id"

/* What a mutation's message takes beside its row and the caller's attributes; and each of those. */
#define MESSAGE_FIXED_BYTES_MAX 96
#define ATTRIBUTE_FIXED_BYTES_MAX 24

/* With an Increment's amount. */
#define CELL_FIXED_BYTES_MAX (3 * sizeof(uint32_t) + CELL_KEY_FIXED_BYTES + sizeof(int64_t))

struct extent {
    uint64_t message_bytes_max;
    uint64_t cell_bytes_max;
};

/* So that sums of lengths cannot overflow. One that was too large still is. */
static uint64_t capped(size_t bytes)
{
    return MIN(bytes, CLIENT_FRAME_BYTES_MAX);
}

static bool check_cell(enum dorsal_mutation_kind kind, const struct dorsal_cell *cell,
                       struct dorsal_error *error)
{
    if (cell->type != DORSAL_CELL_VALUE &&
        (kind != DORSAL_DELETE || (unsigned)cell->type > DORSAL_CELL_DELETE_FAMILY_VERSION))
        return client_invalid(error, "this kind of mutation has no cells of type %d", cell->type);
    if (cell->has_timestamp && cell->timestamp < 0)
        return client_invalid(error, "a timestamp cannot be negative");
    if (kind == DORSAL_INCREMENT && cell->value.size > 0)
        return client_invalid(error, "the cells of an Increment have an amount, not a value");
    return client_check_family(cell->family, error);
}

static int64_t timestamp_of(const struct dorsal_mutation *mutation, const struct dorsal_cell *cell)
{
    if (cell->has_timestamp)
        return cell->timestamp;
    return mutation->has_timestamp ? mutation->timestamp : TIMESTAMP_LATEST;
}

/* An Increment's value is left in amount. */
static struct cell wire_cell(const struct dorsal_mutation *mutation,
                             const struct dorsal_cell *given, uint8_t amount[sizeof(int64_t)])
{
    struct cell cell = {
        .row = span_of_bytes(mutation->row),
        .family = span_of_bytes(given->family),
        .qualifier = span_of_bytes(given->qualifier),
        .value = span_of_bytes(given->value),
        .timestamp = timestamp_of(mutation, given),
        .type = CELL_PUT,
    };

    if (mutation->kind == DORSAL_INCREMENT) {
        put_be64(amount, (uint64_t)given->amount);
        cell.value = span_of(amount, sizeof given->amount);
    } else if (mutation->kind == DORSAL_DELETE) {
        cell.value.len = 0;
        cell.type = client_cell_types[MAX(given->type, DORSAL_CELL_DELETE_COLUMN)];
        if (cell.type == CELL_DELETE_FAMILY || cell.type == CELL_DELETE_FAMILY_VERSION)
            cell.qualifier.len = 0;
    }
    return cell;
}

/* Checks the mutation, adds it to the extent, and notes in the record what it does. */
static bool measure(const struct dorsal_mutation *mutation, struct extent *extent,
                    struct client_record *record, struct dorsal_error *error)
{
    if ((unsigned)mutation->kind > DORSAL_APPEND ||
        (unsigned)mutation->durability > DORSAL_FSYNC_WAL)
        return client_invalid(error, "there is no such kind of mutation or of durability");
    if (mutation->cell_count == 0 && mutation->kind != DORSAL_DELETE)
        return client_invalid(error, "only a Delete may have no cells");
    if ((mutation->has_timestamp && mutation->timestamp < 0) || mutation->ttl_ms < 0)
        return client_invalid(error, "neither a timestamp nor a time to live can be negative");
    if (!client_check_row(mutation->row, error))
        return false;

    record->has_delete |= mutation->kind == DORSAL_DELETE;
    for (size_t i = 0; i < mutation->cell_count; i++) {
        const struct dorsal_cell *cell = &mutation->cells[i];
        if (!check_cell(mutation->kind, cell, error))
            return false;
        extent->cell_bytes_max += CELL_FIXED_BYTES_MAX + mutation->row.size + cell->family.size +
                                  capped(cell->qualifier.size) + capped(cell->value.size);
        record->is_unrepeatable |= cell->type == DORSAL_CELL_DELETE_VERSION &&
                                   timestamp_of(mutation, cell) == TIMESTAMP_LATEST;
    }
    extent->message_bytes_max += MESSAGE_FIXED_BYTES_MAX + mutation->row.size;
    for (size_t i = 0; i < mutation->attribute_count; i++)
        extent->message_bytes_max += ATTRIBUTE_FIXED_BYTES_MAX +
                                     strlen(mutation->attributes[i].name) +
                                     capped(mutation->attributes[i].value.size);
    return client_check_size(extent->message_bytes_max + extent->cell_bytes_max, error);
}

static uint8_t *put_attribute(uint8_t *out, const char *name, struct span value)
{
    out = wire_begin_bytes_field(out, MUTATION_ATTRIBUTE,
                                 wire_bytes_field_bytes(PAIR_NAME, strlen(name)) +
                                     wire_bytes_field_bytes(PAIR_VALUE, value.len));
    return wire_put_bytes_field(wire_put_bytes_field(out, PAIR_NAME, span_of_text(name)),
                                PAIR_VALUE, value);
}

static uint8_t *put_message(uint8_t *out, const struct client_encoder *encoder,
                            const struct dorsal_mutation *mutation)
{
    static const uint8_t types[] = {
        [DORSAL_PUT] = PB__MUTATION_PROTO__MUTATION_TYPE__PUT,
        [DORSAL_DELETE] = PB__MUTATION_PROTO__MUTATION_TYPE__DELETE,
        [DORSAL_INCREMENT] = PB__MUTATION_PROTO__MUTATION_TYPE__INCREMENT,
        [DORSAL_APPEND] = PB__MUTATION_PROTO__MUTATION_TYPE__APPEND,
    };
    out = wire_put_bytes_field(out, MUTATION_ROW, span_of_bytes(mutation->row));
    out = wire_put_varint_field(out, MUTATION_TYPE, types[mutation->kind]);
    out = wire_put_varint_field(out, MUTATION_CELL_COUNT, mutation->cell_count);
    if (mutation->has_timestamp)
        out = wire_put_varint_field(out, MUTATION_TIMESTAMP, (uint64_t)mutation->timestamp);
    if (mutation->durability != DORSAL_DURABILITY_OF_TABLE)
        out = wire_put_varint_field(out, MUTATION_DURABILITY, mutation->durability);
    for (size_t i = 0; i < mutation->attribute_count; i++)
        out = put_attribute(out, mutation->attributes[i].name,
                            span_of_bytes(mutation->attributes[i].value));
    if (mutation->ttl_ms > 0) {
        const uint64_t ttl_ms = htobe64((uint64_t)mutation->ttl_ms);
        out = put_attribute(out, TTL_ATTRIBUTE, span_of(&ttl_ms, sizeof ttl_ms));
    }
    if (mutation->kind == DORSAL_INCREMENT || mutation->kind == DORSAL_APPEND) {
        out = wire_put_varint_field(out, MUTATION_NONCE, client_new_nonce(encoder->cluster));
        if (!encoder->wants_results)
            out = put_attribute(out, RETURN_RESULTS_ATTRIBUTE, SPAN_LITERAL("\0"));
    }
    return out;
}

static uint8_t *put_cells(uint8_t *out, const struct dorsal_mutation *mutation)
{
    for (size_t i = 0; i < mutation->cell_count; i++) {
        uint8_t amount[sizeof(int64_t)];
        const struct cell cell = wire_cell(mutation, &mutation->cells[i], amount);
        out = cell_encode(out, &cell);
    }
    return out;
}

/* Returns where the message goes. */
static uint8_t *begin_record(struct client_encoder *encoder, struct extent extent)
{
    const size_t bytes =
        sizeof(struct client_record) + extent.message_bytes_max + extent.cell_bytes_max;
    return buffer_reserve(&encoder->records, align_up(bytes, _Alignof(struct client_record))) +
           sizeof(struct client_record);
}

static void end_record(struct client_encoder *encoder, const struct client_record *record,
                       const uint8_t *message, const uint8_t *cells, const uint8_t *end)
{
    /* Field by field: a copy of the struct would stall on the narrow stores that filled it. */
    struct client_record *kept =
        (struct client_record *)(encoder->records.block + encoder->records.end);
    kept->bytes =
        (uint32_t)align_up(sizeof *kept + (size_t)(end - message), _Alignof(struct client_record));
    kept->message_bytes = (uint32_t)(cells - message);
    kept->cell_bytes = (uint32_t)(end - cells);
    kept->attempts = 0;
    kept->row_bytes = record->row_bytes;
    kept->row_offset = record->row_offset;
    kept->kind = record->kind;
    kept->is_conditional = record->is_conditional;
    kept->is_unrepeatable = record->is_unrepeatable;
    kept->has_delete = record->has_delete;
    kept->origin = record->origin;
    kept->sequence = encoder->count++;
    kept->deadline_ns = encoder->deadline_ns;
    buffer_commit(&encoder->records, (uint8_t *)kept + kept->bytes);
}

/* The row is the first field of a Get and of a MutationProto. */
static void note_row(struct client_record *record, size_t message_offset, struct dorsal_bytes row)
{
    record->row_offset =
        (uint8_t)(message_offset + wire_varint_field_bytes(MUTATION_ROW, row.size));
    record->row_bytes = (uint16_t)row.size;
}

__attribute__((flatten)) bool client_encode_mutation(struct client_encoder *encoder,
                                                     const struct dorsal_mutation *mutation,
                                                     struct dorsal_error *error)
{
    struct client_record record = { .kind = (uint8_t)mutation->kind };
    struct extent extent = { 0 };
    if (!measure(mutation, &extent, &record, error))
        return false;
    uint8_t *message = begin_record(encoder, extent);
    uint8_t *cells = put_message(message, encoder, mutation);
    note_row(&record, 0, mutation->row);
    end_record(encoder, &record, message, cells, put_cells(cells, mutation));
    return true;
}

__attribute__((flatten)) bool client_encode_edit(struct client_encoder *encoder,
                                                 const struct client_edit *edit,
                                                 struct dorsal_error *error)
{
    const struct extent extent = {
        .message_bytes_max = MESSAGE_FIXED_BYTES_MAX + edit->row.len + edit->cluster_ids.len,
        .cell_bytes_max = edit->cells.len,
    };
    if (!client_check_size(extent.message_bytes_max + extent.cell_bytes_max, error))
        return false;
    uint8_t *message = begin_record(encoder, extent);
    uint8_t *out = wire_put_bytes_field(message, MUTATION_ROW, edit->row);
    out = wire_put_varint_field(out, MUTATION_TYPE,
                                edit->is_delete ? PB__MUTATION_PROTO__MUTATION_TYPE__DELETE
                                                : PB__MUTATION_PROTO__MUTATION_TYPE__PUT);
    out = put_attribute(out, CLUSTER_IDS_ATTRIBUTE, edit->cluster_ids);
    out = wire_put_varint_field(out, MUTATION_CELL_COUNT, edit->cell_count);
    struct client_record record = { .kind = CLIENT_RECORD_PUT, .origin = edit->origin };
    note_row(&record, 0, bytes_of_span(edit->row));
    end_record(encoder, &record, message, out, span_put(out, edit->cells));
    return true;
}

static bool encode_get(struct client_encoder *encoder, const struct dorsal_action *action,
                       struct arena *arena, struct dorsal_error *error)
{
    if (action->condition != NULL)
        return client_invalid(error, "a condition needs a mutation");
    const Pb__Get *get = client_get_message(action->row, action->query, arena, error);
    if (get == NULL)
        return false;
    struct client_record record = { .kind = CLIENT_RECORD_GET };
    uint8_t *message = begin_record(
        encoder,
        (struct extent){ .message_bytes_max = protobuf_c_message_get_packed_size(&get->base) });
    const uint8_t *end = message + protobuf_c_message_pack(&get->base, message);
    note_row(&record, 0, action->row);
    end_record(encoder, &record, message, end, end);
    return true;
}

static bool encode_group(struct client_encoder *encoder, const struct dorsal_action *action,
                         struct arena *arena, struct dorsal_error *error)
{
    const struct dorsal_bytes row = action->mutations[0].row;
    const bool is_conditional = action->condition != NULL;
    struct client_record record = { .kind = CLIENT_RECORD_GROUP,
                                    .is_conditional = is_conditional,
                                    .is_unrepeatable = is_conditional };
    struct extent extent = { 0 };
    for (size_t i = 0; i < action->mutation_count; i++) {
        if (!measure(&action->mutations[i], &extent, &record, error))
            return false;
        if (!span_equal(span_of_bytes(action->mutations[i].row), span_of_bytes(row)))
            return client_invalid(error, "mutations that are applied together must be of one row");
    }
    const Pb__Condition *condition =
        is_conditional ? client_condition_message(row, action->condition, arena, error) : NULL;
    if (is_conditional && condition == NULL)
        return false;
    const struct span packed_condition =
        is_conditional ? protobuf_pack(&condition->base, arena) : SPAN_LITERAL("");
    uint8_t *scratch = arena_alloc(arena, extent.message_bytes_max);
    extent.message_bytes_max +=
        packed_condition.len + (action->mutation_count + 1) * ATTRIBUTE_FIXED_BYTES_MAX;
    if (!client_check_size(extent.message_bytes_max + extent.cell_bytes_max, error))
        return false;

    uint8_t *message = begin_record(encoder, extent);
    uint8_t *out = wire_put_varint_field(message, REGION_ACTION_ATOMIC, action->mutation_count > 1);
    for (size_t i = 0; i < action->mutation_count; i++) {
        const struct span mutation = span_of(
            scratch, (size_t)(put_message(scratch, encoder, &action->mutations[i]) - scratch));
        out = wire_begin_bytes_field(out, REGION_ACTION_ACTION,
                                     wire_varint_field_bytes(ACTION_INDEX, i) +
                                         wire_bytes_field_bytes(ACTION_MUTATION, mutation.len));
        out = wire_begin_bytes_field(wire_put_varint_field(out, ACTION_INDEX, i), ACTION_MUTATION,
                                     mutation.len);
        if (i == 0)
            note_row(&record, (size_t)(out - message), row);
        out = span_put(out, mutation);
    }
    if (is_conditional)
        out = wire_put_bytes_field(out, REGION_ACTION_CONDITION, packed_condition);
    const uint8_t *cells = out;
    for (size_t i = 0; i < action->mutation_count; i++)
        out = put_cells(out, &action->mutations[i]);
    end_record(encoder, &record, message, cells, out);
    return true;
}

bool client_encode_action(struct client_encoder *encoder, const struct dorsal_action *action,
                          struct dorsal_error *error)
{
    if (action->mutation_count == 1 && action->condition == NULL)
        return client_encode_mutation(encoder, action->mutations, error);
    uint64_t storage[256];
    struct arena arena = arena_on(storage, sizeof storage);
    const bool is_valid = action->mutation_count == 0
                              ? encode_get(encoder, action, &arena, error)
                              : encode_group(encoder, action, &arena, error);
    arena_release(&arena);
    return is_valid;
}
