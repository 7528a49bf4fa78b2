#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/log.h"

static void *or_exit(void *memory)
{
    if (memory == NULL)
        log_fatal("out of memory");
    return memory;
}

void *memory_alloc(size_t count, size_t bytes_each)
{
    return or_exit(calloc(MAX(count, 1), MAX(bytes_each, 1)));
}

void *memory_alloc_lines(size_t count, size_t bytes_each)
{
    const size_t bytes = align_up(MAX(count * bytes_each, 1), CACHE_LINE_BYTES);
    return memset(or_exit(aligned_alloc(CACHE_LINE_BYTES, bytes)), 0, bytes);
}

void *memory_resize(void *memory, size_t count, size_t bytes_each)
{
    return or_exit(reallocarray(memory, MAX(count, 1), MAX(bytes_each, 1)));
}

void *memory_copy(struct span bytes)
{
    uint8_t *copy = memory_resize(NULL, bytes.len + 1, 1);
    *span_put(copy, bytes) = '\0';
    return copy;
}

char *memory_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_exit(length < 0 ? NULL : text);
}

void *memory_map_huge_pages(size_t bytes)
{
    uint8_t *mapped = mmap(NULL, bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED)
        log_fatal("out of memory: cannot map %zu bytes", bytes);
    const size_t skipped = align_up((size_t)mapped, HUGE_PAGE_BYTES) - (size_t)mapped;
    if (skipped > 0)
        munmap(mapped, skipped);
    munmap(mapped + skipped + bytes, HUGE_PAGE_BYTES - skipped);
    madvise(mapped + skipped, bytes, MADV_HUGEPAGE);
    return mapped + skipped;
}

void memory_unmap(void *memory, size_t bytes)
{
    munmap(memory, bytes);
}
