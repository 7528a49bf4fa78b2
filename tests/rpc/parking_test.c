#include "rpc/scheduling/parking.h"

#include "regionstore/cache/block_fetcher.h"
#include "tests/support/unit.h"

#define READ_COUNT 4

TEST(a_read_that_holds_blocks_waits_ahead_of_those_that_hold_none)
{
    static const int loads_planned[READ_COUNT] = { 2, 1, 1, 3 };
    static const int expected_order[READ_COUNT] = { 3, 0, 1, 2 };
    const struct scheduler_settings settings = scheduler_settings_default();
    struct call_queue queue = { 0 };
    struct lane lane = { 0 };
    call_queue_init(&queue, &settings, QUEUE_GENERAL);
    lane_init(&lane);
    queue.loading_count = queue.policy.handlers;

    struct block_fetcher fetchers[READ_COUNT];
    struct call calls[READ_COUNT];
    for (int i = 0; i < READ_COUNT; i++) {
        block_fetcher_init(&fetchers[i], NULL);
        for (int load = 0; load < loads_planned[i]; load++)
            block_fetcher_plan_load(&fetchers[i], NULL, NULL, 0);
        calls[i] = (struct call){ .queue = &queue, .lane = &lane, .fetcher = &fetchers[i] };
        parking_enter(&calls[i]);
    }
    for (int i = 0; i < READ_COUNT; i++) {
        assert_ptr_equal(task_queue_pop(&lane.awaiting_load), &calls[expected_order[i]].task);
        block_fetcher_let_go(&fetchers[i]);
    }
    assert_true(task_queue_is_empty(&lane.awaiting_load));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_that_holds_blocks_waits_ahead_of_those_that_hold_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
