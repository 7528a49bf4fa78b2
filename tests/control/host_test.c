/* A member's host, on a directory that the built-in master has made. */
#include "control/host/assignment.h"

#include "base/block_pool.h"
#include "base/proto/admin.pb-c.h"
#include "control/host/loads.h"
#include "control/host/region_work.h"
#include "control/master/snapshots.h"
#include "regionstore/name_messages.h"
#include "regionstore/region_write.h"
#include "tests/control/running_master.h"

#define REGION_COUNT 4

static struct file_system *fs;
static struct host *host;
static struct identity identity = { .host = "member", .port = 16020, .start_code = 1 };
static Pb__RegionInfo *infos[REGION_COUNT];
static struct span names[REGION_COUNT];

/* The table t has a row in each region, and a snapshot s. */
static int join(void **state)
{
    (void)state;
    fs = memory_file_system_create();
    start(fs, 1);
    require(create("t f", "bcd"));
    for (size_t i = 0; i < REGION_COUNT; i++) {
        const struct region_info *info = &find("t")->regions[i]->info;
        infos[i] = region_info_message(info, &arena);
        names[i] = arena_copy(&arena, info->encoded_name);
        require(put_row("t", (char)('a' + i)));
    }
    Pb__SnapshotDescription snapshot = PB__SNAPSHOT_DESCRIPTION__INIT;
    snapshot.name = "s";
    snapshot.table = "t";
    require(snapshots_take(master, &snapshot, &error));
    struct host_options options = master->host->options;
    stop();

    options.root = root = root_directory_open_shared(fs, "/root", &error);
    options.identity = &identity;
    options.owner_count = CORES_MAX;
    options.is_member = true;
    host = host_create(&options);
    require(store_begin_writing(host->store, &error));
    return 0;
}

static int leave(void **state)
{
    (void)state;
    require(host_close_all(host, &error));
    assert_int_equal(counter_read(&host->open_regions), 0);
    host_stop(host);
    host_destroy(host);
    root_directory_close(root);
    memory_file_system_destroy(fs);
    return 0;
}

static uint64_t open_region(size_t index)
{
    uint64_t sequence_id;
    if (!host_open_region(host, infos[index], &sequence_id, &error))
        fail_msg("%s", error.message);
    return sequence_id;
}

static bool put(size_t index, const char *row, const char *family)
{
    struct cell cell = { .row = span_of_text(row),
                         .family = span_of_text(family),
                         .timestamp = TIMESTAMP_LATEST,
                         .type = CELL_PUT };
    struct mutation mutation = { .row = cell.row, .cells = &cell, .cell_count = 1 };
    struct region *region = host_retain_region(host, names[index], &error);
    require(region != NULL);
    const bool is_written = region_write_and_wait(region, &mutation, 1, &error);
    region_release(region);
    return is_written;
}

static void *open_and_close(void *argument)
{
    const size_t index = *(const size_t *)argument;
    uint64_t former_id = 0;
    for (unsigned turn = 0; turn < 5; turn++) {
        const uint64_t sequence_id = open_region(index);
        require(sequence_id > former_id);
        former_id = sequence_id;
        require(put(index, arena_format(&arena, "%c%u", (char)('a' + index), turn), "f"));
        require(load_of_server(host, &arena)->n_region_loads > 0);
        require(host_close_region(host, names[index], NULL, &error));
    }
    open_region(index);
    arena_release(&arena);
    block_pool_drain();
    return NULL;
}

static void workers_open_and_close_regions_at_once(void **state)
{
    (void)state;
    pthread_t workers[REGION_COUNT];
    size_t indexes[REGION_COUNT];
    for (size_t i = 0; i < REGION_COUNT; i++) {
        indexes[i] = i;
        pthread_create(&workers[i], NULL, open_and_close, &indexes[i]);
    }
    for (size_t i = 0; i < REGION_COUNT; i++)
        pthread_join(workers[i], NULL);
    const char *const rows[REGION_COUNT] = { "aaaaaa", "bbbbbb", "cccccc", "dddddd" };
    assert_int_equal(host->roster_count, REGION_COUNT);
    for (size_t i = 0; i < REGION_COUNT; i++)
        assert_string_equal(rows_of(host->roster[i].region), rows[i]);
}

static void each_region_has_the_schema_of_its_opening(void **state)
{
    (void)state;
    const uint64_t sequence_id = open_region(0);
    require(root_directory_write_descriptor(root, descriptor_of("t f g", &arena), &error));
    open_region(1);
    assert_int_equal(open_region(0), sequence_id);
    assert_false(put(0, "a", "g"));
    assert_true(put(1, "b", "g"));
}

static void what_dorsal_lacks_is_refused_by_name(void **state)
{
    (void)state;
    uint64_t sequence_id;
    Pb__RegionInfo replica = *infos[0];
    replica.replica_id = 1;
    assert_false(host_open_region(host, &replica, &sequence_id, &error));
    assert_non_null(strstr(error.message, "replica"));

    Pb__RegionInfo guard = *infos[0];
    guard.table_name = table_name_message(SPAN_LITERAL("hbase:acl"), &arena);
    assert_false(host_open_region(host, &guard, &sequence_id, &error));
    assert_non_null(strstr(error.message, "access control"));

    require(
        root_directory_write_descriptor(root, descriptor_of("t f,IS_MOB=true", &arena), &error));
    assert_false(host_open_region(host, infos[0], &sequence_id, &error));
    assert_non_null(strstr(error.message, "IS_MOB"));
    assert_int_equal(host->roster_count, 0);
}

static bool verify(size_t index)
{
    Pb__SnapshotDescription snapshot = PB__SNAPSHOT_DESCRIPTION__INIT;
    snapshot.name = "s";
    snapshot.has_version = true;
    snapshot.version = 2;
    Pb__SnapshotVerifyParameter parameter = PB__SNAPSHOT_VERIFY_PARAMETER__INIT;
    parameter.snapshot = &snapshot;
    parameter.region = infos[index];
    return region_work_verify_snapshot(host, protobuf_pack(&parameter.base, &arena), &error);
}

static void verifying_a_snapshot_finds_a_missing_file(void **state)
{
    (void)state;
    require(fs->rename(fs, "/root/.hbase-snapshot/s", "/root/.hbase-snapshot/.tmp/s", &error));
    require(file_system_delete_tree(
        fs, arena_format(&arena, "/root/data/default/t/%.*s/f", (int)names[2].len, names[2].ptr),
        &error));
    assert_true(verify(1));
    assert_false(verify(2));
    assert_int_equal(error.kind, ERROR_SNAPSHOT_CORRUPTED);
    assert_false(region_work_verify_snapshot(host, SPAN_LITERAL("\x80"), &error));
    assert_non_null(strstr(error.message, "malformed"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(workers_open_and_close_regions_at_once, join, leave),
        cmocka_unit_test_setup_teardown(each_region_has_the_schema_of_its_opening, join, leave),
        cmocka_unit_test_setup_teardown(what_dorsal_lacks_is_refused_by_name, join, leave),
        cmocka_unit_test_setup_teardown(verifying_a_snapshot_finds_a_missing_file, join, leave),
    };
    return cmocka_run_group_tests(tests, start_cores, stop_cores);
}
