#include "rpc/metering/durations.h"
#include "rpc/metering/hot_rows.h"
#include "tests/support/unit.h"

#define TABLE SPAN_LITERAL("t")

static const struct hot_row *find(const struct hot_rows *hot, struct span table, struct span row)
{
    for (size_t i = 0; i < HOT_ROW_SLOTS; i++) {
        const struct hot_row *each = &hot->of_last_period->rows[i];
        if (hot->of_last_period->slots[i].heat > 0 &&
            span_equal(span_of(each->table, each->table_bytes), table) &&
            span_equal(span_of(each->row, each->row_bytes), row))
            return each;
    }
    return NULL;
}

static void assert_counts(const struct hot_row *row, enum row_access access, uint64_t least,
                          uint64_t most)
{
    require(row != NULL);
    assert_in_range(row->counts[access], least, most);
}

TEST(few_accesses_are_counted_exactly_and_by_table)
{
    struct hot_rows hot;
    hot_rows_init(&hot, true, 1);
    for (unsigned i = 0; i < 30; i++) {
        hot_rows_note(&hot, TABLE, SPAN_LITERAL("a"), i % 3 == 0 ? ROW_WRITTEN : ROW_READ);
        hot_rows_note(&hot, SPAN_LITERAL("u"), SPAN_LITERAL("a"), ROW_READ);
    }
    hot_rows_end_period(&hot);
    assert_counts(find(&hot, TABLE, SPAN_LITERAL("a")), ROW_READ, 20, 20);
    assert_counts(find(&hot, TABLE, SPAN_LITERAL("a")), ROW_WRITTEN, 10, 10);
    assert_counts(find(&hot, SPAN_LITERAL("u"), SPAN_LITERAL("a")), ROW_READ, 30, 30);
    hot_rows_end_period(&hot);
    assert_null(find(&hot, TABLE, SPAN_LITERAL("a")));
    hot_rows_destroy(&hot);
}

/* The hot rows come in a fixed cycle, which sampling at a fixed gap could miss altogether. */
TEST(hot_rows_stand_out_among_a_million_others_from_the_first_period_on)
{
    struct hot_rows hot;
    hot_rows_init(&hot, true, 2);
    for (unsigned period = 0; period < 2; period++) {
        for (uint32_t i = 0; i < 1 << 20; i++) {
            const struct span row = i % 4 == 1    ? SPAN_LITERAL("quarter")
                                    : i % 32 == 3 ? SPAN_LITERAL("lesser")
                                                  : span_of(&i, sizeof i);
            hot_rows_note(&hot, TABLE, row, ROW_READ);
        }
        hot_rows_end_period(&hot);
        assert_counts(find(&hot, TABLE, SPAN_LITERAL("quarter")), ROW_READ, 236000, 288000);
        assert_counts(find(&hot, TABLE, SPAN_LITERAL("lesser")), ROW_READ, 22000, 42000);
    }
    hot_rows_destroy(&hot);
}

TEST(long_row_is_cut_and_says_so)
{
    static const uint8_t row[HOT_ROW_TEXT_BYTES_MAX + 1];
    struct hot_rows hot;
    hot_rows_init(&hot, true, 3);
    hot_rows_note(&hot, TABLE, span_of(row, sizeof row), ROW_READ);
    hot_rows_end_period(&hot);
    const struct hot_row *found = find(&hot, TABLE, span_of(row, HOT_ROW_TEXT_BYTES_MAX));
    require(found != NULL && found->is_cut);
    hot_rows_destroy(&hot);
}

TEST(percentile_is_never_low_and_at_most_an_eighth_high)
{
    static struct durations durations;
    assert_int_equal(durations_quantile_ns(&durations, 990), 0);
    for (uint64_t us = 1; us <= 1000; us++)
        durations_add(&durations, us * 1000, 2);
    for (unsigned thousandths = 1; thousandths <= 1000; thousandths++)
        assert_in_range(durations_quantile_ns(&durations, thousandths), thousandths * 1000,
                        thousandths * 1125);
    assert_int_equal(durations_count_below(&durations, 16), 2 * 65);
    durations_add(&durations, UINT64_MAX, 1);
    assert_int_equal(durations_count_below(&durations, 63), 2001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_accesses_are_counted_exactly_and_by_table),
        cmocka_unit_test(hot_rows_stand_out_among_a_million_others_from_the_first_period_on),
        cmocka_unit_test(long_row_is_cut_and_says_so),
        cmocka_unit_test(percentile_is_never_low_and_at_most_an_eighth_high),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
