/* What writers meet when flushes or compactions fall behind, or the disk fills. */
#include "base/clock.h"
#include "regionstore/wal/wal.h"
#include "tests/regionstore/store/fixture.h"

struct pending_put {
    struct region_write write;
    struct mutation mutation;
    struct cell cell;
    struct arena arena;
    uint64_t read_point_at_end;
    atomic_bool is_finished;
};

static void note_finished(struct region_write *write)
{
    struct pending_put *pending = CONTAINER_OF(write, struct pending_put, write);
    pending->read_point_at_end = write->region->read_point;
    pending->is_finished = true;
}

static void write_on_owner(void *pending)
{
    struct region_write *write = &((struct pending_put *)pending)->write;
    region_write(write->region, write, clock_wall_ms());
}

/* All go to one cell, with one timestamp, so the last to be applied wins. */
static void prepare_put(struct pending_put *pending, const char *value)
{
    *pending = (struct pending_put){
        .cell = { .row = SPAN_LITERAL("k"),
                  .family = SPAN_LITERAL("a"),
                  .value = span_of_text(value),
                  .timestamp = 1,
                  .type = CELL_PUT },
        .mutation = { .row = SPAN_LITERAL("k"), .cells = &pending->cell, .cell_count = 1 },
        .write = { .region = test.regions[0],
                   .mutations = &pending->mutation,
                   .mutation_count = 1,
                   .arena = &pending->arena,
                   .finished = note_finished },
    };
}

static void begin_put(struct pending_put *pending, const char *value)
{
    prepare_put(pending, value);
    executor_call(test.owners[0], write_on_owner, pending);
}

static void assert_ends_with(struct pending_put *pending, const struct error *expected)
{
    assert_eventually(pending->is_finished);
    require((pending->mutation.error == NULL) == (expected == NULL));
    if (expected != NULL)
        assert_error(pending->mutation.error, expected->kind, expected->message);
    arena_release(&pending->arena);
}

static void fill_to_the_limit(struct region *region)
{
    static const uint8_t value[MIB];
    struct error error;
    assert_true(try_put(region, "big", span_of(value, sizeof value), DURABILITY_SYNC_WAL, &error));
}

TEST(writes_at_the_limit_wait_in_order_for_the_flush_while_reads_go_on)
{
    test.settings.flush_bytes = 64 * KIB;
    struct region *region = start();
    break_store_files(true);
    fill_to_the_limit(region);
    struct pending_put puts[2];
    begin_put(&puts[0], "1");
    begin_put(&puts[1], "2");
    assert_eventually(counter("flush_failures") > 1);
    assert_false(puts[0].is_finished);
    assert_int_equal(count_cells(region), 1);

    break_store_files(false);
    assert_ends_with(&puts[0], NULL);
    assert_ends_with(&puts[1], NULL);
    assert_string_equal(values_of(region, "k"), "2");
}

TEST(a_write_that_waits_too_long_at_the_regions_limit_is_refused)
{
    test.settings.flush_bytes = 64 * KIB;
    test.settings.busy_wait_ms = 10;
    struct region *region = start();
    break_store_files(true);
    fill_to_the_limit(region);
    struct pending_put pending;
    begin_put(&pending, "1");
    assert_ends_with(&pending,
                     &(struct error){ ERROR_REGION_TOO_BUSY, "Over memstore limit=262144" });
}

TEST(a_close_refuses_the_waiting_writes_and_if_it_fails_keeps_the_cells)
{
    test.settings.flush_bytes = 64 * KIB;
    struct region *region = start();
    break_store_files(true);
    fill_to_the_limit(region);
    struct pending_put pending;
    struct error error;
    begin_put(&pending, "1");
    assert_false(store_close_region(test.store, region, &error));
    assert_ends_with(&pending, &(struct error){ ERROR_NOT_SERVING_REGION, "closed" });

    assert_false(test_store_stop(&test));
    break_store_files(false);
    assert_int_equal(count_cells(start()), 1);
}

static void begin_load_of_the_puts_cell(struct held_load *load)
{
    held_load_begin(load, &test,
                    (struct cell){ .row = SPAN_LITERAL("k"),
                                   .value = SPAN_LITERAL("L"),
                                   .timestamp = 1,
                                   .type = CELL_PUT });
}

TEST(a_write_during_a_bulk_load_waits_and_is_the_newer_even_after_a_kill)
{
    struct region *region = start();
    struct held_load load;
    struct pending_put pending;
    begin_load_of_the_puts_cell(&load);
    begin_put(&pending, "1");
    const uint64_t delayed_writes = counter("delayed_writes");
    held_load_finish(&load);
    assert_ends_with(&pending, NULL);
    assert_int_equal(delayed_writes, 1);
    assert_string_equal(values_of(region, "k"), "1L");
    assert_string_equal(values_of(restart_on(memory_file_system_after_kill(test.fs)), "k"), "1L");
}

TEST(a_write_that_waits_too_long_for_a_bulk_load_is_refused)
{
    test.settings.busy_wait_ms = 10;
    start();
    struct held_load load;
    struct pending_put pending;
    begin_load_of_the_puts_cell(&load);
    begin_put(&pending, "1");
    assert_ends_with(&pending, &(struct error){ ERROR_REGION_TOO_BUSY, "bulk load" });
    held_load_finish(&load);
}

static bool hold_the_next_wal_write(void *fs, enum file_action action)
{
    if (action == FILE_ACTION_APPEND)
        memory_file_system_hold_thread(fs, "wal-write");
    return false;
}

TEST(a_write_that_logged_nothing_and_ends_after_a_bulk_load_leaves_the_read_point)
{
    use_two_regions();
    struct region *region = start();
    struct pending_put first;
    struct pending_put idle[2];
    struct pending_put elsewhere;
    const unsigned appends = memory_file_system_count(test.fs, FILE_ACTION_APPEND);
    memory_file_system_hold(test.fs, FILE_ACTION_APPEND);
    begin_put(&first, "1");
    assert_eventually(memory_file_system_count(test.fs, FILE_ACTION_APPEND) > appends);

    /* These ride with the WAL's second batch, which another region's edit keeps on its way. */
    for (size_t i = 0; i < COUNT_OF(idle); i++) {
        prepare_put(&idle[i], "2");
        idle[i].cell.family = SPAN_LITERAL("unknown");
        idle[i].write.is_atomic = true;
        executor_call(test.owners[0], write_on_owner, &idle[i]);
    }
    prepare_put(&elsewhere, "3");
    elsewhere.cell.row = elsewhere.mutation.row = SPAN_LITERAL("z");
    elsewhere.write.region = test.regions[1];
    executor_call(test.owners[0], write_on_owner, &elsewhere);
    memory_file_system_observe(test.fs, (struct file_observer){ hold_the_next_wal_write, test.fs });
    memory_file_system_hold(test.fs, 0);
    assert_ends_with(&first, NULL);

    struct held_load load;
    begin_load_of_the_puts_cell(&load);
    held_load_finish(&load);
    const uint64_t read_point = region->read_point;
    assert_false(idle[0].is_finished);
    memory_file_system_observe(test.fs, (struct file_observer){ 0 });
    memory_file_system_hold_thread(test.fs, NULL);
    assert_ends_with(&elsewhere, NULL);
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        assert_ends_with(&idle[i], &(struct error){ ERROR_NO_SUCH_COLUMN_FAMILY, "unknown" });
    assert_int_equal(idle[0].read_point_at_end, read_point);
}

TEST(regions_without_edits_do_not_spend_the_memstores_budget)
{
    test.settings.memory_budget_bytes = MIB;
    test.settings.busy_wait_ms = 0;
    struct region *region = start();
    struct region *idle[200];
    struct error error;
    for (size_t i = 0; i < COUNT_OF(idle); i++) {
        const struct span edge = { 0 };
        const struct region_info info =
            region_info_make(&test.arena, SPAN_LITERAL("u"), edge, edge, i);
        idle[i] = store_load_region(test.store, &info, test.schema, &error);
        require(idle[i] != NULL);
    }
    const bool is_put = try_put(region, "r", SPAN_LITERAL("1"), DURABILITY_SYNC_WAL, &error);
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        store_unload_region(test.store, idle[i]);
    assert_true(is_put);
    assert_eventually(counter("memstore_bytes") == 0);
}

static void use_meta_and_a_region(void)
{
    const struct span edge = { 0 };
    test.infos[1] = test.infos[0];
    test.infos[0] =
        region_info_make(&test.arena, SPAN_LITERAL(META_TABLE_NAME), edge, edge, META_REGION_ID);
    test.region_count = 2;
}

TEST(a_spent_budget_refuses_writes_but_not_metas)
{
    test.settings.memory_budget_bytes = 2 * MIB;
    test.settings.busy_wait_ms = 10;
    use_meta_and_a_region();
    struct region *meta = start();
    break_store_files(true);
    fill_to_the_limit(test.regions[1]);
    struct error error;
    assert_false(try_put(test.regions[1], "r", SPAN_LITERAL("1"), DURABILITY_SYNC_WAL, &error));
    assert_error(&error, ERROR_REGION_TOO_BUSY, "dorsal.memory.budget");
    put(meta, "t,,1", "1");
}

TEST(pressure_grows_with_the_memstore_and_slows_writes_without_refusing_them)
{
    test.settings.flush_bytes = 128 * KIB;
    test.settings.busy_wait_ms = 0;
    struct region *region = start();
    break_store_files(true);
    put_rows(region, 0, 150);
    assert_int_equal(region_pressure(region), 0);
    put_rows(region, 150, 100);
    const unsigned earlier = region_pressure(region);
    put_rows(region, 250, 100);
    assert_in_range(earlier, 1, region_pressure(region) - 1);
    assert_in_range(region_pressure(region), 1, PRESSURE_MAX - 1);
}

TEST(too_many_files_slow_writes_until_the_compaction_catches_up)
{
    test.settings.blocking_file_count = 4;
    test.settings.busy_wait_ms = 0;
    struct region *region = start();
    memory_file_system_hold_thread(test.fs, "store-compact");
    for (unsigned i = 0; i < 5; i++) {
        put_rows(region, i, 1);
        flush(region);
    }
    assert_in_range(region_pressure(region), PRESSURE_MAX / 2, PRESSURE_MAX - 1);
    static const uint8_t value[64 * KIB];
    struct error error;
    for (unsigned i = 0; i < 1000 && counter("delayed_writes") == 0; i++)
        assert_true(
            try_put(region, "r", span_of(value, sizeof value), DURABILITY_SKIP_WAL, &error));
    assert_true(counter("delayed_writes") > 0);

    memory_file_system_hold_thread(test.fs, NULL);
    assert_eventually(region_pressure(region) == 0);
}

TEST(below_the_reserve_writes_are_refused_and_reads_served_until_there_is_room)
{
    test.settings.disk_reserve_bytes = MIB;
    use_meta_and_a_region();
    struct region *meta = start();
    struct region *region = test.regions[1];
    put(region, "r", "1");
    memory_file_system_set_capacity(test.fs, MIB);
    assert_eventually(counter("disk_full") == 1);
    struct error error;
    assert_false(try_put(region, "r", SPAN_LITERAL("2"), DURABILITY_SYNC_WAL, &error));
    assert_error(&error, ERROR_DISK_FULL, "disk is full");
    assert_false(error_is_final(error.kind));
    assert_string_equal(values_of(region, "r"), "1");
    put(meta, "t,,1", "1");

    memory_file_system_set_capacity(test.fs, GIB);
    assert_eventually(counter("disk_full") == 0);
    put(region, "r", "3");
}

TEST(a_tight_disk_empties_the_archive_at_once)
{
    test.settings.disk_reserve_bytes = MIB;
    put(start(), "r", "1");
    assert_true(test_store_stop(&test));
    start();
    assert_int_equal(test_store_count_files(&test, "oldWALs"), 1);
    memory_file_system_set_capacity(test.fs, 2 * MIB);
    assert_eventually(test_store_count_files(&test, "oldWALs") == 0);
    assert_int_equal(counter("disk_full"), 0);
}

TEST(a_disk_that_the_wals_have_filled_is_freed_by_a_flush)
{
    test.settings.disk_reserve_bytes = MIB;
    test.settings.wal_roll_bytes = KIB;
    struct region *region = start();
    for (unsigned i = 0; i < 20; i++) {
        put_rows(region, 0, 1);
        assert_eventually(wal_file_number(region->wal) > i);
    }
    memory_file_system_set_capacity(test.fs, MIB + 16 * KIB);
    assert_eventually(counter("flushes") == 1 && counter("disk_full") == 0);
    put(region, "r", "1");
}

static bool is_refused_for_space(struct region *region)
{
    struct error error;
    return !try_put(region, "z", SPAN_LITERAL(""), DURABILITY_SKIP_WAL, &error) &&
           error.kind == ERROR_DISK_FULL;
}

TEST(a_wal_write_to_a_full_disk_is_not_acknowledged_until_a_new_file_has_it)
{
    use_two_regions();
    struct region *region = start();
    put(region, "a", "1");
    uint64_t free_bytes;
    struct error error;
    memory_file_system_set_capacity(test.fs, MIB);
    require(test.fs->free_space(test.fs, TEST_ROOT, &free_bytes, &error));
    memory_file_system_set_capacity(test.fs, MIB - free_bytes + 30);

    struct pending_put pending;
    begin_put(&pending, "2");
    assert_eventually(is_refused_for_space(test.regions[1]));
    assert_false(pending.is_finished);
    assert_int_equal(count_cells(region), 1);
    assert_false(store_flush(test.store, region, &error));
    assert_error(&error, ERROR_DISK_FULL, "full disk");

    memory_file_system_set_capacity(test.fs, GIB);
    assert_ends_with(&pending, NULL);
    put(region, "b", "3");
    region = restart_on(memory_file_system_after_kill(test.fs));
    assert_int_equal(count_cells(region), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(writes_at_the_limit_wait_in_order_for_the_flush_while_reads_go_on),
        STORE_TEST(a_write_that_waits_too_long_at_the_regions_limit_is_refused),
        STORE_TEST(a_close_refuses_the_waiting_writes_and_if_it_fails_keeps_the_cells),
        STORE_TEST(a_write_during_a_bulk_load_waits_and_is_the_newer_even_after_a_kill),
        STORE_TEST(a_write_that_waits_too_long_for_a_bulk_load_is_refused),
        STORE_TEST(a_write_that_logged_nothing_and_ends_after_a_bulk_load_leaves_the_read_point),
        STORE_TEST(regions_without_edits_do_not_spend_the_memstores_budget),
        STORE_TEST(a_spent_budget_refuses_writes_but_not_metas),
        STORE_TEST(pressure_grows_with_the_memstore_and_slows_writes_without_refusing_them),
        STORE_TEST(too_many_files_slow_writes_until_the_compaction_catches_up),
        STORE_TEST(below_the_reserve_writes_are_refused_and_reads_served_until_there_is_room),
        STORE_TEST(a_tight_disk_empties_the_archive_at_once),
        STORE_TEST(a_disk_that_the_wals_have_filled_is_freed_by_a_flush),
        STORE_TEST(a_wal_write_to_a_full_disk_is_not_acknowledged_until_a_new_file_has_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
