#include "base/span.h"

#include "tests/support/unit.h"

TEST(spans_sort_as_unsigned_bytes_with_prefixes_first)
{
    const struct span ascending[] = {
        { NULL, 0 },
        SPAN_LITERAL("\0"),
        SPAN_LITERAL("\0\0"),
        SPAN_LITERAL("a"),
        SPAN_LITERAL("a\0"),
        SPAN_LITERAL("ab"),
        SPAN_LITERAL("abcdefg\1z"),
        SPAN_LITERAL("abcdefgh"),
        SPAN_LITERAL("abcdefgh\1"),
        SPAN_LITERAL("abcdefgh\x80"),
        SPAN_LITERAL("abcdefg\x80"),
        SPAN_LITERAL("\x80"),
        SPAN_LITERAL("\x80zzzzzzz"),
        SPAN_LITERAL("\xff"),
    };
    for (size_t i = 0; i < COUNT_OF(ascending); i++) {
        for (size_t j = 0; j < COUNT_OF(ascending); j++) {
            const int order = span_compare(ascending[i], ascending[j]);
            assert_int_equal(order < 0, i < j);
            assert_int_equal(order > 0, i > j);
            assert_int_equal(span_equal(ascending[i], ascending[j]), i == j);
        }
    }
}

TEST(a_prefix_may_be_empty_or_whole_but_no_longer)
{
    const struct span whole = span_of("abc", 2);
    assert_true(span_starts_with(whole, (struct span){ 0 }));
    assert_true(span_starts_with(whole, SPAN_LITERAL("ab")));
    assert_false(span_starts_with(whole, SPAN_LITERAL("abc")));
    assert_false(span_starts_with(whole, SPAN_LITERAL("b")));
}

TEST(integers_are_big_endian_at_any_alignment)
{
    uint8_t bytes[15] = { 0x81 };
    put_be64(put_be32(put_be16(bytes + 1, 0x8203), 0x84050607), 0x88090a0b0c0d0e0f);
    struct span in = span_of(bytes, sizeof bytes);
    assert_span_equal(in, SPAN_LITERAL("\x81\x82\3\x84\5\6\7\x88\x9\xa\xb\xc\xd\xe\xf"));

    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    require(span_take_u8(&in, &u8) && span_take_be16(&in, &u16) && span_take_be32(&in, &u32) &&
            span_take_be64(&in, &u64));
    assert_true(u8 == 0x81 && u16 == 0x8203 && u32 == 0x84050607 && u64 == 0x88090a0b0c0d0e0f);
    assert_false(span_take_u8(&in, &u8));
}

TEST(taking_too_much_changes_nothing)
{
    struct span in = SPAN_LITERAL("abc");
    struct span part = SPAN_LITERAL("before");
    uint32_t number = 7;
    assert_false(span_take(&in, 4, &part));
    assert_false(span_take(&in, SIZE_MAX, &part));
    assert_false(span_take_be32(&in, &number));
    assert_span_equal(in, SPAN_LITERAL("abc"));
    assert_span_equal(part, SPAN_LITERAL("before"));
    assert_int_equal(number, 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_sort_as_unsigned_bytes_with_prefixes_first),
        cmocka_unit_test(a_prefix_may_be_empty_or_whole_but_no_longer),
        cmocka_unit_test(integers_are_big_endian_at_any_alignment),
        cmocka_unit_test(taking_too_much_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
