#include "base/buffer.h"

#include "base/random.h"
#include "tests/support/unit.h"

/* The buffer always holds one stretch of an endless pattern. */
static uint8_t byte_at(size_t position)
{
    return (uint8_t)(position % 251);
}

static bool holds(const struct buffer *buffer, size_t front, size_t back)
{
    const struct span bytes = buffer_span(buffer);
    for (size_t i = 0; i < bytes.len; i++) {
        if (bytes.ptr[i] != byte_at(front + i))
            return false;
    }
    return bytes.len == back - front;
}

static bool behaves_as_a_queue(struct random *random, struct buffer *buffer)
{
    size_t front = 0;
    size_t back = 0;
    for (int step = 0; step < 200 && holds(buffer, front, back); step++) {
        const size_t bytes = random_below(random, 1U << random_below(random, 14));
        const uint32_t choice = random_below(random, 5);
        if (choice < 2) {
            uint8_t *out = buffer_reserve(buffer, bytes + choice * 100);
            for (size_t i = 0; i < bytes; i++)
                *out++ = byte_at(back++);
            buffer_commit(buffer, out);
        } else if (choice < 4) {
            buffer_consume(buffer, MIN(bytes, back - front));
            front = MIN(front + bytes, back);
        } else {
            back = MIN(front + bytes, back);
            buffer_truncate(buffer, back - front);
        }
    }
    return holds(buffer, front, back);
}

TEST(a_buffer_is_a_queue_of_bytes)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct buffer buffer = { 0 };
        if (!behaves_as_a_queue(&(struct random){ seed }, &buffer))
            fail_msg("seed %lu", seed);
        buffer_release(&buffer);
    }
}

TEST(bytes_that_pass_through_do_not_grow_it)
{
    struct buffer buffer = { 0 };
    buffer_append(&buffer, SPAN_LITERAL("0123456789"));
    for (int i = 0; i < 100000; i++) {
        buffer_append(&buffer, SPAN_LITERAL("0123456789"));
        buffer_consume(&buffer, 10);
    }
    assert_in_range(buffer.capacity, 10, 4 * KIB);
    buffer_consume(&buffer, 10);
    assert_null(buffer.block);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_is_a_queue_of_bytes),
        cmocka_unit_test(bytes_that_pass_through_do_not_grow_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
