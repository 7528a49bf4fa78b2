#include "base/block_pool.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"

enum {
    SMALLEST_SHIFT = 10, /* 1 KiB */
    LARGEST_SHIFT = 22,  /* 4 MiB; larger blocks go straight back to malloc. */
    SIZE_CLASSES = LARGEST_SHIFT - SMALLEST_SHIFT + 1,
};

#ifdef __SANITIZE_ADDRESS__
#define SPARE_BYTES_PER_CLASS_MAX 0 /* Reuse would hide a use after release. */
#else
#define SPARE_BYTES_PER_CLASS_MAX (8 * MIB)
#endif

#define TRIM_PERIOD_NS NS_PER_SECOND
#define KEPT_BYTES_PER_CLOCK_READING (256 * KIB)

/* At link time. Most sizes are constants, and a Get takes and releases four blocks. */
#define INLINED_IN_CALLERS __attribute__((always_inline)) inline

struct spare_block {
    struct spare_block *next;
};

static _Thread_local struct size_class {
    struct spare_block *first;
    size_t spare_bytes;
    size_t unneeded_bytes; /* The least that spare_bytes has been since the last trim. */
} size_classes[SIZE_CLASSES];

static _Thread_local size_t kept_bytes; /* Since the clock was last read. */
static _Thread_local uint64_t next_trim_ns;

static pthread_key_t thread_end_key;
static _Thread_local bool drains_at_thread_end;

static unsigned shift_for(size_t bytes)
{
    return bytes <= (1U << SMALLEST_SHIFT) ? SMALLEST_SHIFT
                                           : 64 - (unsigned)__builtin_clzl(bytes - 1);
}

INLINED_IN_CALLERS void *block_pool_take(size_t *bytes)
{
    const unsigned shift = shift_for(*bytes);
    if (shift <= LARGEST_SHIFT) {
        *bytes = (size_t)1 << shift;
        struct size_class *size_class = &size_classes[shift - SMALLEST_SHIFT];
        struct spare_block *block = size_class->first;
        if (block != NULL) {
            size_class->first = block->next;
            size_class->spare_bytes -= *bytes;
            size_class->unneeded_bytes = MIN(size_class->unneeded_bytes, size_class->spare_bytes);
            return block;
        }
    }
    return memory_resize(NULL, *bytes, 1);
}

static void shrink_to(unsigned shift, size_t spare_bytes)
{
    struct size_class *size_class = &size_classes[shift - SMALLEST_SHIFT];
    for (; size_class->spare_bytes > spare_bytes; size_class->spare_bytes -= (size_t)1 << shift) {
        struct spare_block *block = size_class->first;
        size_class->first = block->next;
        free(block);
    }
    size_class->unneeded_bytes = size_class->spare_bytes;
}

static __attribute__((noinline)) void trim_if_due(void)
{
    kept_bytes = 0;
    const uint64_t now_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE);
    if (now_ns < next_trim_ns)
        return;
    next_trim_ns = now_ns + TRIM_PERIOD_NS;
    block_pool_trim();
}

static void thread_ended(void *unused)
{
    (void)unused;
    drains_at_thread_end = false;
    block_pool_drain();
}

static void make_thread_end_key(void)
{
    if (pthread_key_create(&thread_end_key, thread_ended) != 0)
        log_fatal("out of keys for thread-specific data");
}

/* Libraries start threads too: one for each HTTP connection, and each reader of the stats. */
static __attribute__((noinline)) void drain_at_thread_end(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_thread_end_key);
    drains_at_thread_end = pthread_setspecific(thread_end_key, size_classes) == 0;
}

INLINED_IN_CALLERS void block_pool_release(void *block, size_t bytes)
{
    const unsigned shift = shift_for(bytes);
    if (shift <= LARGEST_SHIFT) {
        bytes = (size_t)1 << shift;
        struct size_class *size_class = &size_classes[shift - SMALLEST_SHIFT];
        if (size_class->spare_bytes + bytes <= SPARE_BYTES_PER_CLASS_MAX) {
            struct spare_block *spare = block;
            spare->next = size_class->first;
            size_class->first = spare;
            size_class->spare_bytes += bytes;
            if (!drains_at_thread_end)
                drain_at_thread_end();
            kept_bytes += bytes;
            if (kept_bytes >= KEPT_BYTES_PER_CLOCK_READING)
                trim_if_due();
            return;
        }
    }
    free(block);
}

size_t block_pool_trim(void)
{
    size_t freed_bytes = 0;
    for (unsigned shift = SMALLEST_SHIFT; shift <= LARGEST_SHIFT; shift++) {
        const struct size_class *size_class = &size_classes[shift - SMALLEST_SHIFT];
        freed_bytes += size_class->unneeded_bytes;
        shrink_to(shift, size_class->spare_bytes - size_class->unneeded_bytes);
    }
    return freed_bytes;
}

void block_pool_drain(void)
{
    for (unsigned shift = SMALLEST_SHIFT; shift <= LARGEST_SHIFT; shift++)
        shrink_to(shift, 0);
}
