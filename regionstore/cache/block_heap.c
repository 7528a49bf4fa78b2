/*
 * Pieces lie end to end, each after a header, and no two free ones are neighbours. Sizes come in
 * classes, 64 to each doubling. A request is rounded up to a class, so that blocks of nearly one
 * size take each other's places, and a free piece is listed under the largest class that it holds.
 * The header is not rounded with it, which spreads equal pieces over the processor's cache sets.
 */
#include "regionstore/cache/block_heap.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/memory.h"

#define UNIT_BYTES CACHE_LINE_BYTES
#define STEP_BITS 6
#define WORD_BITS 64
#define CLASS_COUNT ((WORD_BITS - STEP_BITS) << STEP_BITS)

struct piece {
    alignas(UNIT_BYTES) size_t units; /* This header is one of them. */
    struct piece *before;
    bool is_free;
    LIST_ENTRY(piece) link;
    struct piece *next_returned;
};

struct block_heap {
    struct piece *first;
    struct piece *end;
    struct piece *used_end; /* Nothing from here on was ever taken. */
    uint64_t stocked_classes[CLASS_COUNT / WORD_BITS];
    LIST_HEAD(, piece) free_pieces[CLASS_COUNT];
    _Atomic(struct piece *) returned; /* Not yet marked free. */
};

static unsigned step_shift(size_t units)
{
    return (unsigned)MAX(WORD_BITS - 1 - __builtin_clzll(units | 1) - STEP_BITS, 0);
}

static size_t class_of(size_t units)
{
    const unsigned shift = step_shift(units - 1);
    return ((size_t)shift << STEP_BITS) + ((units - 1) >> shift);
}

static size_t units_for(size_t bytes)
{
    const size_t units = align_up(bytes, UNIT_BYTES) / UNIT_BYTES;
    return 1 + align_up(units, (size_t)1 << step_shift(units));
}

size_t block_heap_cost(size_t bytes)
{
    return units_for(bytes) * UNIT_BYTES;
}

static void add_free(struct block_heap *heap, struct piece *piece, size_t units)
{
    const size_t class = class_of(units);
    piece->units = units;
    piece->is_free = true;
    if (piece + units < heap->end)
        piece[units].before = piece;
    LIST_INSERT_HEAD(&heap->free_pieces[class], piece, link);
    heap->stocked_classes[class / WORD_BITS] |= UINT64_C(1) << class % WORD_BITS;
}

static void remove_free(struct block_heap *heap, struct piece *piece)
{
    const size_t class = class_of(piece->units);
    piece->is_free = false;
    LIST_REMOVE(piece, link);
    if (LIST_EMPTY(&heap->free_pieces[class]))
        heap->stocked_classes[class / WORD_BITS] &= ~(UINT64_C(1) << class % WORD_BITS);
}

static void free_and_join(struct block_heap *heap, struct piece *piece)
{
    size_t units = piece->units;
    struct piece *after = piece + units;
    if (after < heap->end && after->is_free) {
        remove_free(heap, after);
        units += after->units;
    }
    if (piece->before != NULL && piece->before->is_free) {
        piece = piece->before;
        remove_free(heap, piece);
        units += piece->units;
    }
    add_free(heap, piece, units);
}

static struct piece *smallest_free_from(const struct block_heap *heap, size_t class)
{
    uint64_t wanted = UINT64_MAX << class % WORD_BITS;
    for (size_t word = class / WORD_BITS; word < COUNT_OF(heap->stocked_classes); word++) {
        const uint64_t stocked = heap->stocked_classes[word] & wanted;
        if (stocked != 0)
            return LIST_FIRST(
                &heap->free_pieces[word * WORD_BITS + (size_t)__builtin_ctzll(stocked)]);
        wanted = UINT64_MAX;
    }
    return NULL;
}

void *block_heap_take(struct block_heap *heap, size_t bytes)
{
    for (struct piece *returned = atomic_exchange(&heap->returned, NULL); returned != NULL;) {
        struct piece *next = returned->next_returned;
        free_and_join(heap, returned);
        returned = next;
    }
    const size_t units = units_for(bytes);
    struct piece *piece = smallest_free_from(heap, class_of(units));
    if (piece == NULL)
        return NULL;
    remove_free(heap, piece);
    ASAN_UNPOISON_MEMORY_REGION(piece, MIN(units + 1, piece->units) * UNIT_BYTES);
    if (piece->units > units) {
        piece[units].before = piece;
        add_free(heap, piece + units, piece->units - units);
        piece->units = units;
    }
    heap->used_end = MAX(heap->used_end, piece + units);
    return piece + 1;
}

void block_heap_give_back(struct block_heap *heap, void *memory)
{
    struct piece *piece = (struct piece *)memory - 1;
    ASAN_POISON_MEMORY_REGION(memory, (piece->units - 1) * UNIT_BYTES);
    piece->next_returned = heap->returned;
    while (!atomic_compare_exchange_weak(&heap->returned, &piece->next_returned, piece))
        continue;
}

struct block_heap *block_heap_create(size_t bytes)
{
    struct block_heap *heap = memory_alloc(1, sizeof *heap);
    const size_t units = align_up(MAX(bytes, 1), HUGE_PAGE_BYTES) / UNIT_BYTES;
    heap->first = heap->used_end = memory_map_huge_pages(units * UNIT_BYTES);
    heap->end = heap->first + units;
    add_free(heap, heap->first, units);
    return heap;
}

void block_heap_destroy(struct block_heap *heap)
{
    ASAN_UNPOISON_MEMORY_REGION(heap->first, (size_t)(heap->used_end - heap->first) * UNIT_BYTES);
    memory_unmap(heap->first, (size_t)(heap->end - heap->first) * UNIT_BYTES);
    free(heap);
}
