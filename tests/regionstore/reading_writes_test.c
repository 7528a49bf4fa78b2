/* Writes that read first: what they wait for, their order, their timestamps and their limits. */
#include "regionstore/condition.h"
#include "regionstore/delta.h"
#include "tests/regionstore/write_fixture.h"

static struct mutation *append(const char *row, const char *family, const char *value,
                               uint64_t nonce)
{
    struct mutation *mutation = ARENA_NEW(&arena, struct mutation, 1);
    *mutation = mutation_of(row, family, CELL_PUT, TIMESTAMP_LATEST, value);
    mutation->delta = ARENA_NEW(&arena, struct delta, 1);
    *mutation->delta = (struct delta){ .is_append = true,
                                       .returns_cells = true,
                                       .times.max = TIMESTAMP_LATEST,
                                       .nonce = { 1, nonce } };
    return mutation;
}

static struct mutation *increment(const char *family, uint64_t nonce)
{
    struct mutation *mutation = append("r", family, "", nonce);
    mutation->delta->is_append = false;
    mutation->cells->value = SPAN_LITERAL("\0\0\0\0\0\0\0\1");
    return mutation;
}

static struct mutation delete_row(void)
{
    return (struct mutation){ .row = SPAN_LITERAL("r"),
                              .is_delete = true,
                              .timestamp = TIMESTAMP_LATEST };
}

static struct region_write write_if(const char *row, const char *value, struct mutation *mutation)
{
    struct condition *condition = ARENA_NEW(&arena, struct condition, 1);
    *condition = (struct condition){ .row = span_of_text(row),
                                     .family = SPAN_LITERAL("a"),
                                     .names_column = true,
                                     .op = PB__COMPARE_TYPE__EQUAL,
                                     .operand = span_of_text(value),
                                     .times.max = TIMESTAMP_LATEST };
    return (struct region_write){ .mutations = mutation,
                                  .mutation_count = 1,
                                  .is_atomic = true,
                                  .conditions = condition,
                                  .condition_count = 1 };
}

/* Returns its first cell, which outlives the write. */
static struct cell result_of(struct pending_write *pending)
{
    latch_await(&pending->finished);
    require(pending->write.mutations->error == NULL);
    struct cell cell = pending->write.mutations->cells[0];
    cell.value = arena_copy(&arena, cell.value);
    arena_release(&pending->arena);
    return cell;
}

static struct cell run(struct mutation *mutation)
{
    struct pending_write pending;
    begin(&pending, mutation, 1);
    return result_of(&pending);
}

static uint64_t count_of(struct cell cell)
{
    return load_be64(cell.value.ptr);
}

static void put_into_a_file(const char *row, const char *value)
{
    apply(put(row, value));
    test_region_freeze(&test);
    test_region_flush(&test);
}

TEST(answers_that_rest_on_a_pending_edit_wait_for_its_commit)
{
    memory_file_system_hold(test.fs, FILE_ACTION_APPEND);
    struct pending_write first, false_condition, failure, retry, unlogged;
    struct mutation *skipping = append("r", "a", "2", 0);
    skipping->durability = DURABILITY_SKIP_WAL;
    begin(&first, append("r", "a", "1", 5), 1);
    begin_write(&false_condition, write_if("r", "", append("r", "a", "no", 0)));
    begin(&failure, increment("a", 0), 1);
    begin(&retry, append("r", "a", "1", 5), 1);
    begin(&unlogged, skipping, 1);
    assert_false(first.is_finished || false_condition.is_finished || failure.is_finished ||
                 retry.is_finished || unlogged.is_finished);
    assert_values("r", "");

    memory_file_system_hold(test.fs, 0);
    assert_span_equal(result_of(&first).value, SPAN_LITERAL("1"));
    assert_span_equal(result_of(&retry).value, SPAN_LITERAL("1"));
    assert_span_equal(result_of(&unlogged).value, SPAN_LITERAL("12"));
    assert_error(failure.write.mutations->error, ERROR_DO_NOT_RETRY, "not a long");
    assert_true(false_condition.write.is_condition_false);
    await(&failure);
    await(&false_condition);
    assert_values("r", "12");
}

TEST(writes_queue_in_order_behind_one_that_parks_and_other_rows_go_on)
{
    put_into_a_file("r", "0");
    memory_file_system_hold(test.fs, FILE_ACTION_READ);
    struct pending_write writes[5];
    struct mutation batch[] = { put("s", "s"), put("r", "x") };
    begin(&writes[0], append("r", "a", "1", 5), 1);
    begin(&writes[1], append("r", "a", "1", 5), 1);
    begin_write(&writes[2], write_if("r", "01", append("t", "b", "t", 0)));
    begin(&writes[3], batch, 2);
    begin(&writes[4], append("r", "a", "2", 0), 1);
    apply(put("other", "1"));
    for (size_t i = 0; i < COUNT_OF(writes); i++)
        assert_false(writes[i].is_finished);

    memory_file_system_hold(test.fs, 0);
    assert_span_equal(result_of(&writes[0]).value, SPAN_LITERAL("01"));
    assert_span_equal(result_of(&writes[1]).value, SPAN_LITERAL("01"));
    await(&writes[2]);
    await(&writes[3]);
    assert_span_equal(result_of(&writes[4]).value, SPAN_LITERAL("x2"));
    assert_values("t", "t");
    assert_true(counter_read(&test.region->backlog.parked_writes) >= 4);
}

TEST(writes_of_two_rows_in_opposite_orders_do_not_deadlock)
{
    apply(put("s", "0"));
    put_into_a_file("r", "0");
    memory_file_system_hold(test.fs, FILE_ACTION_READ);
    struct pending_write writes[4];
    begin(&writes[0], append("r", "a", "1", 0), 1);
    begin(&writes[1], append("s", "a", "1", 0), 1);
    begin_write(&writes[2], write_if("r", "01", append("s", "a", "2", 0)));
    begin_write(&writes[3], write_if("s", "01", append("r", "a", "2", 0)));
    memory_file_system_hold(test.fs, 0);
    for (size_t i = 0; i < COUNT_OF(writes); i++)
        await(&writes[i]);
    assert_true(writes[2].write.is_condition_false != writes[3].write.is_condition_false);
}

TEST(closing_refuses_a_parked_write_and_those_behind_it)
{
    put_into_a_file("r", "0");
    memory_file_system_hold(test.fs, FILE_ACTION_READ);
    struct pending_write writes[2];
    for (size_t i = 0; i < COUNT_OF(writes); i++)
        begin(&writes[i], append("r", "a", "1", 5), 1);
    struct error error;
    assert_true(region_close(test.region, &error));
    memory_file_system_hold(test.fs, 0);
    for (size_t i = 0; i < COUNT_OF(writes); i++) {
        latch_await(&writes[i].finished);
        assert_error(writes[i].write.mutations->error, ERROR_NOT_SERVING_REGION, "closed");
        arena_release(&writes[i].arena);
    }
    region_open(test.region);
    assert_span_equal(run(append("r", "a", "1", 5)).value, SPAN_LITERAL("01"));
}

TEST(a_busy_counter_of_one_version_stays_with_the_clock)
{
    struct cell last = { 0 };
    for (unsigned i = 0; i < 300; i++) {
        struct mutation *mutation = increment("a", 0);
        mutation->durability = DURABILITY_SKIP_WAL;
        last = run(mutation);
    }
    assert_int_equal(count_of(last), 300);
    assert_true(last.timestamp <= clock_wall_ms());
}

TEST(a_delete_covers_a_counter_that_ran_ahead_and_hides_no_later_increment)
{
    enum {
        ROUND = 50
    };
    struct mutation *batch = ARENA_NEW(&arena, struct mutation, 2 * ROUND + 1);
    for (unsigned i = 0; i <= 2 * ROUND; i++)
        batch[i] = i == ROUND ? delete_row() : *increment("b", 0);
    struct pending_write pending;
    begin(&pending, batch, 2 * ROUND + 1);
    latch_await(&pending.finished);
    assert_int_equal(count_of(batch[ROUND - 1].cells[0]), ROUND);
    assert_int_equal(count_of(batch[ROUND + ROUND].cells[0]), ROUND);
    arena_release(&pending.arena);

    apply(delete_row());
    assert_int_equal(count_of(run(increment("b", 0))), 1);
}

TEST(a_retry_of_a_counter_needs_none_of_its_versions)
{
    const struct cell first = run(increment("a", 5));
    apply(mutation_of("r", "a", CELL_PUT, first.timestamp, "overwritten"));
    test_region_freeze(&test);
    test_region_flush(&test);
    memory_file_system_fail(test.fs, FILE_ACTION_READ, 0);

    const struct cell again = run(increment("a", 5));
    assert_true(count_of(again) == 1 && again.timestamp == first.timestamp);
}

TEST(a_wide_read_pauses_and_still_counts_as_one_step)
{
    enum {
        COLUMNS = 5000
    };
    struct pending_write writes[3];
    for (size_t i = 0; i < COUNT_OF(writes); i++) {
        struct mutation *mutation = increment("a", 0);
        const struct cell amount = mutation->cells[0];
        mutation->cells = ARENA_NEW(&arena, struct cell, COLUMNS);
        mutation->cell_count = COLUMNS;
        for (unsigned j = 0; j < COLUMNS; j++) {
            mutation->cells[j] = amount;
            mutation->cells[j].qualifier = span_of_text(arena_format(&arena, "%u", j));
        }
        begin(&writes[i], mutation, 1);
    }
    for (size_t i = 0; i < COUNT_OF(writes); i++) {
        latch_await(&writes[i].finished);
        for (unsigned j = 0; j < COLUMNS; j++)
            require(count_of(writes[i].write.mutations->cells[j]) == i + 1);
        arena_release(&writes[i].arena);
    }
    assert_true(counter_read(&test.region->backlog.parked_writes) > 0);
}

TEST(appends_stop_once_their_results_fill_the_reply)
{
    struct mutation batch[5];
    for (size_t i = 0; i < COUNT_OF(batch); i++)
        batch[i] = *append("r", "a", "x", 0);
    batch[0].delta->returns_cells = false;
    struct pending_write pending;
    begin_write(&pending, (struct region_write){
                              .mutations = batch, .mutation_count = 5, .result_bytes_max = 40 });
    latch_await(&pending.finished);
    assert_null(batch[2].error);
    assert_error(batch[3].error, ERROR_MULTI_RESULT_TOO_LARGE, "Max size");
    arena_release(&pending.arena);
    assert_values("r", "xxx");
}

TEST(tags_are_carried_forward_up_to_their_limit)
{
    const int64_t ttl_ms = TTL_FOREVER / 2;
    struct mutation tagged = put("r", "1");
    tagged.cells->tags = SPAN_LITERAL("\0\2\x63t");
    tagged.ttl_ms = &(int64_t){ TTL_FOREVER / 4 };
    apply(tagged);
    struct mutation *renewing = append("r", "a", "2", 0);
    renewing->ttl_ms = &ttl_ms;
    struct pending_write pending;
    begin(&pending, renewing, 1);
    latch_await(&pending.finished);
    assert_span_equal(renewing->cells->tags,
                      SPAN_LITERAL("\0\2\x63t\0\x09\x08\x3f\xff\xff\xff\xff\xff\xff\xff"));
    arena_release(&pending.arena);

    struct mutation *heavy = append("r", "a", "3", 0);
    uint8_t *tag = arena_alloc_zeroed(&arena, UINT16_MAX);
    put_be16(tag, UINT16_MAX - sizeof(uint16_t));
    heavy->cells->tags = span_of(tag, UINT16_MAX);
    assert_refused(*heavy, ERROR_DO_NOT_RETRY, "tags exceed");
    assert_values("r", "12");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        REGION_TEST(answers_that_rest_on_a_pending_edit_wait_for_its_commit),
        REGION_TEST(writes_queue_in_order_behind_one_that_parks_and_other_rows_go_on),
        REGION_TEST(writes_of_two_rows_in_opposite_orders_do_not_deadlock),
        REGION_TEST(closing_refuses_a_parked_write_and_those_behind_it),
        REGION_TEST(a_busy_counter_of_one_version_stays_with_the_clock),
        REGION_TEST(a_delete_covers_a_counter_that_ran_ahead_and_hides_no_later_increment),
        REGION_TEST(a_retry_of_a_counter_needs_none_of_its_versions),
        REGION_TEST(a_wide_read_pauses_and_still_counts_as_one_step),
        REGION_TEST(appends_stop_once_their_results_fill_the_reply),
        REGION_TEST(tags_are_carried_forward_up_to_their_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
