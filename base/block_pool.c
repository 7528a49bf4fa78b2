#include "base/block_pool.h"

#include <stdlib.h>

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

struct spare_block {
    struct spare_block *next;
};

static _Thread_local struct size_class {
    struct spare_block *first;
    size_t spare_bytes;
} size_classes[SIZE_CLASSES];

static unsigned shift_for(size_t bytes)
{
    return bytes <= (1U << SMALLEST_SHIFT) ? SMALLEST_SHIFT
                                           : 64 - (unsigned)__builtin_clzl(bytes - 1);
}

void *block_pool_take(size_t *bytes)
{
    const unsigned shift = shift_for(*bytes);
    if (shift <= LARGEST_SHIFT) {
        *bytes = (size_t)1 << shift;
        struct size_class *size_class = &size_classes[shift - SMALLEST_SHIFT];
        struct spare_block *block = size_class->first;
        if (block != NULL) {
            size_class->first = block->next;
            size_class->spare_bytes -= *bytes;
            return block;
        }
    }
    return memory_resize(NULL, *bytes, 1);
}

void block_pool_release(void *block, size_t bytes)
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
            return;
        }
    }
    free(block);
}

void block_pool_drain(void)
{
    for (struct size_class *each = size_classes; each < size_classes + SIZE_CLASSES; each++) {
        while (each->first != NULL) {
            struct spare_block *block = each->first;
            each->first = block->next;
            free(block);
        }
        each->spare_bytes = 0;
    }
}
