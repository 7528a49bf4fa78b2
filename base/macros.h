#ifndef DORSAL_MACROS_H
#define DORSAL_MACROS_H

#include <stddef.h>
#include <sys/param.h> /* MIN and MAX */

#define CACHE_LINE_BYTES 64
#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The struct of the given type that has *pointer as its member. */
#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* alignment is a power of two. */
static inline size_t align_up(size_t bytes, size_t alignment)
{
    return (bytes + alignment - 1) & ~(alignment - 1);
}

#endif
