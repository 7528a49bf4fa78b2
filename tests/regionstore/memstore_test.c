#include "tests/support/unit.h"

#include <pthread.h>
#include <stdio.h>

#include "base/rcu.h"
#include "regionstore/memstore/memstore.h"
#include "regionstore/memstore/spare_pages.h"
#include "regionstore/row_key.h"

#define KEY_BYTES_MAX 24
#define ROW_COUNT 6000

struct key {
    size_t length;
    uint8_t bytes[KEY_BYTES_MAX];
};

static struct memory_budget budget = { .limit_bytes = GIB };

static struct span key_span(const struct key *key)
{
    return span_of(key->bytes, key->length);
}

/* Few letters, with zero and the comma among them, give long shared prefixes and tied heads. */
static struct key random_key(struct random *random)
{
    static const uint8_t letters[] = { 0, ' ', ',', 'a', 0xff };
    struct key key = { .length = 1 + random_below(random, KEY_BYTES_MAX) };
    const size_t fixed_bytes = random_below(random, 2) * 9;
    for (size_t i = 0; i < key.length; i++)
        key.bytes[i] = i < fixed_bytes ? 'a' : letters[random_below(random, sizeof letters)];
    return key;
}

static int compare_keys(const void *a, const void *b, void *is_meta)
{
    return row_compare(*(bool *)is_meta, key_span(a), key_span(b));
}

static struct memstore_row *claim(struct memstore *memstore, struct span key)
{
    return memstore_claim_row(memstore, key, row_hash(key));
}

static const struct memstore_row *find(const struct memstore *memstore, struct span key)
{
    return row_table_find(&memstore->rows_by_hash, key, row_hash(key));
}

static void destroy(struct memstore *memstore)
{
    memstore_destroy(memstore);
    rcu_await_reclaimed();
    assert_int_equal(memory_budget_used(&budget), 0);
}

static void check_cursor(const struct memstore *memstore, const struct key *sorted, size_t count,
                         struct span start, bool includes_start, bool is_reversed, size_t steps)
{
    struct row_cursor cursor;
    row_cursor_open(&cursor, &memstore->rows_in_order, start, includes_start, is_reversed);
    for (size_t i = 0; i < count && steps > 0; i++) {
        const struct span key = key_span(&sorted[is_reversed ? count - 1 - i : i]);
        const int order = row_compare(memstore->rows_in_order.is_meta, key, start);
        if (start.len > 0 && (order == 0 ? !includes_start : (order > 0) == is_reversed))
            continue;
        const struct memstore_row *row = row_cursor_next(&cursor);
        require(row != NULL);
        assert_span_equal(memstore_row_key(row), key);
        steps--;
    }
    if (steps > 0)
        assert_null(row_cursor_next(&cursor));
}

static void check_against_sorted_keys(uint64_t seed, bool is_meta)
{
    print_message("seed %llu\n", (unsigned long long)seed);
    struct random random = { seed };
    struct memstore *memstore = memstore_create(&budget, is_meta);
    static struct key keys[ROW_COUNT];
    for (size_t count = 0; count < ROW_COUNT;) {
        keys[count] = random_key(&random);
        const struct memstore_row *before = find(memstore, key_span(&keys[count]));
        const struct memstore_row *claimed = claim(memstore, key_span(&keys[count]));
        assert_true(before == NULL || before == claimed);
        count += before == NULL;
    }
    qsort_r(keys, ROW_COUNT, sizeof *keys, compare_keys, &is_meta);

    for (size_t i = 0; i < ROW_COUNT; i++)
        assert_non_null(find(memstore, key_span(&keys[i])));
    check_cursor(memstore, keys, ROW_COUNT, SPAN_LITERAL(""), true, false, SIZE_MAX);
    check_cursor(memstore, keys, ROW_COUNT, SPAN_LITERAL(""), true, true, SIZE_MAX);
    for (unsigned i = 0; i < 600; i++) {
        const struct key start =
            i % 3 ? keys[random_below(&random, ROW_COUNT)] : random_key(&random);
        check_cursor(memstore, keys, ROW_COUNT, key_span(&start), i & 1, i & 2, 70);
    }
    destroy(memstore);
}

TEST(cursors_agree_with_a_sorted_array)
{
    for (uint64_t seed = 1; seed <= 3; seed++)
        check_against_sorted_keys(seed, false);
}

TEST(cursors_follow_the_order_of_meta)
{
    check_against_sorted_keys(4, true);
}

TEST(meta_rows_sort_by_table_then_start_key_then_id)
{
    static const char *const ascending[] = { "t",     "t,,1",   "t,,99",  "t,\x01,1",
                                             "t,a,9", "t,a ,1", "t,a,,1", "t,a,b,1",
                                             "t,b,1", "t ,,",   "t-1",    "t-1,,1" };
    for (size_t i = 0; i < COUNT_OF(ascending); i++) {
        for (size_t j = 0; j < COUNT_OF(ascending); j++) {
            const int order =
                meta_row_compare(span_of_text(ascending[i]), span_of_text(ascending[j]));
            assert_int_equal((order > 0) - (order < 0), (i > j) - (i < j));
        }
    }
}

TEST(a_wide_row_keeps_its_cells_in_order_and_finds_each)
{
    enum {
        COLUMNS = 5000
    };
    struct memstore *memstore = memstore_create(&budget, false);
    struct memstore_row *row = claim(memstore, SPAN_LITERAL("wide"));
    uint8_t qualifier[4];
    for (uint32_t i = 0; i < 2 * COLUMNS; i++) {
        put_be32(qualifier, i * 2999 % COLUMNS);
        const struct cell cell = { .qualifier = span_of(qualifier, 4),
                                   .timestamp = i / COLUMNS,
                                   .type = CELL_PUT };
        memstore_add(memstore, row, &cell, 0, i);
    }
    const struct memstore_cell *cell = cell_link_follow(&row->first);
    for (uint32_t i = 0; i < 2 * COLUMNS; i++, cell = cell_link_follow(&cell->next[0])) {
        put_be32(qualifier, i / 2);
        require(cell != NULL);
        assert_span_equal(memstore_cell_qualifier(cell), span_of(qualifier, 4));
        assert_int_equal(cell->timestamp, 1 - i % 2);
        const struct cell_position start = column_start(span_of(qualifier, 4));
        assert_true(i % 2 == 1 || memstore_row_seek(row, 0, &start) == cell);
    }
    assert_null(cell);
    destroy(memstore);
}

enum {
    CONCURRENT_ROWS = 60000,
    ROW_STRIDE = 7919
};

struct race {
    struct memstore *memstore;
    _Atomic uint32_t inserted_count;
};

static struct key numbered_key(uint32_t insertion)
{
    struct key key;
    key.length = (size_t)sprintf((char *)key.bytes, "row%08u",
                                 (unsigned)((uint64_t)insertion * ROW_STRIDE % CONCURRENT_ROWS));
    return key;
}

static void *insert_all(void *argument)
{
    struct race *race = argument;
    for (uint32_t i = 0; i < CONCURRENT_ROWS; i++) {
        const struct key key = numbered_key(i);
        claim(race->memstore, key_span(&key));
        atomic_store(&race->inserted_count, i + 1);
    }
    return NULL;
}

TEST(a_reader_misses_no_row_while_the_writer_splits_and_grows)
{
    struct race race = { .memstore = memstore_create(&budget, false) };
    struct random random = { 5 };
    pthread_t writer;
    pthread_create(&writer, NULL, insert_all, &race);
    rcu_reader_register();
    for (uint32_t count = 0; count < CONCURRENT_ROWS; rcu_reader_quiescent()) {
        count = atomic_load(&race.inserted_count);
        if (count == 0)
            continue;
        const struct key key = numbered_key(random_below(&random, count));
        const bool is_reversed = count & 1;
        struct row_cursor cursor;
        row_cursor_open(&cursor, &race.memstore->rows_in_order, key_span(&key), true, is_reversed);
        const struct memstore_row *row = row_cursor_next(&cursor);
        require(row != NULL && row == find(race.memstore, key_span(&key)));
        const struct memstore_row *next;
        for (unsigned i = 0; i < 40 && (next = row_cursor_next(&cursor)) != NULL; i++, row = next) {
            const int order = span_compare(memstore_row_key(row), memstore_row_key(next));
            assert_true(is_reversed ? order > 0 : order < 0);
        }
    }
    rcu_reader_unregister();
    pthread_join(writer, NULL);
    destroy(race.memstore);
}

TEST(huge_pages_are_used_again_zeroed_and_kept_only_within_the_budget_and_for_a_while)
{
    struct memory_budget small = { .limit_bytes = 4 * HUGE_PAGE_BYTES,
                                   .spares = spare_pages_create() };
    uint8_t *pages[3];
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        pages[i] = memset(budgeted_alloc(&small, HUGE_PAGE_BYTES), 0xff, HUGE_PAGE_BYTES);
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        budgeted_free(&small, pages[i], HUGE_PAGE_BYTES);
    assert_int_equal(spare_pages_bytes(small.spares), 3 * HUGE_PAGE_BYTES);

    void *other = budgeted_alloc(&small, HUGE_PAGE_BYTES + 1);
    assert_int_equal(spare_pages_bytes(small.spares), 2 * HUGE_PAGE_BYTES);
    budgeted_free(&small, other, HUGE_PAGE_BYTES + 1);

    spare_pages_shed_unused(small.spares);
    uint8_t *again = budgeted_alloc(&small, HUGE_PAGE_BYTES);
    assert_ptr_equal(again, pages[1]);
    assert_true(again[0] == 0 && memcmp(again, again + 1, HUGE_PAGE_BYTES - 1) == 0);
    budgeted_free(&small, again, HUGE_PAGE_BYTES);
    spare_pages_shed_unused(small.spares);
    assert_int_equal(spare_pages_bytes(small.spares), HUGE_PAGE_BYTES);
    spare_pages_shed_unused(small.spares);
    assert_int_equal(spare_pages_bytes(small.spares), 0);
    spare_pages_destroy(small.spares);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cursors_agree_with_a_sorted_array),
        cmocka_unit_test(cursors_follow_the_order_of_meta),
        cmocka_unit_test(meta_rows_sort_by_table_then_start_key_then_id),
        cmocka_unit_test(a_wide_row_keeps_its_cells_in_order_and_finds_each),
        cmocka_unit_test(a_reader_misses_no_row_while_the_writer_splits_and_grows),
        cmocka_unit_test(
            huge_pages_are_used_again_zeroed_and_kept_only_within_the_budget_and_for_a_while),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
