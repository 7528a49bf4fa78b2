/* The filters that judge a row by its key or its rank, but for those with files of their own. */
#include <stdlib.h>

#include "base/random.h"
#include "regionstore/filter/comparison.h"

/* The start of a filter that has its verdict once it has seen the key. */
struct by_key {
    struct filter filter;
    bool is_rejected;
};

static enum verdict judge_by_key(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct by_key);
    (void)shown;
    return self->is_rejected ? VERDICT_NEXT_FAMILY : VERDICT_INCLUDE;
}

static bool rejects_row_by_key(struct filter *filter)
{
    SELF(struct by_key);
    return self->is_rejected;
}

static void forget_key(struct filter *filter)
{
    SELF(struct by_key);
    self->is_rejected = false;
}

struct row {
    struct by_key key;
    struct comparison comparison;
};

static bool row_parse(struct filter *filter, const struct message *message,
                      struct filter_parser *parser)
{
    SELF(struct row);
    return parse_compare_filter(parser, message->bytes[1], &self->comparison);
}

static bool row_rejects_key(struct filter *filter, struct span row)
{
    SELF(struct row);
    self->key.is_rejected = !comparison_holds(&self->comparison, row);
    return self->key.is_rejected;
}

const struct filter_type row_filter = {
    .name = "RowFilter",
    .shape = "B",
    .bytes = sizeof(struct row),
    .traits = TRAIT_STEERS,
    .parse = row_parse,
    .rejects_key = row_rejects_key,
    .judge = judge_by_key,
    .rejects_row = rejects_row_by_key,
    .end_row = forget_key,
};

struct random_row {
    struct by_key key;
    float chance;
    struct random random;
};

static bool random_parse(struct filter *filter, const struct message *message,
                         struct filter_parser *parser)
{
    SELF(struct random_row);
    (void)parser;
    const uint32_t bits = __builtin_bswap32(load_be32(message->bytes[1].ptr));
    memcpy(&self->chance, &bits, sizeof bits);
    arc4random_buf(&self->random, sizeof self->random);
    return true;
}

static bool random_rejects_key(struct filter *filter, struct span row)
{
    SELF(struct random_row);
    (void)row;
    const uint32_t steps = 1U << 24; /* As many as a float tells apart. */
    const bool is_chosen = (float)random_below(&self->random, steps) / (float)steps < self->chance;
    self->key.is_rejected = !is_chosen;
    return !is_chosen;
}

const struct filter_type random_row_filter = {
    .name = "RandomRowFilter",
    .shape = "F",
    .bytes = sizeof(struct random_row),
    .traits = TRAIT_JUDGES_WHOLE_ROWS | TRAIT_STEERS,
    .parse = random_parse,
    .rejects_key = random_rejects_key,
    .judge = judge_by_key,
    .rejects_row = rejects_row_by_key,
    .end_row = forget_key,
};

struct stop {
    struct by_key key;
    struct span row;
    bool is_reversed;
};

static bool stop_parse(struct filter *filter, const struct message *message,
                       struct filter_parser *parser)
{
    SELF(struct stop);
    self->row = message->bytes[1];
    self->is_reversed = filter->tree->is_reversed && !parser->is_wrapped;
    return true;
}

static bool stop_rejects_key(struct filter *filter, struct span row)
{
    SELF(struct stop);
    const int order = span_compare(row, self->row);
    filter->is_done = self->key.is_rejected = self->is_reversed ? order < 0 : order > 0;
    return filter->is_done;
}

const struct filter_type inclusive_stop_filter = {
    .name = "InclusiveStopFilter",
    .shape = "B",
    .bytes = sizeof(struct stop),
    .traits = TRAIT_STEERS,
    .parse = stop_parse,
    .rejects_key = stop_rejects_key,
    .judge = judge_by_key,
};

struct prefix {
    struct filter filter;
    bool has_prefix; /* Without one, nothing passes. */
    bool is_reversed;
    struct span prefix;
    struct span first_row; /* In the order of the scan, no row with the prefix is before it. */
    bool is_early;
    bool is_matched;
};

static bool prefix_parse(struct filter *filter, const struct message *message,
                         struct filter_parser *parser)
{
    SELF(struct prefix);
    self->has_prefix = message->counts[1] > 0;
    self->is_reversed = filter->tree->is_reversed && !parser->is_wrapped;
    self->prefix = message->bytes[1];
    self->first_row = self->is_reversed ? arena_prefix_successor(&filter->tree->arena, self->prefix)
                                        : self->prefix;
    return true;
}

static bool prefix_rejects_key(struct filter *filter, struct span row)
{
    SELF(struct prefix);
    if (!self->has_prefix)
        return true;
    const int order = span_compare(span_of(row.ptr, MIN(row.len, self->prefix.len)), self->prefix);
    self->is_matched = order == 0;
    self->is_early = self->is_reversed ? order > 0 : order < 0;
    filter->is_done = !self->is_matched && !self->is_early;
    return filter->is_done;
}

static enum verdict prefix_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct prefix);
    (void)shown;
    if (self->is_early)
        return VERDICT_SEEK;
    return self->is_matched ? VERDICT_INCLUDE : VERDICT_NEXT_FAMILY;
}

static struct hint prefix_hint(struct filter *filter, struct span row)
{
    SELF(struct prefix);
    (void)row;
    const bool faces_the_scan = self->is_reversed == filter->tree->is_reversed;
    return (struct hint){ .kind = faces_the_scan ? HINT_ROW : HINT_NONE, .bytes = self->first_row };
}

static bool prefix_rejects_row(struct filter *filter)
{
    SELF(struct prefix);
    return !self->is_matched;
}

static void prefix_end_row(struct filter *filter)
{
    SELF(struct prefix);
    self->is_matched = false;
}

const struct filter_type prefix_filter = {
    .name = "PrefixFilter",
    .shape = "b",
    .bytes = sizeof(struct prefix),
    .traits = TRAIT_STEERS,
    .is_asked_for_hints = true,
    .parse = prefix_parse,
    .rejects_key = prefix_rejects_key,
    .judge = prefix_judge,
    .hint = prefix_hint,
    .rejects_row = prefix_rejects_row,
    .end_row = prefix_end_row,
};

struct page {
    struct filter filter;
    int64_t rows_left;
};

static bool page_parse(struct filter *filter, const struct message *message,
                       struct filter_parser *parser)
{
    SELF(struct page);
    self->rows_left = (int64_t)message->numbers[1];
    filter->is_done = self->rows_left == 0;
    return self->rows_left >= 0 || parser_refuse_because(parser, "has a negative size");
}

static bool page_rejects_row(struct filter *filter)
{
    SELF(struct page);
    filter->is_done = --self->rows_left <= 0;
    return self->rows_left < 0;
}

const struct filter_type page_filter = {
    .name = "PageFilter",
    .shape = "N",
    .bytes = sizeof(struct page),
    .traits = TRAIT_JUDGES_WHOLE_ROWS | TRAIT_STEERS,
    .parse = page_parse,
    .rejects_row = page_rejects_row,
};
