/* The filters that look at each cell alone: they compare one part of it, or strip its value. */
#include "regionstore/filter/comparison.h"

struct comparer {
    struct filter filter;
    struct comparison comparison;
};

static bool parse(struct filter *filter, const struct message *message,
                  struct filter_parser *parser)
{
    SELF(struct comparer);
    return parse_compare_filter(parser, message->bytes[1], &self->comparison);
}

#define COMPARER_TYPE .shape = "B", .bytes = sizeof(struct comparer), .parse = parse

static enum verdict family_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct comparer);
    return comparison_holds(&self->comparison, shown->cell.family) ? VERDICT_INCLUDE
                                                                   : VERDICT_NEXT_FAMILY;
}

const struct filter_type family_filter = {
    COMPARER_TYPE,
    .name = "FamilyFilter",
    .traits = TRAIT_STEERS,
    .judge = family_judge,
};

static enum verdict qualifier_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct comparer);
    return comparison_holds(&self->comparison, shown->cell.qualifier) ? VERDICT_INCLUDE
                                                                      : VERDICT_SKIP;
}

const struct filter_type qualifier_filter = {
    COMPARER_TYPE,
    .name = "QualifierFilter",
    .judge = qualifier_judge,
};

static enum verdict value_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct comparer);
    return comparison_holds(&self->comparison, shown->cell.value) ? VERDICT_INCLUDE : VERDICT_SKIP;
}

const struct filter_type value_filter = {
    COMPARER_TYPE,
    .name = "ValueFilter",
    .judge = value_judge,
};

struct key_only {
    struct filter filter;
    bool gives_length;
    uint8_t length[sizeof(uint32_t)];
};

static bool key_only_parse(struct filter *filter, const struct message *message,
                           struct filter_parser *parser)
{
    SELF(struct key_only);
    (void)parser;
    self->gives_length = message->numbers[1] != 0;
    return true;
}

static void key_only_transform(struct filter *filter, struct cell *cell)
{
    SELF(struct key_only);
    put_be32(self->length, (uint32_t)cell->value.len);
    cell->value = span_of(self->length, self->gives_length ? sizeof self->length : 0);
    cell->tags.len = 0;
}

const struct filter_type key_only_filter = {
    .name = "KeyOnlyFilter",
    .shape = "N",
    .bytes = sizeof(struct key_only),
    .traits = TRAIT_TRANSFORMS,
    .parse = key_only_parse,
    .transform = key_only_transform,
};
