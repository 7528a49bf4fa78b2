/* Holds the hand-written codecs equal to protobuf-c, on seeded random calls. */
#include <inttypes.h>

#include "base/cell_codec.h"
#include "base/proto/client.pb-c.h"
#include "base/random.h"
#include "rpc/client/direct/data_replies.h"
#include "rpc/client/direct/data_requests.h"
#include "tests/rpc/client/fake_transport.h"
#include "tests/support/unit.h"

#define SEEDS 200
#define PUTS_MAX 200

#define NEW(type) protobuf_new(&pb__##type##__descriptor, &fake.arena)
#define SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))
#define APPEND(message, field, item) \
    ((message)->field = append_pointer((message)->field, (message)->n_##field++, item))

#define check(condition)                                                       \
    do {                                                                       \
        if (!(condition)) {                                                    \
            fail_msg("%s is false with seed %" PRIu64, #condition, this_seed); \
            abort();                                                           \
        }                                                                      \
    } while (0)

static struct fake_transport fake;
static struct client_call call;
static struct error error;
static struct random generator;
static uint64_t this_seed;
static uint32_t timeout_ms;

static void *append_pointer(const void *items, size_t count, void *item)
{
    void **longer = ARENA_NEW(&fake.arena, void *, count + 1);
    span_put((uint8_t *)longer, span_of(items, count * sizeof item));
    longer[count] = item;
    return longer;
}

static void for_each_seed(void (*property)(void))
{
    for (this_seed = 1; this_seed <= SEEDS; this_seed++) {
        generator = (struct random){ this_seed };
        timeout_ms = (uint32_t)random_next(&generator) >> random_below(&generator, 32);
        fake_transport_init(&fake);
        check(client_connection_open(&fake.transport, "peer:1", "S", &(struct client_identity){ 0 },
                                     timeout_ms, &error) != NULL);
        property();
        client_connection_close(fake.connection);
        fake_transport_release(&fake);
    }
}

/* Lengths fall on both sides of every size of varint up to the limit. */
static struct span random_bytes(unsigned length_bits)
{
    const uint32_t length = random_below(&generator, 2U << random_below(&generator, length_bits));
    uint8_t *bytes = arena_alloc(&fake.arena, length);
    for (size_t i = 0; i < length; i++)
        bytes[i] = (uint8_t)random_next(&generator);
    return span_of(bytes, length);
}

static struct cell random_cell(unsigned length_bits)
{
    struct cell cell = { .type = CELL_PUT };
    cell.row = random_bytes(length_bits);
    cell.family = random_bytes(7);
    cell.qualifier = random_bytes(length_bits);
    cell.value = random_bytes(length_bits);
    cell.timestamp = TIMESTAMP_LATEST >> random_below(&generator, 64);
    return cell;
}

static struct span repack(const ProtobufCMessageDescriptor *type, struct span bytes)
{
    const ProtobufCMessage *message = protobuf_unpack(type, bytes, &fake.arena);
    check(message != NULL);
    return protobuf_pack(message, &fake.arena);
}

/* Repacking moves the fields that our .proto files leave out to the end, on both sides. */
static void check_same(struct span actual, const ProtobufCMessage *expected)
{
    const struct span packed = protobuf_pack(expected, &fake.arena);
    check(actual.len == packed.len);
    check(span_equal(repack(expected->descriptor, actual), repack(expected->descriptor, packed)));
}

/* A field that holds false, or an empty message: either is one zero byte. */
static void add_undeclared_zero(ProtobufCMessage *message, uint32_t number, ProtobufCWireType type)
{
    static uint8_t zero;
    message->n_unknown_fields = 1;
    message->unknown_fields = ARENA_NEW(&fake.arena, ProtobufCMessageUnknownField, 1);
    message->unknown_fields[0] = (ProtobufCMessageUnknownField){ number, type, 1, &zero };
}

static void check_request(const char *method, const ProtobufCMessage *message, struct span cells)
{
    Pb__RequestHeader *header = NEW(request_header);
    SET(header, call_id, call.id);
    add_undeclared_zero(&header->base, 2, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    header->method_name = (char *)method;
    SET(header, request_param, true);
    SET(header, priority, 0);
    SET(header, timeout, timeout_ms);
    if (cells.len > 0) {
        header->cell_block_meta = NEW(cell_block_meta);
        SET(header->cell_block_meta, length, (uint32_t)cells.len);
    }
    const struct fake_request request = fake_take_request(&fake);
    check_same(request.header_bytes, &header->base);
    check_same(request.message, message);
    check(span_equal(request.cells, cells));
}

static Pb__RegionSpecifier *region_named(struct span name)
{
    Pb__RegionSpecifier *region = NEW(region_specifier);
    region->type = PB__REGION_SPECIFIER__REGION_SPECIFIER_TYPE__REGION_NAME;
    region->value = binary_of_span(name);
    return region;
}

static Pb__MutationProto *put_without_cells(struct span row)
{
    Pb__MutationProto *put = NEW(mutation_proto);
    SET(put, row, binary_of_span(row));
    SET(put, mutate_type, PB__MUTATION_PROTO__MUTATION_TYPE__PUT);
    SET(put, timestamp, TIMESTAMP_LATEST);
    SET(put, durability, PB__MUTATION_PROTO__DURABILITY__USE_DEFAULT);
    return put;
}

static void append_cell(struct buffer *block, const struct cell *cell)
{
    cell_encode(buffer_extend(block, cell_encoded_bytes(cell)), cell);
}

static void get_request_property(void)
{
    const struct span name = random_bytes(9);
    const struct span row = random_bytes(15);
    check(client_start_get(fake.connection, &call, name, row, &error));

    Pb__GetRequest *request = NEW(get_request);
    request->region = region_named(name);
    Pb__Get *get = request->get = NEW(get);
    get->row = binary_of_span(row);
    get->time_range = NEW(time_range);
    SET(get->time_range, from, 0);
    SET(get->time_range, to, TIMESTAMP_LATEST);
    SET(get, max_versions, 1);
    SET(get, cache_blocks, true);
    add_undeclared_zero(&get->base, 15, PROTOBUF_C_WIRE_TYPE_VARINT);
    check_request("Get", &request->base, SPAN_LITERAL(""));
}

static void put_request_property(void)
{
    const struct client_put put = { random_bytes(9), random_cell(15) };
    check(client_start_put(fake.connection, &call, &put, &error));

    Pb__MutationProto__ColumnValue__QualifierValue *value =
        NEW(mutation_proto__column_value__qualifier_value);
    SET(value, qualifier, binary_of_span(put.cell.qualifier));
    SET(value, value, binary_of_span(put.cell.value));
    SET(value, timestamp, (uint64_t)put.cell.timestamp);
    Pb__MutationProto__ColumnValue *column = NEW(mutation_proto__column_value);
    column->family = binary_of_span(put.cell.family);
    APPEND(column, qualifier_value, value);
    Pb__MutateRequest *request = NEW(mutate_request);
    request->region = region_named(put.region_name);
    request->mutation = put_without_cells(put.cell.row);
    APPEND(request->mutation, column_value, column);
    check_request("Mutate", &request->base, SPAN_LITERAL(""));
}

static void multi_request_property(void)
{
    struct client_put puts[PUTS_MAX];
    const uint32_t count = 1 + random_below(&generator, PUTS_MAX);
    Pb__MultiRequest *request = NEW(multi_request);
    Pb__RegionAction *region = NULL;
    struct buffer block = { 0 };
    for (uint32_t i = 0; i < count; i++) {
        if (region == NULL || random_below(&generator, 50) == 0) {
            region = NEW(region_action);
            region->region = region_named(span_of_text(arena_format(&fake.arena, "t,%u", i)));
            APPEND(request, regionaction, region);
        }
        puts[i] = (struct client_put){ span_of_binary(region->region->value), random_cell(8) };
        Pb__Action *action = NEW(action);
        SET(action, index, i);
        action->mutation = put_without_cells(puts[i].cell.row);
        SET(action->mutation, associated_cell_count, 1);
        APPEND(region, action, action);
        append_cell(&block, &puts[i].cell);
    }
    check(client_start_multi(fake.connection, &call, puts, count, &error));
    check_request("Multi", &request->base, buffer_span(&block));
    buffer_release(&block);
}

static struct client_reply reply_with(const ProtobufCMessage *response, struct span cells)
{
    struct client_reply reply;
    const struct span frame = fake_reply_frame(&fake, 7, response, cells);
    check(client_reply_parse(span_after(frame, sizeof(uint32_t)), &reply) && reply.call_id == 7);
    return reply;
}

static Pb__Cell *protobuf_cell(const struct cell *cell)
{
    Pb__Cell *message = NEW(cell);
    SET(message, row, binary_of_span(cell->row));
    SET(message, family, binary_of_span(cell->family));
    SET(message, qualifier, binary_of_span(cell->qualifier));
    SET(message, timestamp, (uint64_t)cell->timestamp);
    SET(message, cell_type, (Pb__CellType)cell->type);
    SET(message, value, binary_of_span(cell->value));
    return message;
}

static void get_reply_property(void)
{
    struct cell sent[4];
    const uint32_t sent_count = random_below(&generator, COUNT_OF(sent) + 1);
    const bool uses_block = random_below(&generator, 2);
    Pb__GetResponse *response = NEW(get_response);
    response->result = NEW(result);
    SET(response->result, stale, false);
    struct buffer block = { 0 };
    for (uint32_t i = 0; i < sent_count; i++) {
        sent[i] = random_cell(12);
        if (uses_block) {
            append_cell(&block, &sent[i]);
            SET(response->result, associated_cell_count, (int32_t)i + 1);
        } else {
            APPEND(response->result, cell, protobuf_cell(&sent[i]));
        }
    }
    struct client_reply reply = reply_with(&response->base, buffer_span(&block));
    buffer_release(&block);

    struct cell read[2];
    size_t count;
    check(client_read_get(&reply, read, COUNT_OF(read), &count, &error) && count == sent_count);
    for (size_t i = 0; i < MIN(count, COUNT_OF(read)); i++)
        check_same(protobuf_pack(&protobuf_cell(&read[i])->base, &fake.arena),
                   &protobuf_cell(&sent[i])->base);

    struct span *cut = reply.cells.len > 0 ? &reply.cells : &reply.message;
    cut->len = 1 + random_below(&generator, (uint32_t)cut->len - 1);
    check(!client_read_get(&reply, read, COUNT_OF(read), &count, &error));
}

static void put_reply_property(void)
{
    Pb__MutateResponse *response = NEW(mutate_response);
    response->result = random_below(&generator, 2) ? NEW(result) : NULL;
    if (random_below(&generator, 3) > 0)
        SET(response, processed, (int)random_below(&generator, 2));
    const struct client_reply reply = reply_with(&response->base, SPAN_LITERAL(""));
    check(client_read_put(&reply, &error) == response->processed);
}

/* Spoils the answer in one of several ways, and returns what the error must say; or NULL. */
static const char *maybe_spoil(Pb__RegionActionResult *region, uint32_t count)
{
    Pb__ResultOrException *last = region->resultorexception[region->n_resultorexception - 1];
    Pb__NameBytesPair *exception = NEW(name_bytes_pair);
    exception->name = "a.Busy";
    SET(exception, value, binary_of_span(SPAN_LITERAL("full\nat")));
    switch (random_below(&generator, 8)) {
    case 0:
        region->exception = exception;
        return "a.Busy: full";
    case 1:
        last->exception = exception;
        return "a.Busy: full";
    case 2:
        region->n_resultorexception--;
        return "the server acknowledged";
    case 3:
        APPEND(region, resultorexception, last);
        return "repeated";
    case 4:
        last->index = count;
        return "unasked";
    case 5:
        last->result = NULL;
        return "empty";
    default:
        return NULL;
    }
}

static void multi_reply_property(void)
{
    const uint32_t count = 1 + random_below(&generator, PUTS_MAX);
    const uint32_t rotation = random_below(&generator, count);
    Pb__MultiResponse *response = NEW(multi_response);
    Pb__RegionActionResult *region = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (region == NULL || random_below(&generator, 50) == 0) {
            region = NEW(region_action_result);
            APPEND(response, regionactionresult, region);
        }
        Pb__ResultOrException *outcome = NEW(result_or_exception);
        SET(outcome, index, (i + rotation) % count);
        outcome->result = NEW(result);
        APPEND(region, resultorexception, outcome);
    }
    check(region != NULL);
    const char *fault = maybe_spoil(region, count);
    const struct client_reply reply = reply_with(&response->base, SPAN_LITERAL(""));
    check(client_read_multi(&reply, count, &error) == (fault == NULL));
    check(fault == NULL || strstr(error.message, fault) != NULL);
}

TEST(get_request_is_what_protobuf_c_would_send)
{
    for_each_seed(get_request_property);
}

TEST(put_request_is_what_protobuf_c_would_send)
{
    for_each_seed(put_request_property);
}

TEST(multi_request_is_what_protobuf_c_would_send)
{
    for_each_seed(multi_request_property);
}

TEST(get_reply_yields_the_cells_sent_unless_it_is_cut)
{
    for_each_seed(get_reply_property);
}

TEST(put_is_acknowledged_only_if_processed)
{
    for_each_seed(put_reply_property);
}

TEST(multi_is_acknowledged_only_if_each_put_is_once)
{
    for_each_seed(multi_reply_property);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(get_request_is_what_protobuf_c_would_send),
        cmocka_unit_test(put_request_is_what_protobuf_c_would_send),
        cmocka_unit_test(multi_request_is_what_protobuf_c_would_send),
        cmocka_unit_test(get_reply_yields_the_cells_sent_unless_it_is_cut),
        cmocka_unit_test(put_is_acknowledged_only_if_processed),
        cmocka_unit_test(multi_is_acknowledged_only_if_each_put_is_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
