/* The parts of libdorsal that need no server. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/random.h"
#include "rpc/client/cluster/cluster.h"
#include "rpc/client/data/pipeline.h"
#include "tests/support/eventually.h"

#define HBASE "org.apache.hadoop.hbase."

/* No test makes a call, so nothing is ever sent there. */
#define NOWHERE "127.0.0.1:1"

static const struct client_policy policy = { .retries = 15, .pause_ms = 100 };

static struct client_fault fault_of(const char *java_class, const char *text, bool is_final)
{
    struct client_fault fault;
    client_fault_of_exception(
        &fault, "a:1",
        &(struct client_exception){ span_of_text(java_class), span_of_text(text), is_final });
    return fault;
}

TEST(the_backoff_is_hbases_with_its_jitter_and_starts_anew_at_another_server)
{
    static const uint64_t pauses[] = { 1, 2, 3, 5, 10, 20, 40, 100, 100, 100, 100, 200, 200, 200 };
    const struct client_fault busy = fault_of(HBASE "RegionTooBusyException", "", false);
    struct client_backoff backoff = { 0 };
    for (size_t i = 0; i < COUNT_OF(pauses); i++) {
        client_backoff_count(&backoff, i % 3 == 0 ? NULL : "a:1");
        assert_in_range(client_retry_time_ns(&policy, &busy, backoff.failures, i) - i,
                        pauses[i] * 100 * NS_PER_MS, pauses[i] * 101 * NS_PER_MS);
    }
    client_backoff_count(&backoff, "b:1");
    assert_int_equal(backoff.failures, 1);
}

TEST(a_throttles_wait_is_read_in_every_form)
{
    static const struct {
        const char *text;
        uint32_t ms;
    } waits[] = {
        { "x - wait 7ms\n\tat 12sec", 7 },
        { "x - wait 1min, 2sec, 250ms", 62250 },
        { "x - wait 2hrs, 3mins, 0ms", 7380000 },
        { "x - wait 0.25sec", 250 },
        { "x - wait 99999999999999999999999hrs", UINT32_MAX },
        { "x - wait soon", 0 },
        { "", 0 },
    };
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        const struct client_fault fault =
            fault_of(HBASE "quotas.RpcThrottlingException", waits[i].text, false);
        assert_int_equal(fault.wait_ms, waits[i].ms);
        assert_int_equal(fault.remedy, waits[i].ms > 0 ? CLIENT_WAIT_AS_ASKED : CLIENT_BACK_OFF);
    }
}

TEST(a_server_that_ran_out_of_retries_is_quoted_with_its_cause)
{
    const char *text = "a.Spent: attempts=1, exceptions:\n12:00, h,1,2, a.OddException: g\n\tat x";
    assert_string_equal(fault_of("a.Spent", text, false).error.message,
                        "a.Spent: attempts=1, exceptions: a.OddException: g");
    assert_string_equal(fault_of("a.Spent", "a.Spent, exceptions:", false).error.message,
                        "a.Spent, exceptions:");
}

TEST(an_unknown_exception_is_retried_unless_the_server_says_not_to)
{
    const struct client_fault passing = fault_of("com.example.Odd", "\x1b[2Jfirst\nsecond", false);
    assert_true(passing.remedy == CLIENT_RELOCATE && passing.may_have_run);
    assert_string_equal(passing.error.message, "com.example.Odd: \\x1B[2Jfirst");
    assert_int_equal(fault_of("com.example.Odd", "", true).remedy, CLIENT_GIVE_UP);
}

TEST(the_cache_holds_the_newest_region_for_each_key)
{
    static const char letters[] = "abcdefgh";
    struct client_region_cache cache = { 0 };
    struct random random = { 1 };
    int model[8] = {
        0
    }; /* For the keys from each letter to the next, the round that placed them. */
    for (int round = 1; round < 1000; round++) {
        const uint32_t first = random_below(&random, 8);
        const uint32_t end = first + 1 + random_below(&random, 8 - first);
        struct client_location seen = { .name = span_of(&round, sizeof round),
                                        .start_key = span_of(letters + first, first > 0),
                                        .end_key = span_of(letters + end, end < 8) };
        client_region_cache_add(&cache, &seen);
        const int at_first = model[first];
        const int at_last = model[end - 1];
        const bool is_forgotten = random_below(&random, 4) == 0;
        for (uint32_t i = 0; i < 8; i++)
            if (i >= first && i < end)
                model[i] = is_forgotten ? 0 : round;
            else if (model[i] == at_first || model[i] == at_last)
                model[i] = 0;
        if (is_forgotten)
            client_region_cache_forget(
                &cache,
                client_region_cache_find(&cache, (struct client_place){ .row = seen.start_key }));

        for (uint32_t i = 0; i < 8; i++) {
            const struct client_location *found = client_region_cache_find(
                &cache, (struct client_place){ .row = span_of(letters + i, 1) });
            assert_ptr_equal(
                found, client_region_cache_find(
                           &cache, (struct client_place){ span_of(letters + i + 1, i < 7), true }));
            assert_true(found == NULL ? model[i] == 0
                                      : span_equal(found->name, span_of(&model[i], sizeof round)));
        }
    }
    client_region_cache_release(&cache);
}

static struct client_loop loop;
static uint64_t last_due_ns;
static size_t timers_left;

static void check_turn(struct client_timer *timer)
{
    assert_true(timer->due_ns >= last_due_ns);
    last_due_ns = timer->due_ns;
    loop.is_stopping = --timers_left == 0;
}

TEST(timers_fire_in_order_however_they_were_moved_and_cancelled)
{
    struct client_timer timers[100] = { 0 };
    struct random random = { 2 };
    require(client_loop_init(&loop));
    for (int i = 0; i < 1000; i++) {
        struct client_timer *timer = &timers[random_below(&random, COUNT_OF(timers))];
        timers_left -= timer->place != 0;
        if (random_below(&random, 3) == 0)
            client_timer_cancel(&loop, timer);
        else
            client_timer_set(&loop, timer, random_below(&random, 1000), check_turn);
        timers_left += timer->place != 0;
    }
    client_loop_run(&loop);
    assert_int_equal(loop.timer_count, 0);
    client_loop_destroy(&loop);
}

static bool share(struct dorsal_options a, struct dorsal_options b)
{
    a.linger_ms = b.linger_ms = DORSAL_NONE;
    struct dorsal *first = dorsal_connect(&a, NULL);
    struct dorsal *second = dorsal_connect(&b, NULL);
    require(first != NULL && second != NULL);
    const bool is_shared = first->cluster == second->cluster;
    dorsal_close(first);
    dorsal_close(second);
    return is_shared;
}

TEST(connections_share_a_cluster_if_their_nodes_and_user_agree)
{
    const struct dorsal_options usual = { .zookeeper = "localhost:2181,[::1]:2181/hbase" };
    assert_true(
        share(usual, (struct dorsal_options){ .zookeeper = "[::1], localhost", .retries = 2 }));
    assert_true(
        share(usual, (struct dorsal_options){ .zookeeper = "[::1],localhost:2181:/hbase/" }));
    assert_true(share((struct dorsal_options){ .zookeeper = "localhost:7,[::1]:7" },
                      (struct dorsal_options){ .zookeeper = "[::1],localhost:7:/hbase" }));
    assert_false(share(usual, (struct dorsal_options){ .zookeeper = "[::1],localhost/other" }));
    assert_false(share(usual, (struct dorsal_options){ .zookeeper = usual.zookeeper,
                                                       .user = "not-this-process" }));
    assert_false(share(usual, (struct dorsal_options){ .bootstrap = "localhost:2181,[::1]:2181" }));
}

/* The sanitizers do not survive a fork of several threads. */
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
TEST(a_child_process_does_not_share_its_parents_cluster)
{
    const struct dorsal_options options = { .bootstrap = NOWHERE, .linger_ms = DORSAL_NONE };
    struct dorsal *parents = dorsal_connect(&options, NULL);
    const pid_t child = fork();
    if (child == 0)
        _exit(dorsal_connect(&options, NULL)->cluster == parents->cluster);
    int status;
    require(waitpid(child, &status, 0) == child);
    assert_int_equal(status, 0);
    dorsal_close(parents);
}
#endif

static int lowest_free_descriptor(void)
{
    const int fd = dup(STDOUT_FILENO);
    close(fd);
    return fd;
}

TEST(an_unused_cluster_gives_its_descriptors_back_after_lingering)
{
    const int before = lowest_free_descriptor();
    for (int i = 0; i < 200; i++) {
        dorsal_close(
            dorsal_connect(&(struct dorsal_options){ .bootstrap = NOWHERE, .linger_ms = 1 }, NULL));
        usleep((useconds_t)(i % 20 * 100));
    }
    assert_eventually(lowest_free_descriptor() == before);
}

static void assert_invalid(bool succeeded, const struct dorsal_error *error, const char *text)
{
    assert_false(succeeded);
    assert_int_equal(error->kind, DORSAL_ERROR_INVALID);
    if (strstr(error->message, text) == NULL)
        fail_msg("'%s' lacks '%s'", error->message, text);
}

TEST(wrong_addresses_and_names_are_refused)
{
    struct dorsal_error error;
    static const char *const addresses[] = { "",
                                             "localhost",
                                             ":1",
                                             "localhost:0",
                                             "localhost:65536",
                                             "localhost:1,",
                                             "localhost:1x",
                                             "local host:1" };
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        assert_invalid(
            dorsal_connect(&(struct dorsal_options){ .bootstrap = addresses[i] }, &error) != NULL,
            &error, "HOST:PORT");
    assert_invalid(
        dorsal_connect(&(struct dorsal_options){ .bootstrap = NOWHERE, .zookeeper = NOWHERE },
                       &error) != NULL,
        &error, "not both");

    struct dorsal_table table;
    static const char *const names[] = {
        NULL, "", "a,b", "a b", ":t", "n:", "a:b:c", "-t", "n-s:t"
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_invalid(client_table_init(&table, NULL, names[i], &error), &error,
                       "not a table's name");
    require(client_table_init(&table, NULL, "default:My_t-1.x", &error));
    assert_string_equal(table.name, "My_t-1.x");
}

TEST(wrong_actions_are_refused_before_anything_is_sent)
{
    struct dorsal_error error;
    struct dorsal *connection = dorsal_connect(&(struct dorsal_options){ .bootstrap = NOWHERE,
                                                                         .retries = DORSAL_NONE,
                                                                         .linger_ms = DORSAL_NONE },
                                               &error);
    struct dorsal_table *table = dorsal_table_open(connection, "t", &error);
    const struct dorsal_bytes a = dorsal_text("a");
    const struct dorsal_bytes none = { 0 };
    assert_invalid(dorsal_put(table, none, a, a, a, &error), &error, "row key");
    assert_invalid(dorsal_put(table, (struct dorsal_bytes){ "", 32768 }, a, a, a, &error), &error,
                   "row key");
    assert_invalid(dorsal_put(table, a, none, a, a, &error), &error, "family");
    assert_invalid(dorsal_put(table, a, a, (struct dorsal_bytes){ "", SIZE_MAX }, a, &error),
                   &error, "255 MiB");
    assert_invalid(dorsal_mutate(table, &(struct dorsal_mutation){ .row = a }, NULL, &error),
                   &error, "no cells");
    assert_invalid(dorsal_get(table, a,
                              &(struct dorsal_query){ .min_timestamp = 2, .max_timestamp = 1 },
                              &error) != NULL,
                   &error, "time range");
    assert_invalid(dorsal_scanner_open(table,
                                       &(struct dorsal_scan){ .query.filter = "NoSuchFilter()" },
                                       &error) != NULL,
                   &error, "NoSuchFilter");

    const struct dorsal_mutation deletes[] = { { .kind = DORSAL_DELETE, .row = a },
                                               { .kind = DORSAL_DELETE, .row = dorsal_text("b") } };
    const struct dorsal_action actions[] = { { .row = a },
                                             { .mutations = deletes, .mutation_count = 2 } };
    struct dorsal_outcome *outcomes;
    assert_invalid(dorsal_batch(table, actions, 2, &outcomes, &error), &error,
                   "action 1: mutations that are applied together");
    assert_null(outcomes);
    dorsal_table_close(table);
    dorsal_close(connection);
}

/* HBase would log a whole RegionAction with the cluster ids of its first mutation. */
TEST(a_run_has_one_origin_and_overtakes_no_edit_of_its_rows)
{
    static const char edits[][3] = { "a0", "b1", "b0", "c0", "a1", "a0" }; /* Row and origin. */
    static const char *const runs[] = { "03", "14", "25" };
    struct client_encoder encoder = { 0 };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        const struct client_edit edit = { .row = span_of(edits[i], 1),
                                          .is_delete = i % 2 == 1,
                                          .origin = (uint8_t)edits[i][1] };
        assert_true(client_encode_edit(&encoder, &edit, NULL));
    }
    struct client_lanes lanes;
    client_lanes_init(&lanes, NULL);
    client_lanes_add(&lanes, buffer_span(&encoder.records));
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        struct client_bundle run = client_lane_take(lanes.all[0]);
        char places[COUNT_OF(edits) + 1] = "";
        struct span rest = buffer_span(&run.records);
        for (size_t j = 0; j < run.count; j++)
            places[j] = (char)('0' + client_record_take(&rest)->sequence);
        assert_string_equal(places, runs[i]);
        buffer_release(&run.records);
    }
    assert_null(client_lane_peek(lanes.all[0]));
    client_lanes_release(&lanes);
    buffer_release(&encoder.records);
}

TEST(only_the_locators_that_are_held_or_were_used_last_are_kept)
{
    struct client_locators locators;
    client_locators_init(&locators, NULL, NULL);
    const char *const tables[] = { "held", "busy", "unused" };
    struct client_locator *const held = client_locator_hold(&locators, "held");
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct client_locator *locator = client_locator_hold(&locators, tables[i]);
        const struct span empty = SPAN_LITERAL("");
        client_region_cache_add(
            client_locator_cache(locator),
            &(struct client_location){ .name = empty, .start_key = empty, .end_key = empty });
        client_locator_release(locator);
    }
    for (unsigned i = 0; i < CLIENT_IDLE_LOCATORS_MAX; i++) {
        char name[16];
        snprintf(name, sizeof name, "t%u", i);
        client_locator_release(client_locator_hold(&locators, name));
        client_locator_release(client_locator_hold(&locators, "busy"));
    }
    assert_int_equal(locators.idle_count, CLIENT_IDLE_LOCATORS_MAX);
    client_locator_release(held);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        assert_int_equal(client_locator_cache(client_locator_hold(&locators, tables[i]))->count,
                         i < 2);
    client_locators_release(&locators);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_backoff_is_hbases_with_its_jitter_and_starts_anew_at_another_server),
        cmocka_unit_test(a_throttles_wait_is_read_in_every_form),
        cmocka_unit_test(a_server_that_ran_out_of_retries_is_quoted_with_its_cause),
        cmocka_unit_test(an_unknown_exception_is_retried_unless_the_server_says_not_to),
        cmocka_unit_test(the_cache_holds_the_newest_region_for_each_key),
        cmocka_unit_test(only_the_locators_that_are_held_or_were_used_last_are_kept),
        cmocka_unit_test(timers_fire_in_order_however_they_were_moved_and_cancelled),
        cmocka_unit_test(connections_share_a_cluster_if_their_nodes_and_user_agree),

#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
        cmocka_unit_test(a_child_process_does_not_share_its_parents_cluster),
#endif
        cmocka_unit_test(an_unused_cluster_gives_its_descriptors_back_after_lingering),
        cmocka_unit_test(wrong_addresses_and_names_are_refused),
        cmocka_unit_test(wrong_actions_are_refused_before_anything_is_sent),
        cmocka_unit_test(a_run_has_one_origin_and_overtakes_no_edit_of_its_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
