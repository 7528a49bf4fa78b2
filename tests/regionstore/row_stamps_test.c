#include "tests/support/unit.h"

#include "base/random.h"
#include "regionstore/row_stamps.h"

enum {
    PUT,
    DELETE
};

static int64_t stamp_call(struct row_stamps *stamps, int64_t now_ms, uint64_t row, bool is_delete)
{
    return row_stamps_next(stamps, row, row_stamps_begin_call(stamps, now_ms), is_delete);
}

TEST(a_put_after_a_delete_is_a_millisecond_later_and_the_next_delete_covers_it)
{
    struct row_stamps stamps = { 0 };
    assert_int_equal(stamp_call(&stamps, 100, 7, DELETE), 100);
    assert_int_equal(stamp_call(&stamps, 100, 7, PUT), 101);
    assert_int_equal(stamp_call(&stamps, 100, 7, PUT), 101);
    assert_int_equal(stamp_call(&stamps, 100, 8, PUT), 100);
    assert_int_equal(stamp_call(&stamps, 100, 7, DELETE), 101);
    assert_int_equal(stamp_call(&stamps, 200, 7, PUT), 200);
    row_stamps_release(&stamps);
}

TEST(within_one_call_a_put_shares_the_stamp_of_a_delete)
{
    struct row_stamps stamps = { 0 };
    const uint64_t call = row_stamps_begin_call(&stamps, 100);
    assert_int_equal(row_stamps_next(&stamps, 7, call, DELETE), 100);
    assert_int_equal(row_stamps_next(&stamps, 7, call, PUT), 100);
    assert_int_equal(stamp_call(&stamps, 100, 7, PUT), 101);
    row_stamps_release(&stamps);
}

TEST(a_restored_stamp_is_not_gone_back_on)
{
    struct row_stamps stamps = { 0 };
    row_stamps_restore(&stamps, 7, 500, 100);
    row_stamps_restore(&stamps, 7, 400, 100);
    assert_int_equal(stamp_call(&stamps, 100, 7, PUT), 501);
    row_stamps_release(&stamps);
}

TEST(order_holds_for_many_rows_under_an_unsteady_clock_in_bounded_memory)
{
    enum {
        ROWS = 3000
    };
    static int64_t last_put[ROWS];
    static int64_t last_delete[ROWS];
    struct random random = { 1 };
    struct row_stamps stamps = { 0 };
    for (int64_t step = 0; step < 300000; step++) {
        const int64_t now_ms = 1000 + step / 100 - random_below(&random, 3);
        const uint32_t row = random_below(&random, step % 2 ? 5 : ROWS);
        const bool is_delete = random_below(&random, 2);
        const int64_t stamp_ms = stamp_call(&stamps, now_ms, row * UINT64_C(2654435761), is_delete);
        assert_true(stamp_ms >= now_ms && stamp_ms >= last_put[row] && stamp_ms > last_delete[row]);
        (is_delete ? last_delete : last_put)[row] = stamp_ms;
        assert_in_range(stamps.slot_count, 0, 1024);
    }
    row_stamps_release(&stamps);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_put_after_a_delete_is_a_millisecond_later_and_the_next_delete_covers_it),
        cmocka_unit_test(within_one_call_a_put_shares_the_stamp_of_a_delete),
        cmocka_unit_test(a_restored_stamp_is_not_gone_back_on),
        cmocka_unit_test(order_holds_for_many_rows_under_an_unsteady_clock_in_bounded_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
