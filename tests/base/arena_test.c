#include "base/arena.h"

#include "base/random.h"
#include "tests/support/unit.h"

TEST(allocations_are_aligned_and_never_overlap_or_move)
{
    struct random random = { 1 };
    struct arena arena = { 0 };
    struct span pieces[250];
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        const size_t bytes = i == 100 ? 5 * MIB : random_below(&random, 1U << i % 16);
        void *piece = arena_alloc(&arena, bytes);
        require(piece != NULL && (uintptr_t)piece % ARENA_ALIGNMENT == 0);
        pieces[i] = span_of(memset(piece, (int)i, bytes), bytes);
    }
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        for (size_t j = 0; j < pieces[i].len; j++)
            require(pieces[i].ptr[j] == i);
    }
    arena_release(&arena);
    assert_int_equal(arena.block_bytes, 0);
}

TEST(the_callers_storage_is_used_first)
{
    uint64_t storage[8];
    struct arena arena = arena_on(storage, sizeof storage);
    assert_ptr_equal(arena_alloc(&arena, 20), storage);
    assert_ptr_equal(arena_alloc(&arena, 8), &storage[3]);
    assert_int_equal(arena.block_bytes, 0);
    arena_alloc(&arena, 40);
    assert_int_not_equal(arena.block_bytes, 0);
    arena_release(&arena);
}

TEST(new_objects_are_zeroed_in_reused_memory)
{
    struct arena arena = { 0 };
    memset(arena_alloc(&arena, 100), 0xff, 100);
    arena_release(&arena);
    assert_memory_equal(ARENA_NEW(&arena, uint32_t, 25), (uint32_t[25]){ 0 }, 100);
    arena_release(&arena);
}

TEST(formatted_text_has_any_length)
{
    struct arena arena = { 0 };
    const char *text = arena_format(&arena, "%20000s|%d", "x", 42);
    assert_string_equal(text + 19999, "x|42");
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_are_aligned_and_never_overlap_or_move),
        cmocka_unit_test(the_callers_storage_is_used_first),
        cmocka_unit_test(new_objects_are_zeroed_in_reused_memory),
        cmocka_unit_test(formatted_text_has_any_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
