#include "control/master/table_alteration.h"

#include "base/clock.h"
#include "base/worker.h"
#include "control/host/table_name.h"
#include "control/master/namespaces.h"
#include "control/master/schema_change.h"
#include "regionstore/cache/cached_block.h"
#include "regionstore/row_key.h"
#include "tests/control/running_master.h"
#include "tests/support/eventually.h"

#define T SPAN_LITERAL("t")

static bool alter_to(const char *descriptor)
{
    const struct alteration alteration = { ALTER_TABLE,
                                           .descriptor = descriptor_of(descriptor, &arena) };
    return table_alter(master, T, &alteration, &error);
}

/* The rows a and x are in the family f, and the row b is in g. All are only in the log. */
static struct file_system *start_with_rows(void)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 2);
    require(create("t f g", "m") && put_row("t", 'a') && put_row("t", 'x') &&
            put_row_in("t", "g", 'b'));
    return fs;
}

static void check_tables(const struct crash_point *point)
{
    assert_found_in_life(point, describe_user_tables());
    assert_directory_agrees_with_meta();
}

TEST(crash_at_any_file_operation_brings_back_no_cell_of_a_dropped_family)
{
    struct crash_points crashes;
    crash_points_begin(&crashes, start_with_rows());
    crash_points_step(&crashes, alter_to("t f"));
    crash_points_step(&crashes, alter_to("t f g"));
    crash_points_step(&crashes, put_row_in("t", "g", 'y'));
    check_life(&crashes, check_tables,
               (const char *[]){ "t f,g ab|x; ", "t f a|x; ", "t f,g a|x; ", "t f,g a|xy; ",
                                 "t f,g a|xy; " });
}

TEST(crash_at_any_file_operation_leaves_a_table_truncated_or_whole)
{
    struct file_system *fs = start_with_rows();
    require(schema_disable_table(master, T, &error));
    struct crash_points crashes;
    crash_points_begin(&crashes, fs);
    crash_points_step(&crashes, schema_truncate_table(master, T, true, &error));
    crash_points_step(&crashes, put_row("t", 'y'));
    check_life(&crashes, check_tables,
               (const char *[]){ "t f,g ab|x off; ", "t f,g |; ", "t f,g |y; ", "t f,g |y; " });
}

static bool swap_a_family(void)
{
    return alter_to("t f h");
}

static bool truncate_to_one_region(void)
{
    return schema_truncate_table(master, T, false, &error);
}

TEST(change_that_meets_a_disk_error_is_whole_or_leaves_the_table_as_it_was)
{
    struct file_system *fs = start_with_rows();
    fail_everywhere(fs, swap_a_family);
    assert_string_equal(describe_user_tables(), "t f,h a|x; ");
    require(schema_disable_table(master, T, &error));
    fail_everywhere(fs, truncate_to_one_region);
    stop();
    start(fs, 1);
    assert_string_equal(describe_user_tables(), "t f,h ; ");
    assert_directory_agrees_with_meta();
    stop();
    memory_file_system_destroy(fs);
}

/* The region has no edits, so no flush saves the stamp. */
TEST(put_after_an_alteration_is_stamped_after_a_delete_before_it)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    require(create("t f", ""));
    const int64_t deleted_ms = clock_wall_ms() + 3600000;
    const uint64_t hash = row_hash(SPAN_LITERAL("a"));
    row_stamps_restore(&find("t")->regions[0]->stamps, hash, deleted_ms, deleted_ms);
    require(alter_to("t f,VERSIONS=2"));
    struct row_stamps *stamps = &find("t")->regions[0]->stamps;
    const uint64_t call_id = row_stamps_begin_call(stamps, clock_wall_ms());
    assert_int_equal(row_stamps_next(stamps, hash, call_id, false), deleted_ms + 1);
    stop();
    memory_file_system_destroy(fs);
}

struct background_change {
    struct task task;
    struct master *master;
    struct alteration alteration;
    bool is_done;
};

static void alter_in_background(struct task *task)
{
    struct background_change *change = CONTAINER_OF(task, struct background_change, task);
    change->is_done = table_alter(change->master, T, &change->alteration, &error);
}

static bool serves_one_family(void)
{
    master_lock_tables(master);
    const struct region *last = find("t")->regions[1];
    const bool serves = last->schema->family_count == 1 && last->is_serving;
    master_unlock_tables(master);
    return serves;
}

TEST(altered_table_serves_before_the_cache_is_swept_of_its_former_files)
{
    struct file_system *fs = start_with_rows();
    pthread_mutex_t *cache_lock = &find("t")->regions[0]->cache->lock;
    struct background_change change = {
        .master = master, .alteration = { ALTER_TABLE, .descriptor = descriptor_of("t f", &arena) }
    };
    struct worker *worker = worker_start(&(struct worker_options){ .name = "alter" });
    pthread_mutex_lock(cache_lock);
    executor_post(worker_executor(worker), &change.task, alter_in_background);
    assert_eventually(serves_one_family());
    pthread_mutex_unlock(cache_lock);
    worker_stop(worker);
    assert_true(change.is_done);
    stop();
    memory_file_system_destroy(fs);
}

static const Pb__NamespaceDescriptor *sales(char *tables_max)
{
    Pb__NamespaceDescriptor *descriptor =
        protobuf_new(&pb__namespace_descriptor__descriptor, &arena);
    descriptor->name = binary_of_span(SPAN_LITERAL("sales"));
    descriptor->n_configuration = 1;
    descriptor->configuration = ARENA_NEW(&arena, Pb__NameStringPair *, 1);
    descriptor->configuration[0] = protobuf_new(&pb__name_string_pair__descriptor, &arena);
    descriptor->configuration[0]->name = "hbase.namespace.quota.maxtables";
    descriptor->configuration[0]->value = tables_max;
    return descriptor;
}

static void check_namespace(const struct crash_point *point)
{
    const struct namespace_entry *entry = namespaces_find(master, SPAN_LITERAL("sales"), &error);
    assert_found_in_life(
        point, entry == NULL ? "" : arena_format(&arena, "%jd", (intmax_t)entry->tables_max));
    assert_string_equal(rows_of(find(NAMESPACE_TABLE_NAME)->regions[0]),
                        entry == NULL ? "dh" : "dhs");
    struct file_status status;
    require(root->fs->stat(root->fs, "/root/data/sales", &status, &error));
    assert_true(entry == NULL || status.kind == FILE_DIRECTORY);
}

TEST(crash_at_any_file_operation_leaves_a_change_of_a_namespace_whole_or_undone)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    struct crash_points crashes;
    crash_points_begin(&crashes, fs);
    crash_points_step(&crashes, namespace_create(master, sales("1"), &error));
    crash_points_step(&crashes, namespace_modify(master, sales("2"), &error));
    crash_points_step(&crashes, namespace_delete(master, SPAN_LITERAL("sales"), &error));
    check_life(&crashes, check_namespace, (const char *[]){ "", "1", "2", "", "" });
}

TEST(changes_of_a_namespace_keep_their_order_when_the_clock_has_gone_back)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    master->namespaces.last_edit_ms = clock_wall_ms() + 3600000;
    require(namespace_create(master, sales("1"), &error) &&
            namespace_delete(master, SPAN_LITERAL("sales"), &error));
    stop();
    start(fs, 1);
    require(namespace_create(master, sales("2"), &error));
    stop();
    start(fs, 1);
    assert_non_null(namespaces_find(master, SPAN_LITERAL("sales"), &error));
    stop();
    memory_file_system_destroy(fs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crash_at_any_file_operation_brings_back_no_cell_of_a_dropped_family),
        cmocka_unit_test(crash_at_any_file_operation_leaves_a_table_truncated_or_whole),
        cmocka_unit_test(change_that_meets_a_disk_error_is_whole_or_leaves_the_table_as_it_was),
        cmocka_unit_test(put_after_an_alteration_is_stamped_after_a_delete_before_it),
        cmocka_unit_test(altered_table_serves_before_the_cache_is_swept_of_its_former_files),
        cmocka_unit_test(
            crash_at_any_file_operation_leaves_a_change_of_a_namespace_whole_or_undone),
        cmocka_unit_test(changes_of_a_namespace_keep_their_order_when_the_clock_has_gone_back),
    };
    return cmocka_run_group_tests(tests, start_cores, stop_cores);
}
