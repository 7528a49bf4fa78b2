/* Starting on what Dorsal or HBase left. */
#include "base/cell_codec.h"
#include "base/clock.h"
#include "base/proto/wal.pb-c.h"
#include "base/protobuf.h"
#include "base/wire.h"
#include "regionstore/files/split.h"
#include "regionstore/row_key.h"
#include "regionstore/wal/wal_format.h"
#include "tests/regionstore/store/fixture.h"

#define STOCK_WALS "WALs/stock,1,1-splitting/"

static struct buffer stock_log(bool is_compressed)
{
    struct buffer log = { 0 };
    Pb__WALHeader header = PB__WALHEADER__INIT;
    header.has_has_compression = true;
    header.has_compression = is_compressed;
    header.cell_codec_cls_name = WAL_CELL_CODEC;
    buffer_append(&log, WAL_MAGIC);
    protobuf_append_delimited(&log, &header.base);
    return log;
}

static void log_cell(struct buffer *log, uint64_t sequence_id, const struct cell *cell)
{
    Pb__WALKey key = PB__WALKEY__INIT;
    key.encoded_region_name = binary_of_span(test.infos[0].encoded_name);
    key.table_name = binary_of_span(test.infos[0].table);
    key.log_sequence_number = sequence_id;
    key.has_following_kv_count = true;
    key.following_kv_count = 1;
    protobuf_append_delimited(log, &key.base);
    cell_encode(buffer_extend(log, cell_encoded_bytes(cell)), cell);
}

static void log_put(struct buffer *log, uint64_t sequence_id, const char *row, const char *family,
                    const char *value)
{
    log_cell(log, sequence_id,
             &(struct cell){ .row = span_of_text(row),
                             .family = span_of_text(family),
                             .value = span_of_text(value),
                             .timestamp = 1,
                             .type = CELL_PUT });
}

/* The name is from the root on. */
static void save(struct buffer *log, const char *name)
{
    struct error error;
    const char *path = arena_format(&test.arena, TEST_ROOT "/%s", name);
    const int length = (int)(strrchr(path, '/') - path);
    require(
        file_system_make_path(test.fs, arena_format(&test.arena, "%.*s", length, path), &error));
    require(file_system_replace(test.fs, path, buffer_span(log), &error));
    buffer_release(log);
}

static struct region *kill_and_restart(void)
{
    return restart_on(memory_file_system_after_kill(test.fs));
}

TEST(only_unflushed_cells_are_replayed_and_then_the_former_logs_go)
{
    struct region *region = start();
    put_rows(region, 0, 10);
    flush(region);
    put_rows(region, 10, 5);
    region = kill_and_restart();
    assert_int_equal(counter("replayed_cells"), 5);
    assert_int_equal(count_cells(region), 15);

    assert_eventually(test_store_count_files(&test, "WALs") == 1 && own_wal_count() == 2);
    assert_int_equal(counter("flushes"), 1);
    assert_int_equal(count_cells(restart_on(memory_file_system_after_power_loss(test.fs))), 15);
}

static bool fails_to_append_drafts(void *fs, enum file_action action)
{
    return action == FILE_ACTION_APPEND &&
           strstr(memory_file_system_observed_path(fs), "/.tmp/") != NULL;
}

TEST(former_logs_lie_in_this_servers_directory_for_as_long_as_they_are_needed)
{
    put(start(), "r", "1");
    test_store_move_to(&test, memory_file_system_after_kill(test.fs));
    memory_file_system_observe(test.fs, (struct file_observer){ fails_to_append_drafts, test.fs });
    start();
    assert_eventually(counter("flush_failures") > 1);
    assert_int_equal(own_wal_count(), 3);
    assert_string_equal(values_of(kill_and_restart(), "r"), "1");
}

TEST(a_replay_that_exceeds_the_budget_flushes_as_it_goes)
{
    put_rows(start(), 0, 3000);
    test.settings.memory_budget_bytes = MIB;
    struct region *region = kill_and_restart();
    assert_in_range(counter("memstore_bytes"), 0, MIB / 2);
    assert_true(counter("flushes") >= 5);
    assert_int_equal(count_cells(region), 3000);
    assert_int_equal(count_cells(kill_and_restart()), 3000);
}

TEST(recovered_edits_and_wals_are_merged_in_order_and_the_edits_deleted)
{
    struct buffer log = stock_log(false);
    log_put(&log, 5, "r", "a", "old");
    log_put(&log, 6, "s", "a", "6");
    save(&log, in_region("recovered.edits/0000000000000000006"));
    log = stock_log(false);
    log_put(&log, 7, "r", "a", "middle");
    log_put(&log, 8, "t", "dropped", "8");
    save(&log, STOCK_WALS "stock.1");
    log = stock_log(false);
    log_put(&log, 9, "r", "a", "new");
    save(&log, in_region("recovered.edits/0000000000000000009"));
    log = stock_log(false);
    log_put(&log, 10, "r", "a", "unfinished");
    save(&log, in_region("recovered.edits/0000000000000000010.temp"));

    /* Every entry spends this budget, and a flush out of order would hide the next. */
    test.settings.memstore_fraction = 0;
    struct region *region = start();
    assert_string_equal(values_of(region, "r"), "new");
    assert_int_equal(count_cells(region), 2);
    assert_int_equal(counter("replayed_cells"), 4);
    assert_int_equal(counter("flushes"), 4);
    assert_eventually(test_store_count_files(&test, in_region("recovered.edits")) == 1);
    assert_string_equal(values_of(kill_and_restart(), "r"), "new");
}

TEST(sequence_ids_go_on_from_the_seqid_file)
{
    save(&(struct buffer){ 0 }, in_region("recovered.edits/1000.seqid"));
    struct region *region = start();
    put(region, "s", "2");
    assert_int_equal(region->read_point, 1001);
    assert_string_equal(values_of(kill_and_restart(), "s"), "2");
}

TEST(the_cells_of_a_family_that_was_deleted_and_added_again_are_not_replayed)
{
    struct region *region = start();
    struct error error;
    put(region, "r", "deleted");
    require(store_close_region(test.store, region, &error));
    require(file_system_delete_tree(
        test.fs, arena_format(&test.arena, TEST_ROOT "/%s", in_region("a")), &error));
    assert_int_equal(count_cells(kill_and_restart()), 0);
}

TEST(a_compaction_marker_retires_its_inputs)
{
    struct region *region = start();
    put(region, "r", "compacted away");
    flush(region);
    struct store_files files = store_list_files(test.store, region);
    uint8_t descriptor[100];
    uint8_t *end = wire_put_bytes_field(descriptor, 3, SPAN_LITERAL("a"));
    end = wire_put_bytes_field(end, 4, span_of_text(files.files[0]->name));
    store_files_release(&files);
    put(region, "s", "kept");
    assert_true(test_store_stop(&test));

    struct buffer log = stock_log(false);
    log_cell(&log, 9,
             &(struct cell){ .row = SPAN_LITERAL("\0"),
                             .family = SPAN_LITERAL("METAFAMILY"),
                             .qualifier = SPAN_LITERAL("HBASE::COMPACTION"),
                             .value = span_of(descriptor, (size_t)(end - descriptor)),
                             .type = CELL_PUT });
    save(&log, STOCK_WALS "stock.1");
    assert_int_equal(count_cells(start()), 1);
    assert_int_equal(test_store_count_files(&test, in_region("a")), 1);
}

TEST(a_log_that_cannot_be_read_is_refused_before_anything_is_written)
{
    const char *names[] = { STOCK_WALS "stock.1",
                            in_region("recovered.edits/0000000000000000005") };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct buffer log = stock_log(true);
        log_put(&log, 5, "r", "a", "1");
        save(&log, names[i]);
        struct error error;
        const unsigned created = memory_file_system_count(test.fs, FILE_ACTION_CREATE);
        assert_false(test_store_try_start(&test, &error));
        assert_error(&error, ERROR_DO_NOT_RETRY, "WAL compression");
        assert_error(&error, ERROR_DO_NOT_RETRY, names[i]);
        assert_int_equal(memory_file_system_count(test.fs, FILE_ACTION_CREATE), created);
    }
}

TEST(a_log_with_a_zeroed_tail_is_archived_so_that_it_cannot_block_hbase)
{
    struct buffer log = stock_log(false);
    log_put(&log, 5, "r", "a", "1");
    memset(buffer_extend(&log, 64), 0, 64);
    save(&log, STOCK_WALS "stock.1");
    assert_string_equal(values_of(start(), "r"), "1");
    assert_eventually(test_store_count_files(&test, "oldWALs") == 1);
}

static void delete_row(struct region *region)
{
    struct error error;
    struct mutation mutation = { .row = SPAN_LITERAL("r"),
                                 .is_delete = true,
                                 .timestamp = TIMESTAMP_LATEST };
    assert_true(region_write_and_wait(region, &mutation, 1, &error));
}

static void run_ahead_of_the_clock(void *region)
{
    row_stamps_restore(&((struct region *)region)->stamps, row_hash(SPAN_LITERAL("r")),
                       clock_wall_ms() + 60000, clock_wall_ms());
}

TEST(a_delete_covers_a_put_that_was_stamped_ahead_of_the_clock_before_a_restart)
{
    for (int is_clean = 0; is_clean <= 1; is_clean++) {
        struct region *region = start();
        executor_call(region->owner, run_ahead_of_the_clock, region);
        put(region, "r", "1");
        if (is_clean)
            assert_true(test_store_stop(&test));
        region = kill_and_restart();
        assert_string_equal(values_of(region, "r"), "1");
        delete_row(region);
        assert_string_equal(values_of(region, "r"), "");
        put(region, "r", "2");
        assert_string_equal(values_of(region, "r"), "2");
        test_store_release(&test);
        test_store_init(&test);
    }
}

/* Stops, splits the one region at "m" or merges the two, and starts on the heirs. */
static void reshape(void)
{
    struct error error;
    struct region_info infos[2] = { test.infos[0], test.infos[1] };
    struct region_directory parents[2];
    for (size_t i = 0; i < COUNT_OF(parents); i++)
        parents[i] = (struct region_directory){
            .fs = test.fs, .root = TEST_ROOT, .info = &infos[i], .schema = test.schema
        };
    assert_true(test_store_stop(&test));
    if (test.region_count == 1) {
        use_two_regions();
        require(split_region_files(parents, &test.infos[0], &test.infos[1], 0, &error));
    } else {
        test.region_count = 1;
        test.infos[0] =
            region_info_make(&test.arena, infos->table, infos->start_key, infos[1].end_key, 3);
        require(merge_region_files(parents, 2, &test.infos[0], 0, &error));
    }
    start();
}

TEST(a_put_follows_a_delete_that_was_stamped_ahead_of_the_clock_before_a_split_or_a_merge)
{
    /* So that no compaction drops the markers. */
    test.schema->families[0].keep_deleted_cells = KEEP_DELETED_TRUE;
    struct region *region = start();
    executor_call(region->owner, run_ahead_of_the_clock, region);
    put(region, "r", "0");
    for (int round = 0; round < 2; round++) {
        delete_row(region);
        reshape();
        region = test.regions[test.region_count - 1];
        put(region, "r", "1");
        assert_string_equal(values_of(region, "r"), "1");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(only_unflushed_cells_are_replayed_and_then_the_former_logs_go),
        STORE_TEST(former_logs_lie_in_this_servers_directory_for_as_long_as_they_are_needed),
        STORE_TEST(a_replay_that_exceeds_the_budget_flushes_as_it_goes),
        STORE_TEST(recovered_edits_and_wals_are_merged_in_order_and_the_edits_deleted),
        STORE_TEST(sequence_ids_go_on_from_the_seqid_file),
        STORE_TEST(the_cells_of_a_family_that_was_deleted_and_added_again_are_not_replayed),
        STORE_TEST(a_compaction_marker_retires_its_inputs),
        STORE_TEST(a_log_that_cannot_be_read_is_refused_before_anything_is_written),
        STORE_TEST(a_log_with_a_zeroed_tail_is_archived_so_that_it_cannot_block_hbase),
        STORE_TEST(a_delete_covers_a_put_that_was_stamped_ahead_of_the_clock_before_a_restart),
        STORE_TEST(
            a_put_follows_a_delete_that_was_stamped_ahead_of_the_clock_before_a_split_or_a_merge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
