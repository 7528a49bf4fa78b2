#include "tools/dorsalctl/transfer/header.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/printable.h"
#include "tools/dorsalctl/cli/escapes.h"
#include "tools/dorsalctl/cluster/schema_lookup.h"
#include "tools/dorsalctl/cluster/selection.h"

int column_compare(const void *left, const void *right)
{
    const struct dorsal_column *a = left;
    const struct dorsal_column *b = right;
    const int order = span_compare(span_of_bytes(a->family), span_of_bytes(b->family));
    return order != 0 ? order
                      : span_compare(span_of_bytes(a->qualifier), span_of_bytes(b->qualifier));
}

static struct span trimmed(struct span text)
{
    while (text.len > 0 && text.ptr[0] == ' ')
        text = span_after(text, 1);
    while (text.len > 0 && text.ptr[text.len - 1] == ' ')
        text.len--;
    return text;
}

static const char *family_names(const struct dorsal_schema *table, struct arena *arena)
{
    const char *names = "";
    for (size_t i = 0; i < table->family_count; i++)
        names = arena_format(arena, "%s%s%s", names, i > 0 ? ", " : "", table->families[i].name);
    return names;
}

static const struct dorsal_column *find_repeated(const struct header *header, struct arena *arena)
{
    struct dorsal_column *sorted = ARENA_NEW(arena, struct dorsal_column, header->field_count);
    memcpy(sorted, header->columns, header->field_count * sizeof *sorted);
    qsort(sorted, header->field_count, sizeof *sorted, column_compare);
    for (size_t i = 1; i < header->field_count; i++)
        if (sorted[i].family.size > 0 && column_compare(&sorted[i - 1], &sorted[i]) == 0)
            return &sorted[i];
    return NULL;
}

enum outcome header_read(const char *path, const struct record *record,
                         const struct dorsal_schema *table, struct arena *arena,
                         struct header *header)
{
    const char *place = arena_format(arena, "%s, line %" PRIu64, path, record->first_line);
    if (record->fault != NULL)
        return fail(OUTCOME_FAILED, "%s: in the header, %s", place, record->fault);
    if (record->field_count > 1 + HEADER_COLUMNS_MAX)
        return fail(OUTCOME_FAILED, "%s: the header has over %d columns", place,
                    HEADER_COLUMNS_MAX);
    *header = (struct header){
        .columns = ARENA_NEW(arena, struct dorsal_column, record->field_count),
        .typed = ARENA_NEW(arena, struct span, record->field_count),
        .field_count = 1,
    };
    for (size_t i = 0; i < record->field_count; i++)
        header->typed[i] = arena_copy(arena, record->fields[i]);
    bool is_padded = false;
    for (size_t i = 1; i < record->field_count; i++) {
        const struct span name = trimmed(header->typed[i]);
        if (name.len == 0)
            continue;
        const struct dorsal_column column = read_column(name, arena);
        if (column.is_whole_family)
            return fail(OUTCOME_FAILED,
                        "%s: the header must name each column after the row key as "
                        "family:qualifier, and column %zu is '%s'",
                        place, i + 1, printable(name).text);
        if (!schema_has_family(table, column.family))
            return fail(OUTCOME_NOT_FOUND,
                        "%s: the header names the family '%s', but %s has only: %s", place,
                        printable(span_of_bytes(column.family)).text, table->name,
                        family_names(table, arena));
        is_padded |= name.len < record->fields[i].len;
        header->columns[i] = column;
        header->field_count = i + 1;
    }
    const struct dorsal_column *repeated = find_repeated(header, arena);
    if (repeated != NULL)
        return fail(OUTCOME_FAILED, "%s: the header names %s twice", place,
                    header_field_of(repeated, arena));
    if (is_padded)
        complain("note: %s has spaces around its names. They are dropped there, but keys and "
                 "values keep theirs",
                 place);
    const struct dorsal_column first = read_column(trimmed(header->typed[0]), arena);
    if (!first.is_whole_family && schema_has_family(table, first.family))
        complain("note: %s: the first column, %s, is the row key, and is not stored as a cell",
                 place, printable(header->typed[0]).text);
    return OUTCOME_OK;
}

bool header_is_repeated_by(const struct header *header, const struct record *record)
{
    if (record->field_count < header->field_count)
        return false;
    for (size_t i = 1; i < header->field_count; i++)
        if (!span_equal(record->fields[i], header->typed[i]))
            return false;
    const struct span key = record->fields[0];
    return span_equal(span_starts_with(key, BYTE_ORDER_MARK) ? span_after(key, BYTE_ORDER_MARK.len)
                                                             : key,
                      header->typed[0]);
}

/* A space at either end would be trimmed, and a separator in a family could pass for the file's. */
const char *header_field_of(const struct dorsal_column *column, struct arena *arena)
{
    const char *family = escape_bytes(span_of_bytes(column->family), arena);
    const char *name =
        arena_format(arena, "%s:%s", family, escape_bytes(span_of_bytes(column->qualifier), arena));
    const char *family_end = name + strlen(family);
    char *field = arena_alloc(arena, 4 * strlen(name) + 1);
    char *out = field;
    for (const char *at = name; *at != '\0'; at++) {
        const bool is_risky = (*at == ' ' && (at == name || at[1] == '\0')) ||
                              (at < family_end && (*at == ',' || *at == ';'));
        out += sprintf(out, is_risky ? "\\x%02X" : "%c", *at);
    }
    return field;
}
