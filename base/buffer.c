#include "base/buffer.h"

#include "base/block_pool.h"

void buffer_make_room(struct buffer *buffer, size_t bytes)
{
    const struct span kept = buffer_span(buffer);

    /* Sliding only when it frees as much as it moves keeps the cost per byte constant. */
    if (buffer->start >= kept.len && bytes < buffer->capacity - kept.len) {
        memmove(buffer->block, kept.ptr, kept.len);
        buffer->start = 0;
        buffer->end = kept.len;
        return;
    }
    size_t capacity = kept.len + MAX(bytes + 1, kept.len);
    uint8_t *block = block_pool_take(&capacity);
    span_put(block, kept);
    buffer_release(buffer);
    *buffer = (struct buffer){ .block = block, .capacity = capacity, .end = kept.len };
}

void buffer_consume(struct buffer *buffer, size_t bytes)
{
    assert(bytes <= buffer_length(buffer));
    buffer->start += bytes;
    if (buffer->start == buffer->end)
        buffer_release(buffer);
}

void buffer_release(struct buffer *buffer)
{
    if (buffer->block != NULL)
        block_pool_release(buffer->block, buffer->capacity);
    *buffer = (struct buffer){ 0 };
}
