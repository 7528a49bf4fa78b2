#include "control/master/reshape.h"

#include "control/master/janitor.h"
#include "control/master/schema_change.h"
#include "control/master/upkeep.h"
#include "tests/control/crash_points.h"
#include "tests/control/running_master.h"
#include "tests/support/eventually.h"

static struct span name_of(size_t region)
{
    return arena_copy(&arena, find("t")->regions[region]->info.encoded_name);
}

static bool split_at(size_t region, const char *row)
{
    return reshape_split(master, name_of(region), span_of_text(row), &error);
}

static bool merge_first_two(void)
{
    return reshape_merge(master, (struct span[]){ name_of(1), name_of(0) }, 2, false, &error);
}

/* Such as "ab|x": the rows of each region of the table t. */
static const char *describe_regions(void)
{
    const struct table *table = find("t");
    const char *text = "";
    for (size_t i = 0; i < table->region_count; i++) {
        require(table->regions[i]->is_serving);
        text = arena_format(&arena, "%s%s%s", text, i == 0 ? "" : "|", rows_of(table->regions[i]));
    }
    return text;
}

static bool sweep_leaves_no_parent(void)
{
    master_begin_change(master);
    const bool is_swept = janitor_sweep(master, find("t"), &error);
    master_end_change(master);
    require(is_swept);
    return find("t")->parents == NULL;
}

/* One file that a split at m divides, one that it does not, and a row that is only in the log. */
static struct file_system *start_with_rows(const char *descriptor, const char *split_keys)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 2);
    require(create(descriptor, split_keys) && put_row("t", 'a') && put_row("t", 'x'));
    for (size_t i = 0; i < find("t")->region_count; i++)
        require(store_flush(master->host->store, find("t")->regions[i], &error));
    require(put_row("t", 'b'));
    return fs;
}

static void check_regions(const struct crash_point *point)
{
    const char *found = describe_regions();
    assert_found_in_life(point, found);
    assert_eventually(sweep_leaves_no_parent());
    assert_directory_agrees_with_meta();
    assert_string_equal(describe_regions(), found);
}

/* The steps are the change, a write to a new region, and the janitor's round. */
static void crash_everywhere(struct file_system *fs, bool (*change)(void),
                             const char *const outcomes[5])
{
    struct crash_points crashes;
    crash_points_begin(&crashes, fs);
    crash_points_step(&crashes, change());
    crash_points_step(&crashes, put_row("t", 'y'));
    assert_eventually(sweep_leaves_no_parent());
    crash_points_step(&crashes, true);
    assert_true(crashes.count > 50);
    check_life(&crashes, check_regions, outcomes);
}

static bool split_at_m(void)
{
    return split_at(0, "m");
}

TEST(crash_at_any_file_operation_leaves_a_split_whole_or_undone)
{
    crash_everywhere(start_with_rows("t f", ""), split_at_m,
                     (const char *[]){ "abx", "ab|x", "ab|xy", "ab|xy", "ab|xy" });
}

TEST(crash_at_any_file_operation_leaves_a_merge_whole_or_undone)
{
    crash_everywhere(start_with_rows("t f", "m"), merge_first_two,
                     (const char *[]){ "ab|x", "abx", "abxy", "abxy", "abxy" });
}

/* Tries with a later fault each time, until the split gets through. */
static bool split_despite_fault(struct file_system *fs, unsigned *successes, unsigned *failures)
{
    for (;; ++*failures) {
        struct fault fault = { .successes = (*successes)++ };
        memory_file_system_observe(fs, (struct file_observer){ fail_once, &fault });
        const bool is_split = split_at_m();
        memory_file_system_observe(fs, (struct file_observer){ 0 });
        if (is_split)
            return fault.has_struck;
        assert_true(fault.has_struck);
        upkeep_run(master);
        assert_string_equal(describe_regions(), "abx");
    }
}

TEST(split_that_meets_a_disk_error_is_whole_or_leaves_its_region_serving)
{
    unsigned successes = 0;
    unsigned failures = 0;
    for (bool has_met_fault = true; has_met_fault;) {
        struct file_system *fs = start_with_rows("t,COMPACTION_ENABLED=false f", "");
        has_met_fault = split_despite_fault(fs, &successes, &failures);
        upkeep_run(master);
        assert_string_equal(describe_regions(), "ab|x");
        stop();
        start(fs, 1);
        assert_string_equal(describe_regions(), "ab|x");
        assert_directory_agrees_with_meta();
        stop();
        memory_file_system_destroy(fs);
    }
    assert_true(failures > 10);
}

TEST(region_with_references_is_compacted_before_it_changes_again)
{
    struct file_system *fs = start_with_rows("t f", "");
    require(split_at(0, "m") && split_at(0, "b") && merge_first_two() && merge_first_two() &&
            split_at(0, "x"));
    assert_string_equal(describe_regions(), "ab|x");
    stop();
    start(fs, 1);
    assert_eventually(sweep_leaves_no_parent());
    assert_string_equal(describe_regions(), "ab|x");
    assert_directory_agrees_with_meta();
    stop();
    memory_file_system_destroy(fs);
}

TEST(parent_stays_while_it_is_referred_to_and_goes_with_its_table)
{
    struct file_system *fs = start_with_rows("t,COMPACTION_ENABLED=false f", "");
    require(split_at_m());
    stop();
    start(fs, 1);
    assert_false(sweep_leaves_no_parent());
    assert_false(split_at(0, "b"));
    assert_error(&error, ERROR_DO_NOT_RETRY, "NOT splittable: it has references");
    assert_string_equal(describe_regions(), "ab|x");
    require(schema_disable_table(master, SPAN_LITERAL("t"), &error) &&
            schema_delete_table(master, SPAN_LITERAL("t"), &error) && create("t f", ""));
    stop();
    start(fs, 1);
    assert_null(find("t")->parents);
    assert_string_equal(describe_regions(), "");
    assert_directory_agrees_with_meta();
    stop();
    memory_file_system_destroy(fs);
}

TEST(stale_intent_spares_a_region_that_has_become_a_parent)
{
    struct file_system *fs = start_with_rows("t,COMPACTION_ENABLED=false f", "");
    const struct span parent = name_of(0);
    require(split_at_m());
    require(root_directory_write_intent(
        root, &(struct intent){ SPAN_LITERAL("t"), &parent, .region_count = 1 }, &error));
    stop();
    start(fs, 1);
    struct file_status status;
    require(fs->stat(fs, arena_format(&arena, "/root/data/default/t/%s", printable(parent).text),
                     &status, &error));
    assert_int_equal(status.kind, FILE_DIRECTORY);
    stop();
    memory_file_system_destroy(fs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crash_at_any_file_operation_leaves_a_split_whole_or_undone),
        cmocka_unit_test(crash_at_any_file_operation_leaves_a_merge_whole_or_undone),
        cmocka_unit_test(split_that_meets_a_disk_error_is_whole_or_leaves_its_region_serving),
        cmocka_unit_test(region_with_references_is_compacted_before_it_changes_again),
        cmocka_unit_test(parent_stays_while_it_is_referred_to_and_goes_with_its_table),
        cmocka_unit_test(stale_intent_spares_a_region_that_has_become_a_parent),
    };
    return cmocka_run_group_tests(tests, start_cores, stop_cores);
}
