/* When the store flushes, compacts, archives and cleans. */
#include "tests/regionstore/store/fixture.h"

static size_t files_of(struct region *region)
{
    struct store_files files = store_list_files(test.store, region);
    const size_t count = files.count;
    store_files_release(&files);
    return count;
}

static void add_files(struct region *region, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        put_rows(region, i, 1);
        flush(region);
    }
}

static void await_compactions(struct region *region)
{
    assert_eventually(store_compaction_state(test.store, region) == COMPACTION_NONE);
}

TEST(a_region_is_flushed_at_its_tables_size_and_its_memory_comes_back)
{
    test.schema->memstore_flush_bytes = 100 * KIB;
    struct region *region = start();
    put_rows(region, 0, 50);
    assert_int_equal(counter("flushes"), 0);
    put_rows(region, 50, 60);
    assert_eventually(counter("flushes") == 1);
    assert_in_range(counter("memstore_bytes"), 0, 60 * KIB);
    assert_int_equal(count_cells(region), 110);
}

TEST(a_short_budget_flushes_the_largest_region)
{
    test.settings.memory_budget_bytes = 2 * MIB;
    use_two_regions();
    struct region *small = start();
    put_rows(small, 0, 50);
    put_rows(test.regions[1], 0, 650);
    assert_eventually(files_of(test.regions[1]) == 1);
    assert_int_equal(files_of(small), 0);
}

TEST(an_old_edit_is_flushed)
{
    test.settings.flush_interval_ms = 20;
    put(start(), "r", "1");
    assert_eventually(counter("flushes") == 1);
}

static void fill_a_wal(struct region *region, unsigned number)
{
    const unsigned syncs = memory_file_system_count(test.fs, FILE_ACTION_SYNC);
    put_rows(region, number, 1);
    assert_eventually(memory_file_system_count(test.fs, FILE_ACTION_SYNC) > syncs);
}

TEST(wals_stay_until_every_region_in_them_is_flushed)
{
    test.settings.wal_roll_bytes = KIB;
    use_two_regions();
    struct region *idle = start();
    fill_a_wal(idle, 0);
    fill_a_wal(test.regions[1], 0);
    flush(test.regions[1]);
    usleep(30000); /* Time for a wrong archiving. */
    assert_int_equal(own_wal_count(), 4);

    flush(idle);
    assert_eventually(test_store_count_files(&test, "oldWALs") == 2);
    assert_int_equal(own_wal_count(), 2);
}

TEST(too_many_wals_flush_the_region_that_holds_the_oldest)
{
    test.settings.wal_roll_bytes = KIB;
    test.settings.wal_files_max = 3;
    use_two_regions();
    struct region *idle = start();
    fill_a_wal(idle, 0);
    fill_a_wal(test.regions[1], 0);
    assert_int_equal(files_of(idle), 0);
    fill_a_wal(test.regions[1], 1);
    assert_eventually(files_of(idle) == 1);
}

TEST(a_wal_rolls_with_age_and_the_cleaner_deletes_it_later)
{
    test.settings.wal_roll_period_ms = 1;
    test.settings.old_wal_ttl_ms = 200;
    struct region *region = start();
    put(region, "r", "1");
    assert_eventually(own_wal_count() == 3);
    flush(region);
    assert_eventually(test_store_count_files(&test, "oldWALs") == 1);
    assert_eventually(test_store_count_files(&test, "oldWALs") == 0);
}

TEST(a_failed_flush_keeps_its_cells_and_is_tried_again)
{
    struct region *region = start();
    struct error error;
    put(region, "r", "1");
    break_store_files(true);
    assert_false(store_flush(test.store, region, &error));
    put(region, "s", "2");
    assert_int_equal(count_cells(region), 2);

    break_store_files(false);
    assert_eventually(counter("flushes") == 2);
    assert_int_equal(count_cells(region), 2);
}

static void *flush_on_request(void *region)
{
    struct error error;
    return store_flush(test.store, region, &error) ? region : NULL;
}

TEST(a_slow_flush_on_request_is_not_followed_by_one_that_is_not_due)
{
    const useconds_t several_ticks_us = 50000;
    struct region *region = start();
    put(region, "r", "1");
    memory_file_system_hold(test.fs, FILE_ACTION_RENAME);
    pthread_t requester;
    pthread_create(&requester, NULL, flush_on_request, region);
    assert_eventually(counter_read(&region->backlog.frozen_bytes) > 0);
    put(region, "s", "2");
    usleep(several_ticks_us);
    memory_file_system_hold(test.fs, 0);
    void *flushed;
    pthread_join(requester, &flushed);
    usleep(several_ticks_us);
    assert_non_null(flushed);
    assert_int_equal(counter("flushes"), 1);
}

TEST(flushes_lead_to_a_compaction_whose_inputs_are_archived_and_cleaned)
{
    test.settings.archive_ttl_ms = 200;
    struct region *region = start();
    add_files(region, 3);
    await_compactions(region);
    const char *archive = arena_format(&test.arena, "archive/%s", in_region("a"));
    assert_int_equal(test_store_count_files(&test, in_region("a")), 1);
    assert_int_equal(count_cells(region), 3);
    assert_int_equal(test_store_count_files(&test, "archive/data"), 1);
    assert_eventually(test_store_count_files(&test, archive) == 0);
}

TEST(a_table_that_forbids_compaction_gets_none_until_it_allows_it)
{
    test.schema->forbids_compaction = true;
    struct region *region = start();
    add_files(region, 3);
    store_request_compaction(test.store, region, EVERY_FAMILY, true);
    await_compactions(region);
    assert_int_equal(files_of(region), 3);

    assert_true(test_store_stop(&test));
    test.schema->forbids_compaction = false;
    region = start();
    assert_eventually(files_of(region) == 1);
}

TEST(a_major_compaction_is_made_on_request_and_reported_while_it_lasts)
{
    struct region *region = start();
    add_files(region, 2);
    memory_file_system_hold(test.fs, FILE_ACTION_RENAME);
    store_request_compaction(test.store, region, 0, true);
    assert_int_equal(store_compaction_state(test.store, region), COMPACTION_MAJOR);
    memory_file_system_hold(test.fs, 0);
    await_compactions(region);
    assert_int_equal(files_of(region), 1);
    assert_int_equal(counter("major_compactions"), 1);
}

TEST(a_major_compaction_falls_due_with_time)
{
    test.settings.major_period_ms = 50;
    test.settings.compaction_check_ms = 5;
    struct region *region = start();
    add_files(region, 2);
    assert_eventually(files_of(region) == 1);
}

static unsigned reads_and_creations(void)
{
    return memory_file_system_count(test.fs, FILE_ACTION_READ) +
           memory_file_system_count(test.fs, FILE_ACTION_CREATE);
}

TEST(a_flush_does_not_wait_for_a_compaction)
{
    struct region *region = start();
    add_files(region, 2);
    const unsigned actions = reads_and_creations();
    memory_file_system_hold_thread(test.fs, "store-compact");
    store_request_compaction(test.store, region, 0, true);
    assert_eventually(reads_and_creations() > actions);
    put(region, "r", "1");
    flush(region);
    assert_int_equal(files_of(region), 3);
    memory_file_system_hold_thread(test.fs, NULL);
}

TEST(a_clean_stop_flushes_unlogged_edits_and_leaves_an_empty_wal_directory)
{
    struct region *region = start();
    struct error error;
    put(region, "r", "1");
    assert_true(try_put(region, "s", SPAN_LITERAL("2"), DURABILITY_SKIP_WAL, &error));
    put(region, "t", "3");
    struct file_system *killed = memory_file_system_after_kill(test.fs);
    assert_true(test_store_stop(&test));
    assert_int_equal(test_store_count_files(&test, "WALs"), 1);
    assert_int_equal(own_wal_count(), 0);
    assert_int_equal(test_store_count_files(&test, in_region("recovered.edits")), 1);

    assert_int_equal(count_cells(restart_on(memory_file_system_after_power_loss(test.fs))), 3);
    assert_int_equal(counter("replayed_cells"), 0);
    assert_int_equal(count_cells(restart_on(killed)), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_region_is_flushed_at_its_tables_size_and_its_memory_comes_back),
        STORE_TEST(a_short_budget_flushes_the_largest_region),
        STORE_TEST(an_old_edit_is_flushed),
        STORE_TEST(wals_stay_until_every_region_in_them_is_flushed),
        STORE_TEST(too_many_wals_flush_the_region_that_holds_the_oldest),
        STORE_TEST(a_wal_rolls_with_age_and_the_cleaner_deletes_it_later),
        STORE_TEST(a_failed_flush_keeps_its_cells_and_is_tried_again),
        STORE_TEST(a_slow_flush_on_request_is_not_followed_by_one_that_is_not_due),
        STORE_TEST(flushes_lead_to_a_compaction_whose_inputs_are_archived_and_cleaned),
        STORE_TEST(a_table_that_forbids_compaction_gets_none_until_it_allows_it),
        STORE_TEST(a_major_compaction_is_made_on_request_and_reported_while_it_lasts),
        STORE_TEST(a_major_compaction_falls_due_with_time),
        STORE_TEST(a_flush_does_not_wait_for_a_compaction),
        STORE_TEST(a_clean_stop_flushes_unlogged_edits_and_leaves_an_empty_wal_directory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
