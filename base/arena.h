/*
 * An arena hands out memory that is all released together. It has one user at
 * a time, and may move between threads with whatever it belongs to. A zeroed
 * arena is empty and ready.
 */
#ifndef DORSAL_ARENA_H
#define DORSAL_ARENA_H

#include "base/macros.h"
#include "base/memory.h"
#include "base/span.h"

#define ARENA_ALIGNMENT 8

struct arena {
    uint8_t *next;
    size_t free_bytes;
    struct arena_block *blocks;
    size_t block_bytes; /* Of all blocks together. */
};

/* An arena that first uses up the caller's aligned storage. */
static inline struct arena arena_on(void *storage, size_t bytes)
{
    return (struct arena){ .next = storage, .free_bytes = bytes };
}

void arena_grow(struct arena *arena, size_t bytes);

/* Not zeroed. */
static inline void *arena_alloc(struct arena *arena, size_t bytes)
{
    bytes = align_up(bytes, ARENA_ALIGNMENT);
    if (bytes >= arena->free_bytes)
        arena_grow(arena, bytes);
    uint8_t *memory = arena->next;
    arena->next += bytes;
    arena->free_bytes -= bytes;
    return memory;
}

static inline void *arena_alloc_zeroed(struct arena *arena, size_t bytes)
{
    return memset(arena_alloc(arena, bytes), 0, bytes);
}

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc_zeroed(arena, sizeof(type) * (count)))

static inline struct span arena_copy(struct arena *arena, struct span bytes)
{
    uint8_t *copy = arena_alloc(arena, bytes.len);
    span_put(copy, bytes);
    return span_of(copy, bytes.len);
}

/* The first key after all that start with the prefix. Empty if there is none. */
static inline struct span arena_prefix_successor(struct arena *arena, struct span prefix)
{
    while (prefix.len > 0 && prefix.ptr[prefix.len - 1] == UINT8_MAX)
        prefix.len--;
    uint8_t *successor = arena_alloc(arena, prefix.len);
    span_put(successor, prefix);
    if (prefix.len > 0)
        successor[prefix.len - 1]++;
    return span_of(successor, prefix.len);
}

NEVER_NULL PRINTF_LIKE(2) char *arena_format(struct arena *arena, const char *format, ...);

/* Frees all that was handed out, and leaves the arena empty. */
void arena_release(struct arena *arena);

#endif
