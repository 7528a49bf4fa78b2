/*
 * Each take_* function returns NULL for what it does not handle: an unknown
 * field, a missing required one, or a message field given twice, which protobuf
 * would merge. Case labels are the field numbers of base/proto/client.proto.
 */
#include "rpc/data/request_codec.h"

#include "base/wire.h"

/* Beyond this, protobuf-c's allowance for what a message may unpack to is needed. */
#define HAND_DECODED_BYTES_MAX (4 * MIB)

/* NOLINTBEGIN(bugprone-macro-parentheses): a type and an initializer cannot have them. */
#define NEW_MESSAGE(name, type, initializer)       \
    type *name = arena_alloc(arena, sizeof *name); \
    *name = (type)initializer
/* NOLINTEND(bugprone-macro-parentheses) */

#define SET_OPTIONAL(message, member, value) \
    ((message)->has_##member = true, (message)->member = (value))

/* For a message field. False if it is there already, or value is NULL. */
#define SET_MESSAGE(member, value) ((member) == NULL && ((member) = (value)) != NULL)

#define APPEND(message, member, value)                                                          \
    ((message)->member =                                                                        \
         with_room((message)->member, (message)->n_##member, sizeof *(message)->member, arena), \
     (message)->member[(message)->n_##member++] = (value))

/* Arrays double, so one is full whenever its count is a power of two. */
static void *with_room(void *array, size_t count, size_t bytes_each, struct arena *arena)
{
    if ((count & (count - 1)) != 0)
        return array;
    void *larger = arena_alloc(arena, MAX(2 * count, 1) * bytes_each);
    span_put(larger, span_of(array, count * bytes_each));
    return larger;
}

static Pb__RegionSpecifier *take_region(struct span in, struct arena *arena)
{
    struct wire_field type;
    struct wire_field value;
    if (!wire_take_field(&in, &type) || type.tag != WIRE_VARINT(1) ||
        !wire_take_field(&in, &value) || value.tag != WIRE_BYTES(2) || in.len > 0)
        return NULL;
    NEW_MESSAGE(region, Pb__RegionSpecifier, PB__REGION_SPECIFIER__INIT);
    region->type = (Pb__RegionSpecifier__RegionSpecifierType)type.number;
    region->value = binary_of_span(value.bytes);
    return region;
}

static Pb__TimeRange *take_time_range(struct span in, struct arena *arena)
{
    NEW_MESSAGE(range, Pb__TimeRange, PB__TIME_RANGE__INIT);
    for (struct wire_field field; in.len > 0;) {
        if (!wire_take_field(&in, &field))
            return NULL;
        if (field.tag == WIRE_VARINT(1))
            SET_OPTIONAL(range, from, field.number);
        else if (field.tag == WIRE_VARINT(2))
            SET_OPTIONAL(range, to, field.number);
        else
            return NULL;
    }
    return range;
}

/* Takes a required field that is bytes, and is number 1, so comes first. */
static bool take_leading_bytes(struct span *in, ProtobufCBinaryData *bytes)
{
    struct wire_field field;
    if (!wire_take_field(in, &field) || field.tag != WIRE_BYTES(1))
        return false;
    *bytes = binary_of_span(field.bytes);
    return true;
}

static Pb__Column *take_column(struct span in, struct arena *arena)
{
    NEW_MESSAGE(column, Pb__Column, PB__COLUMN__INIT);
    if (!take_leading_bytes(&in, &column->family))
        return NULL;
    for (struct wire_field field; in.len > 0;) {
        if (!wire_take_field(&in, &field) || field.tag != WIRE_BYTES(2))
            return NULL;
        APPEND(column, qualifier, binary_of_span(field.bytes));
    }
    return column;
}

static bool set_get_field(Pb__Get *get, const struct wire_field *field, struct arena *arena)
{
    switch (field->tag) {
    case WIRE_BYTES(2):
        return APPEND(get, column, take_column(field->bytes, arena)) != NULL;
    case WIRE_BYTES(5):
        return SET_MESSAGE(get->time_range, take_time_range(field->bytes, arena));
    case WIRE_VARINT(6):
        SET_OPTIONAL(get, max_versions, (uint32_t)field->number);
        return true;
    case WIRE_VARINT(7):
        SET_OPTIONAL(get, cache_blocks, field->number != 0);
        return true;
    case WIRE_VARINT(10):
        SET_OPTIONAL(get, existence_only, field->number != 0);
        return true;
    case WIRE_VARINT(15):
        SET_OPTIONAL(get, query_metrics_enabled, field->number != 0);
        return true;
    default:
        return false;
    }
}

/* Feeds every field left in the input to a set_*_field function, and yields the message. */
#define RETURN_WITH_FIELDS(message, set_field)                                   \
    for (struct wire_field field; in.len > 0;)                                   \
        if (!wire_take_field(&in, &field) || !set_field(message, &field, arena)) \
            return NULL;                                                         \
    return message

static Pb__Get *take_get(struct span in, struct arena *arena)
{
    NEW_MESSAGE(get, Pb__Get, PB__GET__INIT);
    if (!take_leading_bytes(&in, &get->row))
        return NULL;
    RETURN_WITH_FIELDS(get, set_get_field);
}

static bool set_qualifier_value_field(Pb__MutationProto__ColumnValue__QualifierValue *cell,
                                      const struct wire_field *field, struct arena *arena)
{
    (void)arena;
    switch (field->tag) {
    case WIRE_BYTES(1):
        SET_OPTIONAL(cell, qualifier, binary_of_span(field->bytes));
        return true;
    case WIRE_BYTES(2):
        SET_OPTIONAL(cell, value, binary_of_span(field->bytes));
        return true;
    case WIRE_VARINT(3):
        SET_OPTIONAL(cell, timestamp, field->number);
        return true;
    case WIRE_VARINT(4):
        SET_OPTIONAL(cell, delete_type, (Pb__MutationProto__DeleteType)field->number);
        return true;
    default:
        return false;
    }
}

static Pb__MutationProto__ColumnValue__QualifierValue *take_qualifier_value(struct span in,
                                                                            struct arena *arena)
{
    NEW_MESSAGE(cell, Pb__MutationProto__ColumnValue__QualifierValue,
                PB__MUTATION_PROTO__COLUMN_VALUE__QUALIFIER_VALUE__INIT);
    RETURN_WITH_FIELDS(cell, set_qualifier_value_field);
}

static bool set_column_value_field(Pb__MutationProto__ColumnValue *column,
                                   const struct wire_field *field, struct arena *arena)
{
    return field->tag == WIRE_BYTES(2) &&
           APPEND(column, qualifier_value, take_qualifier_value(field->bytes, arena)) != NULL;
}

static Pb__MutationProto__ColumnValue *take_column_value(struct span in, struct arena *arena)
{
    NEW_MESSAGE(column, Pb__MutationProto__ColumnValue, PB__MUTATION_PROTO__COLUMN_VALUE__INIT);
    if (!take_leading_bytes(&in, &column->family))
        return NULL;
    RETURN_WITH_FIELDS(column, set_column_value_field);
}

/* Every replicated mutation has one. */
static Pb__NameBytesPair *take_attribute(struct span in, struct arena *arena)
{
    ProtobufCBinaryData name;
    struct wire_field value;
    if (!take_leading_bytes(&in, &name) || !wire_take_field(&in, &value) ||
        value.tag != WIRE_BYTES(2) || in.len > 0)
        return NULL;
    NEW_MESSAGE(attribute, Pb__NameBytesPair, PB__NAME_BYTES_PAIR__INIT);
    attribute->name = arena_alloc(arena, name.len + 1);
    *span_put((uint8_t *)attribute->name, span_of_binary(name)) = '\0';
    attribute->has_value = true;
    attribute->value = binary_of_span(value.bytes);
    return attribute;
}

static bool set_mutation_field(Pb__MutationProto *mutation, const struct wire_field *field,
                               struct arena *arena)
{
    switch (field->tag) {
    case WIRE_BYTES(1):
        SET_OPTIONAL(mutation, row, binary_of_span(field->bytes));
        return true;
    case WIRE_VARINT(2):
        SET_OPTIONAL(mutation, mutate_type, (Pb__MutationProto__MutationType)field->number);
        return true;
    case WIRE_BYTES(3):
        return APPEND(mutation, column_value, take_column_value(field->bytes, arena)) != NULL;
    case WIRE_VARINT(4):
        SET_OPTIONAL(mutation, timestamp, field->number);
        return true;
    case WIRE_BYTES(5):
        return APPEND(mutation, attribute, take_attribute(field->bytes, arena)) != NULL;
    case WIRE_VARINT(6):
        SET_OPTIONAL(mutation, durability, (Pb__MutationProto__Durability)field->number);
        return true;
    case WIRE_BYTES(7):
        return SET_MESSAGE(mutation->time_range, take_time_range(field->bytes, arena));
    case WIRE_VARINT(8):
        SET_OPTIONAL(mutation, associated_cell_count, (int32_t)field->number);
        return true;
    case WIRE_VARINT(9):
        SET_OPTIONAL(mutation, nonce, field->number);
        return true;
    default:
        return false;
    }
}

static Pb__MutationProto *take_mutation(struct span in, struct arena *arena)
{
    NEW_MESSAGE(mutation, Pb__MutationProto, PB__MUTATION_PROTO__INIT);
    RETURN_WITH_FIELDS(mutation, set_mutation_field);
}

static bool set_action_field(Pb__Action *action, const struct wire_field *field,
                             struct arena *arena)
{
    switch (field->tag) {
    case WIRE_VARINT(1):
        SET_OPTIONAL(action, index, (uint32_t)field->number);
        return true;
    case WIRE_BYTES(2):
        return SET_MESSAGE(action->mutation, take_mutation(field->bytes, arena));
    case WIRE_BYTES(3):
        return SET_MESSAGE(action->get, take_get(field->bytes, arena));
    default:
        return false;
    }
}

static Pb__Action *take_action(struct span in, struct arena *arena)
{
    NEW_MESSAGE(action, Pb__Action, PB__ACTION__INIT);
    RETURN_WITH_FIELDS(action, set_action_field);
}

static Pb__RegionSpecifier *take_leading_region(struct span *in, struct arena *arena)
{
    ProtobufCBinaryData encoded;
    return take_leading_bytes(in, &encoded) ? take_region(span_of_binary(encoded), arena) : NULL;
}

static bool set_region_action_field(Pb__RegionAction *part, const struct wire_field *field,
                                    struct arena *arena)
{
    if (field->tag == WIRE_VARINT(2)) {
        SET_OPTIONAL(part, atomic, field->number != 0);
        return true;
    }
    return field->tag == WIRE_BYTES(3) &&
           APPEND(part, action, take_action(field->bytes, arena)) != NULL;
}

static Pb__RegionAction *take_region_action(struct span in, struct arena *arena)
{
    NEW_MESSAGE(part, Pb__RegionAction, PB__REGION_ACTION__INIT);
    part->region = take_leading_region(&in, arena);
    if (part->region == NULL)
        return NULL;
    RETURN_WITH_FIELDS(part, set_region_action_field);
}

static bool set_multi_field(Pb__MultiRequest *request, const struct wire_field *field,
                            struct arena *arena)
{
    if (field->tag == WIRE_VARINT(2)) {
        SET_OPTIONAL(request, noncegroup, field->number);
        return true;
    }
    return field->tag == WIRE_BYTES(1) &&
           APPEND(request, regionaction, take_region_action(field->bytes, arena)) != NULL;
}

static void *take_multi_request(struct span in, struct arena *arena)
{
    NEW_MESSAGE(request, Pb__MultiRequest, PB__MULTI_REQUEST__INIT);
    RETURN_WITH_FIELDS(request, set_multi_field);
}

static void *take_get_request(struct span in, struct arena *arena)
{
    NEW_MESSAGE(request, Pb__GetRequest, PB__GET_REQUEST__INIT);
    request->region = take_leading_region(&in, arena);
    struct wire_field get;
    const bool is_usual = request->region != NULL && wire_take_field(&in, &get) &&
                          get.tag == WIRE_BYTES(2) && in.len == 0;
    return is_usual && SET_MESSAGE(request->get, take_get(get.bytes, arena)) ? request : NULL;
}

static bool set_mutate_field(Pb__MutateRequest *request, const struct wire_field *field,
                             struct arena *arena)
{
    if (field->tag == WIRE_VARINT(4)) {
        SET_OPTIONAL(request, nonce_group, field->number);
        return true;
    }
    return field->tag == WIRE_BYTES(2) &&
           SET_MESSAGE(request->mutation, take_mutation(field->bytes, arena));
}

static void *take_mutate_request(struct span in, struct arena *arena)
{
    NEW_MESSAGE(request, Pb__MutateRequest, PB__MUTATE_REQUEST__INIT);
    request->region = take_leading_region(&in, arena);
    for (struct wire_field field; in.len > 0;)
        if (request->region == NULL || !wire_take_field(&in, &field) ||
            !set_mutate_field(request, &field, arena))
            return NULL;
    return request->mutation != NULL ? request : NULL;
}

static bool set_scan_field(Pb__Scan *scan, const struct wire_field *field, struct arena *arena)
{
    switch (field->tag) {
    case WIRE_BYTES(1):
        return APPEND(scan, column, take_column(field->bytes, arena)) != NULL;
    case WIRE_BYTES(6):
        return SET_MESSAGE(scan->time_range, take_time_range(field->bytes, arena));
    case WIRE_BYTES(3):
        SET_OPTIONAL(scan, start_row, binary_of_span(field->bytes));
        return true;
    case WIRE_BYTES(4):
        SET_OPTIONAL(scan, stop_row, binary_of_span(field->bytes));
        return true;
    case WIRE_VARINT(7):
        SET_OPTIONAL(scan, max_versions, (uint32_t)field->number);
        return true;
    case WIRE_VARINT(8):
        SET_OPTIONAL(scan, cache_blocks, field->number != 0);
        return true;
    case WIRE_VARINT(10):
        SET_OPTIONAL(scan, max_result_size, field->number);
        return true;
    case WIRE_VARINT(14):
        SET_OPTIONAL(scan, small, field->number != 0);
        return true;
    case WIRE_VARINT(15):
        SET_OPTIONAL(scan, reversed, field->number != 0);
        return true;
    case WIRE_VARINT(17):
        SET_OPTIONAL(scan, caching, (uint32_t)field->number);
        return true;
    case WIRE_VARINT(21):
        SET_OPTIONAL(scan, include_start_row, field->number != 0);
        return true;
    case WIRE_VARINT(22):
        SET_OPTIONAL(scan, include_stop_row, field->number != 0);
        return true;
    case WIRE_VARINT(23):
        SET_OPTIONAL(scan, readtype, (Pb__Scan__ReadType)field->number);
        return true;
    case WIRE_VARINT(25):
        SET_OPTIONAL(scan, query_metrics_enabled, field->number != 0);
        return true;
    default:
        return false;
    }
}

static Pb__Scan *take_scan(struct span in, struct arena *arena)
{
    NEW_MESSAGE(scan, Pb__Scan, PB__SCAN__INIT);
    RETURN_WITH_FIELDS(scan, set_scan_field);
}

static bool set_scan_request_field(Pb__ScanRequest *request, const struct wire_field *field,
                                   struct arena *arena)
{
    switch (field->tag) {
    case WIRE_BYTES(1):
        return SET_MESSAGE(request->region, take_region(field->bytes, arena));
    case WIRE_BYTES(2):
        return SET_MESSAGE(request->scan, take_scan(field->bytes, arena));
    case WIRE_VARINT(3):
        SET_OPTIONAL(request, scanner_id, field->number);
        return true;
    case WIRE_VARINT(4):
        SET_OPTIONAL(request, number_of_rows, (uint32_t)field->number);
        return true;
    case WIRE_VARINT(5):
        SET_OPTIONAL(request, close_scanner, field->number != 0);
        return true;
    case WIRE_VARINT(6):
        SET_OPTIONAL(request, next_call_seq, field->number);
        return true;
    case WIRE_VARINT(7):
        SET_OPTIONAL(request, client_handles_partials, field->number != 0);
        return true;
    case WIRE_VARINT(8):
        SET_OPTIONAL(request, client_handles_heartbeats, field->number != 0);
        return true;
    case WIRE_VARINT(9):
        SET_OPTIONAL(request, track_scan_metrics, field->number != 0);
        return true;
    case WIRE_VARINT(10):
        SET_OPTIONAL(request, renew, field->number != 0);
        return true;
    case WIRE_VARINT(11):
        SET_OPTIONAL(request, limit_of_rows, (uint32_t)field->number);
        return true;
    default:
        return false;
    }
}

static void *take_scan_request(struct span in, struct arena *arena)
{
    NEW_MESSAGE(request, Pb__ScanRequest, PB__SCAN_REQUEST__INIT);
    RETURN_WITH_FIELDS(request, set_scan_request_field);
}

static void *decode(const ProtobufCMessageDescriptor *descriptor,
                    void *(*take)(struct span in, struct arena *arena), struct span in,
                    struct arena *arena)
{
    void *request = in.len <= HAND_DECODED_BYTES_MAX ? take(in, arena) : NULL;
    return request != NULL ? request : protobuf_unpack(descriptor, in, arena);
}

Pb__GetRequest *decode_get_request(struct span in, struct arena *arena)
{
    return decode(&pb__get_request__descriptor, take_get_request, in, arena);
}

Pb__MutateRequest *decode_mutate_request(struct span in, struct arena *arena)
{
    return decode(&pb__mutate_request__descriptor, take_mutate_request, in, arena);
}

Pb__MultiRequest *decode_multi_request(struct span in, struct arena *arena)
{
    return decode(&pb__multi_request__descriptor, take_multi_request, in, arena);
}

Pb__ScanRequest *decode_scan_request(struct span in, struct arena *arena)
{
    return decode(&pb__scan_request__descriptor, take_scan_request, in, arena);
}
