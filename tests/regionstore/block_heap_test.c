#include "regionstore/cache/block_heap.h"

#include "base/memory.h"
#include "base/random.h"
#include "tests/support/unit.h"

#define HEAP_BYTES (4 * MIB)

struct held {
    uint8_t *memory;
    size_t bytes;
};

static void check_and_give_back(struct block_heap *heap, struct held *held, uint8_t filling)
{
    if (held->memory == NULL)
        return;
    assert_int_equal(held->memory[0], filling);
    assert_int_equal(memcmp(held->memory, held->memory + 1, held->bytes - 1), 0);
    block_heap_give_back(heap, held->memory);
    held->memory = NULL;
}

TEST(pieces_never_overlap_and_join_into_the_whole_again)
{
    struct block_heap *heap = block_heap_create(HEAP_BYTES);
    struct held pieces[256] = { 0 };
    struct random random = { 1 };
    unsigned refusal_count = 0;
    for (unsigned step = 0; step < 20000; step++) {
        const uint8_t index = (uint8_t)random_next(&random);
        struct held *held = &pieces[index];
        check_and_give_back(heap, held, index);
        held->bytes = 1 + random_below(&random, 2U << random_below(&random, 18));
        held->memory = block_heap_take(heap, held->bytes);
        assert_int_equal((uintptr_t)held->memory % CACHE_LINE_BYTES, 0);
        if (held->memory != NULL)
            memset(held->memory, index, held->bytes);
        else
            refusal_count++;
    }
    assert_in_range(refusal_count, 1, 2000);
    for (size_t index = 0; index < COUNT_OF(pieces); index++)
        check_and_give_back(heap, &pieces[index], (uint8_t)index);
    assert_null(block_heap_take(heap, HEAP_BYTES));
    assert_non_null(block_heap_take(heap, HEAP_BYTES - HEAP_BYTES / 128));
    block_heap_destroy(heap);
}

TEST(a_freed_piece_is_used_before_untouched_memory)
{
    struct block_heap *heap = block_heap_create(HEAP_BYTES);
    void *first = block_heap_take(heap, 69000);
    assert_non_null(block_heap_take(heap, 69000));
    block_heap_give_back(heap, first);
    assert_ptr_equal(block_heap_take(heap, 69100), first);
    block_heap_destroy(heap);
}

TEST(rounding_costs_a_sixty_fourth_and_two_lines_at_most)
{
    for (size_t bytes = 1; bytes < GIB; bytes += 1 + bytes / 7)
        assert_in_range(block_heap_cost(bytes), bytes, bytes + bytes / 64 + 2 * CACHE_LINE_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_never_overlap_and_join_into_the_whole_again),
        cmocka_unit_test(a_freed_piece_is_used_before_untouched_memory),
        cmocka_unit_test(rounding_costs_a_sixty_fourth_and_two_lines_at_most),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
