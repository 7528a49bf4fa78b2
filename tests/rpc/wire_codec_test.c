/* Holds the hand-written codecs of requests and responses equal to protobuf-c. */
#include "tests/support/unit.h"

#include "base/proto/rpc.pb-c.h"
#include "base/random.h"
#include "base/wire.h"
#include "rpc/data/reply_codec.h"
#include "rpc/data/request_codec.h"
#include "rpc/frame.h"
#include "rpc/response.h"

#define ROUNDS 20000

static struct random dice = { 1 };
static struct arena arena;

static uint32_t below(uint32_t limit)
{
    return random_below(&dice, limit);
}

static uint64_t any_number(void)
{
    return random_next(&dice) >> below(64);
}

static bool is_rare(const ProtobufCFieldDescriptor *field)
{
    static const char *const names =
        " attribute filter condition service_call cf_time_range store_limit store_offset "
        "closest_row_before consistency load_column_families_on_demand tags batch_size "
        "allow_partial_results mvcc_read_point need_cursor_result results scan_metrics cursor "
        "query_metrics ";
    return strstr(names, arena_format(&arena, " %s ", field->name)) != NULL;
}

static uint32_t occurrences(const ProtobufCFieldDescriptor *field)
{
    if (below(100) == 0)
        return below(3); /* Even a required or a singular field. */
    if (field->label == PROTOBUF_C_LABEL_REQUIRED)
        return 1;
    if (is_rare(field) && below(40) > 0)
        return 0;
    return below(field->label == PROTOBUF_C_LABEL_REPEATED ? 4 : 2);
}

/* NOLINTNEXTLINE(misc-no-recursion): no message here contains itself. */
static struct span random_message(const ProtobufCMessageDescriptor *type)
{
    struct buffer out = { 0 };
    for (const ProtobufCFieldDescriptor *field = type->fields;
         field < type->fields + type->n_fields; field++) {
        for (uint32_t count = occurrences(field); count > 0; count--) {
            const struct span content = field->type == PROTOBUF_C_TYPE_MESSAGE
                                            ? random_message(field->descriptor)
                                            : span_of("some bytes", below(10));
            const uint64_t number = field->type == PROTOBUF_C_TYPE_ENUM ? below(5) : any_number();
            uint8_t *room = buffer_reserve(&out, 2 * VARINT_BYTES_MAX + content.len);
            buffer_commit(&out, field->type >= PROTOBUF_C_TYPE_STRING
                                    ? wire_put_bytes_field(room, field->id, content)
                                    : wire_put_varint_field(room, field->id, number));
        }
    }
    const struct span message = arena_copy(&arena, buffer_span(&out));
    buffer_release(&out);
    return message;
}

/* Returns the hand-decoded message, if the input is valid. */
static const void *check_equal(const ProtobufCMessageDescriptor *type, struct span in,
                               const void *decoded)
{
    const ProtobufCMessage *expected = protobuf_unpack(type, in, &arena);
    assert_int_equal(decoded != NULL, expected != NULL);
    if (decoded != NULL && expected != NULL)
        assert_span_equal(protobuf_pack(decoded, &arena), protobuf_pack(expected, &arena));
    return decoded;
}

/* Only the hand-written decoders borrow, so this shows that the comparison is not idle. */
static bool is_borrowed(const Pb__RegionSpecifier *region, struct span in)
{
    return region->value.data >= in.ptr && region->value.data < in.ptr + in.len;
}

static struct span random_request(const ProtobufCMessageDescriptor *type)
{
    arena_release(&arena);
    const struct span request = random_message(type);
    return below(20) == 0 ? span_of(request.ptr, below((uint32_t)request.len + 1)) : request;
}

TEST(requests_decode_as_protobuf_c_unpacks_them)
{
    unsigned borrowed[3] = { 0 };
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct span in = random_request(&pb__get_request__descriptor);
        const Pb__GetRequest *get =
            check_equal(&pb__get_request__descriptor, in, decode_get_request(in, &arena));
        borrowed[0] += get != NULL && is_borrowed(get->region, in);

        in = random_request(&pb__mutate_request__descriptor);
        const Pb__MutateRequest *mutate =
            check_equal(&pb__mutate_request__descriptor, in, decode_mutate_request(in, &arena));
        borrowed[1] += mutate != NULL && is_borrowed(mutate->region, in);

        in = random_request(&pb__multi_request__descriptor);
        const Pb__MultiRequest *multi =
            check_equal(&pb__multi_request__descriptor, in, decode_multi_request(in, &arena));
        borrowed[2] += multi != NULL && multi->n_regionaction > 0 &&
                       is_borrowed(multi->regionaction[0]->region, in);
    }
    for (size_t i = 0; i < COUNT_OF(borrowed); i++)
        assert_in_range(borrowed[i], ROUNDS / 4, ROUNDS);
}

TEST(scans_decode_and_encode_as_protobuf_c_does)
{
    unsigned borrowed = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        const struct span in = random_request(&pb__scan_request__descriptor);
        const Pb__ScanRequest *scan =
            check_equal(&pb__scan_request__descriptor, in, decode_scan_request(in, &arena));
        borrowed += scan != NULL && scan->region != NULL && scan->scan != NULL &&
                    is_borrowed(scan->region, in);

        const Pb__ScanResponse *response = protobuf_unpack(
            &pb__scan_response__descriptor, random_message(&pb__scan_response__descriptor), &arena);
        if (response != NULL)
            assert_span_equal(encode_scan_response(response, &arena),
                              protobuf_pack(&response->base, &arena));
    }
    assert_in_range(borrowed, ROUNDS / 8, ROUNDS);
}

TEST(request_headers_decode_as_protobuf_c_unpacks_them)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        const struct span in = random_request(&pb__request_header__descriptor);
        const Pb__RequestHeader *expected =
            protobuf_unpack(&pb__request_header__descriptor, in, &arena);
        uint8_t framed[256];
        struct span body =
            span_of(framed, (size_t)(span_put(put_varint(framed, in.len), in) - framed));
        struct request_header header;
        const enum header_status status = frame_take_header(&body, &header);
        assert_int_equal(status, expected == NULL ? HEADER_MALFORMED : HEADER_OK);
        if (expected == NULL)
            continue;
        const char *method = expected->method_name == NULL ? "" : expected->method_name;
        const Pb__CellBlockMeta *meta = expected->cell_block_meta;
        assert_int_equal(header.call_id, expected->call_id);
        assert_int_equal(header.timeout_ms, expected->timeout);
        assert_int_equal(header.has_parameter, expected->request_param);
        assert_int_equal(header.cell_block_bytes, meta == NULL ? 0 : meta->length);
        assert_span_equal(header.method, span_of_text(method));
    }
}

TEST(responses_are_framed_as_protobuf_c_packs_them)
{
    static const uint8_t filler[20000];
    for (unsigned round = 0; round < ROUNDS / 10; round++) {
        const struct span message = span_of(filler, any_number() % sizeof filler);
        const struct span cells = span_of(filler, any_number() % sizeof filler);
        Pb__CellBlockMeta meta = PB__CELL_BLOCK_META__INIT;
        meta.has_length = true;
        meta.length = (uint32_t)cells.len;
        Pb__ResponseHeader header = PB__RESPONSE_HEADER__INIT;
        header.has_call_id = true;
        header.call_id = (uint32_t)any_number();
        header.cell_block_meta = cells.len > 0 ? &meta : NULL;

        struct buffer out = { 0 };
        response_write(&out, header.call_id, message, cells);
        struct span frame = buffer_span(&out);
        struct span part;
        uint32_t length;
        require(span_take_be32(&frame, &length) && length == frame.len);
        require(span_take_delimited(&frame, &part));
        assert_span_equal(part, protobuf_pack(&header.base, &arena));
        require(span_take_delimited(&frame, &part));
        assert_int_equal(part.len, message.len);
        assert_int_equal(frame.len, cells.len);
        buffer_release(&out);
    }
}

/* Adds actions with and without an index to the part, and returns what must answer them. */
static Pb__RegionActionResult *add_random_actions(Pb__RegionAction *part)
{
    Pb__RegionActionResult *report = protobuf_new(&pb__region_action_result__descriptor, &arena);
    part->n_action = report->n_resultorexception = any_number() % 200;
    part->action = ARENA_NEW(&arena, Pb__Action *, part->n_action);
    report->resultorexception = ARENA_NEW(&arena, Pb__ResultOrException *, part->n_action);
    for (size_t i = 0; i < part->n_action; i++) {
        Pb__Action *action = part->action[i] = protobuf_new(&pb__action__descriptor, &arena);
        action->has_index = below(4) > 0;
        action->index = (uint32_t)any_number();
        Pb__ResultOrException *entry = protobuf_new(&pb__result_or_exception__descriptor, &arena);
        entry->has_index = true;
        entry->index = action->has_index ? action->index : (uint32_t)i;
        entry->result = protobuf_new(&pb__result__descriptor, &arena);
        report->resultorexception[i] = entry;
    }
    return report;
}

TEST(replies_to_writes_are_what_protobuf_c_packs)
{
    for (unsigned round = 0; round < ROUNDS / 10; round++) {
        arena_release(&arena);
        Pb__RegionAction *parts[3];
        Pb__RegionActionResult *reports[COUNT_OF(parts)];
        Pb__MultiRequest request = PB__MULTI_REQUEST__INIT;
        Pb__MultiResponse response = PB__MULTI_RESPONSE__INIT;
        request.regionaction = parts;
        response.regionactionresult = reports;
        request.n_regionaction = response.n_regionactionresult = below(COUNT_OF(parts) + 1);
        for (size_t i = 0; i < request.n_regionaction; i++) {
            parts[i] = protobuf_new(&pb__region_action__descriptor, &arena);
            reports[i] = add_random_actions(parts[i]);
        }
        assert_span_equal(encode_multi_success(&request, &arena),
                          protobuf_pack(&response.base, &arena));

        Pb__Result result = PB__RESULT__INIT;
        result.has_associated_cell_count = true;
        result.associated_cell_count = (int32_t)(any_number() % INT32_MAX);
        Pb__MutateResponse mutated = PB__MUTATE_RESPONSE__INIT;
        mutated.result = &result;
        assert_span_equal(encode_mutate_result((uint32_t)result.associated_cell_count, &arena),
                          protobuf_pack(&mutated.base, &arena));
    }
}

TEST(a_payload_must_add_up_to_its_frame)
{
    const struct request_header header = { .has_parameter = true, .cell_block_bytes = 1 };
    struct span parameter;
    struct span cells;
    require(frame_split_payload(SPAN_LITERAL("\2xyz"), &header, &parameter, &cells));
    assert_span_equal(parameter, SPAN_LITERAL("xy"));
    assert_span_equal(cells, SPAN_LITERAL("z"));
    assert_false(frame_split_payload(SPAN_LITERAL("\2xy"), &header, &parameter, &cells));
    assert_false(frame_split_payload(SPAN_LITERAL("\2xyzz"), &header, &parameter, &cells));
    assert_false(frame_split_payload(SPAN_LITERAL("\4xyz"), &header, &parameter, &cells));
}

TEST(a_request_that_would_unpack_in_quadratic_space_is_refused)
{
    struct buffer request = { 0 };
    buffer_append(&request, SPAN_LITERAL("\x0a\x04\x08\x01\x12\x00"));
    for (unsigned i = 0; i < 50000; i++)
        buffer_append(&request, SPAN_LITERAL("\x12\x06\x0a\x00\x12\x02\x0a\x00"));
    arena_release(&arena);
    assert_non_null(decode_get_request(span_of(request.block, 6 + 3 * 8), &arena));
    assert_null(decode_get_request(buffer_span(&request), &arena));
    assert_in_range(arena.block_bytes, 0, 256 * buffer_length(&request));
    buffer_release(&request);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_decode_as_protobuf_c_unpacks_them),
        cmocka_unit_test(scans_decode_and_encode_as_protobuf_c_does),
        cmocka_unit_test(request_headers_decode_as_protobuf_c_unpacks_them),
        cmocka_unit_test(responses_are_framed_as_protobuf_c_packs_them),
        cmocka_unit_test(replies_to_writes_are_what_protobuf_c_packs),
        cmocka_unit_test(a_payload_must_add_up_to_its_frame),
        cmocka_unit_test(a_request_that_would_unpack_in_quadratic_space_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
