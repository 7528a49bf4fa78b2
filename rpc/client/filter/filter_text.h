/* What the two halves of the filter language's parser share. */
#ifndef DORSAL_FILTER_TEXT_H
#define DORSAL_FILTER_TEXT_H

#include "base/protobuf.h"
#include "base/wire.h"
#include "rpc/client/filter/filter_language.h"

#define FILTER_PACKAGE "org.apache.hadoop.hbase.filter."

struct filter_text {
    const char *start;
    const char *at; /* What is still to be read. */
    struct arena *arena;
    struct error *error;
};

/* Sets the error, for a fault at that place in the text. */
PRINTF_LIKE(3)
void filter_text_blame(struct filter_text *text, const char *place, const char *format, ...);

#define filter_text_fail(...) (filter_text_blame(__VA_ARGS__), error_result())

static inline void filter_text_skip_spaces(struct filter_text *text)
{
    text->at += strspn(text->at, " \t\r\n");
}

/* The letters and digits that come next, after any spaces. They are not taken. */
struct span filter_text_peek_word(struct filter_text *text);

/* Takes one filter with its arguments, such as PageFilter(10), and appends its message's fields. */
bool filter_text_take_call(struct filter_text *text, const char **class_name, struct buffer *out);

static inline void append_number_field(struct buffer *out, unsigned field, uint64_t value)
{
    wire_put_varint_field(buffer_extend(out, wire_varint_field_bytes(field, value)), field, value);
}

static inline void append_bytes_field(struct buffer *out, unsigned field, struct span bytes)
{
    wire_put_bytes_field(buffer_extend(out, wire_bytes_field_bytes(field, bytes.len)), field,
                         bytes);
}

/* A field that is a Filter or a Comparator: a Java class, and that class's own message. */
static inline void append_class_field(struct buffer *out, unsigned field, const char *class_name,
                                      struct span message)
{
    struct buffer named = { 0 };
    append_bytes_field(&named, 1, span_of_text(class_name));
    append_bytes_field(&named, 2, message);
    append_bytes_field(out, field, buffer_span(&named));
    buffer_release(&named);
}

#endif
