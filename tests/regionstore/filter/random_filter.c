#include "tests/regionstore/filter/random_filter.h"

#include <stdlib.h>

#include "tests/regionstore/filter/messages.h"
#include "tests/regionstore/filter/sample_table.h"

enum kind {
    KIND_PREFIX,
    KIND_ROW_RANGES,
    KIND_FUZZY,
    KIND_ROW,
    KIND_FAMILY,
    KIND_COLUMN_PREFIX,
    KIND_COLUMN_RANGE,
    KIND_TIMESTAMPS,
    KIND_VALUE,
    KIND_COUNT,
};

struct leaf {
    enum kind kind;
    struct span names[4]; /* Ascending. */
    struct span qualifiers[2];
    uint32_t bits;
};

static bool has_bit(const struct leaf *leaf, size_t bit)
{
    return leaf->bits >> bit & 1;
}

static struct leaf random_leaf(struct random *random)
{
    struct leaf leaf = { .kind = random_below(random, KIND_COUNT) };
    leaf.bits = (uint32_t)random_next(random);
    for (size_t i = 0; i < COUNT_OF(leaf.names); i++)
        leaf.names[i] = sample_name(1 + random_below(random, SAMPLE_NAMES - 1));
    for (size_t i = 0; i < COUNT_OF(leaf.qualifiers); i++)
        leaf.qualifiers[i] = sample_name(random_below(random, SAMPLE_QUALIFIERS));
    if (leaf.kind == KIND_ROW_RANGES)
        qsort(leaf.names, COUNT_OF(leaf.names), sizeof *leaf.names, span_compare_elements);
    return leaf;
}

static struct span range_of(const struct span *ends, bool includes_start, bool includes_stop)
{
    return JOIN(bytes_field(1, ends[0]), number_field(2, includes_start), bytes_field(3, ends[1]),
                number_field(4, includes_stop));
}

static bool is_in_range(struct span name, const struct span *ends, bool includes_start,
                        bool includes_stop)
{
    const int from_start = span_compare(name, ends[0]);
    const int from_stop = span_compare(name, ends[1]);
    return (from_start > 0 || (from_start == 0 && includes_start)) &&
           (from_stop < 0 || (from_stop == 0 && includes_stop));
}

static struct span fuzzy_key_of(const struct leaf *leaf, size_t key)
{
    uint8_t mask[3];
    for (size_t i = 0; i < sizeof mask; i++)
        mask[i] = has_bit(leaf, 3 * key + i) ? 0xff : 0;
    return bytes_field(1, JOIN(bytes_field(1, leaf->names[key]),
                               bytes_field(2, span_of(mask, leaf->names[key].len))));
}

static bool fits_fuzzy_key(const struct leaf *leaf, size_t key, struct span row)
{
    for (size_t i = 0; i < MIN(row.len, leaf->names[key].len); i++)
        if (has_bit(leaf, 3 * key + i) && row.ptr[i] != leaf->names[key].ptr[i])
            return false;
    return true;
}

static bool includes_first_stop(const struct leaf *leaf)
{
    return has_bit(leaf, 1) || span_equal(leaf->names[0], leaf->names[1]);
}

static struct span message_of(const struct leaf *leaf)
{
    struct span timestamps = number_field(2, true);
    switch (leaf->kind) {
    case KIND_PREFIX:
        return of_class("PrefixFilter", bytes_field(1, leaf->qualifiers[0]));
    case KIND_ROW_RANGES:
        return of_class("MultiRowRangeFilter",
                        JOIN(bytes_field(1, range_of(leaf->names + 2, has_bit(leaf, 2), true)),
                             bytes_field(1, range_of(leaf->names, has_bit(leaf, 0),
                                                     includes_first_stop(leaf)))));
    case KIND_FUZZY:
        return of_class("FuzzyRowFilter", JOIN(fuzzy_key_of(leaf, 0), fuzzy_key_of(leaf, 1)));
    case KIND_ROW:
        return comparing("RowFilter", IS_LESS, binary_comparator(leaf->names[0]));
    case KIND_FAMILY:
        return comparing("FamilyFilter", IS_EQUAL, binary_comparator(SPAN_LITERAL("b")));
    case KIND_COLUMN_PREFIX:
        return of_class("ColumnPrefixFilter", bytes_field(1, leaf->qualifiers[0]));
    case KIND_COLUMN_RANGE:
        return of_class("ColumnRangeFilter",
                        range_of(leaf->qualifiers, has_bit(leaf, 0), has_bit(leaf, 1)));
    case KIND_TIMESTAMPS:
        for (size_t i = 0; i < SAMPLE_TIMESTAMPS; i++)
            timestamps = has_bit(leaf, i) ? JOIN(timestamps, number_field(1, i)) : timestamps;
        return of_class("TimestampsFilter", timestamps);
    default:
        return comparing("ValueFilter", IS_GREATER, binary_comparator(leaf->qualifiers[0]));
    }
}

static bool leaf_passes(const struct leaf *leaf, const struct cell *cell)
{
    switch (leaf->kind) {
    case KIND_PREFIX:
        return span_starts_with(cell->row, leaf->qualifiers[0]);
    case KIND_ROW_RANGES:
        return is_in_range(cell->row, leaf->names, has_bit(leaf, 0), includes_first_stop(leaf)) ||
               is_in_range(cell->row, leaf->names + 2, has_bit(leaf, 2), true);
    case KIND_FUZZY:
        return fits_fuzzy_key(leaf, 0, cell->row) || fits_fuzzy_key(leaf, 1, cell->row);
    case KIND_ROW:
        return span_compare(cell->row, leaf->names[0]) < 0;
    case KIND_FAMILY:
        return span_equal(cell->family, SPAN_LITERAL("b"));
    case KIND_COLUMN_PREFIX:
        return span_starts_with(cell->qualifier, leaf->qualifiers[0]);
    case KIND_COLUMN_RANGE:
        return is_in_range(cell->qualifier, leaf->qualifiers, has_bit(leaf, 0), has_bit(leaf, 1));
    case KIND_TIMESTAMPS:
        return has_bit(leaf, (size_t)cell->timestamp);
    default:
        return span_compare(cell->value, leaf->qualifiers[0]) > 0;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): depth bounds it. */
struct span random_plain_filter(struct random *random, unsigned depth, const struct cell *cells,
                                size_t count, bool *passes)
{
    if (depth == 0 || random_below(random, 3) == 0) {
        const struct leaf leaf = random_leaf(random);
        for (size_t i = 0; i < count; i++)
            passes[i] = leaf_passes(&leaf, &cells[i]);
        return message_of(&leaf);
    }
    const bool needs_all = random_below(random, 2);
    bool *others = memory_alloc(count + 1, sizeof *others);
    const struct span first = random_plain_filter(random, depth - 1, cells, count, passes);
    const struct span second = random_plain_filter(random, depth - 1, cells, count, others);
    for (size_t i = 0; i < count; i++)
        passes[i] = needs_all ? passes[i] && others[i] : passes[i] || others[i];
    free(others);
    return list_of(needs_all, first, second);
}

static struct span random_leaf_with_memory(struct random *random)
{
    const struct leaf leaf = random_leaf(random);
    const struct span family = has_bit(&leaf, 0) ? SPAN_LITERAL("a") : SPAN_LITERAL("b");
    const struct span comparator = binary_comparator(leaf.qualifiers[1]);
    const struct span column_test =
        JOIN(bytes_field(1, family), bytes_field(2, leaf.qualifiers[0]),
             number_field(3, IS_NOT_EQUAL), bytes_field(4, comparator),
             number_field(5, has_bit(&leaf, 1)), number_field(6, has_bit(&leaf, 2)));
    const struct span limit = number_field(1, leaf.bits >> 30);
    const struct span filters[] = {
        of_class("SingleColumnValueFilter", column_test),
        of_class("SingleColumnValueExcludeFilter", bytes_field(1, column_test)),
        of_class("ColumnValueFilter", column_test),
        of_class("DependentColumnFilter",
                 JOIN(bytes_field(1, number_field(1, IS_EQUAL)), bytes_field(2, family),
                      bytes_field(3, leaf.qualifiers[0]), number_field(4, has_bit(&leaf, 1)))),
        of_class("ColumnPaginationFilter", JOIN(limit, number_field(2, has_bit(&leaf, 0)))),
        of_class("ColumnPaginationFilter", JOIN(limit, bytes_field(3, leaf.qualifiers[0]))),
        of_class("ColumnCountGetFilter", limit),
        of_class("PageFilter", number_field(1, leaf.bits >> 27)),
        of_class("FirstKeyOnlyFilter", SPAN_LITERAL("")),
        of_class("KeyOnlyFilter", number_field(1, has_bit(&leaf, 0))),
        of_class("InclusiveStopFilter", bytes_field(1, leaf.names[0])),
    };
    return filters[random_below(random, COUNT_OF(filters))];
}

/* NOLINTNEXTLINE(misc-no-recursion): depth bounds it. */
struct span random_filter(struct random *random, unsigned depth)
{
    static const char *const wrappers[] = { "SkipFilter", "WhileMatchFilter", "FilterWrapper" };
    const uint32_t choice = random_below(random, depth == 0 ? 2 : 5);
    if (choice == 0)
        return random_plain_filter(random, 0, NULL, 0, NULL);
    if (choice == 1)
        return random_leaf_with_memory(random);
    const struct span inner = random_filter(random, depth - 1);
    if (choice == 2)
        return of_class(wrappers[random_below(random, COUNT_OF(wrappers))], bytes_field(1, inner));
    return list_of(choice == 3, inner, random_filter(random, depth - 1));
}
