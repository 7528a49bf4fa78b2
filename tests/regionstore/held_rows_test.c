#include "tests/support/unit.h"

#include "base/random.h"
#include "regionstore/held_rows.h"

#define ROW_COUNT 200

static struct held_rows rows;
static struct task waiters[4];
static char woken[COUNT_OF(waiters) + 1];

/* The second waiter parks in its turn. */
static void wake(struct task *waiter)
{
    woken[strlen(woken)] = (char)('0' + (waiter - waiters));
    if (waiter == &waiters[1])
        held_rows_hold(&rows, 7, waiter);
}

TEST(waiters_wake_in_order_until_one_holds_the_row)
{
    held_rows_hold(&rows, 7, &rows);
    for (size_t i = 0; i < COUNT_OF(waiters); i++)
        held_rows_await(&rows, 7, &waiters[i]);

    held_rows_release(&rows, 7, &rows, wake);
    held_rows_release(&rows, 7, &rows, wake);
    assert_string_equal(woken, "01");
    assert_true(held_rows_has(&rows, 7));

    held_rows_release(&rows, 7, &waiters[1], wake);
    assert_string_equal(woken, "0123");
    assert_false(held_rows_has(&rows, 7));
    assert_null(rows.slots);
}

/* Few enough low bits that rows crowd each other, also across the table's end. */
static uint64_t hash_of(uint32_t row)
{
    return ((uint64_t)row << 32) - row % 5;
}

TEST(crowded_rows_come_and_go_without_hiding_each_other)
{
    struct random random = { 1 };
    bool is_held[ROW_COUNT] = { 0 };
    for (unsigned round = 0; round < 2000; round++) {
        const uint32_t row = random_below(&random, ROW_COUNT);
        if ((is_held[row] = !is_held[row]))
            held_rows_hold(&rows, hash_of(row), &rows);
        else
            held_rows_release(&rows, hash_of(row), &rows, wake);
        for (uint32_t i = 0; i < ROW_COUNT; i++)
            require(held_rows_has(&rows, hash_of(i)) == is_held[i]);
    }
    for (uint32_t i = 0; i < ROW_COUNT; i++)
        held_rows_release(&rows, hash_of(i), &rows, wake);
    assert_null(rows.slots);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waiters_wake_in_order_until_one_holds_the_row),
        cmocka_unit_test(crowded_rows_come_and_go_without_hiding_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
