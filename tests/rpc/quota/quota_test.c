/* Buckets, maps and wording, on a clock that the tests move. */
#include "base/clock.h"
#include "base/random.h"
#include "rpc/quota/default_users.h"
#include "rpc/quota/quota_map.h"
#include "rpc/quota/wording.h"
#include "tests/support/unit.h"

#define CORES 4
#define SECOND_MS 1000
#define DAY_MS (24 * 3600 * SECOND_MS)
#define START_NS (5 * NS_PER_SECOND)

static uint64_t at_ms(uint64_t ms)
{
    return START_NS + ms * NS_PER_MS;
}

static struct bucket *create(int64_t amount, uint32_t period_ms, uint32_t step_ms)
{
    return bucket_create((struct rate){ amount, period_ms }, step_ms, CORES, START_NS);
}

/* Spends the amount and gives 0, or else gives the wait. */
static uint64_t ask(struct bucket *bucket, unsigned core, int64_t amount, uint64_t now_ns)
{
    const uint64_t wait_ms = bucket_wait_ms(bucket, &bucket->leases[core], amount, now_ns);
    if (wait_ms == 0)
        bucket_spend(bucket, &bucket->leases[core], amount, now_ns);
    return wait_ms;
}

TEST(low_limit_is_exact_whichever_cores_ask)
{
    struct bucket *bucket = create(10, SECOND_MS, 0);
    for (unsigned i = 0; i < 10; i++)
        assert_int_equal(ask(bucket, i % CORES, 1, at_ms(0)), 0);
    for (unsigned core = 0; core < CORES; core++)
        assert_int_equal(ask(bucket, core, 1, at_ms(99)), 100);
    assert_int_equal(ask(bucket, 2, 1, at_ms(100)), 0);
    assert_int_equal(ask(bucket, 2, 3, at_ms(100)), 300);
    assert_int_equal(bucket_available(bucket, at_ms(60000)), 10);
    free(bucket);
}

/* Each core's clock is as old as its last turn, which is up to 4 ms ago. */
static int64_t count_admitted(int64_t per_second, uint32_t step_ms, unsigned cores)
{
    struct bucket *bucket = create(per_second, SECOND_MS, step_ms);
    struct random random = { 1 };
    int64_t admitted = 0;
    for (uint64_t ns = at_ms(0); ns < at_ms(4500); ns += 3 * NS_PER_US) {
        const unsigned core = (unsigned)(random_next(&random) % cores);
        admitted += ask(bucket, core, 1, ns - ns % ((core + 1) * NS_PER_MS)) == 0;
    }
    free(bucket);
    return admitted;
}

TEST(saturated_limit_admits_its_burst_and_then_its_rate)
{
    for (unsigned cores = 1; cores <= CORES; cores *= CORES) {
        assert_int_equal(count_admitted(10, 0, cores), 10 + 44);
        assert_in_range(count_admitted(100000, 0, cores), 549000, 550200);
        assert_int_equal(count_admitted(10, SECOND_MS, cores), 50);
        assert_in_range(count_admitted(100000, SECOND_MS, cores), 499000, 500000);
    }
}

TEST(generous_limit_is_served_from_leases_of_a_millisecond)
{
    struct bucket *bucket = create(1000000, SECOND_MS, 0);
    for (unsigned i = 0; i <= 1000; i++) {
        assert_int_equal(ask(bucket, 0, 1, at_ms(0)), 0);
        assert_int_equal(bucket_available(bucket, at_ms(0)), 1000000 - 1001);
    }
    assert_int_equal(bucket->leases[0].tokens, 0);
    free(bucket);
}

TEST(debt_delays_later_calls_and_a_refund_stops_at_full)
{
    struct bucket *bucket = create(100, SECOND_MS, 0);
    bucket_spend(bucket, &bucket->leases[0], 350, at_ms(0));
    assert_int_equal(ask(bucket, 1, 1, at_ms(0)), 2510);
    assert_int_equal(ask(bucket, 1, 1, at_ms(2000)), 510);
    bucket_spend(bucket, &bucket->leases[0], -1000, at_ms(2000));
    assert_int_equal(ask(bucket, 1, 100, at_ms(2000)), 0);
    assert_int_equal(ask(bucket, 0, 1, at_ms(2000)), 10);
    free(bucket);
}

TEST(wait_of_under_a_millisecond_admits)
{
    struct bucket *bucket = create(4000, SECOND_MS, 0);
    bucket_spend(bucket, &bucket->leases[0], 4000, at_ms(0));
    assert_int_equal(ask(bucket, 0, 4, at_ms(0)), 1);
    assert_int_equal(ask(bucket, 0, 3, at_ms(0)), 0);
    free(bucket);
}

TEST(fixed_intervals_refill_in_whole_steps_that_are_rounded_up)
{
    struct bucket *bucket = create(10, SECOND_MS, 250);
    assert_int_equal(ask(bucket, 0, 10, at_ms(0)), 0);
    assert_int_equal(ask(bucket, 0, 3, at_ms(40)), 210);
    assert_int_equal(ask(bucket, 0, 4, at_ms(40)), 460);
    assert_int_equal(bucket_available(bucket, at_ms(249)), 0);
    assert_int_equal(bucket_available(bucket, at_ms(250)), 3);
    assert_int_equal(bucket_available(bucket, at_ms(1000)), 10);
    free(bucket);
}

TEST(step_is_no_longer_than_the_period)
{
    struct bucket *bucket = create(10, 1, SECOND_MS);
    assert_int_equal(ask(bucket, 0, 10, at_ms(0)), 0);
    assert_int_equal(ask(bucket, 0, 10, at_ms(0)), 1);
    assert_int_equal(ask(bucket, 0, 10, at_ms(1)), 0);
    free(bucket);
}

TEST(call_that_exceeds_the_bucket_is_admitted_after_the_wait_that_it_is_told)
{
    for (uint32_t step_ms = 0; step_ms <= 100; step_ms += 100) {
        struct bucket *bucket = create(10, SECOND_MS, step_ms);
        assert_int_equal(ask(bucket, 0, 64, at_ms(0)), 0);
        assert_int_equal(ask(bucket, 1, 64, at_ms(0)), 6400);
        assert_int_equal(ask(bucket, 1, 64, at_ms(6400)), 0);
        free(bucket);
    }
}

TEST(debt_lasts_no_longer_under_a_new_limit)
{
    struct bucket *former = create(100000, SECOND_MS, 0);
    bucket_spend(former, &former->leases[0], 300000, at_ms(0));
    struct bucket *lower = create(10, SECOND_MS, 0);
    struct bucket *higher = create(150000, SECOND_MS, 0);
    bucket_succeed(lower, former, at_ms(0));
    bucket_succeed(higher, former, at_ms(0));
    assert_int_equal(bucket_available(lower, at_ms(0)), -20);
    assert_int_equal(bucket_available(higher, at_ms(0)), -150000);
    free(former);
    free(lower);
    free(higher);
}

TEST(largest_limit_stays_open_for_years)
{
    struct bucket *bucket = create(INT64_MAX, 1, 0);
    for (uint64_t month = 0; month < 120; month++) {
        const uint64_t now_ns = at_ms(month * 31 * DAY_MS);
        assert_int_equal(bucket_available(bucket, now_ns), bucket->capacity);
        bucket_tend(bucket, now_ns);
    }
    free(bucket);
}

static const struct quota_options options = { .core_count = CORES };

static struct quota_rule rule(const char *user, const char *scope, int64_t per_day)
{
    return (struct quota_rule){ .has_user = user != NULL,
                                .user = span_of_text(user == NULL ? "" : user),
                                .scope = span_of_text(scope),
                                .rates[THROTTLE_REQUEST_NUMBER] = { per_day, DAY_MS } };
}

static struct bucket *bucket_of_server(const struct quota_map *map)
{
    return map->places[0].limiters[0]->throttles[0].bucket;
}

static struct quota_map *replace(struct quota_map *former, int64_t per_day)
{
    struct quota_rule rules[] = { rule(NULL, "", per_day) };
    struct quota_map *map =
        quota_map_create((struct quota_rules){ rules, 1, false }, former, &options, START_NS);
    if (former != NULL) {
        assert_non_null(quota_map_find_limiter(map, former->entries[0].limiter.id));
        quota_map_destroy(former, map);
    }
    return map;
}

TEST(new_map_keeps_what_was_spent)
{
    struct quota_map *map = replace(NULL, 10);
    const struct bucket *first = bucket_of_server(map);
    assert_int_equal(ask(bucket_of_server(map), 0, 7, START_NS), 0);
    map = replace(map, 10);
    assert_ptr_equal(bucket_of_server(map), first);
    map = replace(map, 15);
    assert_int_equal(bucket_available(bucket_of_server(map), START_NS), 8);
    map = replace(map, 12);
    assert_int_equal(bucket_available(bucket_of_server(map), START_NS), 8);
    map = replace(map, 5);
    assert_int_equal(bucket_available(bucket_of_server(map), START_NS), 5);
    quota_map_destroy(map, NULL);
}

/* The sum of the limits that hold. */
static int64_t limits_on(const struct quota_map *map, const char *user, const char *table)
{
    const uint32_t place = quota_map_find_place(map, span_of_text(table));
    const uint32_t index = quota_map_find_user(map, span_of_text(user));
    const struct limiter *own =
        index == QUOTA_INDEX_NONE ? NULL : quota_map_user_limiter(map, &map->users[index], place);
    int64_t sum = own == NULL ? 0 : own->throttles[0].rate.amount;
    for (uint32_t i = 0; i < map->places[place].limiter_count; i++)
        sum += map->places[place].limiters[i]->throttles[0].rate.amount;
    return sum;
}

TEST(all_places_count_but_only_a_users_narrowest_limit)
{
    struct quota_rule rules[] = {
        rule("ann", "n:t", 1000), rule(NULL, "", 1),       rule("ann", "", 3000),
        rule(NULL, "n:", 10),     rule("ann", "n:", 2000), rule(NULL, "n:t", 100),
        rule("ann", "n:u", 0),    rule("bob", "t", 4000),  rule(NULL, "default:", 20),
    };
    struct quota_map *map = quota_map_create((struct quota_rules){ rules, COUNT_OF(rules), false },
                                             NULL, &options, START_NS);
    assert_int_equal(limits_on(map, "ann", "n:t"), 1111);
    assert_int_equal(limits_on(map, "ann", "n:u"), 2011);
    assert_int_equal(limits_on(map, "ann", "n:other"), 2011);
    assert_int_equal(limits_on(map, "ann", "n"), 3021);
    assert_int_equal(limits_on(map, "bob", "t"), 4021);
    assert_int_equal(limits_on(map, "bob", "m:t"), 1);
    assert_int_equal(limits_on(map, "eve", "n:t"), 111);
    assert_int_equal(quota_map_find_place(map, SPAN_LITERAL("hbase:meta")), QUOTA_INDEX_NONE);
    quota_map_destroy(map, NULL);
}

TEST(default_users_get_a_limiter_each_until_all_are_claimed)
{
    struct quota_options limited = options;
    assert_null(default_users_create(&limited, START_NS));
    limited.default_user_rates[THROTTLE_READ_NUMBER] = (struct rate){ 5, SECOND_MS };
    struct default_users *set = default_users_create(&limited, START_NS);
    static bool is_claimed[DEFAULT_USERS_MAX];
    for (uint32_t name = 0; name < DEFAULT_USERS_MAX + 10; name++) {
        const uint32_t index = default_users_claim(set, span_of(&name, sizeof name));
        require(index < DEFAULT_USERS_MAX);
        assert_int_equal(is_claimed[index], name >= DEFAULT_USERS_MAX);
        assert_int_equal(default_users_claim(set, span_of(&name, sizeof name)), index);
        is_claimed[index] = true;
    }
    default_users_destroy(set);
}

TEST(waits_are_worded_as_each_version_of_hbase_does)
{
    static const struct {
        uint64_t ms;
        const char *of_2_6;
        const char *of_1_x;
    } waits[] = {
        { 1, "1ms", "0.00sec" },
        { 250, "250ms", "0.25sec" },
        { 6000, "6sec, 0ms", "6.00sec" },
        { 62256, "1min, 2sec, 256ms", "1mins, 2.26sec" },
        { 3600007, "1hr, 7ms", "1hrs, 0.01sec" },
        { 7380000, "2hrs, 3mins, 0ms", "2hrs, 3mins, 0.00sec" },
    };
    const char *phrase = "read size limit exceeded - wait ";
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        struct error error;
        throttle_refusal(THROTTLE_READ_SIZE, waits[i].ms, &error);
        assert_error(&error, ERROR_RPC_THROTTLING, phrase);
        assert_string_equal(error.message + strlen(phrase), waits[i].of_2_6);
        throttle_refusal_of_1_x(THROTTLE_READ_SIZE, waits[i].ms, &error);
        assert_error(&error, ERROR_THROTTLING, phrase);
        assert_string_equal(error.message + strlen(phrase), waits[i].of_1_x);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(low_limit_is_exact_whichever_cores_ask),
        cmocka_unit_test(saturated_limit_admits_its_burst_and_then_its_rate),
        cmocka_unit_test(generous_limit_is_served_from_leases_of_a_millisecond),
        cmocka_unit_test(debt_delays_later_calls_and_a_refund_stops_at_full),
        cmocka_unit_test(wait_of_under_a_millisecond_admits),
        cmocka_unit_test(fixed_intervals_refill_in_whole_steps_that_are_rounded_up),
        cmocka_unit_test(step_is_no_longer_than_the_period),
        cmocka_unit_test(call_that_exceeds_the_bucket_is_admitted_after_the_wait_that_it_is_told),
        cmocka_unit_test(debt_lasts_no_longer_under_a_new_limit),
        cmocka_unit_test(largest_limit_stays_open_for_years),
        cmocka_unit_test(new_map_keeps_what_was_spent),
        cmocka_unit_test(all_places_count_but_only_a_users_narrowest_limit),
        cmocka_unit_test(default_users_get_a_limiter_each_until_all_are_claimed),
        cmocka_unit_test(waits_are_worded_as_each_version_of_hbase_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
