#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/block_pool.h"

#define FIRST_BLOCK_BYTES (4 * KIB)
#define DOUBLING_BYTES_MAX MIB

struct arena_block {
    struct arena_block *older;
    size_t bytes;
};

void arena_grow(struct arena *arena, size_t bytes)
{
    const size_t usual_bytes = MIN(MAX(arena->block_bytes, FIRST_BLOCK_BYTES), DOUBLING_BYTES_MAX);
    size_t block_bytes = MAX(sizeof(struct arena_block) + bytes, usual_bytes);
    struct arena_block *block = block_pool_take(&block_bytes);
    *block = (struct arena_block){ .older = arena->blocks, .bytes = block_bytes };
    arena->blocks = block;
    arena->block_bytes += block_bytes;
    arena->next = (uint8_t *)(block + 1);
    arena->free_bytes = block_bytes - sizeof *block;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_alloc(arena, bytes);
    va_start(arguments, format);
    vsnprintf(text, bytes, format, arguments);
    va_end(arguments);
    return text;
}

void arena_release(struct arena *arena)
{
    struct arena_block *block = arena->blocks;
    *arena = (struct arena){ 0 };
    while (block != NULL) {
        struct arena_block *older = block->older;
        block_pool_release(block, block->bytes);
        block = older;
    }
}
