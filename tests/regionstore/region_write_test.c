#include "regionstore/region_map.h"
#include "tests/regionstore/write_fixture.h"

TEST(a_write_is_neither_visible_nor_acknowledged_until_it_is_logged)
{
    memory_file_system_hold(test.fs, FILE_ACTION_APPEND);
    struct mutation logged = put("r", "1");
    struct mutation unawaited = put("s", "2");
    unawaited.durability = DURABILITY_ASYNC_WAL;
    struct pending_write writes[2];
    begin(&writes[0], &logged, 1);
    begin(&writes[1], &unawaited, 1);
    assert_false(writes[0].is_finished || writes[1].is_finished);
    assert_values("r", "");

    memory_file_system_hold(test.fs, 0);
    await(&writes[0]);
    await(&writes[1]);
    assert_values("r", "1");
    assert_values("s", "2");
}

TEST(an_async_write_with_none_before_it_waits_for_nothing)
{
    memory_file_system_hold(test.fs, FILE_ACTION_APPEND);
    struct mutation mutation = put("r", "1");
    mutation.durability = DURABILITY_ASYNC_WAL;
    apply(mutation);
    assert_values("r", "1");
    memory_file_system_hold(test.fs, 0);
}

TEST(a_put_straight_after_a_delete_is_visible)
{
    for (unsigned i = 0; i < 500; i++) {
        apply(put("r", "1"));
        assert_values("r", "1");
        apply((struct mutation){
            .row = SPAN_LITERAL("r"), .is_delete = true, .timestamp = TIMESTAMP_LATEST });
        assert_values("r", "");
    }
}

TEST(deleting_the_latest_version_twice_in_one_delete_takes_the_newest_two)
{
    apply(mutation_of("r", "b", CELL_PUT, 1, "1"));
    apply(mutation_of("r", "b", CELL_PUT, 2, "2"));
    apply(mutation_of("r", "b", CELL_PUT, 3, "3"));
    struct mutation twice = mutation_of("r", "b", CELL_DELETE_VERSION, TIMESTAMP_LATEST, "");
    struct cell markers[] = { twice.cells[0], twice.cells[0] };
    twice.cells = markers;
    twice.cell_count = 2;
    apply(twice);
    assert_values("r", "1");
}

TEST(a_delete_that_waits_for_a_block_keeps_its_place_among_the_writes_to_its_row)
{
    apply(mutation_of("r", "b", CELL_PUT, 1, "1"));
    apply(mutation_of("r", "b", CELL_PUT, 2, "2"));
    test_region_freeze(&test);
    test_region_flush(&test);

    memory_file_system_hold(test.fs, FILE_ACTION_READ);
    struct mutation mutations[] = {
        put("s", "s"), mutation_of("r", "b", CELL_DELETE_VERSION, TIMESTAMP_LATEST, ""),
        mutation_of("r", "b", CELL_DELETE_VERSION, TIMESTAMP_LATEST, "")
    };
    struct pending_write pending;
    begin(&pending, mutations, 2);
    struct mutation newer = mutation_of("r", "b", CELL_PUT, 3, "3");
    struct pending_write later;
    begin(&later, &newer, 1);
    apply(put("other", "1"));
    assert_false(pending.is_finished || later.is_finished);
    memory_file_system_hold(test.fs, 0);
    await(&pending);
    await(&later);
    assert_values("r", "31");
    assert_values("s", "s");

    memory_file_system_fail(test.fs, FILE_ACTION_READ, 0);
    begin(&pending, &mutations[2], 1);
    latch_await(&pending.finished);
    assert_error(mutations[2].error, ERROR_DO_NOT_RETRY, "cannot read");
    arena_release(&pending.arena);
    memory_file_system_fail(test.fs, 0, 0);
    assert_values("r", "31");
}

TEST(expired_versions_go_except_for_the_minimum)
{
    struct family_schema *family = &test.region->schema->families[1];
    family->ttl_ms = 1000;
    apply(mutation_of("r", "b", CELL_PUT, 1000, "1"));
    apply(mutation_of("r", "b", CELL_PUT, 2000, "2"));
    assert_string_equal(values_at("r", 2000), "21");
    assert_string_equal(values_at("r", 2001), "2");
    assert_string_equal(values_at("r", 3001), "");
    family->min_versions = 1;
    assert_string_equal(values_at("r", 3001), "2");
}

TEST(a_long_write_goes_in_slices_and_a_bad_mutation_fails_alone)
{
    enum {
        COUNT = 3000,
        BAD = 1500
    };
    struct mutation *mutations = ARENA_NEW(&arena, struct mutation, COUNT);
    for (unsigned i = 0; i < COUNT; i++)
        mutations[i] =
            mutation_of(arena_format(&arena, "%u", i), i == BAD ? "x" : "a", CELL_PUT, 1, "v");
    const uint64_t first_read_point = region_read_point(test.region);
    struct pending_write pending;
    begin(&pending, mutations, COUNT);
    latch_await(&pending.finished);

    assert_int_equal(region_read_point(test.region) - first_read_point, (COUNT + 127) / 128);
    assert_error(mutations[BAD].error, ERROR_NO_SUCH_COLUMN_FAMILY, "x");
    for (unsigned i = 0; i < COUNT; i++)
        assert_values(arena_format(&arena, "%u", i), i == BAD ? "" : "v");
    arena_release(&pending.arena);
}

TEST(an_atomic_write_with_a_bad_mutation_changes_nothing)
{
    struct mutation mutations[] = { put("r", "1"), mutation_of("s", "x", CELL_PUT, 1, "2") };
    struct error error;
    assert_false(region_write_and_wait(test.region, mutations, 2, &error));
    assert_values("r", "");
}

TEST(bad_cells_are_refused_with_their_cause)
{
    assert_refused(put("", "1"), ERROR_DO_NOT_RETRY, "Row length 0");
    assert_refused(mutation_of("r", "a", CELL_PUT, -1, ""), ERROR_DO_NOT_RETRY, "negative");
    assert_refused(mutation_of("r", "a", 255, 1, ""), ERROR_DO_NOT_RETRY, "cell type");
    struct mutation mutation = put("r", "1");
    mutation.cells->tags = SPAN_LITERAL("\0\x09\x08cut off");
    assert_refused(mutation, ERROR_DO_NOT_RETRY, "malformed");
    mutation.row = SPAN_LITERAL("s");
    assert_refused(mutation, ERROR_DO_NOT_RETRY, "in a mutation of 's'");
    mutation.cells->value = span_of(arena_alloc_zeroed(&arena, MIB), MIB);
    assert_refused(mutation, ERROR_DO_NOT_RETRY, "exceeds limit");
}

TEST(a_closed_region_refuses_writes_and_keeps_its_cells)
{
    apply(put("r", "1"));
    struct error error;
    assert_true(region_close(test.region, &error));
    assert_refused(put("r", "2"), ERROR_NOT_SERVING_REGION, "closed");
    region_open(test.region);
    assert_values("r", "1");
}

TEST(the_map_finds_a_region_by_the_name_that_hbase_gives_it)
{
    assert_span_equal(test.region->info.name,
                      SPAN_LITERAL("t,,1.7b520268c67d8870e20f6d880327ab7e."));
    const struct span encoded_name = region_name_encoded(test.region->info.name);
    struct region_map *map = region_map_create();
    region_map_add(map, &test.region, 1);
    assert_ptr_equal(region_map_find(map, encoded_name), test.region);
    assert_null(region_map_find(map, SPAN_LITERAL(META_ENCODED_NAME)));
    region_map_remove(map, &test.region, 1);
    assert_null(region_map_find(map, encoded_name));
    region_map_destroy(map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        REGION_TEST(a_write_is_neither_visible_nor_acknowledged_until_it_is_logged),
        REGION_TEST(an_async_write_with_none_before_it_waits_for_nothing),
        REGION_TEST(a_put_straight_after_a_delete_is_visible),
        REGION_TEST(deleting_the_latest_version_twice_in_one_delete_takes_the_newest_two),
        REGION_TEST(a_delete_that_waits_for_a_block_keeps_its_place_among_the_writes_to_its_row),
        REGION_TEST(expired_versions_go_except_for_the_minimum),
        REGION_TEST(a_long_write_goes_in_slices_and_a_bad_mutation_fails_alone),
        REGION_TEST(an_atomic_write_with_a_bad_mutation_changes_nothing),
        REGION_TEST(bad_cells_are_refused_with_their_cause),
        REGION_TEST(a_closed_region_refuses_writes_and_keeps_its_cells),
        REGION_TEST(the_map_finds_a_region_by_the_name_that_hbase_gives_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
