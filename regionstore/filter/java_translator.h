/*
 * What the files behind java_pattern.h share. Their jobs:
 *
 *   java_pattern.c     a pattern's structure, and where its callouts go
 *   java_syntax.c      reading quotes, comments, numbers and escapes
 *   java_characters.c  the items that match one character
 *
 * Java's flags are applied item by item, and PCRE2 is given none: its idea of a
 * line's end and of case is not Java's.
 */
#ifndef DORSAL_FILTER_JAVA_TRANSLATOR_H
#define DORSAL_FILTER_JAVA_TRANSLATOR_H

#include <stdarg.h>
#include <stdio.h>
#include <unistr.h>

#include "base/macros.h"
#include "regionstore/filter/java_pattern.h"

#define NESTING_MAX 50
#define END (-1)

struct translator {
    struct span in;
    struct buffer *out;
    uint64_t *work;
    struct error *error;
    uint32_t flags;
    bool is_quoting; /* Between \Q and \E. */
    unsigned depth;
    int group_count;
    size_t counted_length;   /* Of out, at the last callout that is surely on the way here. */
    uint64_t repeated_bytes; /* What out would grow by, if the least repeats were written out. */
};

/* java_syntax.c */
/* Passes \Q, \E and, if the flags allow them, blanks and comments. */
void java_pass_silence(struct translator *self);
/* As many digits as fit the limits. END if there are too few. */
int java_take_number(struct translator *self, int base, int digits_min, int digits_max, int max);
/* A character, plain or escaped. False, with the error, if there is none. */
bool java_take_literal(struct translator *self, int *code);

/* java_characters.c */
bool java_is_at_named_class(const struct translator *self);
bool java_translate_named_class(struct translator *self);
/* After its opening bracket. */
bool java_translate_class(struct translator *self, struct buffer *out);
bool java_translate_literal(struct translator *self);

/* Appends under 512 bytes. Always true, so that it can stand in a chain of steps. */
PRINTF_LIKE(2) static inline bool emit(struct buffer *out, const char *format, ...)
{
    const size_t bytes_max = 512;
    va_list arguments;
    va_start(arguments, format);
    uint8_t *room = buffer_reserve(out, bytes_max);
    buffer_commit(out, room + vsnprintf((char *)room, bytes_max, format, arguments));
    va_end(arguments);
    return true;
}

static inline bool refuse(struct translator *self, const char *why)
{
    return error_set(self->error, ERROR_DO_NOT_RETRY, "%s", why);
}

static inline int peek(const struct translator *self)
{
    return self->in.len > 0 ? self->in.ptr[0] : END;
}

static inline bool take(struct translator *self, const char *text)
{
    return span_take_text(&self->in, text);
}

static inline int take_character(struct translator *self)
{
    ucs4_t code;
    if (self->in.len == 0)
        return END;
    self->in = span_after(self->in, (size_t)u8_mbtouc(&code, self->in.ptr, self->in.len));
    return (int)code;
}

static inline bool take_syntax(struct translator *self, const char *text)
{
    java_pass_silence(self);
    return !self->is_quoting && take(self, text);
}

static inline bool descend(struct translator *self)
{
    return ++self->depth <= NESTING_MAX ||
           error_set(self->error, ERROR_DO_NOT_RETRY, "it is nested over %d deep", NESTING_MAX);
}

#endif
