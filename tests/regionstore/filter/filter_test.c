/* Filters that are refused or that fail, and encodings that HBase's Java client never sends. */
#include "tests/support/unit.h"

#include "base/proto/client.pb-c.h"
#include "regionstore/filter/java_pattern.h"
#include "regionstore/filter/regex.h"
#include "tests/regionstore/filter/messages.h"

static struct filter_tree tree;

static int release(void **state)
{
    (void)state;
    filter_tree_release(&tree);
    tree = (struct filter_tree){ 0 };
    messages_release();
    return 0;
}

static bool parse(struct span message)
{
    filter_tree_release(&tree);
    tree = (struct filter_tree){ 0 };
    const Pb__Filter *filter = unpack_filter(message);
    const bool is_parsed = filter_tree_parse(&tree, span_of_text(filter->name),
                                             span_of_binary(filter->serialized_filter), false);
    tree.work = 0;
    return is_parsed;
}

static void assert_refused(struct span message, const char *why)
{
    assert_false(parse(message));
    assert_error(&tree.error, ERROR_DO_NOT_RETRY, why);
}

/* The bytes are the cell's row, and its value too. */
static bool passes(struct span message, struct span bytes)
{
    require(parse(message));
    const struct shown_cell shown = { .cell = { .row = bytes, .value = bytes } };
    return verdict_includes(filter_judge(tree.root, &shown));
}

static struct span finding(struct span pattern, uint32_t flags)
{
    return comparing("ValueFilter", IS_EQUAL, regex_comparator(pattern, flags));
}

static struct span repeated(struct span part, size_t count)
{
    struct span whole = { 0 };
    for (; count > 0; count /= 2, part = count > 0 ? JOIN(part, part) : part)
        whole = count % 2 ? JOIN(whole, part) : whole;
    return whole;
}

TEST(malformed_filters_are_refused_with_the_reason)
{
    const struct span none = { 0 };
    const struct span a = SPAN_LITERAL("a");
    assert_refused(of_class("FilterAllFilter", none), "filter.FilterAllFilter is not one of");
    assert_refused(of_class("PageFilter", none), "PageFilter is malformed");
    assert_refused(of_class("PrefixFilter", SPAN_LITERAL("\x0a\x05")), "PrefixFilter is malformed");
    assert_refused(of_class("PageFilter", number_field(1, UINT64_MAX)), "negative");
    assert_refused(of_class("ColumnCountGetFilter", number_field(1, UINT64_MAX)), "negative");
    assert_refused(of_class("TimestampsFilter", number_field(1, UINT64_MAX)), "negative");
    assert_refused(of_class("FilterList", number_field(1, 3)), "unknown operator");
    assert_refused(comparing("RowFilter", 7, binary_comparator(a)), "unknown operator");
    assert_refused(of_class("MultiRowRangeFilter", none), "no ranges");
    assert_refused(
        of_class("MultiRowRangeFilter", bytes_field(1, JOIN(bytes_field(1, a), bytes_field(3, a)))),
        "stops before it starts");
    assert_refused(
        of_class("FuzzyRowFilter", bytes_field(1, JOIN(bytes_field(1, a), bytes_field(2, none)))),
        "different lengths");
    assert_refused(of_class("MultipleColumnPrefixFilter", repeated(bytes_field(1, a), 2)), "twice");
}

TEST(filters_past_a_limit_of_size_are_refused)
{
    const struct span a = SPAN_LITERAL("a");
    const struct span member = bytes_field(2, finding(a, 0));
    assert_refused(of_class("PrefixFilter", bytes_field(1, repeated(a, FILTER_BYTES_MAX))),
                   "must not exceed 8388608");
    assert_refused(finding(repeated(a, 64 * KIB + 1), 0), "must not exceed 65536");
    assert_refused(finding(repeated(SPAN_LITERAL("("), 51), 0), "nested over 50");
    assert_refused(finding(repeated(SPAN_LITERAL("[a-\\x{10ffff}]"), 100),
                           JAVA_CASE_INSENSITIVE | JAVA_UNICODE_CASE),
                   "too long to compile");
    assert_true(
        parse(of_class("FilterList", JOIN(number_field(1, 1), repeated(member, REGEXES_MAX)))));
    assert_refused(
        of_class("FilterList", JOIN(number_field(1, 1), repeated(member, REGEXES_MAX + 1))),
        "over 1000 regular");
}

TEST(what_java_would_refuse_never_reaches_pcre2)
{
    static const char *const patterns[] = {
        "(*ACCEPT)", "(?R)", "(?C1)", "(?|a)", "(?#a)", "(?P<n>a)", "\\C",   "\\K",   "a)(b",
        "(a",        "[a",   "[b-a]", "a{",    "a**",   "\\",       "\\p{L", "\\p{}", "\\08",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        assert_refused(finding(span_of_text(patterns[i]), 0), "regular expression");
    assert_refused(finding(SPAN_LITERAL("a"), JAVA_CANON_EQ), "CANON_EQ");
}

TEST(match_limit_stops_costly_searches_and_spares_long_texts)
{
    const struct span text = JOIN(repeated(SPAN_LITERAL("a"), 200000), SPAN_LITERAL("!b"));
    static const char *const costly[] = { "^(a+)+$", "a*+[bc]", "(a|aa){1,60}b" };
    for (size_t i = 0; i < COUNT_OF(costly); i++) {
        assert_false(passes(finding(span_of_text(costly[i]), 0), text));
        assert_error(&tree.error, ERROR_DO_NOT_RETRY, "match limit");
    }
    assert_true(passes(finding(SPAN_LITERAL("^.*!b$"), 0), text));
    assert_false(passes(finding(SPAN_LITERAL(".*[cd]"), JAVA_DOTALL), text));
    assert_false(tree.has_failed);
    /* This outgrows the stack of the machine code. */
    assert_true(passes(finding(SPAN_LITERAL("^(a|b)*!"), 0), span_after(text, 180000)));
}

TEST(match_limit_counts_steps_that_end_in_a_mismatch)
{
    const struct span a = SPAN_LITERAL("a");
    const struct span run = repeated(a, 10000);
    const struct span runs = repeated(JOIN(run, SPAN_LITERAL("-")), 20);
    const struct {
        struct span pattern;
        struct span text;
    } costly[] = {
        { JOIN(run, a), runs },
        { SPAN_LITERAL("a{10001}"), runs },
        { SPAN_LITERAL("(?:aa){5001}"), runs },
        { JOIN(repeated(SPAN_LITERAL("(?<!(?:b{200}){200})"), 10), SPAN_LITERAL("a[bc]")), run },
        { JOIN(repeated(SPAN_LITERAL("ab|"), 5000), SPAN_LITERAL("c")), runs },
        { SPAN_LITERAL("^(a*b).*\\1"), JOIN(run, SPAN_LITERAL("b"), runs) },
        { SPAN_LITERAL("\\X[bc]"), repeated(SPAN_LITERAL("\u0301"), 10000) },
        { JOIN(SPAN_LITERAL("["), repeated(SPAN_LITERAL("\u4e00"), 5000),
               SPAN_LITERAL("\u4e02]+[bc]")),
          repeated(SPAN_LITERAL("\u4e02"), 500) },
    };
    for (size_t i = 0; i < COUNT_OF(costly); i++) {
        assert_false(passes(finding(costly[i].pattern, 0), costly[i].text));
        if (!tree.has_failed)
            fail_msg("pattern %zu ran to its end", i);
        assert_error(&tree.error, ERROR_DO_NOT_RETRY, "match limit");
    }
    assert_true(passes(finding(run, 0), runs));
    assert_true(passes(finding(SPAN_LITERAL("(?<=a{9999})(a)-a{10000}+-\\1"), 0), runs));
}

TEST(leading_repeat_of_anything_costs_nothing)
{
    const struct span line = repeated(SPAN_LITERAL("fob "), 5000);
    static const char *const patterns[] = { ".*foo.*", "(?i).*?FOO", "x|.*.*foo" };
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const struct span filter = finding(span_of_text(patterns[i]), 0);
        assert_false(passes(filter, line));
        assert_false(tree.has_failed);
        assert_true(passes(filter, JOIN(line, SPAN_LITERAL("\nfoo"))));
    }
    const struct span foo = SPAN_LITERAL("foo");
    assert_false(passes(finding(SPAN_LITERAL(".*+foo"), 0), foo));
    assert_false(passes(finding(SPAN_LITERAL(".*foo"), JAVA_LITERAL), foo));
    assert_true(passes(finding(SPAN_LITERAL("^(.*)o\\1?o$"), 0), foo));
    assert_refused(finding(SPAN_LITERAL(".**"), 0), "follows nothing");
}

TEST(long_list_of_words_fits_in_a_pattern)
{
    const struct span pattern =
        JOIN(repeated(SPAN_LITERAL("\\Qa-word\\E|"), 3000), SPAN_LITERAL("z"));
    assert_true(passes(finding(pattern, 0), SPAN_LITERAL("z")));
}

TEST(number_of_the_wrong_length_fails_the_read)
{
    const struct span operand = bytes_field(1, bytes_field(1, SPAN_LITERAL("12345678")));
    static const char *const names[] = { "LongComparator", "BigDecimalComparator" };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        passes(comparing("ValueFilter", IS_EQUAL, of_class(names[i], operand)),
               SPAN_LITERAL("123"));
        assert_error(&tree.error, ERROR_IO, "but met 3");
    }
}

TEST(fuzzy_masks_of_every_client_mean_the_same)
{
    static const struct {
        struct span mask;
        bool is_version_2;
    } encodings[] = { { SPAN_INIT("\0\1"), false },
                      { SPAN_INIT("\xff\0"), false },
                      { SPAN_INIT("\xff\2"), true } };
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        const struct span key =
            JOIN(bytes_field(1, SPAN_LITERAL("a?")), bytes_field(2, encodings[i].mask));
        const struct span filter =
            of_class("FuzzyRowFilter",
                     JOIN(bytes_field(1, key), number_field(2, encodings[i].is_version_2)));
        assert_true(passes(filter, SPAN_LITERAL("ab")));
        assert_false(passes(filter, SPAN_LITERAL("b?")));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(malformed_filters_are_refused_with_the_reason),
        cmocka_unit_test(filters_past_a_limit_of_size_are_refused),
        cmocka_unit_test(what_java_would_refuse_never_reaches_pcre2),
        cmocka_unit_test(match_limit_stops_costly_searches_and_spares_long_texts),
        cmocka_unit_test(match_limit_counts_steps_that_end_in_a_mismatch),
        cmocka_unit_test(leading_repeat_of_anything_costs_nothing),
        cmocka_unit_test(long_list_of_words_fits_in_a_pattern),
        cmocka_unit_test(number_of_the_wrong_length_fails_the_read),
        cmocka_unit_test(fuzzy_masks_of_every_client_mean_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
