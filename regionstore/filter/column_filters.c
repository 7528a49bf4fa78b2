/* The filters that choose cells by their qualifier, their timestamp or their rank in the row. */
#include <stdlib.h>

#include "regionstore/filter/parser.h"
#include "regionstore/timestamps.h"

/* The start of every filter here. */
struct chooser {
    struct filter filter;
    struct hint hint;
    int64_t count; /* In this row. */
};

static enum verdict seek_qualifier(struct chooser *self, const struct shown_cell *shown,
                                   struct span qualifier)
{
    self->hint =
        (struct hint){ .kind = HINT_QUALIFIER, .bytes = qualifier, .family = shown->family };
    return VERDICT_SEEK;
}

static struct hint last_hint(struct filter *filter, struct span row)
{
    SELF(struct chooser);
    (void)row;
    return self->hint;
}

static void forget_count(struct filter *filter)
{
    SELF(struct chooser);
    self->count = 0;
    filter->is_done = false;
}

#define SEEKING_TYPE .traits = TRAIT_STEERS, .is_asked_for_hints = true, .hint = last_hint
#define COUNTING_TYPE .traits = TRAIT_REMEMBERS_CELLS | TRAIT_STEERS, .end_row = forget_count

struct name_set {
    struct chooser chooser;
    const struct span *names; /* In order. */
    size_t count;
};

static bool parse_names(struct filter *filter, const struct message *message,
                        struct filter_parser *parser)
{
    SELF(struct name_set);
    self->names = parse_sorted(parser, message, 1);
    self->count = message->counts[1];
    return true;
}

static size_t count_names_up_to(const struct name_set *self, struct span qualifier)
{
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (span_compare(self->names[middle], qualifier) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool prefixes_parse(struct filter *filter, const struct message *message,
                           struct filter_parser *parser)
{
    SELF(struct name_set);
    parse_names(filter, message, parser);
    for (size_t i = 1; i < self->count; i++)
        if (span_equal(self->names[i - 1], self->names[i]))
            return parser_refuse_because(parser, "has the same prefix twice");
    return true;
}

/* As in HBase, only the greatest prefix that is not after the qualifier is tried. */
static enum verdict prefixes_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct name_set);
    const size_t passed = count_names_up_to(self, shown->cell.qualifier);
    if (self->count == 0 ||
        (passed > 0 && span_starts_with(shown->cell.qualifier, self->names[passed - 1])))
        return VERDICT_INCLUDE;
    return passed == self->count ? VERDICT_NEXT_FAMILY
                                 : seek_qualifier(&self->chooser, shown, self->names[passed]);
}

const struct filter_type column_prefix_filter = {
    SEEKING_TYPE,
    .name = "ColumnPrefixFilter",
    .shape = "B",
    .bytes = sizeof(struct name_set),
    .parse = prefixes_parse,
    .judge = prefixes_judge,
};

const struct filter_type column_prefixes_filter = {
    SEEKING_TYPE,
    .name = "MultipleColumnPrefixFilter",
    .shape = "b",
    .bytes = sizeof(struct name_set),
    .parse = prefixes_parse,
    .judge = prefixes_judge,
};

static enum verdict first_match_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct name_set);
    if (self->chooser.count > 0)
        return VERDICT_NEXT_FAMILY;
    const size_t passed = count_names_up_to(self, shown->cell.qualifier);
    self->chooser.count = passed > 0 && span_equal(shown->cell.qualifier, self->names[passed - 1]);
    return VERDICT_INCLUDE;
}

const struct filter_type first_match_filter = {
    COUNTING_TYPE,        .name = "FirstKeyValueMatchingQualifiersFilter",
    .shape = "b",         .bytes = sizeof(struct name_set),
    .parse = parse_names, .judge = first_match_judge,
};

static enum verdict first_key_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct chooser);
    (void)shown;
    return self->count++ == 0 ? VERDICT_INCLUDE : VERDICT_NEXT_FAMILY;
}

const struct filter_type first_key_filter = {
    COUNTING_TYPE,
    .name = "FirstKeyOnlyFilter",
    .shape = "",
    .bytes = sizeof(struct chooser),
    .judge = first_key_judge,
};

struct column_range {
    struct chooser chooser;
    struct span min;
    struct span max;
    bool excludes_min;
    bool has_max;
    bool includes_max;
};

static bool range_parse(struct filter *filter, const struct message *message,
                        struct filter_parser *parser)
{
    SELF(struct column_range);
    (void)parser;
    self->min = message->bytes[1];
    self->excludes_min = message->counts[1] > 0 && message->numbers[2] == 0;
    self->max = message->bytes[3];
    self->has_max = message->counts[3] > 0;
    self->includes_max = message->numbers[4] != 0;
    return true;
}

static enum verdict range_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct column_range);
    const int from_min = span_compare(shown->cell.qualifier, self->min);
    if (from_min < 0)
        return seek_qualifier(&self->chooser, shown, self->min);
    if (from_min == 0 && self->excludes_min)
        return VERDICT_NEXT_COLUMN;
    const int from_max = self->has_max ? span_compare(shown->cell.qualifier, self->max) : -1;
    return from_max < 0 || (from_max == 0 && self->includes_max) ? VERDICT_INCLUDE
                                                                 : VERDICT_NEXT_FAMILY;
}

const struct filter_type column_range_filter = {
    SEEKING_TYPE,         .name = "ColumnRangeFilter",
    .shape = "bnbn",      .bytes = sizeof(struct column_range),
    .parse = range_parse, .judge = range_judge,
};

struct column_page {
    struct chooser chooser;
    int64_t limit;
    int64_t offset;
    struct span first_qualifier;
};

static bool page_parse(struct filter *filter, const struct message *message,
                       struct filter_parser *parser)
{
    SELF(struct column_page);
    self->limit = (int32_t)message->numbers[1];
    self->offset = message->counts[3] > 0 ? 0 : (int32_t)message->numbers[2];
    self->first_qualifier = message->bytes[3];
    return (self->limit >= 0 && self->offset >= 0) ||
           parser_refuse_because(parser, "has a negative limit or offset");
}

static enum verdict page_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct column_page);
    if (self->chooser.count >= self->offset + self->limit)
        return VERDICT_NEXT_FAMILY;
    if (self->chooser.count == 0 && span_compare(shown->cell.qualifier, self->first_qualifier) < 0)
        return seek_qualifier(&self->chooser, shown, self->first_qualifier);
    return self->chooser.count++ < self->offset ? VERDICT_NEXT_COLUMN
                                                : VERDICT_INCLUDE_AND_NEXT_COLUMN;
}

const struct filter_type column_pagination_filter = {
    COUNTING_TYPE,       .name = "ColumnPaginationFilter",
    .shape = "Nnb",      .bytes = sizeof(struct column_page),
    .parse = page_parse, .judge = page_judge,
    .hint = last_hint,
};

static enum verdict count_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct column_page);
    (void)shown;
    filter->is_done = ++self->chooser.count > self->limit;
    return filter->is_done ? VERDICT_NEXT_COLUMN : VERDICT_INCLUDE_AND_NEXT_COLUMN;
}

const struct filter_type column_count_filter = {
    COUNTING_TYPE,       .name = "ColumnCountGetFilter",
    .shape = "N",        .bytes = sizeof(struct column_page),
    .parse = page_parse, .judge = count_judge,
};

struct timestamps {
    struct chooser chooser;
    int64_t *values; /* Descending. */
    size_t count;
    bool may_seek;
};

static int compare_timestamps(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left;
    const int64_t b = *(const int64_t *)right;
    return (a < b) - (a > b);
}

static bool timestamps_parse(struct filter *filter, const struct message *message,
                             struct filter_parser *parser)
{
    SELF(struct timestamps);
    self->may_seek = message->numbers[2] != 0;
    self->values = arena_alloc(&filter->tree->arena, message->whole.len * sizeof *self->values);
    struct span rest = message->whole;
    /* They may be packed, or each in a field of its own. */
    for (struct wire_field field; rest.len > 0 && wire_take_field(&rest, &field);) {
        if (field.tag == WIRE_VARINT(1))
            self->values[self->count++] = (int64_t)field.number;
        while (field.tag == WIRE_BYTES(1) && field.bytes.len > 0) {
            if (!span_take_varint(&field.bytes, &field.number))
                return parser_refuse_because(parser, "is malformed");
            self->values[self->count++] = (int64_t)field.number;
        }
    }
    qsort(self->values, self->count, sizeof *self->values, compare_timestamps);
    return self->count == 0 || self->values[self->count - 1] >= 0 ||
           parser_refuse_because(parser, "has a negative timestamp");
}

static enum verdict timestamps_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct timestamps);
    const size_t newer = timestamps_count_newer(self->values, self->count, shown->cell.timestamp);
    if (newer == self->count)
        return VERDICT_NEXT_COLUMN;
    if (self->values[newer] == shown->cell.timestamp)
        return VERDICT_INCLUDE;
    self->chooser.hint = (struct hint){ .kind = HINT_TIMESTAMP,
                                        .column = shown->column,
                                        .timestamp = self->values[newer] };
    return self->may_seek ? VERDICT_SEEK : VERDICT_SKIP;
}

const struct filter_type timestamps_filter = {
    SEEKING_TYPE,
    .name = "TimestampsFilter",
    .shape = "bn",
    .bytes = sizeof(struct timestamps),
    .parse = timestamps_parse,
    .judge = timestamps_judge,
};
