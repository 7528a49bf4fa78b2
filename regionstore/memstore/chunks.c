#include "regionstore/memstore/chunks.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/log.h"

#define HUGE_PAGE_BYTES (2 * MIB)
#define CHUNK_BYTES_MIN (4 * KIB)

struct chunk {
    struct chunk *older;
    size_t bytes;
};

static bool fills_huge_pages(size_t bytes)
{
    return bytes % HUGE_PAGE_BYTES == 0;
}

static void *map_huge_pages(size_t bytes)
{
    uint8_t *mapped = mmap(NULL, bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        log_fatal("cannot map %zu bytes for a memstore: %s", bytes, strerror(errno));
    const size_t skipped = align_up((size_t)mapped, HUGE_PAGE_BYTES) - (size_t)mapped;
    if (skipped > 0)
        munmap(mapped, skipped);
    munmap(mapped + skipped + bytes, HUGE_PAGE_BYTES - skipped);
    madvise(mapped + skipped, bytes, MADV_HUGEPAGE);
    return mapped + skipped;
}

void *budgeted_alloc(struct memory_budget *budget, size_t bytes)
{
    memory_budget_charge(budget, bytes);
    return fills_huge_pages(bytes) ? map_huge_pages(bytes) : memory_alloc(1, bytes);
}

void budgeted_free(struct memory_budget *budget, void *memory, size_t bytes)
{
    if (fills_huge_pages(bytes))
        munmap(memory, bytes);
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
