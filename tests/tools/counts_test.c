#include "tests/support/unit.h"

#include "tools/dorsal-bench/counts.h"

/* As if all were in flight together. The list ends with 0. */
static bool are_accepted(const uint64_t *returned)
{
    struct counts counts = { 0 };
    struct error error;
    for (; *returned != 0; returned++)
        require(counts_add(&counts, *returned, 0, &error));
    return counts_check_all(&counts, &error);
}

TEST(counts_must_be_a_run_with_each_once)
{
    assert_true(are_accepted((uint64_t[]){ 12, 10, 13, 11, 0 }));
    assert_false(are_accepted((uint64_t[]){ 10, 11, 11, 0 }));
    assert_false(are_accepted((uint64_t[]){ 10, 11, 13, 0 }));
    assert_false(are_accepted((uint64_t[]){ 10, 10, 13, 13, 0 }));
}

TEST(a_count_must_pass_those_that_came_back_before_it_was_sent)
{
    struct counts counts = { 0 };
    struct error error;
    assert_true(counts_add(&counts, 2, 0, &error));
    assert_false(counts_add(&counts, 1, counts.highest, &error));
    assert_error(&error, ERROR_IO, "returned 1, though the counter had reached 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_must_be_a_run_with_each_once),
        cmocka_unit_test(a_count_must_pass_those_that_came_back_before_it_was_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
