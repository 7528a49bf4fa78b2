/* Readers, and scanners that last, while the files change under them. */
#include <pthread.h>

#include "base/byte_order.h"
#include "base/clock.h"
#include "regionstore/region_reader.h"
#include "regionstore/region_scanner.h"
#include "tests/regionstore/store/fixture.h"

#define ROW_COUNT 40
#define CELL_COUNT ((size_t)2 * ROW_COUNT)
#define ROUND_COUNT 150

/* One atomic write gives both families of every row the round's number. */
static void write_round(struct region *region, uint32_t round)
{
    uint8_t value[100] = { 0 };
    uint8_t rows[ROW_COUNT];
    struct cell cells[CELL_COUNT];
    struct mutation mutations[ROW_COUNT];
    put_be32(value, round);
    for (size_t i = 0; i < CELL_COUNT; i++) {
        rows[i / 2] = (uint8_t)(i / 2);
        cells[i] = (struct cell){ .row = span_of(&rows[i / 2], 1),
                                  .family = family_name(&test.schema->families[i % 2]),
                                  .value = span_of(value, sizeof value),
                                  .timestamp = TIMESTAMP_LATEST,
                                  .type = CELL_PUT };
        mutations[i / 2] =
            (struct mutation){ .row = cells[i].row, .cells = &cells[i / 2 * 2], .cell_count = 2 };
    }
    struct error error;
    if (!region_write_and_wait(region, mutations, ROW_COUNT, &error))
        fail_msg("%s", error.message);
}

struct reader {
    pthread_t thread;
    const _Atomic uint32_t *acknowledged_round;
    uint32_t round;
    size_t cell_count;
    bool has_failed;
    struct error error;
};

static bool check_cell(void *context, const struct cell *cell, struct error *error)
{
    struct reader *reader = context;
    const uint32_t round = load_be32(cell->value.ptr);
    if (reader->cell_count++ == 0 ? round < reader->round : round != reader->round)
        return error_set(error, ERROR_IO, "round %u follows round %u", round, reader->round);
    reader->round = round;
    return true;
}

static void *read_until_the_last_round(void *argument)
{
    struct reader *reader = argument;
    while (reader->round < ROUND_COUNT && !reader->has_failed) {
        const uint32_t acknowledged = *reader->acknowledged_round;
        reader->round = MAX(reader->round, acknowledged);
        reader->cell_count = 0;
        reader->has_failed =
            !region_read(test.regions[0], &QUERY_EVERYTHING, clock_wall_ms(), check_cell, reader,
                         &reader->error) ||
            !(reader->cell_count == CELL_COUNT ||
              error_set(&reader->error, ERROR_IO, "%zu cells were read", reader->cell_count));
    }
    return NULL;
}

TEST(every_read_sees_one_whole_round_that_is_not_stale)
{
    test.settings.flush_bytes = 32 * KIB;
    test.settings.memory_budget_bytes = MIB;
    struct region *region = start();
    _Atomic uint32_t acknowledged_round = 0;
    struct reader readers[2];
    write_round(region, 0);
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        readers[i] = (struct reader){ .acknowledged_round = &acknowledged_round };
        pthread_create(&readers[i].thread, NULL, read_until_the_last_round, &readers[i]);
    }
    for (uint32_t round = 1; round <= ROUND_COUNT; round++) {
        write_round(region, round);
        acknowledged_round = round;
    }
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        pthread_join(readers[i].thread, NULL);
        assert_string_equal(readers[i].error.message, "");
    }
    assert_true(counter("flushes") > 5);
    assert_eventually(counter("compactions") > 0);
}

static void open_suspended(struct region_scanner *scanner, struct region *region,
                           const struct query *query)
{
    rcu_reader_register();
    region_scanner_open(scanner, region, query, region_read_point(region), clock_wall_ms());
    region_scanner_suspend(scanner);
    rcu_reader_unregister();
}

/* Returns the round of the next cell, or -1 at the end, and leaves the scanner suspended. */
static int64_t next_round(struct region_scanner *scanner)
{
    struct cell cell;
    enum scan_step step;
    int64_t effort = INT64_MAX;
    rcu_reader_register();
    while ((step = region_scanner_next(scanner, &cell, &effort)) != SCAN_CELL && step != SCAN_END) {
        require(step != SCAN_FAILED);
        if (step == SCAN_BLOCKED)
            block_fetcher_load_now(&scanner->blocks);
    }
    const int64_t round = step == SCAN_CELL ? (int64_t)load_be32(cell.value.ptr) : -1;
    region_scanner_suspend(scanner);
    rcu_reader_unregister();
    return round;
}

TEST(a_lasting_scanner_keeps_its_cells_and_holds_back_no_memstore_or_file)
{
    struct region *region = start();
    write_round(region, 0);
    struct region_scanner scanner;
    const struct query query = QUERY_EVERYTHING;
    open_suspended(&scanner, region, &query);

    for (uint32_t round = 1; round <= CELL_COUNT; round++) {
        assert_int_equal(next_round(&scanner), 0);
        if (round % 9 != 0)
            continue;
        write_round(region, round);
        flush(region);
        store_request_compaction(test.store, region, EVERY_FAMILY, true);
        assert_eventually(store_compaction_state(test.store, region) == COMPACTION_NONE);
        assert_in_range(counter("memstore_bytes"), 0, 16 * KIB);
        assert_int_equal(test_store_count_files(&test, in_region("a")), 1);
    }
    assert_int_equal(next_round(&scanner), -1);
    region_scanner_close(&scanner);
}

TEST(a_scanner_that_opens_during_a_bulk_load_sees_no_part_of_it)
{
    struct region *region = start();
    write_round(region, 0);
    struct held_load load;
    held_load_begin(&load, &test,
                    (struct cell){ .row = SPAN_LITERAL("\0"),
                                   .value = SPAN_LITERAL("\0\0\0\1"),
                                   .timestamp = clock_wall_ms() + 1,
                                   .type = CELL_PUT });
    struct region_scanner scanner;
    const struct query query = QUERY_EVERYTHING;
    open_suspended(&scanner, region, &query);
    const int64_t in_first_family = next_round(&scanner);
    held_load_finish(&load);
    assert_int_equal(in_first_family, 0);
    assert_int_equal(next_round(&scanner), 0);
    region_scanner_close(&scanner);

    open_suspended(&scanner, region, &query);
    assert_int_equal(next_round(&scanner), 1);
    assert_int_equal(next_round(&scanner), 1);
    region_scanner_close(&scanner);
}

/* Reads one row in every block of the first hundred rows, and returns how many blocks it loaded. */
static uint64_t read_hot_rows(struct region *region)
{
    const uint64_t loaded = counter("cache_blocks_loaded");
    for (unsigned i = 0; i < 100; i += 2)
        assert_string_equal(values_of(region, arena_format(&test.arena, "%06u", i)), "v");
    return counter("cache_blocks_loaded") - loaded;
}

TEST(neither_a_long_scan_nor_a_compaction_evicts_the_hot_set)
{
    test.settings.memory_budget_bytes = 16 * MIB;
    test.settings.memstore_fraction = 31.0 / 32;
    use_two_regions();
    struct region *hot = start();
    struct region *cold = test.regions[1];
    put_rows(hot, 0, 100);
    flush(hot);
    for (unsigned first = 0; first < 2000; first += 1000) {
        put_rows(cold, first, 1000);
        flush(cold);
    }
    assert_true(read_hot_rows(hot) >= 25);
    assert_int_equal(read_hot_rows(hot), 0);

    assert_int_equal(count_cells(cold), 2000);
    assert_true(counter("cache_blocks_evicted") > 300);
    assert_int_equal(read_hot_rows(hot), 0);

    const uint64_t loaded = counter("cache_blocks_loaded");
    store_request_compaction(test.store, cold, EVERY_FAMILY, true);
    assert_eventually(counter("major_compactions") == 1);
    assert_int_equal(counter("cache_blocks_loaded"), loaded);
    assert_int_equal(read_hot_rows(hot), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(every_read_sees_one_whole_round_that_is_not_stale),
        STORE_TEST(a_lasting_scanner_keeps_its_cells_and_holds_back_no_memstore_or_file),
        STORE_TEST(a_scanner_that_opens_during_a_bulk_load_sees_no_part_of_it),
        STORE_TEST(neither_a_long_scan_nor_a_compaction_evicts_the_hot_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
