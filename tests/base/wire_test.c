#include "base/wire.h"

#include "base/proto/hbase.pb-c.h"
#include "base/protobuf.h"
#include "tests/support/unit.h"

static void check_agrees_with_protobuf_c(uint64_t number)
{
    struct arena arena = { 0 };
    Pb__ServerName name = PB__SERVER_NAME__INIT;
    name.host_name = "host";
    name.has_start_code = true;
    name.start_code = number;
    struct span packed = protobuf_pack(&name.base, &arena);

    uint8_t ours[32];
    const uint8_t *end =
        wire_put_varint_field(wire_put_bytes_field(ours, 1, SPAN_LITERAL("host")), 3, number);
    assert_span_equal(span_of(ours, (size_t)(end - ours)), packed);
    assert_int_equal(wire_bytes_field_bytes(1, 4) + wire_varint_field_bytes(3, number), packed.len);

    struct wire_field field;
    require(wire_take_field(&packed, &field) && field.tag == WIRE_BYTES(1));
    assert_span_equal(field.bytes, SPAN_LITERAL("host"));
    require(wire_take_field(&packed, &field) && field.tag == WIRE_VARINT(3));
    assert_int_equal(field.number, number);
    assert_int_equal(packed.len, 0);
    arena_release(&arena);
}

TEST(varints_of_every_width_agree_with_protobuf_c)
{
    for (unsigned bit = 0; bit < 64; bit++) {
        check_agrees_with_protobuf_c(UINT64_C(1) << bit);
        check_agrees_with_protobuf_c((UINT64_C(1) << bit) - 1);
    }
    check_agrees_with_protobuf_c(UINT64_MAX);
}

TEST(fixed_width_fields_are_stepped_over)
{
    struct span in = SPAN_LITERAL("\x0d"
                                  "four"
                                  "\x11"
                                  "eight...");
    struct wire_field field;
    require(wire_take_field(&in, &field));
    assert_span_equal(field.bytes, SPAN_LITERAL("four"));
    require(wire_take_field(&in, &field));
    assert_span_equal(field.bytes, SPAN_LITERAL("eight..."));
}

TEST(malformed_fields_are_refused)
{
    const struct span malformed[] = {
        SPAN_LITERAL(""),
        SPAN_LITERAL("\x00\x00"),                                         /* Field 0. */
        SPAN_LITERAL("\x0b"),                                             /* A group. */
        SPAN_LITERAL("\x08\x80"),                                         /* A cut varint. */
        SPAN_LITERAL("\x0a\x02x"),                                        /* Cut bytes. */
        SPAN_LITERAL("\x0dxyz"),                                          /* A cut fixed32. */
        SPAN_LITERAL("\x88\x80\x80\x80\x10\x01"),                         /* A tag of 33 bits. */
        SPAN_LITERAL("\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),     /* A length of -1. */
        SPAN_LITERAL("\x08\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"), /* An 11-byte varint. */
    };
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        struct span in = malformed[i];
        struct wire_field field;
        if (wire_take_field(&in, &field))
            fail_msg("took %s", printable(malformed[i]).text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(varints_of_every_width_agree_with_protobuf_c),
        cmocka_unit_test(fixed_width_fields_are_stepped_over),
        cmocka_unit_test(malformed_fields_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
