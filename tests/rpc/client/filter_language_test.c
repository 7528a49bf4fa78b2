/* Errors, limits and escapes. tests/interop/test_filter_language.py holds the rest to HBase's. */
#include "rpc/client/filter/filter_language.h"

#include <stdlib.h>

#include "base/protobuf.h"
#include "tests/support/unit.h"

static void assert_refused(const char *text, const char *part)
{
    struct arena arena = { 0 };
    struct error error;
    Pb__Filter *filter;
    assert_false(filter_language_parse(text, &arena, &filter, &error));
    if (strstr(error.message, part) == NULL)
        fail_msg("%s lacks %s", error.message, part);
    arena_release(&arena);
}

static struct span parse(const char *text, struct arena *arena)
{
    struct error error;
    Pb__Filter *filter = NULL;
    if (filter_language_parse(text, arena, &filter, &error))
        return span_of_binary(filter->serialized_filter);
    fail_msg("%s", error.message);
    return SPAN_LITERAL("");
}

static void errors_give_the_position_and_the_remedy(void **state)
{
    (void)state;
    assert_refused("", "position 1, its end: expected a filter");
    assert_refused("PageFilter(1) AND ", "position 19, its end");
    assert_refused("PageFilter(1) and PageFilter(2)", "position 15, near \"and PageFilter(2)\"");
    assert_refused(" (PageFilter(1)", "a ) for the ( at position 2");
    assert_refused("PrefixFilter('a)", "position 14, near \"'a)\": this string has no closing");
    assert_refused("PrefixFilter(a)", "single quotes; write PrefixFilter('prefix')");
    assert_refused("prefixfilter('a')", "no such filter; write PrefixFilter(");
    assert_refused("RowFilter(==, 'binary:a')", "expected one of < <= = != >= >");
    assert_refused("RowFilter(=, 'a')", "starts with binary:");
    assert_refused("RowFilter(<, 'substring:a')", "only with = and !=");
    assert_refused("PageFilter(99999999999999999999)", "over 9223372036854775807");
    assert_refused("\x1b[2J", "\\x1B[2J");
}

static void strings_take_escapes_but_patterns_keep_them(void **state)
{
    (void)state;
    struct arena arena = { 0 };
    assert_true(span_equal(parse("PrefixFilter('\\x00''\\xfF\\x5Cx\\x4')", &arena),
                           SPAN_LITERAL("\x0a\x08\0'\xff\\x\\x4")));
    const struct span row = parse("RowFilter(=, 'regexstring:\\x2E''')", &arena);
    assert_non_null(memmem(row.ptr, row.len, "\x05\\x2E'", 6));
    arena_release(&arena);
}

static char *nested(size_t depth)
{
    struct buffer text = { 0 };
    for (size_t i = 0; i < depth; i++)
        buffer_append(&text, SPAN_LITERAL("("));
    buffer_append(&text, SPAN_LITERAL("PageFilter(7)"));
    memset(buffer_extend(&text, depth), ')', depth);
    char *copy = memory_copy(buffer_span(&text));
    buffer_release(&text);
    return copy;
}

static void depth_and_size_are_bounded(void **state)
{
    (void)state;
    struct arena arena = { 0 };
    char *texts[] = { nested(FILTER_LANGUAGE_DEPTH_MAX), nested(FILTER_LANGUAGE_DEPTH_MAX + 1),
                      nested(FILTER_LANGUAGE_BYTES_MAX) };
    assert_true(span_equal(parse(texts[0], &arena), SPAN_LITERAL("\x08\x07")));
    assert_refused(texts[1], "nested over 48 deep");
    assert_refused(texts[2], "over the limit of 1 MiB");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    arena_release(&arena);
}

/* Each copy ends where its allocation does, so that AddressSanitizer sees a read past it. */
static void a_filter_cut_anywhere_inside_is_refused(void **state)
{
    (void)state;
    const struct span whole =
        SPAN_LITERAL("(SKIP DependentColumnFilter('f', 'it''s', true, !=, 'binary:\\x41') OR "
                     "WHILE (TimestampsFilter(1, 22) AND KeyOnlyFilter()))");
    for (size_t length = 0; length < whole.len; length++) {
        char *text = memory_copy(span_of(whole.ptr, length));
        assert_refused(text, "bad filter at position");
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_give_the_position_and_the_remedy),
        cmocka_unit_test(strings_take_escapes_but_patterns_keep_them),
        cmocka_unit_test(depth_and_size_are_bounded),
        cmocka_unit_test(a_filter_cut_anywhere_inside_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
