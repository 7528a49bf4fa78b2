/* The store as a cluster member: opening and closing in a shared root, and splitting WALs. */
#include "base/cell_codec.h"
#include "base/clock.h"
#include "base/proto/wal.pb-c.h"
#include "base/protobuf.h"
#include "regionstore/root_directory.h"
#include "regionstore/wal/wal_format.h"
#include "regionstore/wal/wal_replay.h"
#include "tests/regionstore/store/fixture.h"
#include "tests/support/captured_log.h"

static struct error error;

static struct region *join(void)
{
    test.is_member = true;
    return start();
}

static void write_file(struct file_system *fs, const char *directory, const char *name,
                       struct span content)
{
    require(file_system_make_path(fs, directory, &error) &&
            file_system_replace(fs, arena_format(&test.arena, "%s/%s", directory, name), content,
                                &error));
}

static void split(struct wal_split_options options, const char *directory)
{
    if (!test_store_split(options, directory, &error))
        fail_msg("cannot split: %s", error.message);
}

static struct region *kill_and_rejoin(void)
{
    struct file_system *disk = memory_file_system_after_kill(test.fs);
    split((struct wal_split_options){ .file_system = disk }, test_store_fence(&test, disk));
    return restart_on(disk);
}

TEST(members_share_an_established_root_and_a_single_node_does_not)
{
    assert_null(root_directory_open_shared(test.fs, TEST_ROOT, &error));
    assert_error(&error, ERROR_IO, "it has no hbase.version");
    struct root_directory *single = root_directory_open(test.fs, TEST_ROOT, &error);
    require(single != NULL && root_directory_establish(single, &error));
    assert_null(root_directory_open_shared(test.fs, TEST_ROOT, &error));
    root_directory_close(single);

    memory_file_system_fail(test.fs, FILE_ACTION_ANY & ~FILE_ACTION_READ, 0);
    struct root_directory *first = root_directory_open_shared(test.fs, TEST_ROOT, &error);
    struct root_directory *second = root_directory_open_shared(test.fs, TEST_ROOT, &error);
    require(first != NULL && second != NULL);
    assert_string_equal(first->cluster_id, second->cluster_id);
    root_directory_close(first);
    assert_null(root_directory_open(test.fs, TEST_ROOT, &error));
    assert_error(&error, ERROR_IO, "is locked");
    root_directory_close(second);
}

TEST(a_member_leaves_the_logs_and_archives_of_others_alone)
{
    write_file(test.fs, TEST_ROOT "/WALs/other,1,1", "log.1", SPAN_LITERAL("not a WAL"));
    write_file(test.fs, TEST_ROOT "/oldWALs", "log.0", SPAN_LITERAL(""));
    test.settings.old_wal_ttl_ms = 0;
    put(join(), "row", "value");
    assert_int_equal(own_wal_count(), 1);
    require(store_clean_archives(test.store, &error));
    require(test_store_stop(&test));

    assert_int_equal(test_store_count_files(&test, "WALs/other,1,1"), 1);
    assert_int_equal(test_store_count_files(&test, "oldWALs"), 2);
    assert_int_equal(test_store_count_files(&test, "WALs"), 2);
    assert_int_equal(own_wal_count(), 0);
}

TEST(meta_gets_its_wal_when_it_is_opened)
{
    const struct span none = { 0 };
    test.infos[0] =
        region_info_make(&test.arena, SPAN_LITERAL(META_TABLE_NAME), none, none, META_REGION_ID);
    put(join(), "t,,1", "value");
    assert_int_equal(own_wal_count(), 2);
    assert_int_equal(count_cells(kill_and_rejoin()), 1);
}

TEST(each_opening_has_a_higher_id_than_all_before_it)
{
    struct region *region = join();
    for (unsigned round = 0; round < 4; round++) {
        if (round & 1) {
            put_rows(region, round, 1);
            require(try_put(region, "000001", SPAN_LITERAL(""), DURABILITY_SKIP_WAL, &error));
        }
        const uint64_t last_id = region->read_point;
        assert_true(last_id >= store_open_sequence_id(region));
        if (round & 2) {
            region = kill_and_rejoin();
        } else {
            require(test_store_stop(&test));
            region = start();
        }
        assert_true(store_open_sequence_id(region) > last_id);
        assert_int_equal(test_store_count_files(&test, in_region("recovered.edits")), 1);
    }
    assert_int_equal(count_cells(region), 2);
}

TEST(the_flushed_id_moves_only_with_a_durable_flush)
{
    struct region *region = join();
    put_rows(region, 0, 3);
    break_store_files(true);
    assert_false(store_flush(test.store, region, &error));
    assert_int_equal(store_flushed_sequence_id(region), store_open_sequence_id(region));
    break_store_files(false);
    flush(region);
    put_rows(region, 3, 1);
    const uint64_t flushed_id = store_flushed_sequence_id(region);
    assert_int_equal(flushed_id, store_open_sequence_id(region) + 3);

    region = restart_on(memory_file_system_after_power_loss(test.fs));
    assert_int_equal(count_cells(region), 3);
    assert_true(store_open_sequence_id(region) > flushed_id);
}

static int64_t ask_store(void *context, struct span encoded_region_name)
{
    (void)context;
    const size_t index = span_equal(encoded_region_name, test.infos[1].encoded_name);
    return (int64_t)store_flushed_sequence_id(test.regions[index]);
}

TEST(a_split_survives_a_splitter_that_died_midway_and_a_power_loss_after_it)
{
    use_two_regions();
    join();
    put_rows(test.regions[0], 0, 4);
    flush(test.regions[0]);
    for (unsigned i = 4; i < 10; i++) {
        put_rows(test.regions[0], i, 1);
        put_rows(test.regions[1], i, 1);
        if (i == 6)
            require(store_roll_wals(test.store, &error));
    }

    struct captured_log log;
    captured_log_begin(&log);
    bool has_died = true;
    for (unsigned steps = 0; has_died; steps += 3) {
        struct file_system *disk = memory_file_system_after_kill(test.fs);
        const char *directory = test_store_fence(&test, disk);
        struct wal_split_options options = { .file_system = disk, .memory_bytes = 3 * KIB };
        memory_file_system_fail(disk, FILE_ACTION_ANY, steps);
        has_died = !test_store_split(options, directory, &error);
        memory_file_system_fail(disk, 0, 0);
        options.memory_bytes = steps % 5 * KIB;
        options.last_flushed_id = ask_store;
        split(options, directory);

        struct test_store heir;
        test_store_init(&heir);
        test_store_move_to(&heir, memory_file_system_after_power_loss(disk));
        memcpy(heir.infos, test.infos, sizeof heir.infos);
        heir.region_count = 2;
        heir.is_member = true;
        test_store_start(&heir);
        assert_int_equal(count_cells(heir.regions[0]), 10);
        assert_int_equal(count_cells(heir.regions[1]), 6);
        test_store_release(&heir);
        memory_file_system_destroy(disk);
    }
    captured_log_end(&log);
}

TEST(recovered_edits_that_exceed_the_budget_are_flushed_on_the_way)
{
    static const uint8_t value[256 * KIB];
    test.settings.memory_budget_bytes = 128 * MIB;
    struct region *region = join();
    for (unsigned i = 0; i < 48; i++)
        require(try_put(region, arena_format(&test.arena, "%u", i), span_of(value, sizeof value),
                        DURABILITY_SYNC_WAL, &error));
    test.settings.memory_budget_bytes = 8 * MIB;
    assert_int_equal(count_cells(kill_and_rejoin()), 48);
    assert_in_range(counter("flushes"), 2, 8);
}

static void note_stamp(void *latest_ms, uint64_t hash, int64_t stamp_ms)
{
    (void)hash;
    *(int64_t *)latest_ms = stamp_ms;
}

TEST(a_daughter_that_hbase_made_has_the_timestamps_that_its_parent_gave_out)
{
    struct region *parent = join();
    const int64_t ahead_ms = clock_wall_ms() + 3600000;
    row_stamps_restore(&parent->stamps, 1, ahead_ms, clock_wall_ms());
    put_rows(parent, 0, 1);
    flush(parent);
    const char *link = arena_format(&test.arena, "t=%s-%s", parent->info.encoded_name.ptr,
                                    parent->view->files[0]->name);
    require(test_store_stop(&test));

    use_two_regions();
    write_file(test.fs, arena_format(&test.arena, TEST_ROOT "/%s", in_region("a")), link,
               SPAN_LITERAL(""));
    int64_t latest_ms = 0;
    row_stamps_visit(&start()->stamps, clock_wall_ms(), note_stamp, &latest_ms);
    assert_int_equal(latest_ms, ahead_ms);
}

static void add_stock_entry(struct buffer *wal, struct span region, uint64_t id, const char *family,
                            const char *qualifier)
{
    const struct cell cell = { .row = SPAN_LITERAL("row"),
                               .family = span_of_text(family),
                               .qualifier = span_of_text(qualifier),
                               .type = CELL_PUT };
    Pb__WALKey key = PB__WALKEY__INIT;
    key.encoded_region_name = binary_of_span(region);
    key.table_name = binary_of_span(SPAN_LITERAL("t"));
    key.log_sequence_number = id;
    key.has_following_kv_count = true;
    key.following_kv_count = 1;
    protobuf_append_delimited(wal, &key.base);
    cell_encode(buffer_extend(wal, cell_encoded_bytes(&cell)), &cell);
}

static int64_t say_five(void *context, struct span encoded_region_name)
{
    (void)context, (void)encoded_region_name;
    return 5;
}

static bool add_id(void *ids, const struct wal_entry *entry, struct error *failure)
{
    (void)failure;
    *(uint64_t *)ids = *(uint64_t *)ids * 10 + entry->sequence_id;
    return true;
}

TEST(of_a_stock_wal_only_unflushed_edits_and_compactions_of_existing_regions_are_kept)
{
    write_file(test.fs, arena_format(&test.arena, TEST_ROOT "/%s", in_region("")), ".regioninfo",
               SPAN_LITERAL(""));
    const struct span name = test.infos[0].encoded_name;
    struct buffer wal = { 0 };
    wal_encode_stock_header(&wal);
    add_stock_entry(&wal, name, 5, "a", "flushed");
    add_stock_entry(&wal, name, 6, "a", "kept");
    add_stock_entry(&wal, SPAN_LITERAL("gone"), 6, "a", "q");
    add_stock_entry(&wal, name, 7, "METAFAMILY", "HBASE::FLUSH");
    add_stock_entry(&wal, name, 8, "METAFAMILY", "HBASE::COMPACTION");
    buffer_append(&wal, SPAN_LITERAL("\x40\x0a"));
    write_file(test.fs, "/dead", "log", buffer_span(&wal));
    buffer_release(&wal);
    split((struct wal_split_options){ .file_system = test.fs, .last_flushed_id = say_five },
          "/dead");

    uint64_t ids = 0;
    const char *path = arena_format(&test.arena, TEST_ROOT "/%s",
                                    in_region("recovered.edits/0000000000000000008"));
    require(wal_replay_file(&(struct wal_replay_options){ test.fs, false, add_id, add_id, &ids },
                            path, &error));
    assert_int_equal(ids, 68);
    assert_int_equal(test_store_count_files(&test, "data/default/t"), 1);
    struct region *region = join();
    assert_int_equal(count_cells(region), 1);
}

/* Another splitter has left edits 2 to 5 in one file. The WAL is split into a file for each. */
static size_t count_cells_after_splitting_over(uint64_t first_id, size_t cut_bytes)
{
    struct buffer wal = { 0 };
    struct buffer edits = { 0 };
    wal_encode_stock_header(&wal);
    wal_encode_stock_header(&edits);
    for (uint64_t id = 2; id <= 5; id++) {
        const char *qualifier = arena_format(&test.arena, "q%d", (int)id);
        add_stock_entry(&edits, test.infos[0].encoded_name, id, "a", qualifier);
        if (id >= first_id)
            add_stock_entry(&wal, test.infos[0].encoded_name, id, "a", qualifier);
    }
    write_file(test.fs, "/dead", "log", buffer_span(&wal));

    /* As HBase leaves it: in place, and never synced. */
    const char *folder = arena_format(&test.arena, TEST_ROOT "/%s", in_region("recovered.edits"));
    require(file_system_make_path(test.fs, folder, &error));
    struct file *file =
        test.fs->create(test.fs, arena_format(&test.arena, "%s/%019d", folder, 5), &error);
    require(file != NULL &&
            file_append(file, span_of(edits.block, buffer_length(&edits) - cut_bytes), &error));
    file_close(file);
    buffer_release(&wal);
    buffer_release(&edits);

    split((struct wal_split_options){ .file_system = test.fs, .memory_bytes = 1 }, "/dead");
    test.is_member = true;
    return count_cells(restart_on(memory_file_system_after_power_loss(test.fs)));
}

TEST(edits_that_hbase_left_cut_are_replaced)
{
    assert_int_equal(count_cells_after_splitting_over(2, 1), 4);
}

TEST(edits_that_start_earlier_stay_and_are_made_durable)
{
    assert_int_equal(count_cells_after_splitting_over(4, 0), 4);
}

TEST(a_name_in_a_wal_cannot_lead_out_of_its_table)
{
    struct buffer wal = { 0 };
    wal_encode_stock_header(&wal);
    add_stock_entry(&wal, SPAN_LITERAL(".."), 1, "a", "q");
    write_file(test.fs, "/dead", "log", buffer_span(&wal));
    buffer_release(&wal);
    assert_false(
        test_store_split((struct wal_split_options){ .file_system = test.fs }, "/dead", &error));
    assert_error(&error, ERROR_IO, "no such names");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(members_share_an_established_root_and_a_single_node_does_not),
        STORE_TEST(a_member_leaves_the_logs_and_archives_of_others_alone),
        STORE_TEST(meta_gets_its_wal_when_it_is_opened),
        STORE_TEST(each_opening_has_a_higher_id_than_all_before_it),
        STORE_TEST(the_flushed_id_moves_only_with_a_durable_flush),
        STORE_TEST(a_split_survives_a_splitter_that_died_midway_and_a_power_loss_after_it),
        STORE_TEST(recovered_edits_that_exceed_the_budget_are_flushed_on_the_way),
        STORE_TEST(
            of_a_stock_wal_only_unflushed_edits_and_compactions_of_existing_regions_are_kept),
        STORE_TEST(a_daughter_that_hbase_made_has_the_timestamps_that_its_parent_gave_out),
        STORE_TEST(edits_that_hbase_left_cut_are_replaced),
        STORE_TEST(edits_that_start_earlier_stay_and_are_made_durable),
        STORE_TEST(a_name_in_a_wal_cannot_lead_out_of_its_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
