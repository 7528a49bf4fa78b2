#include "base/cell_codec.h"

#include "tests/support/unit.h"

#define PLAIN_CELL     \
    "\0\0\0\x1c"       \
    "\0\0\0\x12"       \
    "\0\0\0\2"         \
    "\0\3row"          \
    "\1f"              \
    "qq"               \
    "\0\0\0\0\0\0\1\2" \
    "\4"               \
    "vv"

static struct cell plain_cell(void)
{
    return (struct cell){
        .row = SPAN_LITERAL("row"),
        .family = SPAN_LITERAL("f"),
        .qualifier = SPAN_LITERAL("qq"),
        .value = SPAN_LITERAL("vv"),
        .timestamp = 258,
        .type = CELL_PUT,
    };
}

static struct span encode(const struct cell *cell)
{
    static uint8_t bytes[64 * KIB];
    assert_ptr_equal(cell_encode(bytes, cell), bytes + cell_encoded_bytes(cell));
    return span_of(bytes, cell_encoded_bytes(cell));
}

static bool decodes(struct span bytes)
{
    struct cell cell;
    struct span rest = bytes;
    const bool is_decoded = cell_decode(&rest, &cell);
    assert_int_equal(rest.len, is_decoded ? 0 : bytes.len);
    return is_decoded;
}

TEST(a_cell_is_laid_out_as_a_key_value)
{
    const struct cell cell = plain_cell();
    assert_span_equal(encode(&cell), SPAN_LITERAL(PLAIN_CELL));
}

TEST(every_part_comes_back_whether_empty_or_not)
{
    for (unsigned present = 0; present < 32; present++) {
        const struct cell cell = {
            .row = span_of("row", present & 1 ? 3 : 0),
            .family = span_of("family", present & 2 ? 6 : 0),
            .qualifier = span_of("q\0q", present & 4 ? 3 : 0),
            .value = span_of("value", present & 8 ? 5 : 0),
            .tags = span_of("tags", present & 16 ? 4 : 0),
            .timestamp = TIMESTAMP_LATEST - present,
            .type = CELL_DELETE_FAMILY,
        };
        struct span in = encode(&cell);
        struct cell decoded;
        require(cell_decode(&in, &decoded) && in.len == 0);
        assert_span_equal(decoded.row, cell.row);
        assert_span_equal(decoded.family, cell.family);
        assert_span_equal(decoded.qualifier, cell.qualifier);
        assert_span_equal(decoded.value, cell.value);
        assert_span_equal(decoded.tags, cell.tags);
        assert_true(decoded.timestamp == cell.timestamp && decoded.type == cell.type);
    }
}

TEST(a_cell_cut_at_any_byte_is_refused)
{
    for (size_t length = 0; length < sizeof PLAIN_CELL - 1; length++)
        assert_false(decodes(span_of(PLAIN_CELL, length)));
}

TEST(lengths_that_disagree_are_refused)
{
    const uint8_t changes[][2] = {
        { 3, 0x1b }, /* The whole is shorter than its parts. */
        { 4, 0x80 }, /* A key beyond the cell. */
        { 11, 1 },   /* One byte is left over, too few for a length of tags. */
        { 11, 0 },   /* The value is left over, and is no length of tags. */
        { 13, 16 },  /* The row leaves no room for the family. */
        { 17, 4 },   /* The family reaches into the timestamp. */
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        uint8_t bytes[] = PLAIN_CELL;
        bytes[changes[i][0]] = changes[i][1];
        assert_false(decodes(span_of(bytes, sizeof bytes - 1)));
    }
}

TEST(rows_and_families_stop_at_their_limits)
{
    static const uint8_t long_name[ROW_BYTES_MAX + 1];
    for (size_t excess = 0; excess <= 1; excess++) {
        struct cell cell = plain_cell();
        cell.row = span_of(long_name, ROW_BYTES_MAX + excess);
        assert_int_equal(decodes(encode(&cell)), excess == 0);
        cell = plain_cell();
        cell.family = span_of(long_name, FAMILY_BYTES_MAX + excess);
        assert_int_equal(decodes(encode(&cell)), excess == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_is_laid_out_as_a_key_value),
        cmocka_unit_test(every_part_comes_back_whether_empty_or_not),
        cmocka_unit_test(a_cell_cut_at_any_byte_is_refused),
        cmocka_unit_test(lengths_that_disagree_are_refused),
        cmocka_unit_test(rows_and_families_stop_at_their_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
