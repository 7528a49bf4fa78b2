#include "control/master/schema_change.h"

#include "base/clock.h"
#include "base/proto/hand_over.pb-c.h"
#include "base/proto/quota.pb-c.h"
#include "control/host/table_name.h"
#include "control/master/master_data.h"
#include "regionstore/hfile/hfile_writer.h"
#include "regionstore/region_write.h"
#include "tests/control/crash_points.h"
#include "tests/control/running_master.h"
#include "tests/support/captured_log.h"

static bool put_first_row(const char *table)
{
    return put_row(table, '0');
}

/* Such as "t/2/off/data ": each user table, with its regions, state and content. */
static const char *describe_tables(void)
{
    const char *text = "";
    for (size_t i = 0; i < master->tables.count; i++) {
        const struct table *table = master->tables.tables[i];
        assert_int_equal(region_check_serving(table->regions[0], &error), table->is_enabled);
        if (!table_name_is_masters_own(table->name))
            text = arena_format(&arena, "%s%s/%zu/%s%s ", text, printable(table->name).text,
                                table->region_count, table->is_enabled ? "on" : "off",
                                rows_of(table->regions[0])[0] != '\0' ? "/data" : "");
    }
    return text;
}

/* What there is after that many steps of live_a_life. */
static const char *const life[] = {
    "", "t/2/on ", "t/2/on/data ", "t/2/off/data ", "t/2/on/data ", "t/2/off/data ",
    "", "t/2/on ", "t/2/on ",
};

static void live_a_life(struct crash_points *crashes)
{
    const struct span t = SPAN_LITERAL("t");
    start(crashes->fs, 1);
    crash_points_step(crashes, create("t f", "m"));
    crash_points_step(crashes, put_first_row("t"));
    crash_points_step(crashes, schema_disable_table(master, t, &error));
    stop();
    start(crashes->fs, 2);
    crash_points_step(crashes, schema_enable_table(master, t, &error));
    crash_points_step(crashes, schema_disable_table(master, t, &error));
    crash_points_step(crashes, schema_delete_table(master, t, &error));
    crash_points_step(crashes, create("t f", "m"));
    stop();
    crash_points_end(crashes);
    assert_int_equal(crashes->steps_done, COUNT_OF(life) - 2);
}

static void check_tables(const struct crash_point *point)
{
    assert_found_in_life(point, describe_tables());
    assert_directory_agrees_with_meta();
}

TEST(crash_at_any_file_operation_leaves_each_change_whole_or_undone)
{
    struct crash_points crashes;
    crash_points_begin(&crashes, memory_file_system_create());
    live_a_life(&crashes);
    check_crash_points(&crashes, check_tables, life);
}

TEST(create_that_meets_a_disk_error_changes_nothing_and_can_be_tried_again)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    unsigned failures = 0;
    for (;; failures++) {
        memory_file_system_fail(fs, FILE_ACTION_CREATE | FILE_ACTION_RENAME | FILE_ACTION_REMOVE,
                                failures);
        if (create(arena_format(&arena, "t%u f", failures), "m"))
            break;
        assert_int_equal(error.kind, ERROR_IO);
        assert_string_equal(describe_tables(), "");
    }
    assert_true(failures > 5);
    memory_file_system_fail(fs, 0, 0);
    require(create("t0 f", ""));
    assert_directory_agrees_with_meta();
    stop();
    memory_file_system_destroy(fs);
}

static void assert_regions_are_dealt_evenly(unsigned core_count)
{
    size_t counts[CORES_MAX] = { 0 };
    for (size_t i = 0; i < master->tables.count; i++)
        for (size_t j = 0; j < master->tables.tables[i]->region_count; j++)
            for (unsigned core = 0; core < core_count; core++)
                counts[core] += master->tables.tables[i]->regions[j]->owner == owners[core];
    counts[0]--; /* Meta, which is not dealt. */
    for (unsigned core = 0; core < core_count; core++)
        assert_int_equal(counts[core], 6 / core_count);
}

TEST(regions_are_dealt_evenly_whatever_the_former_core_count)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 2);
    require(create("a f", "") && create("b f", "xy") && create("c f", "") && put_first_row("c"));
    assert_regions_are_dealt_evenly(2);
    stop();
    start(fs, 3);
    assert_regions_are_dealt_evenly(3);
    assert_string_equal(describe_tables(), "a/1/on b/3/on c/1/on/data ");
    stop();
    memory_file_system_destroy(fs);
}

TEST(changes_keep_their_order_when_the_clock_has_gone_back)
{
    const int64_t future_ms = clock_wall_ms() + 3600000;
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    master->catalog.last_edit_ms = future_ms;
    require(create("t f", "") && put_first_row("t"));
    stop();
    start(fs, 1);
    require(schema_disable_table(master, SPAN_LITERAL("t"), &error));
    require(schema_delete_table(master, SPAN_LITERAL("t"), &error));
    stop();
    start(fs, 1);
    assert_string_equal(describe_tables(), "");
    require(create("t f", ""));
    stop();
    start(fs, 1);
    assert_string_equal(describe_tables(), "t/1/on ");
    stop();
    memory_file_system_destroy(fs);
}

TEST(table_whose_descriptor_is_lost_stops_the_start)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    require(create("t f", ""));
    stop();
    require(file_system_delete_tree(fs, "/root/data/default/t/.tabledesc", &error));
    assert_false(try_start(fs, 1));
    assert_error(&error, ERROR_IO, "/root/data/default/t/.tabledesc holds no intact");
    memory_file_system_destroy(fs);
}

TEST(table_that_meta_has_lost_is_named_and_left_in_place)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    require(create("lost f", ""));
    stop();
    require(file_system_delete_tree(fs, "/root/WALs", &error));
    require(file_system_delete_tree(fs, "/root/data/hbase", &error));
    struct captured_log log;
    captured_log_begin(&log);
    start(fs, 1);
    captured_log_end(&log);
    assert_contains(log.text, "table lost has a directory");
    assert_non_null(root_directory_read_descriptor(root, SPAN_LITERAL("lost"), &arena, &error));
    stop();
    memory_file_system_destroy(fs);
}

static void put_in_meta(struct span row, const char *family, struct span state)
{
    struct cell cell = { .row = row,
                         .family = span_of_text(family),
                         .qualifier = SPAN_LITERAL("state"),
                         .value = state,
                         .timestamp = catalog_next_edit_ms(&master->catalog),
                         .type = CELL_PUT };
    struct mutation put = {
        .row = row, .cells = &cell, .cell_count = 1, .durability = DURABILITY_FSYNC_WAL
    };
    require(region_write_and_wait(master->catalog.meta, &put, 1, &error));
}

/* Stops the master, and starts another on what a kill would have left instead. */
static void expect_refusal_without_a_write(struct file_system *fs, const char *cause)
{
    struct file_system *remains = memory_file_system_after_kill(fs);
    stop();
    struct crash_points changes;
    crash_points_begin(&changes, remains);
    assert_false(try_start(remains, 1));
    assert_error(&error, ERROR_IO, cause);
    assert_int_equal(changes.change_count, 0);
    crash_points_release(&changes);
    memory_file_system_destroy(fs);
}

#define META_DESCRIPTORS "/root/data/hbase/meta/.tabledesc"

static const char *meta_descriptor_path(struct file_system *fs)
{
    struct file_names files;
    require(fs->list(fs, META_DESCRIPTORS, &arena, &files, &error));
    assert_int_equal(files.count, 1);
    return arena_format(&arena, META_DESCRIPTORS "/%s", files.names[0]);
}

TEST(damaged_descriptor_of_meta_is_refused_before_any_write)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    require(file_system_replace(fs, meta_descriptor_path(fs), SPAN_LITERAL("PBUF"), &error));
    expect_refusal_without_a_write(fs, "hbase:meta: " META_DESCRIPTORS " holds no intact");
}

static bool fails_to_read_meta_descriptor(void *fs, enum file_action action)
{
    return action == FILE_ACTION_READ &&
           strstr(memory_file_system_observed_path(fs), META_DESCRIPTORS) != NULL;
}

TEST(unreadable_descriptor_of_meta_stops_the_start_and_is_kept)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    stop();
    const char *path = meta_descriptor_path(fs);
    memory_file_system_observe(fs, (struct file_observer){ fails_to_read_meta_descriptor, fs });
    assert_false(try_start(fs, 1));
    assert_error(&error, ERROR_IO, path);
    assert_string_equal(meta_descriptor_path(fs), path);
    memory_file_system_destroy(fs);
}

TEST(absent_descriptor_of_meta_is_written_anew)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    require(create("t f", "") && put_first_row("t"));
    stop();
    const char *path = meta_descriptor_path(fs);
    require(fs->remove(fs, path, &error));
    start(fs, 1);
    assert_string_equal(meta_descriptor_path(fs), path);
    assert_string_equal(describe_tables(), "t/1/on/data ");
    stop();
    memory_file_system_destroy(fs);
}

TEST(region_in_transition_is_refused_before_any_write)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    require(create("t f", "m") && put_first_row("t"));
    put_in_meta(find("t")->regions[1]->info.name, INFO_FAMILY, SPAN_LITERAL("OPENING"));
    expect_refusal_without_a_write(fs, "is in transition (OPENING");
}

TEST(table_in_transition_is_refused_before_any_write)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    require(create("t f", "") && put_first_row("t"));
    put_in_meta(SPAN_LITERAL("t"), TABLE_FAMILY, SPAN_LITERAL("\x08\x02"));
    expect_refusal_without_a_write(fs, "table t is in transition (DISABLING)");
}

TEST(feature_that_dorsal_lacks_is_refused_before_any_write)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    require(create("a f", "") && create("t f", "") && put_first_row("a"));
    require(file_system_delete_tree(fs, "/root/data/default/t/.tabledesc", &error));
    require(root_directory_write_table(root, descriptor_of("t f,IS_MOB=true", &arena),
                                       &find("t")->regions[0]->info, 1, &error));
    expect_refusal_without_a_write(fs, "cannot open table t: IS_MOB");
}

TEST(table_of_access_rights_is_refused_before_any_write)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    require(create("hbase:acl l", ""));
    expect_refusal_without_a_write(fs, "hbase:acl: access control is not implemented");
}

TEST(space_quota_is_refused_before_any_write)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 1);
    require(create("hbase:quota q u", ""));
    Pb__Quotas quotas = PB__QUOTAS__INIT;
    quotas.space = protobuf_new(&pb__space_quota__descriptor, &arena);
    struct cell cell = { .row = SPAN_LITERAL("t.big"),
                         .family = SPAN_LITERAL("q"),
                         .qualifier = SPAN_LITERAL("s"),
                         .value = protobuf_pack_with_magic(&quotas.base, &arena),
                         .type = CELL_PUT };
    struct region *region = find("hbase:quota")->regions[0];
    require(region_write_and_wait(
        region, &(struct mutation){ .row = cell.row, .cells = &cell, .cell_count = 1 }, 1, &error));
    require(store_flush(master->host->store, region, &error));
    expect_refusal_without_a_write(fs, "row t.big has a space quota");
}

/* Each version of a procedure goes into a store file of its own. */
static void record_procedure(struct file_system *fs, uint8_t id, char *class_name,
                             Pb__ProcedureState state)
{
    static uint64_t sequence_id;
    const char *family = "/root/" MASTER_DATA "/" MASTER_REGION_PATH "/proc";
    Pb__Procedure procedure = PB__PROCEDURE__INIT;
    procedure.class_name = class_name;
    procedure.state = state;
    const uint8_t row[sizeof(uint64_t)] = { [7] = id };
    const struct cell cell = { .row = span_of(row, sizeof row),
                               .family = SPAN_LITERAL("proc"),
                               .qualifier = SPAN_LITERAL("d"),
                               .value = protobuf_pack(&procedure.base, &arena),
                               .type = CELL_PUT };
    require(file_system_make_path(fs, family, &error));
    struct hfile_writer *writer =
        hfile_writer_create(fs, arena_format(&arena, "%s/%ju", family, (uintmax_t)++sequence_id),
                            &(struct hfile_writer_options){ 0 }, &error);
    require(writer != NULL && hfile_writer_add(writer, &cell, sequence_id, &error) &&
            hfile_writer_finish(writer, &(struct hfile_origin){ 0 }, &error));
}

TEST(only_an_unfinished_procedure_that_matters_is_refused)
{
    struct file_system *fs = memory_file_system_create();
    record_procedure(fs, 1, "a.SplitTableRegionProcedure", PB__PROCEDURE_STATE__RUNNABLE);
    record_procedure(fs, 1, "a.SplitTableRegionProcedure", PB__PROCEDURE_STATE__SUCCESS);
    record_procedure(fs, 2, "a.FlushTableProcedure", PB__PROCEDURE_STATE__RUNNABLE);
    start(fs, 1);
    record_procedure(fs, 3, "a.ModifyTableProcedure", PB__PROCEDURE_STATE__WAITING);
    expect_refusal_without_a_write(fs, "in transition (ModifyTableProcedure, pid=3)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crash_at_any_file_operation_leaves_each_change_whole_or_undone),
        cmocka_unit_test(create_that_meets_a_disk_error_changes_nothing_and_can_be_tried_again),
        cmocka_unit_test(regions_are_dealt_evenly_whatever_the_former_core_count),
        cmocka_unit_test(changes_keep_their_order_when_the_clock_has_gone_back),
        cmocka_unit_test(table_whose_descriptor_is_lost_stops_the_start),
        cmocka_unit_test(table_that_meta_has_lost_is_named_and_left_in_place),
        cmocka_unit_test(damaged_descriptor_of_meta_is_refused_before_any_write),
        cmocka_unit_test(unreadable_descriptor_of_meta_stops_the_start_and_is_kept),
        cmocka_unit_test(absent_descriptor_of_meta_is_written_anew),
        cmocka_unit_test(region_in_transition_is_refused_before_any_write),
        cmocka_unit_test(table_in_transition_is_refused_before_any_write),
        cmocka_unit_test(feature_that_dorsal_lacks_is_refused_before_any_write),
        cmocka_unit_test(table_of_access_rights_is_refused_before_any_write),
        cmocka_unit_test(space_quota_is_refused_before_any_write),
        cmocka_unit_test(only_an_unfinished_procedure_that_matters_is_refused),
    };
    return cmocka_run_group_tests(tests, start_cores, stop_cores);
}
