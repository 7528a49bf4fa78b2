/* What filters yield must not depend on hints, on pauses, or on where the cells lie. */
#include "tests/support/unit.h"

#include <stdio.h>

#include "base/cell_codec.h"
#include "base/cell_tags.h"
#include "regionstore/row_key.h"
#include "tests/regionstore/filter/messages.h"
#include "tests/regionstore/filter/random_filter.h"
#include "tests/regionstore/filter/sample_table.h"

#define CELLS_MAX 400
#define AMPLE_EFFORT 1000000

static struct sample_read read_with(struct sample_table *table, const struct query *query,
                                    int64_t effort)
{
    struct sample_read read = { .effort = effort, .tries_short_path = effort > 1 };
    sample_table_read(table, query, &read);
    return read;
}

static void fill_in_layers(struct sample_table *table, uint64_t seed, bool flushes)
{
    struct random random = { seed };
    for (unsigned layer = 0; layer < 3; layer++) {
        if (flushes && layer > 0)
            sample_table_flush(table);
        sample_table_fill(table, &random, CELLS_MAX / 3, 12);
    }
}

static void check_against_definition(struct sample_table *table, struct random *random)
{
    struct query query = QUERY_EVERYTHING;
    query.max_versions = SAMPLE_TIMESTAMPS;
    query.is_reversed = random_below(random, 2);
    struct sample_read all = read_with(table, &query, AMPLE_EFFORT);
    struct cell cells[CELLS_MAX];
    size_t count = 0;
    for (struct span rest = buffer_span(&all.cells); cell_decode(&rest, &cells[count]);)
        count++;

    for (unsigned i = 0; i < 20; i++) {
        bool passes[CELLS_MAX];
        query.filter = unpack_filter(random_plain_filter(random, 3, cells, count, passes));
        struct buffer expected = { 0 };
        for (size_t j = 0; j < count; j++)
            if (passes[j])
                cell_encode(buffer_extend(&expected, cell_encoded_bytes(&cells[j])), &cells[j]);
        struct sample_read read = read_with(table, &query, AMPLE_EFFORT);
        assert_false(read.has_failed);
        assert_span_equal(buffer_span(&read.cells), buffer_span(&expected));
        buffer_release(&read.cells);
        buffer_release(&expected);
        messages_release();
    }
    buffer_release(&all.cells);
}

TEST(hints_skip_no_cell_that_a_filter_would_pass)
{
    for (uint64_t seed = 1; seed <= 12; seed++) {
        print_message("seed %llu\n", (unsigned long long)seed);
        struct sample_table table;
        struct random random = { seed };
        sample_table_open(&table, 8 * MIB);
        fill_in_layers(&table, seed, seed % 2);
        for (unsigned i = 0; i < 8; i++)
            check_against_definition(&table, &random);
        sample_table_close(&table);
    }
}

static struct query random_query(struct random *random)
{
    struct query query = QUERY_EVERYTHING;
    query.max_versions = 1 + random_below(random, 3);
    query.is_reversed = random_below(random, 3) == 0;
    query.is_raw = random_below(random, 6) == 0;
    query.loads_all_families = random_below(random, 2);
    query.has_family_limit = random_below(random, 6) == 0;
    query.family_limit = (int32_t)random_below(random, 3);
    query.family_offset = random_below(random, 6) == 0;
    query.min_timestamp = random_below(random, 6) == 0;
    if (random_below(random, 3) == 0)
        query.stop_row = sample_name(random_below(random, SAMPLE_NAMES));
    if (random_below(random, 5) > 0)
        query.filter = unpack_filter(random_filter(random, random_below(random, 3)));
    return query;
}

static void assert_same(struct sample_read *read, const struct sample_read *expected)
{
    assert_int_equal(read->has_failed, expected->has_failed);
    assert_span_equal(buffer_span(&read->cells), buffer_span(&expected->cells));
    assert_int_equal(read->rows.scanned, expected->rows.scanned);
    assert_int_equal(read->rows.filtered, expected->rows.filtered);
    buffer_release(&read->cells);
}

TEST(pausing_at_every_cell_and_missing_every_block_change_nothing)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        print_message("seed %llu\n", (unsigned long long)seed);
        struct sample_table in_memory;
        struct sample_table in_files;
        struct random random = { seed };
        sample_table_open(&in_memory, 0);
        sample_table_open(&in_files, seed == 1 ? 0 : 8 * MIB);
        fill_in_layers(&in_memory, seed, false);
        fill_in_layers(&in_files, seed, true);
        for (unsigned i = 0; i < (seed == 1 ? 30 : 200); i++) {
            const struct query query = random_query(&random);
            struct sample_read expected = read_with(&in_memory, &query, AMPLE_EFFORT);
            struct sample_read paused = read_with(i % 2 ? &in_files : &in_memory, &query, 1);
            assert_same(&paused, &expected);
            buffer_release(&expected.cells);
            messages_release();
        }
        sample_table_close(&in_memory);
        sample_table_close(&in_files);
    }
}

TEST(short_path_gives_what_the_long_one_does)
{
    const struct family_selection first_only[SAMPLE_FAMILIES] = { { .is_selected = true } };
    const struct span qualifier = sample_name(2);
    const struct family_selection one_column[SAMPLE_FAMILIES] = { { true, 1, &qualifier } };
    const struct family_selection *const selections[] = { NULL, first_only, one_column };
    uint64_t short_path_rows = 0;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        print_message("seed %llu\n", (unsigned long long)seed);
        struct sample_table table;
        struct random random = { seed };
        sample_table_open(&table, seed % 5 * MIB);
        for (unsigned layer = 0; layer < 3; layer++) {
            if (layer > 0)
                sample_table_flush(&table);
            sample_table_fill(&table, &random, layer == seed % 3 ? 80 : 8, 30);
        }
        for (unsigned i = 0; i < 30; i++) {
            struct query query = random_query(&random);
            query.families = selections[query.is_raw ? 0 : i % COUNT_OF(selections)];
            if (i % 2 == 0)
                query.filter = i % 4 ? NULL
                                     : unpack_filter(comparing("ValueFilter", IS_LESS,
                                                               binary_comparator(qualifier)));
            struct sample_read expected = read_with(&table, &query, 1);
            struct sample_read read = read_with(&table, &query, 2 + random_below(&random, 50));
            short_path_rows += read.short_path_rows;
            assert_same(&read, &expected);
            buffer_release(&expected.cells);
            messages_release();
        }
        sample_table_close(&table);
    }
    assert_in_range(short_path_rows, 500, UINT64_MAX);
}

static struct sample_table numbered;

/* Rows 000 to 999 of one cell; and the row "wide", with those as its qualifiers. */
static int fill_numbered(void **state)
{
    (void)state;
    sample_table_open(&numbered, 8 * MIB);
    for (unsigned i = 0; i < 2000; i++) {
        char name[4];
        snprintf(name, sizeof name, "%03u", i / 2 % 1000);
        struct cell cell = { .row = i % 2 ? span_of_text(name) : SPAN_LITERAL("wide"),
                             .family = SPAN_LITERAL("a"),
                             .qualifier = span_of_text(name),
                             .value = span_of_text(name),
                             .timestamp = 1,
                             .type = CELL_PUT };
        sample_table_write(&numbered, cell);
    }
    return 0;
}

static int drop_numbered(void **state)
{
    (void)state;
    sample_table_close(&numbered);
    messages_release();
    return 0;
}

/* What it found is dropped. */
static struct sample_read read_numbered(struct span filter, struct query query, int64_t effort)
{
    query.filter = unpack_filter(filter);
    struct sample_read read = read_with(&numbered, &query, effort);
    buffer_release(&read.cells);
    return read;
}

TEST(selective_filters_skip_cells_in_memory_and_blocks_in_files)
{
    const struct span key = SPAN_LITERAL("500");
    const struct span ends[] = { bytes_field(1, key), bytes_field(3, SPAN_LITERAL("502")) };
    const struct span prefix = of_class("PrefixFilter", bytes_field(1, key));
    const struct span filters[] = {
        prefix,
        list_of(false, prefix, of_class("PrefixFilter", bytes_field(1, SPAN_LITERAL("900")))),
        of_class("MultiRowRangeFilter", bytes_field(1, JOIN(ends[0], ends[1]))),
        of_class("FuzzyRowFilter",
                 bytes_field(1, JOIN(ends[0], bytes_field(2, SPAN_LITERAL("\0\1\0"))))),
        list_of(true, of_class("PrefixFilter", bytes_field(1, SPAN_LITERAL("w"))),
                of_class("ColumnRangeFilter", JOIN(ends[0], ends[1]))),
    };
    const struct span slow = comparing("ValueFilter", IS_EQUAL, binary_comparator(key));
    for (unsigned round = 0; round < 4; round++) {
        if (round == 2)
            sample_table_flush(&numbered);
        struct query query = QUERY_EVERYTHING;
        query.is_reversed = round % 2;
        const struct sample_read whole = read_numbered(slow, query, 1);
        assert_int_equal(whole.block_bytes > 0, round >= 2);
        for (size_t i = 0; i < COUNT_OF(filters); i++) {
            const struct sample_read read = read_numbered(filters[i], query, 1);
            assert_in_range(read.rows.scanned, 1, 50);
            assert_in_range(read.pause_count, 0, whole.pause_count / 10);
            assert_in_range(read.block_bytes, 0, whole.block_bytes / 10);
        }
    }
}

TEST(filter_that_passes_nothing_still_pauses)
{
    const struct span filter = comparing("ValueFilter", IS_LESS, binary_comparator(sample_name(0)));
    sample_table_flush(&numbered);
    read_numbered(filter, QUERY_EVERYTHING, AMPLE_EFFORT);
    assert_in_range(read_numbered(filter, QUERY_EVERYTHING, 100).pause_count, 5, 100);
}

TEST(held_row_counts_as_memory_and_has_a_limit)
{
    const struct span filter = of_class("PageFilter", number_field(1, INT32_MAX));
    struct query query = QUERY_EVERYTHING;
    assert_in_range(read_numbered(filter, query, 100).held_bytes_max, 30000, 200000);
    query.row_bytes_max = 30000;
    const struct sample_read read = read_numbered(filter, query, 100);
    assert_true(read.has_failed);
    assert_error(&read.error, ERROR_ROW_TOO_BIG, "30000");
}

TEST(cell_under_an_expired_twin_shows_whether_or_not_the_read_pauses)
{
    const uint8_t ttl_tag[] = { 0, 9, TAG_TYPE_TTL, 0, 0, 0, 0, 0, 0, 0, 1 };
    struct cell cell = {
        .row = SPAN_LITERAL("r"), .family = SPAN_LITERAL("a"), .timestamp = 1, .type = CELL_PUT
    };
    const size_t bytes = cell_encoded_bytes(&cell);
    struct sample_table table;
    sample_table_open(&table, 0);
    sample_table_write(&table, cell);
    sample_table_write(&table, cell);
    cell.tags = span_of(ttl_tag, sizeof ttl_tag);
    struct memstore *memstore = table.test.region->view->active;
    memstore_add(memstore, memstore_claim_row(memstore, cell.row, row_hash(cell.row)), &cell, 0,
                 region_read_point(table.test.region));
    for (int64_t effort = 1; effort <= 2; effort++) {
        struct sample_read read = read_with(&table, &QUERY_EVERYTHING, effort);
        assert_int_equal(buffer_length(&read.cells), bytes);
        buffer_release(&read.cells);
    }
    sample_table_close(&table);
}

#define NUMBERED_TEST(name) cmocka_unit_test_setup_teardown(name, fill_numbered, drop_numbered)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hints_skip_no_cell_that_a_filter_would_pass),
        cmocka_unit_test(pausing_at_every_cell_and_missing_every_block_change_nothing),
        cmocka_unit_test(short_path_gives_what_the_long_one_does),
        cmocka_unit_test(cell_under_an_expired_twin_shows_whether_or_not_the_read_pauses),
        NUMBERED_TEST(selective_filters_skip_cells_in_memory_and_blocks_in_files),
        NUMBERED_TEST(filter_that_passes_nothing_still_pauses),
        NUMBERED_TEST(held_row_counts_as_memory_and_has_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
