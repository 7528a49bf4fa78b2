#include "control/master/schema_change.h"

#include "base/clock.h"
#include "dataplane/loop.h"
#include "regionstore/region_scanner.h"
#include "regionstore/region_write.h"
#include "tests/control/crash_points.h"
#include "tests/support/captured_log.h"
#include "tests/support/descriptor.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/unit.h"

#define CORES_MAX 3

static struct loop_group *loops;
static pthread_t threads[CORES_MAX];
static struct executor *owners[CORES_MAX];

static struct arena arena;
static struct error error;
static struct identity identity = { .host = "host", .port = 16020 };
static struct root_directory *root;
static struct master *master;

static void *run_loop(void *loop)
{
    loop_run(loop);
    return NULL;
}

static int start_cores(void **state)
{
    (void)state;
    loops = loop_group_create(CORES_MAX, 0);
    for (unsigned i = 0; i < CORES_MAX; i++) {
        owners[i] = loop_executor(loop_group_get(loops, i));
        pthread_create(&threads[i], NULL, run_loop, loop_group_get(loops, i));
    }
    return 0;
}

static int stop_cores(void **state)
{
    (void)state;
    loop_group_stop(loops);
    for (unsigned i = 0; i < CORES_MAX; i++)
        pthread_join(threads[i], NULL);
    loop_group_destroy(loops);
    arena_release(&arena);
    return 0;
}

static bool try_start(struct file_system *fs, unsigned core_count)
{
    root = root_directory_open(fs, "/root", &error);
    require(root != NULL);
    identity.cluster_id = root->cluster_id;
    identity.start_code++;
    master = master_recover(&(struct master_options){ .root = root,
                                                      .identity = &identity,
                                                      .owners = owners,
                                                      .owner_count = core_count,
                                                      .memory_budget_bytes = GIB },
                            &error);
    if (master == NULL)
        root_directory_close(root);
    else
        master_announce(master);
    return master != NULL;
}

static void start(struct file_system *fs, unsigned core_count)
{
    if (!try_start(fs, core_count))
        fail_msg("%s", error.message);
    require(master != NULL);
}

static void stop(void)
{
    master_close(master);
    master_destroy(master);
    root_directory_close(root);
}

/* Each character of split_keys is a key. */
static bool create(const char *descriptor, const char *split_keys)
{
    const size_t count = strlen(split_keys);
    ProtobufCBinaryData *keys = ARENA_NEW(&arena, ProtobufCBinaryData, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = binary_of_span(span_of(&split_keys[i], 1));
    return schema_create_table(master, descriptor_of(descriptor, &arena), keys, count, &error);
}

static struct table *find(const char *name)
{
    struct table *table = table_set_find(&master->tables, span_of_text(name));
    require(table != NULL);
    return table;
}

static bool put_first_row(const char *table)
{
    struct cell cell = { .row = SPAN_LITERAL("0"),
                         .family = SPAN_LITERAL("f"),
                         .timestamp = TIMESTAMP_LATEST,
                         .type = CELL_PUT };
    struct mutation put = {
        .row = cell.row, .cells = &cell, .cell_count = 1, .durability = DURABILITY_FSYNC_WAL
    };
    return region_write_and_wait(find(table)->regions[0], &put, 1, &error);
}

static bool has_data(struct region *region)
{
    const struct query everything = QUERY_EVERYTHING;
    struct region_scanner scanner;
    struct cell cell;
    int64_t effort = INT64_MAX;
    rcu_reader_register();
    region_scanner_open(&scanner, region, &everything, region_read_point(region), 0);
    const bool has_cell = region_scanner_next(&scanner, &cell, &effort) == SCAN_CELL;
    region_scanner_close(&scanner);
    rcu_reader_unregister();
    return has_cell;
}

/* Such as "t/2/off/data ": each user table, with its regions, state and content. */
static const char *describe_tables(void)
{
    const char *text = "";
    for (size_t i = 0; i < master->tables.count; i++) {
        const struct table *table = master->tables.tables[i];
        assert_int_equal(region_check_serving(table->regions[0], &error), table->is_enabled);
        if (table->regions[0] != master->catalog.meta)
            text = arena_format(&arena, "%s%s/%zu/%s%s ", text, printable(table->name).text,
                                table->region_count, table->is_enabled ? "on" : "off",
                                has_data(table->regions[0]) ? "/data" : "");
    }
    return text;
}

static void assert_directory_agrees_with_meta(void)
{
    struct span intent;
    require(root_directory_read_intent(root, &arena, &intent, &error));
    assert_int_equal(intent.len, 0);
    struct table_names directories;
    require(root_directory_list_tables(root, &arena, &directories, &error));
    assert_int_equal(directories.count, master->tables.count);
    for (size_t i = 0; i < master->tables.count; i++) {
        const struct table *table = master->tables.tables[i];
        for (size_t j = 0; j < table->region_count; j++) {
            const char *path = arena_format(&arena, "/root/data/%s/%s/%s/.regioninfo",
                                            printable(table_namespace(table->name)).text,
                                            printable(table_qualifier(table->name)).text,
                                            table->regions[j]->info.encoded_name.ptr);
            struct span content;
            require(file_system_read_whole(root->fs, path, KIB, &arena, &content, &error));
            assert_true(span_starts_with(content, PROTOBUF_MAGIC));
        }
    }
}

/* What there is after that many steps of live_a_life. */
static const char *const life[] = {
    "", "t/2/on ", "t/2/on/data ", "t/2/off/data ", "t/2/on/data ", "t/2/off/data ",
    "", "t/2/on ", "t/2/on ",
};

static void live_a_life(struct crash_points *crashes)
{
    const struct span t = SPAN_LITERAL("t");
    start(&crashes->fs, 1);
    crashes->steps_done += create("t f", "m");
    crashes->steps_done += put_first_row("t");
    crashes->steps_done += schema_disable_table(master, t, &error);
    stop();
    start(&crashes->fs, 2);
    crashes->steps_done += schema_enable_table(master, t, &error);
    crashes->steps_done += schema_disable_table(master, t, &error);
    crashes->steps_done += schema_delete_table(master, t, &error);
    crashes->steps_done += create("t f", "m");
    stop();
    assert_int_equal(crashes->steps_done, COUNT_OF(life) - 2);
}

TEST(crash_at_any_file_operation_leaves_each_change_whole_or_undone)
{
    struct crash_points crashes;
    crash_points_init(&crashes);
    live_a_life(&crashes);
    for (size_t i = 0; i < crashes.count; i++) {
        const struct crash_point *point = &crashes.points[i];
        start(point->remains, 1);
        const char *found = describe_tables();
        if (strcmp(found, life[point->steps_done]) != 0 &&
            strcmp(found, life[point->steps_done + 1]) != 0)
            fail_msg("crash %zu (%s) after %u steps left '%s'", i,
                     point->is_power_loss ? "power" : "process", point->steps_done, found);
        assert_directory_agrees_with_meta();
        stop();
        memory_file_system_destroy(point->remains);
    }
    crash_points_release(&crashes);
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
    counts[0]--; /* Meta. */
    for (unsigned core = 0; core < core_count; core++)
        assert_int_equal(counts[core], 6 / core_count);
}

TEST(regions_are_dealt_evenly_whatever_the_former_core_count)
{
    struct file_system *fs = memory_file_system_create();
    start(fs, 2);
    require(create("a f", "") && create("b f", "xyz") && create("c f", "") && put_first_row("c"));
    assert_regions_are_dealt_evenly(2);
    stop();
    start(fs, 3);
    assert_regions_are_dealt_evenly(3);
    assert_string_equal(describe_tables(), "a/1/on b/4/on c/1/on/data ");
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
    struct captured_log log;
    captured_log_begin(&log);
    start(fs, 1);
    captured_log_end(&log);
    assert_contains(log.text, "table lost has a directory");
    assert_non_null(root_directory_read_descriptor(root, SPAN_LITERAL("lost"), &arena, &error));
    stop();
    memory_file_system_destroy(fs);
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
    };
    return cmocka_run_group_tests(tests, start_cores, stop_cores);
}
