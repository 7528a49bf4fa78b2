/* The filters that test the value of one named column, and judge other cells by the outcome. */
#include "regionstore/filter/comparison.h"
#include "regionstore/timestamps.h"

struct column_test {
    struct filter filter;
    struct span family;
    struct span qualifier;
    struct comparison comparison;
    bool rejects_if_missing;
    bool tests_only_latest;
    bool hides_column;

    /* In this row. */
    bool is_found;
    bool is_matched;
    int64_t *timestamps; /* Of the versions that matched, descending. */
    size_t timestamp_count;
    size_t timestamp_room;
};

static bool is_tested(const struct filter *filter, const struct cell *cell)
{
    SELF(const struct column_test);
    return span_equal(cell->qualifier, self->qualifier) && span_equal(cell->family, self->family);
}

static void end_row(struct filter *filter)
{
    SELF(struct column_test);
    self->is_found = self->is_matched = false;
    self->timestamp_count = 0;
}

#define COLUMN_TEST_TYPE .bytes = sizeof(struct column_test), .end_row = end_row
#define COLUMN_TEST_TRAITS (TRAIT_REMEMBERS_CELLS | TRAIT_STEERS)
#define SINGLE_COLUMN_SHAPE "bbNBnn"

static bool parse(struct filter *filter, const struct message *message,
                  struct filter_parser *parser)
{
    SELF(struct column_test);
    self->family = message->bytes[1];
    self->qualifier = message->bytes[2];
    self->rejects_if_missing = message->numbers[5] != 0;
    self->tests_only_latest = message->numbers[6] != 0;
    return parse_comparison(parser, message->numbers[3], &message->bytes[4], &self->comparison);
}

static enum verdict column_value_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct column_test);
    if (!is_tested(filter, &shown->cell))
        return self->is_found ? VERDICT_NEXT_FAMILY : VERDICT_NEXT_COLUMN;
    self->is_found = true;
    return comparison_holds(&self->comparison, shown->cell.value) ? VERDICT_INCLUDE : VERDICT_SKIP;
}

static bool is_tested_family(const struct filter *filter, struct span family)
{
    SELF(const struct column_test);
    return span_equal(family, self->family);
}

const struct filter_type column_value_filter = {
    COLUMN_TEST_TYPE,
    .name = "ColumnValueFilter",
    .shape = "BBNB",
    .traits = COLUMN_TEST_TRAITS,
    .parse = parse,
    .judge = column_value_judge,
    .needs_family = is_tested_family,
};

static enum verdict single_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct column_test);
    const bool is_settled = self->is_matched || (self->is_found && self->tests_only_latest);
    if (!is_settled && is_tested(filter, &shown->cell)) {
        if (self->comparison.accepted_orders == 0)
            filter_tree_fail(filter->tree, "A %s cannot compare by NO_OP", filter->type->name);
        self->is_found = true;
        self->is_matched = comparison_holds(&self->comparison, shown->cell.value);
    }
    return self->is_found && !self->is_matched && self->tests_only_latest ? VERDICT_NEXT_FAMILY
                                                                          : VERDICT_INCLUDE;
}

static bool single_rejects_row(struct filter *filter)
{
    SELF(struct column_test);
    return self->is_found ? !self->is_matched : self->rejects_if_missing;
}

static bool single_needs_family(const struct filter *filter, struct span family)
{
    SELF(const struct column_test);
    return !self->rejects_if_missing || is_tested_family(filter, family);
}

const struct filter_type single_column_filter = {
    COLUMN_TEST_TYPE,
    .name = "SingleColumnValueFilter",
    .shape = SINGLE_COLUMN_SHAPE,
    .traits = COLUMN_TEST_TRAITS | TRAIT_JUDGES_WHOLE_ROWS,
    .parse = parse,
    .judge = single_judge,
    .rejects_row = single_rejects_row,
    .needs_family = single_needs_family,
};

static bool exclude_parse(struct filter *filter, const struct message *message,
                          struct filter_parser *parser)
{
    struct message inner;
    return parser_read(parser, message->bytes[1], SINGLE_COLUMN_SHAPE, &inner) &&
           parse(filter, &inner, parser);
}

const struct filter_type single_column_exclude_filter = {
    COLUMN_TEST_TYPE,
    .name = "SingleColumnValueExcludeFilter",
    .shape = "B",
    .traits = COLUMN_TEST_TRAITS | TRAIT_JUDGES_WHOLE_ROWS | TRAIT_DROPS_CELLS,
    .parse = exclude_parse,
    .judge = single_judge,
    .drops = is_tested,
    .rejects_row = single_rejects_row,
    .needs_family = single_needs_family,
};

static bool dependent_parse(struct filter *filter, const struct message *message,
                            struct filter_parser *parser)
{
    SELF(struct column_test);
    self->family = message->bytes[2];
    self->qualifier = message->bytes[3];
    self->hides_column = message->numbers[4] != 0;
    return parse_compare_filter(parser, message->bytes[1], &self->comparison);
}

static void add_timestamp(struct column_test *self, int64_t timestamp)
{
    if (self->timestamp_count == self->timestamp_room) {
        self->timestamp_room = 2 * self->timestamp_room + 1;
        int64_t *larger = ARENA_NEW(&self->filter.tree->arena, int64_t, self->timestamp_room);
        span_put((uint8_t *)larger,
                 span_of(self->timestamps, self->timestamp_count * sizeof timestamp));
        self->timestamps = larger;
    }
    self->timestamps[self->timestamp_count++] = timestamp;
}

static enum verdict dependent_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct column_test);
    if (!is_tested(filter, &shown->cell))
        return VERDICT_INCLUDE;
    if (self->comparison.compare != NULL && !comparison_holds(&self->comparison, shown->cell.value))
        return VERDICT_SKIP;
    add_timestamp(self, shown->cell.timestamp);
    return self->hides_column ? VERDICT_SKIP : VERDICT_INCLUDE;
}

static bool dependent_drops(const struct filter *filter, const struct cell *cell)
{
    SELF(const struct column_test);
    return !timestamps_contain(self->timestamps, self->timestamp_count, cell->timestamp);
}

const struct filter_type dependent_column_filter = {
    COLUMN_TEST_TYPE,
    .name = "DependentColumnFilter",
    .shape = "Bbbn",
    .traits = COLUMN_TEST_TRAITS | TRAIT_JUDGES_WHOLE_ROWS | TRAIT_DROPS_CELLS,
    .parse = dependent_parse,
    .judge = dependent_judge,
    .drops = dependent_drops,
};
