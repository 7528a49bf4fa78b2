#include "tools/dorsal-bench/dataset.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/unit.h"

#define ROOM_BYTES 128

static const struct dataset dataset = { .row_count = 10, .value_bytes = 100 };

static void assert_refused(const struct cell *cell, size_t cell_count, const char *reason)
{
    uint8_t room[ROOM_BYTES];
    struct error error;
    assert_false(dataset_check(&dataset, dataset_hash(1), cell, cell_count, room, &error));
    assert_error(&error, ERROR_IO, reason);
}

TEST(key_is_the_hash_in_hex)
{
    for (uint32_t row = 0; row < 1000; row++) {
        uint8_t key[DATASET_KEY_BYTES];
        char expected[DATASET_KEY_BYTES + 1];
        snprintf(expected, sizeof expected, "%016" PRIx64, dataset_hash(row));
        assert_span_equal(dataset_key(dataset_hash(row), key), span_of_text(expected));
    }
}

TEST(sorted_hashes_are_those_of_all_rows_in_rising_order)
{
    const struct dataset many = { .row_count = 100000 };
    uint64_t *hashes = dataset_sorted_hashes(&many);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < many.row_count; i++) {
        assert_true(i == 0 || hashes[i - 1] < hashes[i]);
        sum += hashes[i] - dataset_hash(i);
    }
    assert_int_equal(sum, 0);
    free(hashes);
}

TEST(check_accepts_the_rows_own_cell_and_only_once)
{
    uint8_t rooms[2][ROOM_BYTES];
    struct error error;
    const struct cell cell = dataset_cell(&dataset, dataset_hash(1), rooms[0]);
    assert_true(dataset_check(&dataset, dataset_hash(1), &cell, 1, rooms[1], &error));
    assert_refused(&cell, 0, "is missing");
    assert_refused(&cell, 2, "has 2 cells");
}

TEST(check_refuses_a_foreign_cell)
{
    uint8_t room[ROOM_BYTES];
    const struct cell own = dataset_cell(&dataset, dataset_hash(1), room);
    struct cell foreign[] = { own, own, own, own };
    foreign[0].row.len--;
    foreign[1].family = SPAN_LITERAL("g");
    foreign[2].qualifier = SPAN_LITERAL("");
    foreign[3].type = CELL_DELETE_COLUMN;
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        assert_refused(&foreign[i], 1, "foreign cell");
}

TEST(check_refuses_a_damaged_or_cut_value_and_that_of_another_row)
{
    uint8_t rooms[2][ROOM_BYTES];
    struct cell cell = dataset_cell(&dataset, dataset_hash(1), rooms[0]);
    for (size_t i = 0; i < cell.value.len; i++) {
        rooms[0][DATASET_KEY_BYTES + i] ^= 1;
        assert_refused(&cell, 1, "wrong value");
        rooms[0][DATASET_KEY_BYTES + i] ^= 1;
    }
    cell.value.len--;
    assert_refused(&cell, 1, "wrong value");
    cell.value = dataset_cell(&dataset, dataset_hash(2), rooms[1]).value;
    assert_refused(&cell, 1, "wrong value");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(key_is_the_hash_in_hex),
        cmocka_unit_test(sorted_hashes_are_those_of_all_rows_in_rising_order),
        cmocka_unit_test(check_accepts_the_rows_own_cell_and_only_once),
        cmocka_unit_test(check_refuses_a_foreign_cell),
        cmocka_unit_test(check_refuses_a_damaged_or_cut_value_and_that_of_another_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
