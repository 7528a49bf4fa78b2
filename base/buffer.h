/*
 * A buffer is a contiguous queue of bytes: they are added at the back and
 * dropped from the front. It has one user at a time, and a zeroed buffer is
 * empty and ready. Adding may move the bytes, which ends any span of them.
 */
#ifndef DORSAL_BUFFER_H
#define DORSAL_BUFFER_H

#include <assert.h>

#include "base/span.h"

struct buffer {
    uint8_t *block;
    size_t capacity;
    size_t start;
    size_t end;
};

static inline size_t buffer_length(const struct buffer *buffer)
{
    return buffer->end - buffer->start;
}

static inline struct span buffer_span(const struct buffer *buffer)
{
    return span_after(span_of(buffer->block, buffer->end), buffer->start);
}

void buffer_make_room(struct buffer *buffer, size_t bytes);

/* Room for up to that many bytes at the back. buffer_commit says how many were written. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t bytes)
{
    if (bytes >= buffer->capacity - buffer->end)
        buffer_make_room(buffer, bytes);
    return buffer->block + buffer->end;
}

/* end is the address after the last byte written to the reserved room. */
static inline void buffer_commit(struct buffer *buffer, const uint8_t *end)
{
    buffer->end = (size_t)(end - buffer->block);
    assert(buffer->end <= buffer->capacity);
}

/* Adds that many bytes, which the caller then fills in. */
static inline uint8_t *buffer_extend(struct buffer *buffer, size_t bytes)
{
    uint8_t *added = buffer_reserve(buffer, bytes);
    buffer->end += bytes;
    return added;
}

static inline void buffer_append(struct buffer *buffer, struct span bytes)
{
    span_put(buffer_extend(buffer, bytes.len), bytes);
}

/* Keeps only the first length bytes. */
static inline void buffer_truncate(struct buffer *buffer, size_t length)
{
    assert(length <= buffer_length(buffer));
    buffer->end = buffer->start + length;
}

/* Drops bytes from the front. A buffer that this empties gives its memory back. */
void buffer_consume(struct buffer *buffer, size_t bytes);

/* Leaves the buffer empty and ready. */
void buffer_release(struct buffer *buffer);

#endif
