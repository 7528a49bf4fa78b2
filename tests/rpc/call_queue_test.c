#include "rpc/scheduling/call_queue.h"

#include "base/random.h"
#include "tests/support/unit.h"

#define TICKET_COUNT 256
#define LANE_COUNT 4

static struct scheduler_settings settings;
static struct call_queue queue;
static struct lane lanes[LANE_COUNT];
static struct ticket tickets[TICKET_COUNT];

static void open_queue(enum queue_order order, int64_t length_max)
{
    settings = scheduler_settings_default();
    settings.order = (int)order;
    settings.general_length_max = length_max;
    queue = (struct call_queue){ 0 };
    call_queue_init(&queue, &settings, QUEUE_GENERAL);
    memset(lanes, 0, sizeof lanes);
    memset(tickets, 0, sizeof tickets);
    for (size_t i = 0; i < LANE_COUNT; i++)
        lane_init(&lanes[i]);
}

/* The index of the ticket that is refused, or -1. */
static ptrdiff_t admit(size_t lane, size_t index, uint64_t at_ms, uint64_t scanner_calls)
{
    tickets[index].received_ns = at_ms * NS_PER_MS;
    const struct ticket *refused =
        call_queue_admit(&queue, &lanes[lane], &tickets[index], scanner_calls);
    return refused == NULL ? -1 : refused - tickets;
}

static bool was_dropped;

static size_t take(uint64_t at_ms)
{
    require(!call_queue_is_empty(&queue));
    return (size_t)(call_queue_take(&queue, at_ms * NS_PER_MS, &was_dropped) - tickets);
}

TEST(lanes_get_equal_time_whatever_their_calls_cost)
{
    static const uint64_t cost_ns[LANE_COUNT] = { 700, 30000, 250000, 5000000 };
    uint64_t used_ns[LANE_COUNT] = { 0 };
    open_queue(ORDER_FIFO, 100);
    for (size_t lane = 0; lane < LANE_COUNT; lane++)
        assert_int_equal(admit(lane, lane, 0, 0), -1);
    while (used_ns[0] < 200 * NS_PER_MS) {
        const size_t lane = take(0);
        used_ns[lane] += cost_ns[lane];
        rota_charge(&lanes[lane].turn, cost_ns[lane]);
        call_queue_rejoin(&queue, &lanes[lane], &tickets[lane], 0);
    }
    for (size_t lane = 0; lane < LANE_COUNT; lane++)
        assert_in_range(used_ns[lane], 199 * NS_PER_MS, 206 * NS_PER_MS);
}

TEST(debt_is_not_shed_by_leaving_and_coming_back)
{
    open_queue(ORDER_FIFO, 100);
    admit(0, 0, 0, 0);
    admit(1, 1, 0, 0);
    assert_int_equal(take(0), 0);
    rota_charge(&lanes[0].turn, 10 * QUANTUM_NS);
    size_t others_turns = 0;
    for (; take(0) == 1; others_turns++) {
        rota_charge(&lanes[1].turn, QUANTUM_NS);
        admit(1, 1, 0, 0);
        if (others_turns == 0)
            admit(0, 0, 0, 0);
    }
    assert_in_range(others_turns, 9, 11);
}

TEST(newcomer_goes_first_but_cannot_starve_a_regular_by_coming_again)
{
    open_queue(ORDER_FIFO, 100);
    admit(0, 0, 0, 0);
    admit(0, 1, 0, 0);
    assert_int_equal(take(0), 0);
    rota_charge(&lanes[0].turn, QUANTUM_NS);
    admit(0, 0, 0, 0);
    assert_int_equal(take(0), 1);
    admit(1, 2, 0, 0);
    admit(2, 3, 0, 0);
    assert_int_equal(take(0), 2);
    assert_int_equal(take(0), 3);
    admit(1, 2, 0, 0);
    assert_int_equal(take(0), 0);
}

TEST(long_calls_are_finished_about_as_fast_as_they_are_begun)
{
    enum {
        SLICES_EACH = 3
    };
    unsigned slice_counts[TICKET_COUNT] = { 0 };
    open_queue(ORDER_FIFO, TICKET_COUNT);
    queue.policy.handlers = 4;
    for (size_t i = 0; i < TICKET_COUNT; i++) {
        tickets[i].may_be_long = true;
        admit(0, i, 0, 0);
    }
    while (!call_queue_is_empty(&queue)) {
        const size_t index = take(1);
        if (++slice_counts[index] < SLICES_EACH)
            call_queue_rejoin(&queue, &lanes[0], &tickets[index], NS_PER_MS);
        assert_true(queue.rejoined_count <= SLICES_EACH * queue.policy.handlers);
    }
}

static bool always(const struct rota_member *member)
{
    (void)member;
    return true;
}

TEST(members_of_a_rota_get_time_by_their_quanta)
{
    struct rota rota;
    rota_init(&rota);
    struct rota_member members[] = { { .quantum_ns = 30000 }, { .quantum_ns = 3000 } };
    rota_join(&rota, &members[0]);
    rota_join(&rota, &members[1]);
    size_t turns[2] = { 0 };
    for (size_t i = 0; i < 11000; i++) {
        struct rota_member *member = rota_next(&rota, always);
        rota_charge(member, 7000);
        turns[member - members]++;
    }
    assert_in_range(turns[1], 995, 1005);
}

TEST(full_queue_makes_room_for_a_lane_below_its_share)
{
    open_queue(ORDER_FIFO, 6);
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(admit(0, i, 0, 0), -1);
    assert_int_equal(admit(0, 6, 0, 0), 6);
    assert_int_equal(admit(1, 10, 0, 0), 5);
    assert_int_equal(admit(1, 11, 0, 0), 4);
    assert_int_equal(admit(1, 12, 0, 0), 3);
    assert_int_equal(admit(1, 13, 0, 0), 13);
    assert_int_equal(queue.length, 6);
    assert_int_equal(queue.counts[QUEUE_COUNT_SHED], 5);
}

TEST(deadline_puts_a_scan_off_by_the_root_of_its_calls_up_to_the_cap)
{
    open_queue(ORDER_DEADLINE, 100);
    settings.scan_delay_weight = 4;
    settings.scan_delay_ms_max = 50;
    admit(0, 0, 0, UINT64_MAX); /* Due at 50. */
    admit(0, 1, 0, 100);        /* At 20. */
    admit(0, 2, 19, 0);
    admit(0, 3, 21, 0);
    admit(0, 4, 51, 0);
    static const size_t order[] = { 2, 1, 3, 0, 4 };
    for (size_t i = 0; i < COUNT_OF(order); i++)
        assert_int_equal(take(60), order[i]);
}

TEST(codel_takes_the_newest_only_above_the_threshold)
{
    open_queue(ORDER_CODEL, 10);
    for (size_t i = 0; i < 10; i++)
        admit(0, i, 0, 0);
    static const size_t order[] = { 9, 8, 0, 1 };
    for (size_t i = 0; i < COUNT_OF(order); i++)
        assert_int_equal(take(0), order[i]);
    assert_int_equal(queue.counts[QUEUE_COUNT_LIFO_SWITCHES], 1);
}

static bool drops(size_t lane, uint64_t received_ms, uint64_t taken_ms)
{
    admit(lane, 0, received_ms, 0);
    take(taken_ms);
    return was_dropped;
}

TEST(codel_drops_past_twice_the_target_after_an_interval_above_it)
{
    open_queue(ORDER_CODEL, 10);
    assert_false(drops(0, 0, 1000));
    assert_false(drops(0, 0, 1050));
    assert_false(drops(0, 0, 1101)); /* It ends the interval. */
    assert_true(drops(0, 900, 1102));
    assert_false(drops(0, 903, 1103));
    assert_false(drops(1, 0, 1104));
    assert_false(drops(0, 1100, 1105)); /* One within the target clears the next interval. */
    assert_false(drops(0, 0, 1202));
    assert_false(drops(0, 0, 1203));
}

static size_t count_queued(const bool *is_queued)
{
    size_t count = 0;
    for (size_t i = 0; i < TICKET_COUNT; i++)
        count += is_queued[i];
    return count;
}

TEST(every_call_comes_out_once_and_none_that_has_begun_is_turned_away)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        struct random random = { seed };
        bool is_queued[TICKET_COUNT] = { 0 };
        bool has_begun[TICKET_COUNT] = { 0 };
        open_queue((enum queue_order)(seed % 3), 1 + random_below(&random, 40));
        for (uint64_t now_ms = 0; now_ms < 3000; now_ms++) {
            const size_t index = random_below(&random, TICKET_COUNT);
            const size_t lane = index % 7 % LANE_COUNT;
            ptrdiff_t out = -1;
            if (random_below(&random, 3) == 0 && !call_queue_is_empty(&queue)) {
                out = (ptrdiff_t)take(now_ms);
                assert_false(was_dropped && has_begun[out]);
                rota_charge(&lanes[out % 7 % LANE_COUNT].turn, random_below(&random, 300000));
            } else if (!is_queued[index]) {
                is_queued[index] = true;
                has_begun[index] = random_below(&random, 8) == 0;
                if (has_begun[index])
                    call_queue_rejoin(&queue, &lanes[lane], &tickets[index], now_ms * NS_PER_MS);
                else
                    out = admit(lane, index, now_ms, random_below(&random, 2) * index);
                assert_false(out >= 0 && has_begun[out]);
            }
            if (out >= 0) {
                assert_true(is_queued[out]);
                is_queued[out] = false;
            }
            assert_true(queue.length <= queue.policy.length_max);
        }
        assert_int_equal(queue.length + queue.rejoined_count, count_queued(is_queued));
    }
}

static void assert_split(int64_t handlers, double read_ratio, double scan_ratio, uint32_t writers,
                         uint32_t readers, uint32_t scanners)
{
    settings = scheduler_settings_default();
    settings.general_handlers = handlers;
    settings.read_ratio = read_ratio;
    settings.scan_ratio = scan_ratio;
    assert_int_equal(queue_policy_of(&settings, QUEUE_GENERAL).handlers, 0);
    assert_int_equal(queue_policy_of(&settings, QUEUE_WRITE).handlers, writers);
    assert_int_equal(queue_policy_of(&settings, QUEUE_READ).handlers, readers);
    assert_int_equal(queue_policy_of(&settings, QUEUE_SCAN).handlers, scanners);
}

TEST(ratios_divide_the_handlers_and_leave_no_queue_unserved)
{
    assert_split(30, 0.5, 0, 15, 15, 0);
    assert_split(30, 0.66, 0.3, 10, 14, 6);
    assert_split(30, 1, 1, 1, 1, 28);
    assert_split(30, 0.001, 0.5, 29, 1, 0);
    assert_split(1, 0.5, 0.5, 1, 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_get_equal_time_whatever_their_calls_cost),
        cmocka_unit_test(debt_is_not_shed_by_leaving_and_coming_back),
        cmocka_unit_test(newcomer_goes_first_but_cannot_starve_a_regular_by_coming_again),
        cmocka_unit_test(long_calls_are_finished_about_as_fast_as_they_are_begun),
        cmocka_unit_test(members_of_a_rota_get_time_by_their_quanta),
        cmocka_unit_test(full_queue_makes_room_for_a_lane_below_its_share),
        cmocka_unit_test(deadline_puts_a_scan_off_by_the_root_of_its_calls_up_to_the_cap),
        cmocka_unit_test(codel_takes_the_newest_only_above_the_threshold),
        cmocka_unit_test(codel_drops_past_twice_the_target_after_an_interval_above_it),
        cmocka_unit_test(every_call_comes_out_once_and_none_that_has_begun_is_turned_away),
        cmocka_unit_test(ratios_divide_the_handlers_and_leave_no_queue_unserved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
