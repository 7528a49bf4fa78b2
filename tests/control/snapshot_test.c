#include "control/master/snapshots.h"

#include "base/clock.h"
#include "control/master/janitor.h"
#include "control/master/reshape.h"
#include "control/master/schema_change.h"
#include "control/master/table_alteration.h"
#include "regionstore/files/archive.h"
#include "regionstore/row_key.h"
#include "tests/control/running_master.h"
#include "tests/support/eventually.h"

#define T SPAN_LITERAL("t")

static bool take(char *name, char *table)
{
    Pb__SnapshotDescription request = PB__SNAPSHOT_DESCRIPTION__INIT;
    request.name = name;
    request.table = table;
    return snapshots_take(master, &request, &error);
}

static bool restore(const char *name, const char *table)
{
    return snapshots_restore(master, name, span_of_text(table), &error);
}

static bool drop(const char *table)
{
    return schema_disable_table(master, span_of_text(table), &error) &&
           schema_delete_table(master, span_of_text(table), &error);
}

static bool alter_to(const char *table, const char *descriptor)
{
    const struct alteration alteration = { ALTER_TABLE,
                                           .descriptor = descriptor_of(descriptor, &arena) };
    return table_alter(master, span_of_text(table), &alteration, &error);
}

static bool split_at(const char *table, size_t region, const char *row)
{
    return reshape_split(master,
                         arena_copy(&arena, find(table)->regions[region]->info.encoded_name),
                         span_of_text(row), &error);
}

static void clean_archive(void)
{
    require(archive_clean(root->fs, root->path, 0, INT64_MAX, &error));
}

static bool is_archive_empty(void)
{
    clean_archive();
    struct file_names names;
    require(root->fs->list(root->fs, "/root/archive/data", &arena, &names, &error));
    return names.count == 0;
}

/* The daughters refer to halves of one file, and one of them links to another. */
static struct file_system *start_with_fresh_split(void)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 2);
    require(create("t,COMPACTION_ENABLED=false f", "") && put_row("t", 'a') && put_row("t", 'x') &&
            store_flush(master->host->store, find("t")->regions[0], &error) && put_row("t", 'b') &&
            split_at("t", 0, "m"));
    return fs;
}

/* Open files stay readable, so only a new start shows that none is missing. */
static const char *describe_after_cleaning(struct file_system *fs)
{
    clean_archive();
    stop();
    start(fs, 1);
    assert_directory_agrees_with_meta();
    return describe_user_tables();
}

static unsigned restoring_step; /* It only reads the snapshot, so that needs no check. */

static void check_snapshot_and_tables(const struct crash_point *point)
{
    const bool has_snapshot = snapshots_check_exists(master, "s", ERROR_IO, &error);
    const char *tables = describe_user_tables();
    assert_found_in_life(point, arena_format(&arena, "%s%s", has_snapshot ? "s; " : "", tables));
    assert_directory_agrees_with_meta();
    clean_archive();
    if (has_snapshot && point->steps_done != restoring_step) {
        require(restore("s", "z"));
        assert_string_equal(describe_user_tables(), arena_format(&arena, "%sz f ab|x; ", tables));
    }
}

TEST(crash_at_any_file_operation_leaves_a_snapshot_or_a_clone_whole_or_absent)
{
    struct crash_points crashes;
    crash_points_begin(&crashes, start_with_fresh_split());
    crash_points_step(&crashes, take("s", "t"));
    restoring_step = crashes.steps_done;
    crash_points_step(&crashes, restore("s", "c"));
    crash_points_step(&crashes, snapshots_delete(master, "s", &error));
    check_life(&crashes, check_snapshot_and_tables,
               (const char *[]){ "t f ab|x; ", "s; t f ab|x; ", "s; c f ab|x; t f ab|x; ",
                                 "c f ab|x; t f ab|x; ", "c f ab|x; t f ab|x; " });
}

/* Since its snapshot, the table has got another family, and rows that the log still has. */
static struct file_system *start_with_table_to_restore(void)
{
    struct file_system *fs = start_with_fresh_split();
    require(take("s", "t") && alter_to("t", "t,COMPACTION_ENABLED=false f g") &&
            put_row("t", 'c') && put_row_in("t", "g", 'y') &&
            schema_disable_table(master, T, &error));
    return fs;
}

TEST(crash_at_any_file_operation_restores_both_rows_and_descriptor_or_neither)
{
    struct crash_points crashes;
    crash_points_begin(&crashes, start_with_table_to_restore());
    restoring_step = crashes.steps_done;
    crash_points_step(&crashes, restore("s", "t"));
    check_life(
        &crashes, check_snapshot_and_tables,
        (const char *[]){ "s; t f,g abc|xy off; ", "s; t f ab|x off; ", "s; t f ab|x off; " });
}

static bool restore_t(void)
{
    return restore("s", "t");
}

static bool take_another(void)
{
    const bool is_taken = take("another", "t");
    struct error absent;
    assert_true(is_taken || error.kind != ERROR_SNAPSHOT_EXISTS);
    assert_true(!is_taken || snapshots_check_exists(master, "another", ERROR_IO, &absent));
    return is_taken;
}

TEST(snapshot_or_restore_that_meets_a_disk_error_is_whole_or_changes_nothing)
{
    struct file_system *fs = start_with_table_to_restore();
    fail_everywhere(fs, take_another);
    fail_everywhere(fs, restore_t);
    require(restore("another", "c"));
    assert_string_equal(describe_after_cleaning(fs), "c f,g abc|xy; t f ab|x off; ");
    stop();
    memory_file_system_destroy(fs);
}

static bool has_lost_its_parents(const char *table)
{
    master_begin_change(master);
    const bool is_swept = janitor_sweep(master, find(table), &error);
    master_end_change(master);
    require(is_swept);
    return find(table)->parents == NULL;
}

TEST(files_stay_while_a_snapshot_or_a_clone_needs_them_and_no_longer)
{
    struct file_system *fs = start_with_fresh_split();
    require(take("s", "t") && drop("t"));
    assert_string_equal(describe_after_cleaning(fs), "");
    require(restore("s", "c") && snapshots_delete(master, "s", &error) && put_row("c", 'y'));
    assert_string_equal(describe_after_cleaning(fs), "c f ab|xy; ");
    require(take("s", "c") && drop("c"));
    clean_archive();
    require(restore("s", "d") && snapshots_delete(master, "s", &error));
    assert_false(has_lost_its_parents("d"));
    assert_string_equal(describe_after_cleaning(fs), "d f ab|xy; ");

    require(alter_to("d", "d f"));
    assert_eventually(has_lost_its_parents("d") && is_archive_empty());
    assert_string_equal(describe_after_cleaning(fs), "d f ab|xy; ");
    stop();
    memory_file_system_destroy(fs);
}

TEST(clone_keeps_its_links_and_splits_without_a_copy)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    require(create("t f", "") && put_row("t", 'a') && put_row("t", 'x') && take("s", "t") &&
            restore("s", "c") && snapshots_delete(master, "s", &error) && drop("t"));
    assert_int_equal(store_compaction_state(master->host->store, find("c")->regions[0]),
                     COMPACTION_NONE);
    assert_false(is_archive_empty());
    require(alter_to("c", "c,COMPACTION_ENABLED=false f") && split_at("c", 0, "m"));
    assert_string_equal(describe_after_cleaning(fs), "c f a|x; ");
    stop();
    memory_file_system_destroy(fs);
}

TEST(snapshot_that_lacks_a_file_is_refused_and_leaves_the_table_alone)
{
    struct file_system *fs = start_with_fresh_split();
    require(take("s", "t") && drop("t") && create("t g", "") && put_row_in("t", "g", 'q') &&
            schema_disable_table(master, T, &error) &&
            file_system_delete_tree(fs, "/root/archive/data/default/t", &error));
    assert_false(restore("s", "t"));
    assert_error(&error, ERROR_SNAPSHOT_CORRUPTED, "is in neither data/ nor archive/");
    assert_false(restore("s", "c"));
    assert_string_equal(describe_after_cleaning(fs), "t g q off; ");
    stop();
    memory_file_system_destroy(fs);
}

/* A log entry reaches a region by its name, which its id is part of. */
TEST(each_restore_or_clone_has_later_region_ids_though_the_clock_has_gone_back)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    catalog_note_timestamp(&master->catalog, clock_wall_ms() + 3600000);
    require(create("t f", "") && take("s", "t") && schema_disable_table(master, T, &error));
    for (int turn = 0; turn < 3; turn++) {
        const uint64_t former_id = find("t")->regions[0]->info.id;
        require(turn < 2 || schema_delete_table(master, T, &error));
        stop();
        start(fs, 1);
        require(restore("s", "t"));
        assert_true(find("t")->regions[0]->info.id > former_id);
    }
    stop();
    memory_file_system_destroy(fs);
}

static int64_t next_stamp(const char *table, uint64_t hash)
{
    struct row_stamps *stamps = &find(table)->regions[0]->stamps;
    return row_stamps_next(stamps, hash, row_stamps_begin_call(stamps, clock_wall_ms()), false);
}

TEST(put_after_a_clone_or_a_restore_is_stamped_after_a_delete_in_the_snapshot)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    require(create("t f", "") && schema_disable_table(master, T, &error));
    const int64_t deleted_ms = clock_wall_ms() + 3600000;
    const uint64_t hash = row_hash(SPAN_LITERAL("a"));
    row_stamps_restore(&find("t")->regions[0]->stamps, hash, deleted_ms, clock_wall_ms());
    require(take("s", "t") && restore("s", "c") && restore("s", "t"));
    stop();
    start(fs, 1);
    assert_int_equal(next_stamp("c", hash), deleted_ms + 1);
    assert_int_equal(next_stamp("t", hash), deleted_ms + 1);
    stop();
    memory_file_system_destroy(fs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crash_at_any_file_operation_leaves_a_snapshot_or_a_clone_whole_or_absent),
        cmocka_unit_test(crash_at_any_file_operation_restores_both_rows_and_descriptor_or_neither),
        cmocka_unit_test(snapshot_or_restore_that_meets_a_disk_error_is_whole_or_changes_nothing),
        cmocka_unit_test(files_stay_while_a_snapshot_or_a_clone_needs_them_and_no_longer),
        cmocka_unit_test(clone_keeps_its_links_and_splits_without_a_copy),
        cmocka_unit_test(snapshot_that_lacks_a_file_is_refused_and_leaves_the_table_alone),
        cmocka_unit_test(each_restore_or_clone_has_later_region_ids_though_the_clock_has_gone_back),
        cmocka_unit_test(put_after_a_clone_or_a_restore_is_stamped_after_a_delete_in_the_snapshot),
    };
    return cmocka_run_group_tests(tests, start_cores, stop_cores);
}
