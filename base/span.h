/*
 * A span is a run of bytes that something else owns. The span_take_*
 * functions parse from its front: on success they advance it, and on failure
 * they leave the output untouched.
 */
#ifndef DORSAL_SPAN_H
#define DORSAL_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/byte_order.h"

struct span {
    const uint8_t *ptr; /* May be NULL when len is 0. */
    size_t len;
};

/* A string literal: as an initializer, and as an expression. */
#define SPAN_INIT(text)                           \
    {                                             \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }
#define SPAN_LITERAL(text) ((struct span)SPAN_INIT(text))

static inline struct span span_of(const void *ptr, size_t len)
{
    return (struct span){ ptr, len };
}

static inline struct span span_of_text(const char *text)
{
    return span_of(text, strlen(text));
}

/*
 * Most keys differ in their first eight bytes, and many families and qualifiers are a byte long.
 * Those cases are decided here, because the call to memcmp would cost more than the comparison.
 */
static inline int span_compare_first(struct span a, struct span b, size_t count)
{
    if (count <= 1)
        return count == 0 ? 0 : a.ptr[0] - b.ptr[0];
    if (count >= sizeof(uint64_t) && load_be64(a.ptr) != load_be64(b.ptr))
        return load_be64(a.ptr) < load_be64(b.ptr) ? -1 : 1;
    return memcmp(a.ptr, b.ptr, count);
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.len == b.len && span_compare_first(a, b, a.len) == 0;
}

/* Unsigned bytewise order, in which a prefix sorts first. */
static inline int span_compare(struct span a, struct span b)
{
    const int order = span_compare_first(a, b, a.len < b.len ? a.len : b.len);
    return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

/* The same, for qsort and bsearch on an array of spans. */
static inline int span_compare_elements(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

/* Likewise, for pointers to text. */
static inline int text_compare_elements(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static inline bool span_starts_with(struct span whole, struct span prefix)
{
    return whole.len >= prefix.len && span_equal(span_of(whole.ptr, prefix.len), prefix);
}

/* What follows the first count bytes, which the span must have. */
static inline struct span span_after(struct span whole, size_t count)
{
    return count == 0 ? whole : span_of(whole.ptr + count, whole.len - count);
}

/* Copies the bytes to out, and returns the address after them. */
static inline uint8_t *span_put(uint8_t *out, struct span bytes)
{
    if (bytes.len == 1)
        *out = *bytes.ptr;
    else if (bytes.len > 0)
        memcpy(out, bytes.ptr, bytes.len);
    return out + bytes.len;
}

static inline bool span_take(struct span *in, size_t count, struct span *out)
{
    if (in->len < count)
        return false;
    *out = span_of(in->ptr, count);
    *in = span_after(*in, count);
    return true;
}

/* Takes that text, if it comes next. */
static inline bool span_take_text(struct span *in, const char *text)
{
    const struct span prefix = span_of_text(text);
    if (!span_starts_with(*in, prefix))
        return false;
    *in = span_after(*in, prefix.len);
    return true;
}

static inline bool span_take_u8(struct span *in, uint8_t *out)
{
    if (in->len < sizeof *out)
        return false;
    *out = in->ptr[0];
    *in = span_after(*in, sizeof *out);
    return true;
}

static inline bool span_take_be16(struct span *in, uint16_t *out)
{
    if (in->len < sizeof *out)
        return false;
    *out = load_be16(in->ptr);
    *in = span_after(*in, sizeof *out);
    return true;
}

static inline bool span_take_be32(struct span *in, uint32_t *out)
{
    if (in->len < sizeof *out)
        return false;
    *out = load_be32(in->ptr);
    *in = span_after(*in, sizeof *out);
    return true;
}

static inline bool span_take_be64(struct span *in, uint64_t *out)
{
    if (in->len < sizeof *out)
        return false;
    *out = load_be64(in->ptr);
    *in = span_after(*in, sizeof *out);
    return true;
}

#endif
