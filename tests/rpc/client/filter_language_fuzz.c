/*
 * Parses the input as the filter language. Chance would never spell a filter's
 * name, so a byte from 0x80 on stands for a word.
 */
#include <stdlib.h>

#include "base/buffer.h"
#include "base/protobuf.h"
#include "base/wire.h"
#include "rpc/client/filter/filter_language.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* One filter for each layout and shape of arguments. */
static const char *const words[] = {
    "ColumnPaginationFilter(",
    "ColumnRangeFilter(",
    "DependentColumnFilter(",
    "KeyOnlyFilter(",
    "MultipleColumnPrefixFilter(",
    "PrefixFilter(",
    "RowFilter(",
    "SingleColumnValueExcludeFilter(",
    "SingleColumnValueFilter(",
    "TimestampsFilter(",
    "FirstKeyOnlyFilter()",
    " AND ",
    " OR ",
    "SKIP ",
    "WHILE ",
    "'a',",
    "true,",
    "=,",
    "'binary:",
    "'binaryprefix:",
    "'substring:",
    "'regexstring:",
    "'regexstringnocase:",
    "\\x",
    "\xFF",
};

static void require(bool condition)
{
    if (!condition)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer spelled = { 0 };
    for (size_t i = 0; i < size; i++)
        buffer_append(&spelled, data[i] < 0x80 ? span_of(data + i, 1)
                                               : span_of_text(words[data[i] % COUNT_OF(words)]));
    buffer_append(&spelled, span_of("", 1));
    /* Of the exact size, so that a read past its end is caught. */
    char *text = strdup((const char *)buffer_span(&spelled).ptr);
    buffer_release(&spelled);

    struct arena arena = { 0 };
    struct error error;
    Pb__Filter *filter;
    if (!filter_language_parse(text, &arena, &filter, &error)) {
        for (const char *at = error.message; *at != '\0'; at++)
            require(*at >= ' ' && *at <= '~');
    } else {
        struct wire_field field;
        for (struct span rest = span_of_binary(filter->serialized_filter); rest.len > 0;)
            require(wire_take_field(&rest, &field));
    }
    arena_release(&arena);
    free(text);
    return 0;
}
