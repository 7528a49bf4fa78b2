#include "dataplane/call_ring.h"

#include "tests/support/unit.h"

#define TASK_COUNT (2 * CALL_RING_SLOTS + 10)

static struct task tasks[TASK_COUNT];
static size_t run_count;

static void run_in_order(struct task *task)
{
    assert_ptr_equal(task, &tasks[run_count++]);
}

static void stage(struct call_ring *ring, size_t count)
{
    run_count = 0;
    for (size_t i = 0; i < count; i++) {
        tasks[i].run = run_in_order;
        call_ring_stage(ring, &tasks[i]);
    }
}

TEST(staged_tasks_are_unseen_until_published)
{
    struct call_ring ring = { 0 };
    assert_false(call_ring_publish(&ring));
    stage(&ring, 3);
    assert_true(call_ring_is_empty(&ring));
    assert_false(call_ring_run(&ring));
    assert_true(call_ring_publish(&ring));
    assert_false(call_ring_is_empty(&ring));
    assert_true(call_ring_run(&ring));
    assert_int_equal(run_count, 3);
    assert_true(call_ring_is_empty(&ring));
}

TEST(what_does_not_fit_waits_in_order_even_as_the_counters_wrap)
{
    struct call_ring ring = { .published = UINT32_MAX - 700, .consumed = UINT32_MAX - 700 };
    stage(&ring, TASK_COUNT);
    for (size_t round = 1; round <= 3; round++) {
        assert_true(call_ring_publish(&ring));
        assert_int_equal(call_ring_publish(&ring), round < 3);
        assert_true(call_ring_run(&ring));
        assert_int_equal(run_count, MIN(round * CALL_RING_SLOTS, TASK_COUNT));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(staged_tasks_are_unseen_until_published),
        cmocka_unit_test(what_does_not_fit_waits_in_order_even_as_the_counters_wrap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
