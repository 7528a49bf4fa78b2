/*
 * Parses a filter and scans a small table with it. Chance would never spell a class
 * name, so the input is a recipe: each step adds a field, raw bytes or a named class.
 */
#include "tests/regionstore/filter/messages.h"
#include "tests/regionstore/filter/random_filter.h"
#include "tests/regionstore/filter/sample_table.h"

#define DEPTH_MAX 8
#define INPUT_BYTES_MAX 300

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const class_names[] = {
    "BigDecimalComparator",
    "BinaryComparator",
    "BinaryComponentComparator",
    "BinaryPrefixComparator",
    "BitComparator",
    "ColumnCountGetFilter",
    "ColumnPaginationFilter",
    "ColumnPrefixFilter",
    "ColumnRangeFilter",
    "ColumnValueFilter",
    "DependentColumnFilter",
    "FamilyFilter",
    "FilterList",
    "FilterWrapper",
    "FirstKeyOnlyFilter",
    "FirstKeyValueMatchingQualifiersFilter",
    "FuzzyRowFilter",
    "InclusiveStopFilter",
    "KeyOnlyFilter",
    "LongComparator",
    "MultiRowRangeFilter",
    "MultipleColumnPrefixFilter",
    "NullComparator",
    "PageFilter",
    "PrefixFilter",
    "QualifierFilter",
    "RandomRowFilter",
    "RegexStringComparator",
    "RowFilter",
    "SingleColumnValueExcludeFilter",
    "SingleColumnValueFilter",
    "SkipFilter",
    "SubstringComparator",
    "TimestampsFilter",
    "ValueFilter",
    "WhileMatchFilter",
};

static uint8_t take_byte(struct span *in)
{
    uint8_t byte = 0;
    span_take_u8(in, &byte);
    return byte;
}

static struct span take_bytes(struct span *in)
{
    const size_t length = take_byte(in) % 32;
    struct span bytes = { 0 };
    span_take(in, MIN(length, in->len), &bytes);
    return bytes;
}

static struct span take_class(struct span *in, unsigned depth);

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it. */
static struct span take_message(struct span *in, unsigned depth)
{
    struct span message = { 0 };
    for (uint8_t step; depth < DEPTH_MAX && (step = take_byte(in)) % 8 != 0;) {
        const unsigned field = 1 + step / 8 % 6;
        struct span part;
        if (step % 8 == 1)
            part = take_bytes(in);
        else if (step % 8 <= 3)
            part = number_field(field, (uint64_t)(int8_t)take_byte(in));
        else if (step % 8 == 4)
            part = bytes_field(field, take_bytes(in));
        else if (step % 8 == 5)
            part = bytes_field(field, take_message(in, depth + 1));
        else
            part = bytes_field(field, take_class(in, depth + 1));
        message = JOIN(message, part);
    }
    return message;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it. */
static struct span take_class(struct span *in, unsigned depth)
{
    const uint8_t choice = take_byte(in) % (COUNT_OF(class_names) + 8);
    if (choice < COUNT_OF(class_names))
        return of_class(class_names[choice], take_message(in, depth));
    const uint8_t number = take_byte(in);
    if (choice % 2 == 0)
        return random_filter(&(struct random){ number }, 2);
    const uint32_t flags = (number & 0x7fU) | (number & 0x80U) << 1;
    return comparing("ValueFilter", IS_EQUAL, regex_comparator(take_bytes(in), flags));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct sample_table table;
    if (table.owner == NULL) {
        struct random random = { 1 };
        sample_table_open(&table, 8 * MIB);
        sample_table_fill(&table, &random, 20, 10);
        sample_table_flush(&table);
        sample_table_fill(&table, &random, 10, 10);
    }
    struct span in = span_of(data, MIN(size, INPUT_BYTES_MAX));
    const uint8_t options = take_byte(&in);
    struct query query = QUERY_EVERYTHING;
    query.is_reversed = options & 1;
    query.is_raw = options & 2;
    query.filter = unpack_filter(take_class(&in, 0));
    struct sample_read read = { .effort = options & 4 ? 5 : 1000, .tries_short_path = true };
    sample_table_read(&table, &query, &read);
    buffer_release(&read.cells);
    messages_release();
    return 0;
}
