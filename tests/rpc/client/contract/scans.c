#include "base/random.h"
#include "tests/rpc/client/contract/contract.h"

/* In order. "s2" starts a region, and no row lies at the start of the next. */
static const char *const keys[] = { "s0",  "s1", "s1\xFF", "s1\xFF\xFF", "s2",
                                    "s20", "s3", "s6",     "s7" };

static int fill(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        for (const char *qualifier = "abc"; *qualifier != '\0'; qualifier++)
            put_text(table, keys[i], qualifier, keys[i]);
    return 0;
}

/* The index in keys of each row, as digits. Every row must have that many cells. */
static const char *scan_indexes(const struct dorsal_scan *scan, size_t cell_count)
{
    static char found[COUNT_OF(keys) + 1];
    size_t count = 0;
    struct dorsal_scanner *scanner;
    succeeds(scanner = dorsal_scanner_open(table, scan, &error));
    for (const struct dorsal_row *row;;) {
        succeeds(dorsal_scanner_next(scanner, &row, &error));
        if (row == NULL)
            break;
        size_t index = 0;
        while (!span_equal(span_of(row->key.data, row->key.size), span_of_text(keys[index])))
            require(++index < COUNT_OF(keys));
        assert_int_equal(row->cell_count, cell_count);
        require(count < COUNT_OF(keys));
        found[count++] = (char)('0' + index);
    }
    dorsal_scanner_close(scanner);
    found[count] = '\0';
    return found;
}

static bool is_within(const struct dorsal_scan *scan, const char *key)
{
    const int sign = scan->is_reversed ? -1 : 1;
    const int from_start =
        sign * span_compare(span_of_text(key), span_of_text(scan->start_row.data));
    const int from_stop = sign * span_compare(span_of_text(key), span_of_text(scan->stop_row.data));
    return strncmp(key, scan->prefix.data, scan->prefix.size) == 0 &&
           (scan->start_row.size == 0 || from_start >= scan->excludes_start_row) &&
           (scan->stop_row.size == 0 || from_stop < scan->includes_stop_row);
}

TEST(scans_with_random_bounds_return_the_rows_within_them)
{
    static const char *const bounds[] = { "",   "",    "",   "h",  "s1", "s1\xFF",
                                          "s2", "s20", "s4", "s5", "s7", "t" };
    static const char *const prefixes[] = { "s", "s", "s", "s", "s1", "s1\xFF", "s2", "s5" };
    struct random random = { 7 };
    for (int round = 0; round < 150; round++) {
        struct dorsal_scan scan = { 0 };
        scan.start_row = dorsal_text(bounds[random_below(&random, COUNT_OF(bounds))]);
        scan.stop_row = dorsal_text(bounds[random_below(&random, COUNT_OF(bounds))]);
        scan.prefix = dorsal_text(prefixes[random_below(&random, COUNT_OF(prefixes))]);
        scan.excludes_start_row = random_below(&random, 2);
        scan.includes_stop_row = random_below(&random, 2);
        scan.is_reversed = random_below(&random, 2);
        scan.limit = random_below(&random, 2) ? 0 : random_below(&random, 8);
        scan.rows_per_call = random_below(&random, 3);
        scan.bytes_per_call = random_below(&random, 2); /* At 1, rows come a cell at a time. */

        char expected[COUNT_OF(keys) + 1] = "";
        for (size_t i = 0, count = 0; i < COUNT_OF(keys) && (scan.limit == 0 || count < scan.limit);
             i++) {
            const size_t index = scan.is_reversed ? COUNT_OF(keys) - 1 - i : i;
            if (is_within(&scan, keys[index]))
                expected[count++] = (char)('0' + index);
        }
        const char *found = scan_indexes(&scan, 3);
        if (strcmp(found, expected) != 0)
            fail_msg("round %d found rows %s, not %s", round, found, expected);
    }
}

TEST(a_filter_selects_from_the_whole_table_in_either_direction)
{
    struct dorsal_scan scan = {
        .query.filter = "RowFilter(=, 'regexstring:^s[0267]$') AND QualifierFilter(=, 'binary:c')"
    };
    assert_string_equal(scan_indexes(&scan, 1), "0478");
    scan.is_reversed = true;
    assert_string_equal(scan_indexes(&scan, 1), "8740");
}

TEST(a_raw_scan_returns_markers)
{
    put_text(table, "raw", "a", "1");
    const struct dorsal_cell column = CELL("f", "a", "");
    succeeds(dorsal_mutate(
        table,
        &(struct dorsal_mutation){
            .kind = DORSAL_DELETE, .row = BYTES("raw"), .cells = &column, .cell_count = 1 },
        NULL, &error));
    const struct dorsal_scan scan = { .prefix = BYTES("raw"),
                                      .is_raw = true,
                                      .query.versions = DORSAL_ALL_VERSIONS };
    struct dorsal_scanner *scanner = dorsal_scanner_open(table, &scan, &error);
    const struct dorsal_row *row;
    succeeds(dorsal_scanner_next(scanner, &row, &error) && row != NULL);
    assert_string_equal(text_of_row(row), "f:a= f:a=1");
    assert_int_equal(row->cells[0].type, DORSAL_CELL_DELETE_COLUMN);
    assert_int_equal(row->cells[1].type, DORSAL_CELL_VALUE);
    dorsal_scanner_close(scanner);
}

TEST(a_scan_of_a_missing_family_fails_at_its_first_row)
{
    const struct dorsal_column column = { .family = BYTES("nope"), .is_whole_family = true };
    struct dorsal_scanner *scanner = dorsal_scanner_open(
        table, &(struct dorsal_scan){ .query = { .columns = &column, .column_count = 1 } }, &error);
    const struct dorsal_row *row;
    fails_with(dorsal_scanner_next(scanner, &row, &error), DORSAL_ERROR_NOT_FOUND);
    fails_with(dorsal_scanner_next(scanner, &row, &error), DORSAL_ERROR_NOT_FOUND);
    dorsal_scanner_close(scanner);
    dorsal_scanner_close(dorsal_scanner_open(table, NULL, &error));
}

struct tally {
    size_t rows_wanted;
    size_t rows;
    size_t ends;
};

static bool count_row(void *context, const struct dorsal_row *row,
                      const struct dorsal_error *failure)
{
    struct tally *tally = context;
    assert_true(failure == NULL && tally->ends == 0);
    tally->rows += row != NULL;
    tally->ends += row == NULL;
    return tally->rows < tally->rows_wanted;
}

TEST(an_asynchronous_scan_runs_to_its_end_or_stops_when_told)
{
    const struct dorsal_scan scan = { .start_row = BYTES("s0"),
                                      .stop_row = BYTES("s9"),
                                      .rows_per_call = 2 };
    struct dorsal_queue *queue = dorsal_queue_open(&error);
    struct tally all = { .rows_wanted = SIZE_MAX };
    struct tally three = { .rows_wanted = 3 };
    succeeds(dorsal_scan_async(queue, table, &scan, count_row, &all, &error));
    succeeds(dorsal_scan_async(queue, table, &scan, count_row, &three, &error));
    dorsal_queue_close(queue);
    assert_true(all.rows == COUNT_OF(keys) && all.ends == 1);
    assert_true(three.rows == 3 && three.ends == 1);
}

int run_scan_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scans_with_random_bounds_return_the_rows_within_them),
        cmocka_unit_test(a_filter_selects_from_the_whole_table_in_either_direction),
        cmocka_unit_test(a_raw_scan_returns_markers),
        cmocka_unit_test(a_scan_of_a_missing_family_fails_at_its_first_row),
        cmocka_unit_test(an_asynchronous_scan_runs_to_its_end_or_stops_when_told),
    };
    return cmocka_run_group_tests(tests, fill, NULL);
}
