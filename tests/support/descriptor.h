/* Table descriptors for tests, written as text. */
#ifndef DORSAL_TEST_DESCRIPTOR_H
#define DORSAL_TEST_DESCRIPTOR_H

#include "regionstore/name_messages.h"

/* Splits "A=1,B=2", which it overwrites. */
static inline Pb__BytesBytesPair **descriptor_options(char *text, size_t *count,
                                                      struct arena *arena)
{
    Pb__BytesBytesPair **pairs =
        ARENA_NEW(arena, Pb__BytesBytesPair *, text == NULL ? 0 : strlen(text) + 1);
    for (*count = 0; text != NULL; ++*count) {
        pairs[*count] = protobuf_new(&pb__bytes_bytes_pair__descriptor, arena);
        pairs[*count]->first = binary_of_span(span_of_text(strsep(&text, "=")));
        pairs[*count]->second = binary_of_span(span_of_text(strsep(&text, ",")));
    }
    return pairs;
}

/* "table,OPTION=1 family,OPTION=2 other": the table, and then its families. */
static inline Pb__TableSchema *descriptor_of(const char *text, struct arena *arena)
{
    char *words = arena_format(arena, "%s", text);
    char *table = strsep(&words, " ");
    Pb__TableSchema *schema = protobuf_new(&pb__table_schema__descriptor, arena);
    schema->table_name = table_name_message(span_of_text(strsep(&table, ",")), arena);
    schema->attributes = descriptor_options(table, &schema->n_attributes, arena);
    schema->column_families = ARENA_NEW(arena, Pb__ColumnFamilySchema *, strlen(text));
    while (words != NULL) {
        char *word = strsep(&words, " ");
        Pb__ColumnFamilySchema *family = protobuf_new(&pb__column_family_schema__descriptor, arena);
        family->name = binary_of_span(span_of_text(strsep(&word, ",")));
        family->attributes = descriptor_options(word, &family->n_attributes, arena);
        schema->column_families[schema->n_column_families++] = family;
    }
    return schema;
}

#endif
