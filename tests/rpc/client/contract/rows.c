#include <malloc.h>
#include <poll.h>
#include <pthread.h>

#include "tests/rpc/client/contract/contract.h"

static struct dorsal_mutation mutation_of(enum dorsal_mutation_kind kind, const char *row,
                                          const struct dorsal_cell *cell)
{
    return (struct dorsal_mutation){
        .kind = kind, .row = dorsal_text(row), .cells = cell, .cell_count = cell != NULL
    };
}

static void mutate(enum dorsal_mutation_kind kind, const char *row, struct dorsal_cell cell)
{
    const struct dorsal_mutation mutation = mutation_of(kind, row, &cell);
    succeeds(dorsal_mutate(table, &mutation, NULL, &error));
}

static void put_versions(const char *row)
{
    struct dorsal_cell cells[] = { CELL("f", "a", "0"), CELL("f", "a", "1"), CELL("f", "a", "2"),
                                   CELL("f", "b", "x"), CELL("g", "", "y") };
    for (size_t i = 0; i < 3; i++) {
        cells[i].has_timestamp = true;
        cells[i].timestamp = 10 * (int64_t)i;
    }
    const struct dorsal_mutation put = { .row = dorsal_text(row),
                                         .cells = cells,
                                         .cell_count = COUNT_OF(cells),
                                         .timestamp = 15,
                                         .has_timestamp = true,
                                         .durability = DORSAL_FSYNC_WAL };
    succeeds(dorsal_mutate(table, &put, NULL, &error));
}

TEST(a_get_selects_by_column_version_time_and_filter)
{
    put_versions("get");
    assert_string_equal(get_text(table, "get", NULL), "f:a=2 f:b=x g:=y");
    assert_string_equal(get_text(table, "get-missing", NULL), "");
    assert_string_equal(get_text(table, "get", &(struct dorsal_query){ .versions = 2 }),
                        "f:a=2 f:a=1 f:b=x g:=y");
    assert_string_equal(get_text(table, "get", &(struct dorsal_query){ .max_timestamp = 1 }),
                        "f:a=0");
    assert_string_equal(
        get_text(table, "get", &(struct dorsal_query){ .min_timestamp = 15, .max_timestamp = 20 }),
        "f:b=x g:=y");
    assert_string_equal(
        get_text(table, "get", &(struct dorsal_query){ .filter = "ValueFilter(=, 'binary:x')" }),
        "f:b=x");

    const struct dorsal_column columns[] = { { BYTES("f"), BYTES("b"), false },
                                             { BYTES("g"), BYTES(""), false },
                                             { BYTES("f"), BYTES(""), true },
                                             { BYTES("f"), BYTES("b"), false } };
    assert_string_equal(
        get_text(table, "get", &(struct dorsal_query){ .columns = columns, .column_count = 2 }),
        "f:b=x g:=y");
    assert_string_equal(
        get_text(table, "get", &(struct dorsal_query){ .columns = columns + 2, .column_count = 2 }),
        "f:a=2 f:b=x");
}

TEST(each_kind_of_delete_hides_what_it_names)
{
    const struct dorsal_query all = { .versions = DORSAL_ALL_VERSIONS };
    put_versions("delete");
    mutate(DORSAL_DELETE, "delete",
           (struct dorsal_cell){
               .family = BYTES("f"), .qualifier = BYTES("a"), .type = DORSAL_CELL_DELETE_VERSION });
    assert_string_equal(get_text(table, "delete", &all), "f:a=1 f:a=0 f:b=x g:=y");
    mutate(DORSAL_DELETE, "delete",
           (struct dorsal_cell){ .family = BYTES("f"),
                                 .timestamp = 10,
                                 .has_timestamp = true,
                                 .type = DORSAL_CELL_DELETE_FAMILY_VERSION });
    assert_string_equal(get_text(table, "delete", &all), "f:a=0 f:b=x g:=y");
    mutate(DORSAL_DELETE, "delete", (struct dorsal_cell)CELL("f", "b", ""));
    assert_string_equal(get_text(table, "delete", &all), "f:a=0 g:=y");
    mutate(DORSAL_DELETE, "delete",
           (struct dorsal_cell){ .family = BYTES("f"), .type = DORSAL_CELL_DELETE_FAMILY });
    assert_string_equal(get_text(table, "delete", &all), "g:=y");

    const struct dorsal_mutation too_early = {
        .kind = DORSAL_DELETE, .row = BYTES("delete"), .timestamp = 14, .has_timestamp = true
    };
    succeeds(dorsal_mutate(table, &too_early, NULL, &error));
    assert_string_equal(get_text(table, "delete", &all), "g:=y");
    succeeds(dorsal_delete_row(table, dorsal_text("delete"), &error));
    assert_string_equal(get_text(table, "delete", &all), "");
}

TEST(cells_that_were_read_can_be_written_with_their_timestamps)
{
    put_versions("original");
    const struct dorsal_query all = { .versions = DORSAL_ALL_VERSIONS };
    struct dorsal_row *original;
    struct dorsal_row *copy;
    succeeds(original = dorsal_get(table, dorsal_text("original"), &all, &error));
    const struct dorsal_attribute attribute = { "source", BYTES("a test") };
    const struct dorsal_mutation put = { .row = BYTES("copy"),
                                         .cells = original->cells,
                                         .cell_count = original->cell_count,
                                         .attributes = &attribute,
                                         .attribute_count = 1 };
    succeeds(dorsal_mutate(table, &put, NULL, &error));
    succeeds(copy = dorsal_get(table, put.row, &all, &error));
    const int64_t timestamps[] = { 20, 10, 0, 15, 15 };
    require(copy->cell_count == COUNT_OF(timestamps));
    for (size_t i = 0; i < COUNT_OF(timestamps); i++)
        assert_int_equal(copy->cells[i].timestamp, timestamps[i]);
    dorsal_free(original);
    dorsal_free(copy);
}

TEST(a_cell_expires_after_its_time_to_live)
{
    const struct dorsal_cell cell = CELL("f", "a", "1");
    struct dorsal_mutation put = { .row = BYTES("ttl"),
                                   .cells = &cell,
                                   .cell_count = 1,
                                   .timestamp = 1000,
                                   .has_timestamp = true,
                                   .ttl_ms = 5 };
    succeeds(dorsal_mutate(table, &put, NULL, &error));
    assert_string_equal(get_text(table, "ttl", NULL), "");
    put.ttl_ms = INT64_MAX / 2;
    put.timestamp++;
    succeeds(dorsal_mutate(table, &put, NULL, &error));
    assert_string_equal(get_text(table, "ttl", NULL), "f:a=1");
}

TEST(increments_and_appends_return_the_new_cells)
{
    int64_t sum;
    succeeds(dorsal_increment(table, dorsal_text("add"), dorsal_text("f"), dorsal_text("n"), 5,
                              &sum, &error));
    succeeds(dorsal_increment(table, dorsal_text("add"), dorsal_text("f"), dorsal_text("n"), -7,
                              &sum, &error));
    assert_int_equal(sum, -2);

    put_text(table, "add", "text", "ab");
    const struct dorsal_mutation append =
        mutation_of(DORSAL_APPEND, "add", &(struct dorsal_cell)CELL("f", "text", "c"));
    struct dorsal_row *result;
    succeeds(dorsal_mutate(table, &append, &result, &error));
    assert_string_equal(text_of_row(result), "f:text=abc");
    dorsal_free(result);
    fails_with(dorsal_increment(table, dorsal_text("add"), dorsal_text("f"), dorsal_text("text"), 1,
                                NULL, &error),
               DORSAL_ERROR_REFUSED);
}

static bool holds(struct dorsal_condition condition)
{
    const struct dorsal_mutation put =
        mutation_of(DORSAL_PUT, "check", &(struct dorsal_cell)CELL("g", "", "1"));
    bool is_applied;
    succeeds(dorsal_check_and_mutate(table, &condition, &put, 1, &is_applied, &error));
    return is_applied;
}

TEST(a_condition_compares_the_stored_value_with_its_own)
{
    put_text(table, "check", "a", "5");
    assert_false(holds((struct dorsal_condition){ .family = BYTES("f"), .qualifier = BYTES("a") }));
    assert_string_equal(get_text(table, "check", NULL), "f:a=5");
    assert_true(
        holds((struct dorsal_condition){ .family = BYTES("f"), .qualifier = BYTES("missing") }));
    assert_string_equal(get_text(table, "check", NULL), "f:a=5 g:=1");
    assert_true(holds((struct dorsal_condition){ .filter = "ValueFilter(=, 'binary:5')" }));
    assert_false(holds((struct dorsal_condition){ .filter = "ValueFilter(=, 'binary:6')" }));

    static const char *const held_for[] = {
        [DORSAL_IF_EQUAL] = "5",   [DORSAL_IF_NOT_EQUAL] = "46",
        [DORSAL_IF_LESS] = "6",    [DORSAL_IF_LESS_OR_EQUAL] = "56",
        [DORSAL_IF_GREATER] = "4", [DORSAL_IF_GREATER_OR_EQUAL] = "45",
    };
    for (enum dorsal_comparison each = 0; each < COUNT_OF(held_for); each++)
        for (const char *value = "456"; *value != '\0'; value++)
            assert_int_equal(holds((struct dorsal_condition){
                                 BYTES("f"), BYTES("a"), each, { value, 1 }, NULL }),
                             strchr(held_for[each], *value) != NULL);
}

TEST(mutations_of_one_row_are_applied_together_or_not_at_all)
{
    put_text(table, "atomic", "a", "1");
    const struct dorsal_mutation mutations[] = {
        mutation_of(DORSAL_DELETE, "atomic", &(struct dorsal_cell)CELL("f", "a", "")),
        mutation_of(DORSAL_APPEND, "atomic", &(struct dorsal_cell)CELL("f", "b", "2")),
        mutation_of(DORSAL_PUT, "atomic", &(struct dorsal_cell)CELL("nope", "c", "3")),
    };
    const struct dorsal_condition condition = { .family = BYTES("f"),
                                                .qualifier = BYTES("a"),
                                                .value = BYTES("1") };
    bool is_applied;
    fails_with(dorsal_check_and_mutate(table, NULL, mutations, 3, &is_applied, &error),
               DORSAL_ERROR_NOT_FOUND);
    assert_string_equal(get_text(table, "atomic", NULL), "f:a=1");
    succeeds(dorsal_check_and_mutate(table, &condition, mutations, 2, &is_applied, &error) &&
             is_applied);
    succeeds(dorsal_check_and_mutate(table, &condition, mutations, 2, &is_applied, &error) &&
             !is_applied);
    succeeds(dorsal_check_and_mutate(table, NULL, mutations, 2, &is_applied, &error) && is_applied);
    assert_string_equal(get_text(table, "atomic", NULL), "f:b=22");
}

TEST(a_batch_keeps_each_rows_order_and_fails_actions_alone)
{
    const struct dorsal_mutation writes[] = {
        mutation_of(DORSAL_PUT, "batch", &(struct dorsal_cell)CELL("f", "a", "1")),
        mutation_of(DORSAL_DELETE, "batch", NULL),
        mutation_of(DORSAL_PUT, "batch", &(struct dorsal_cell)CELL("f", "b", "2")),
        mutation_of(DORSAL_PUT, "batch2", &(struct dorsal_cell)CELL("nope", "a", "1")),
        mutation_of(DORSAL_APPEND, "t-batch", &(struct dorsal_cell)CELL("f", "a", "3")),
        mutation_of(DORSAL_APPEND, "batch3", &(struct dorsal_cell)CELL("f", "a", "4")),
    };
    const struct dorsal_condition is_missing = { .family = BYTES("f"), .qualifier = BYTES("a") };
    const struct dorsal_action actions[] = {
        { .mutations = &writes[0], .mutation_count = 1 },
        { .row = BYTES("batch") },
        { .mutations = &writes[1], .mutation_count = 1 },
        { .mutations = &writes[2], .mutation_count = 1 },
        { .row = BYTES("batch") },
        { .mutations = &writes[5], .mutation_count = 1, .condition = &is_missing },
        { .mutations = &writes[3], .mutation_count = 1 },
        { .mutations = &writes[4], .mutation_count = 1 },
        { .mutations = &writes[5], .mutation_count = 1, .condition = &is_missing },
    };
    struct dorsal_outcome *outcomes;
    fails_with(dorsal_batch(table, actions, COUNT_OF(actions), &outcomes, &error),
               DORSAL_ERROR_NOT_FOUND);
    assert_string_equal(error.exception,
                        "org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException");
    const char *const rows[] = { "", "f:a=1", "", "", "f:b=2", "f:a=4", "", "f:a=3", "" };
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        assert_int_equal(outcomes[i].error != NULL, i == 6);
        assert_int_equal(outcomes[i].is_applied, "101101010"[i] == '1');
        assert_string_equal(text_of_row(&outcomes[i].row), rows[i]);
    }
    dorsal_free(outcomes);
    succeeds(dorsal_batch(table, NULL, 0, NULL, &error));
}

TEST(the_longest_row_key_is_found_with_a_cold_cache)
{
    struct dorsal_options cold = options;
    cold.user = "someone-else";
    struct dorsal *other = dorsal_connect(&cold, &error);
    struct dorsal_table *same = dorsal_table_open(other, table_name, &error);
    static char row[32768];
    memset(row, 'z', sizeof row - 1);
    put_text(same, row, "a", "1");
    assert_string_equal(get_text(table, row, NULL), "f:a=1");
    dorsal_table_close(same);
    dorsal_close(other);
}

TEST(a_missing_table_is_not_retried)
{
    struct dorsal_table *missing = dorsal_table_open(connection, "libdorsal_zzz", &error);
    fails_with(dorsal_get(missing, dorsal_text("a"), NULL, &error), DORSAL_ERROR_NOT_FOUND);
    assert_string_equal(error.message, "table libdorsal_zzz does not exist");
    dorsal_table_close(missing);
}

static void add_counter(void *context, const struct dorsal_outcome *outcomes, size_t count)
{
    int64_t counter = 0;
    assert_true(count == 1 && outcomes->error == NULL &&
                dorsal_cell_counter(outcomes->row.cells, &counter));
    *(int64_t *)context += counter;
}

TEST(asynchronous_calls_end_through_the_descriptor)
{
    struct dorsal_queue *queue = dorsal_queue_open(&error);
    struct pollfd ready = { .fd = dorsal_queue_descriptor(queue), .events = POLLIN };
    const struct dorsal_mutation increment = mutation_of(
        DORSAL_INCREMENT, "async", &(struct dorsal_cell){ .family = BYTES("g"), .amount = 1 });
    const struct dorsal_action action = { .mutations = &increment, .mutation_count = 1 };
    int64_t sum_of_sums = 0;
    for (int i = 0; i < 100; i++)
        succeeds(dorsal_batch_async(queue, table, &action, 1, add_counter, &sum_of_sums, &error));
    assert_int_equal(sum_of_sums, 0);
    do
        require(poll(&ready, 1, 120000) == 1);
    while (dorsal_queue_dispatch(queue) > 0);
    assert_int_equal(sum_of_sums, 100 * 101 / 2);
    assert_int_equal(poll(&ready, 1, 0), 0);

    sum_of_sums = 0;
    succeeds(dorsal_batch_async(queue, table, &action, 1, add_counter, &sum_of_sums, &error));
    dorsal_queue_close(queue);
    assert_int_equal(sum_of_sums, 101);
}

static void *count_with_a_connection_each(void *unused)
{
    for (int i = 0; i < 5; i++) {
        struct dorsal *own = dorsal_connect(&options, NULL);
        struct dorsal_table *counters = dorsal_table_open(own, table_name, NULL);
        dorsal_increment(counters, dorsal_text("threads"), dorsal_text("g"), dorsal_text(""), 1,
                         NULL, NULL);
        dorsal_table_close(counters);
        dorsal_close(own);
    }
    return unused;
}

TEST(threads_share_a_cluster)
{
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        require(pthread_create(&threads[i], NULL, count_with_a_connection_each, NULL) == 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    int64_t sum;
    succeeds(dorsal_increment(table, dorsal_text("threads"), dorsal_text("g"), dorsal_text(""), 0,
                              &sum, &error));
    assert_int_equal(sum, 40);
}

static void *read_the_large_row(void *unused)
{
    dorsal_free(dorsal_get(table, dorsal_text("large"), NULL, NULL));
    return unused;
}

static size_t heap_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

TEST(a_thread_that_ends_leaves_no_memory_behind)
{
    static char value[MIB];
    memset(value, 'v', sizeof value - 1);
    put_text(table, "large", "a", value);
    const size_t before = heap_bytes();
    for (int i = 0; i < 40; i++) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, read_the_large_row, NULL) == 0);
        pthread_join(thread, NULL);
    }
    assert_true(heap_bytes() < before + 20 * MIB);
}

int run_row_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_get_selects_by_column_version_time_and_filter),
        cmocka_unit_test(each_kind_of_delete_hides_what_it_names),
        cmocka_unit_test(cells_that_were_read_can_be_written_with_their_timestamps),
        cmocka_unit_test(a_cell_expires_after_its_time_to_live),
        cmocka_unit_test(increments_and_appends_return_the_new_cells),
        cmocka_unit_test(a_condition_compares_the_stored_value_with_its_own),
        cmocka_unit_test(mutations_of_one_row_are_applied_together_or_not_at_all),
        cmocka_unit_test(a_batch_keeps_each_rows_order_and_fails_actions_alone),
        cmocka_unit_test(the_longest_row_key_is_found_with_a_cold_cache),
        cmocka_unit_test(a_missing_table_is_not_retried),
        cmocka_unit_test(asynchronous_calls_end_through_the_descriptor),
        cmocka_unit_test(threads_share_a_cluster),
        cmocka_unit_test(a_thread_that_ends_leaves_no_memory_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
