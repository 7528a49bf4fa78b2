#include "tests/support/unit.h"

#include "base/random.h"
#include "base/rcu.h"
#include "regionstore/cache/block_fetcher.h"
#include "regionstore/cache/row_prefetch.h"
#include "regionstore/hfile/hfile_cursor.h"
#include "regionstore/hfile/hfile_writer.h"
#include "tests/support/memory_file_system.h"

/* A row fills a block, and the cache holds about a hundred. */
enum {
    ROWS = 1000,
    VALUE_BYTES = 4000,
    CACHE_BYTES = 100 * 4400
};

static struct file_system *fs;
static struct store_file file;
static struct block_cache *cache;

static int set_up_with(uint32_t index_block_bytes)
{
    static const uint8_t value[VALUE_BYTES];
    struct error error;
    fs = memory_file_system_create();
    const struct hfile_writer_options options = { .format.block_bytes = VALUE_BYTES,
                                                  .index_block_bytes = index_block_bytes };
    struct hfile_writer *writer = hfile_writer_create(fs, "/blocks", &options, &error);
    for (uint32_t row = 0; row < ROWS; row++) {
        uint8_t key[sizeof row];
        put_be32(key, row);
        const struct cell cell = { .row = span_of(key, sizeof key),
                                   .family = SPAN_LITERAL("f"),
                                   .value = span_of(value, sizeof value),
                                   .type = CELL_PUT };
        require(hfile_writer_add(writer, &cell, 1, &error));
    }
    require(hfile_writer_finish(writer, &(struct hfile_origin){ 0 }, &error));
    file = (struct store_file){ .hfile = hfile_open(fs, "/blocks", &error), .references = 1 };
    cache = block_cache_create(CACHE_BYTES, 1);
    rcu_reader_register();
    return 0;
}

static int set_up(void **state)
{
    (void)state;
    return set_up_with(0);
}

static int set_up_with_a_deep_index(void **state)
{
    (void)state;
    return set_up_with(512);
}

static int tear_down(void **state)
{
    (void)state;
    rcu_reader_unregister();
    block_cache_destroy(cache);
    hfile_close(file.hfile);
    memory_file_system_destroy(fs);
    return file.references == 1 ? 0 : -1;
}

static bool seek(struct block_fetcher *fetcher, uint32_t row)
{
    uint8_t key[sizeof row];
    put_be32(key, row);
    struct hfile_cursor cursor;
    hfile_cursor_init(&cursor, file.hfile, &fetcher->source);
    if (!hfile_cursor_seek_row(&cursor, span_of(key, sizeof key), true))
        return false;
    assert_span_equal(cursor.cell.row, span_of(key, sizeof key));
    return true;
}

/* These two return how many blocks had to be loaded. */
static unsigned load_row(struct block_fetcher *fetcher, uint32_t row)
{
    unsigned load_count = 0;
    for (; !seek(fetcher, row); load_count++) {
        fetcher->marks_blocks = false;
        block_fetcher_plan_load(fetcher, &file, NULL, 0);
        block_fetcher_load_now(fetcher);
        assert_null(block_fetcher_error(fetcher));
    }
    return load_count;
}

static unsigned read_rows(uint32_t first, uint32_t end)
{
    unsigned load_count = 0;
    for (uint32_t row = first; row < end; row++) {
        struct block_fetcher fetcher;
        block_fetcher_init(&fetcher, cache);
        load_count += load_row(&fetcher, row);
        block_fetcher_let_go(&fetcher);
    }
    return load_count;
}

static unsigned get_row(uint32_t row)
{
    struct block_fetcher fetcher;
    block_fetcher_init(&fetcher, cache);
    fetcher.is_for_one_row = true;
    const unsigned load_count = load_row(&fetcher, row);
    block_fetcher_let_go(&fetcher);
    return load_count;
}

static void note_cache_bytes(void *bytes, const char *name, uint64_t value)
{
    if (strcmp(name, "cache_bytes") == 0)
        *(uint64_t *)bytes = value;
}

static uint64_t cache_bytes(void)
{
    uint64_t bytes = 0;
    block_cache_report(cache, note_cache_bytes, &bytes);
    return bytes;
}

TEST(a_pass_over_ten_times_the_cache_leaves_the_hot_set)
{
    assert_true(read_rows(0, 50) >= 50);
    assert_int_equal(read_rows(0, 50), 0);
    assert_true(read_rows(100, ROWS) >= ROWS - 100);
    assert_int_equal(read_rows(0, 50), 0);
    assert_in_range(cache_bytes(), CACHE_BYTES / 2, CACHE_BYTES);
}

TEST(a_new_hot_set_displaces_one_that_is_no_longer_used)
{
    read_rows(0, 80);
    read_rows(0, 80);
    struct random random = { 1 };
    for (unsigned i = 0; i < 5000; i++) {
        const uint32_t row = 500 + random_below(&random, 60);
        read_rows(row, row + 1);
    }
    assert_int_equal(read_rows(500, 560), 0);
}

TEST(a_full_cache_keeps_the_block_of_a_get_at_its_second_miss)
{
    assert_true(get_row(0) > 0);
    assert_int_equal(get_row(0), 0);
    read_rows(0, 200);
    for (uint32_t row = 500; row < 550; row++) {
        assert_int_equal(get_row(row), 1);
        assert_int_equal(get_row(row), 1);
    }
    for (uint32_t row = 600; row < ROWS; row++)
        assert_int_equal(get_row(row), 1);
    read_rows(200, 500);
    for (uint32_t row = 500; row < 550; row++)
        assert_int_equal(get_row(row), 0);
}

TEST(a_forgotten_file_leaves_its_room_to_rows_that_are_read_in_a_cycle)
{
    read_rows(0, 80);
    read_rows(0, 80);
    read_rows(100, 200);
    struct error error;
    struct store_file later = { .hfile = hfile_open(fs, "/blocks", &error) };
    struct store_file latest = { .hfile = hfile_open(fs, "/blocks", &error) };
    const uint64_t full_bytes = cache_bytes();
    block_cache_forget(cache, (struct store_file *[]){ &latest, &later }, 2);
    assert_int_equal(cache_bytes(), full_bytes);
    block_cache_forget(cache, (struct store_file *[]){ &latest, &later, &file }, 3);
    hfile_close(later.hfile);
    hfile_close(latest.hfile);
    assert_true(read_rows(500, 560) >= 60);
    assert_int_equal(read_rows(500, 560), 0);
}

TEST(reads_that_pin_more_than_the_cache_has_room_for_all_succeed)
{
    static struct block_fetcher fetchers[2 * ROWS];
    for (uint32_t i = 0; i < COUNT_OF(fetchers); i++) {
        block_fetcher_init(&fetchers[i], cache);
        load_row(&fetchers[i], i % ROWS);
    }
    for (uint32_t i = 0; i < COUNT_OF(fetchers); i++) {
        assert_true(seek(&fetchers[i], i % ROWS));
        block_fetcher_let_go(&fetchers[i]);
    }
    read_rows(0, 50);
    assert_int_equal(read_rows(0, 50), 0);
}

TEST(prefetching_any_row_loads_nothing_and_counts_as_no_use)
{
    uint32_t levels;
    require(hfile_root_index(file.hfile, &levels) != NULL && levels == 3);
    read_rows(0, 50);
    const uint64_t bytes = cache_bytes();
    struct random random = { 1 };
    for (unsigned round = 0; round < 200; round++) {
        uint8_t keys[16][2 * sizeof(uint32_t)] = { 0 };
        struct row_prefetch rows[COUNT_OF(keys)];
        for (size_t i = 0; i < COUNT_OF(rows); i++) {
            put_be32(keys[i], random_below(&random, i % 2 == 0 ? 50 : 2 * ROWS));
            const size_t len = 1 + random_below(&random, sizeof keys[i]);
            rows[i] = (struct row_prefetch){ .cache = cache,
                                             .file = file.hfile,
                                             .row = span_of(keys[i], len) };
        }
        row_prefetch_all(rows, COUNT_OF(rows));
    }
    assert_int_equal(cache_bytes(), bytes);
    read_rows(100, 400);
    assert_true(read_rows(0, 50) >= 50);
}

TEST(reads_succeed_when_reservations_leave_the_cache_no_room)
{
    block_cache_reserve(cache, CACHE_BYTES);
    assert_true(read_rows(0, 20) >= 20);
    assert_int_equal(cache_bytes(), 0);
}

TEST(a_failed_load_names_the_file_and_is_not_remembered)
{
    struct block_fetcher fetcher;
    block_fetcher_init(&fetcher, cache);
    assert_false(seek(&fetcher, 7));
    memory_file_system_fail(fs, FILE_ACTION_READ, 0);
    block_fetcher_plan_load(&fetcher, &file, NULL, 0);
    block_fetcher_load_now(&fetcher);
    require(block_fetcher_error(&fetcher) != NULL);
    assert_error(block_fetcher_error(&fetcher), ERROR_DO_NOT_RETRY, "/blocks");
    block_fetcher_let_go(&fetcher);

    memory_file_system_fail(fs, 0, 0);
    assert_true(read_rows(7, 8) > 0);
}

#define CACHE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CACHE_TEST(a_pass_over_ten_times_the_cache_leaves_the_hot_set),
        CACHE_TEST(a_new_hot_set_displaces_one_that_is_no_longer_used),
        CACHE_TEST(a_full_cache_keeps_the_block_of_a_get_at_its_second_miss),
        CACHE_TEST(a_forgotten_file_leaves_its_room_to_rows_that_are_read_in_a_cycle),
        CACHE_TEST(reads_that_pin_more_than_the_cache_has_room_for_all_succeed),
        cmocka_unit_test_setup_teardown(prefetching_any_row_loads_nothing_and_counts_as_no_use,
                                        set_up_with_a_deep_index, tear_down),
        CACHE_TEST(reads_succeed_when_reservations_leave_the_cache_no_room),
        CACHE_TEST(a_failed_load_names_the_file_and_is_not_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
