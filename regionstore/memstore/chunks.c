#include "regionstore/memstore/chunks.h"

#include <stdlib.h>

#include "regionstore/memstore/spare_pages.h"

#define CHUNK_BYTES_MIN (4 * KIB)

struct chunk {
    struct chunk *older;
    size_t bytes;
};

static bool fills_huge_pages(size_t bytes)
{
    return bytes % HUGE_PAGE_BYTES == 0;
}

static size_t unused_bytes(const struct memory_budget *budget)
{
    const size_t used_bytes = memory_budget_used(budget);
    return budget->limit_bytes - MIN(used_bytes, budget->limit_bytes);
}

void *budgeted_alloc(struct memory_budget *budget, size_t bytes)
{
    memory_budget_charge(budget, bytes);
    if (budget->spares != NULL) {
        void *page = bytes == HUGE_PAGE_BYTES ? spare_pages_take(budget->spares) : NULL;
        if (page != NULL)
            return page;
        spare_pages_limit(budget->spares, unused_bytes(budget));
    }
    return fills_huge_pages(bytes) ? memory_map_huge_pages(bytes) : memory_alloc(1, bytes);
}

void budgeted_free(struct memory_budget *budget, void *memory, size_t bytes)
{
    if (bytes == HUGE_PAGE_BYTES && budget->spares != NULL && !memory_budget_is_spent(budget))
        spare_pages_give(budget->spares, memory);
    else if (fills_huge_pages(bytes))
        memory_unmap(memory, bytes);
    else
        free(memory);
    memory_budget_refund(budget, bytes);
}

static void *add_chunk(struct chunks *chunks, size_t bytes)
{
    struct chunk *chunk = budgeted_alloc(chunks->budget, bytes);
    *chunk = (struct chunk){ .older = chunks->newest, .bytes = bytes };
    chunks->newest = chunk;
    chunks->total_bytes += bytes;
    return chunk + 1;
}

void *chunks_alloc(struct chunks *chunks, size_t bytes)
{
    bytes = align_up(bytes, sizeof(void *));
    if (bytes > chunks->free_bytes) {
        const size_t chunk_bytes =
            MIN(MAX(chunks->total_bytes / 4, CHUNK_BYTES_MIN), HUGE_PAGE_BYTES);
        /* Something large gets a chunk to itself, which limits the room left unused. */
        if (bytes > chunk_bytes / 8)
            return add_chunk(chunks, sizeof(struct chunk) + bytes);
        chunks->next = add_chunk(chunks, chunk_bytes);
        chunks->free_bytes = chunk_bytes - sizeof(struct chunk);
    }
    uint8_t *memory = chunks->next;
    chunks->next += bytes;
    chunks->free_bytes -= bytes;
    return memory;
}

void chunks_release(struct chunks *chunks)
{
    while (chunks->newest != NULL) {
        struct chunk *chunk = chunks->newest;
        chunks->newest = chunk->older;
        budgeted_free(chunks->budget, chunk, chunk->bytes);
    }
}
