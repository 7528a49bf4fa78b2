/*
 * Heap memory, for any thread. Every use of memory has a bound that is checked
 * before it is taken, so a failed allocation ends the process with a message
 * and none of these returns NULL. Release with free().
 */
#ifndef DORSAL_MEMORY_H
#define DORSAL_MEMORY_H

#include <stddef.h>

#include "base/macros.h"
#include "base/span.h"

#define NEVER_NULL __attribute__((returns_nonnull))

/* Zeroed. */
NEVER_NULL void *memory_alloc(size_t count, size_t bytes_each);

/* Zeroed, and sharing no cache line with another allocation. */
NEVER_NULL void *memory_alloc_lines(size_t count, size_t bytes_each);

/* As reallocarray: what is added is not zeroed. */
NEVER_NULL void *memory_resize(void *memory, size_t count, size_t bytes_each);

/* A copy of the bytes, with a NUL after them. */
NEVER_NULL void *memory_copy(struct span bytes);

NEVER_NULL PRINTF_LIKE(1) char *memory_format(const char *format, ...);

#define HUGE_PAGE_BYTES (2 * MIB)

/* Zeroed, and resident only once touched. bytes is a multiple of HUGE_PAGE_BYTES. */
NEVER_NULL void *memory_map_huge_pages(size_t bytes);
void memory_unmap(void *memory, size_t bytes);

#endif
