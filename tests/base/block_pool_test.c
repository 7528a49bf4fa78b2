#include "base/block_pool.h"

#include <malloc.h>
#include <pthread.h>

#include "tests/support/unit.h"

#define BLOCK_BYTES (4 * KIB)

#ifdef __SANITIZE_ADDRESS__
#define KEPT(bytes) 0
#else
#define KEPT(bytes) (bytes)
#endif

static void use_at_once(size_t count, size_t bytes)
{
    void *blocks[8];
    for (size_t i = 0; i < count; i++)
        blocks[i] = block_pool_take(&bytes);
    for (size_t i = 0; i < count; i++)
        block_pool_release(blocks[i], bytes);
}

TEST(a_trim_frees_only_what_was_not_needed_since_the_last)
{
    use_at_once(8, BLOCK_BYTES);
    assert_int_equal(block_pool_trim(), 0);
    use_at_once(3, BLOCK_BYTES);
    assert_int_equal(block_pool_trim(), KEPT(5 * BLOCK_BYTES));
    use_at_once(3, BLOCK_BYTES);
    assert_int_equal(block_pool_trim(), 0);
    assert_int_equal(block_pool_trim(), KEPT(3 * BLOCK_BYTES));
}

TEST(a_thread_at_work_gives_up_a_past_peak_by_itself)
{
    use_at_once(8, BLOCK_BYTES);
    assert_int_equal(block_pool_trim(), 0);
    use_at_once(1, MIB); /* The first time that it has kept enough to look at the clock. */
    assert_int_equal(block_pool_trim(), KEPT(MIB));
}

static void *use_a_large_block(void *unused)
{
    use_at_once(1, 2 * MIB);
    return unused;
}

static size_t heap_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

TEST(a_thread_that_ends_leaves_no_spares_behind)
{
    const size_t bytes_before = heap_bytes();
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, use_a_large_block, NULL), 0);
    pthread_join(thread, NULL);
    assert_true(heap_bytes() < bytes_before + MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trim_frees_only_what_was_not_needed_since_the_last),
        cmocka_unit_test(a_thread_at_work_gives_up_a_past_peak_by_itself),
        cmocka_unit_test(a_thread_that_ends_leaves_no_spares_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
