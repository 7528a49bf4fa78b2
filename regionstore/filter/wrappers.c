/* The filters that wrap one other: SkipFilter, WhileMatchFilter and FilterWrapper. */
#include "regionstore/filter/parser.h"

struct wrapper {
    struct filter filter;
    struct filter *inner;
    bool has_mismatch;
};

static bool parse(struct filter *filter, const struct message *message,
                  struct filter_parser *parser)
{
    SELF(struct wrapper);
    parser->is_wrapped = true;
    self->inner = parse_inner_filter(parser, message->bytes[1]);
    if (self->inner == NULL)
        return false;
    filter->traits |= self->inner->traits;
    if (filter->type->drops == NULL)
        filter->traits &= ~(unsigned)TRAIT_DROPS_CELLS;
    filter->is_done = filter->type != &skip_filter && self->inner->is_done;
    return true;
}

static void transform(struct filter *filter, struct cell *cell)
{
    SELF(struct wrapper);
    filter_transform(self->inner, cell);
}

static bool needs_family(const struct filter *filter, struct span family)
{
    SELF(const struct wrapper);
    return filter_needs_family(self->inner, family);
}

#define WRAPPER_TYPE                                                                       \
    .shape = "B", .bytes = sizeof(struct wrapper), .parse = parse, .transform = transform, \
    .needs_family = needs_family

static enum verdict skip_judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct wrapper);
    const enum verdict verdict = filter_judge(self->inner, shown);
    self->has_mismatch |= verdict != VERDICT_INCLUDE;
    return verdict;
}

static bool skip_rejects_row(struct filter *filter)
{
    SELF(struct wrapper);
    return self->has_mismatch;
}

static void skip_end_row(struct filter *filter)
{
    SELF(struct wrapper);
    filter_end_row(self->inner);
    self->has_mismatch = false;
}

const struct filter_type skip_filter = {
    WRAPPER_TYPE,
    .name = "SkipFilter",
    .traits = TRAIT_JUDGES_WHOLE_ROWS | TRAIT_REMEMBERS_CELLS | TRAIT_STEERS,
    .judge = skip_judge,
    .rejects_row = skip_rejects_row,
    .end_row = skip_end_row,
};

/* The other two are done when the inner one is, and WhileMatchFilter also at a mismatch. */
static bool note(struct wrapper *self, bool is_mismatch)
{
    self->has_mismatch |= is_mismatch && self->filter.type == &while_match_filter;
    self->filter.is_done = self->has_mismatch || self->inner->is_done;
    return is_mismatch;
}

static bool rejects_key(struct filter *filter, struct span row)
{
    SELF(struct wrapper);
    return note(self, filter_rejects_key(self->inner, row));
}

static enum verdict judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct wrapper);
    const enum verdict verdict = filter_judge(self->inner, shown);
    note(self, verdict != VERDICT_INCLUDE);
    return verdict;
}

static bool rejects_row(struct filter *filter)
{
    SELF(struct wrapper);
    return note(self, filter_rejects_row(self->inner));
}

static void end_row(struct filter *filter)
{
    SELF(struct wrapper);
    filter_end_row(self->inner);
    note(self, false);
}

const struct filter_type while_match_filter = {
    WRAPPER_TYPE,
    .name = "WhileMatchFilter",
    .traits = TRAIT_JUDGES_WHOLE_ROWS | TRAIT_REMEMBERS_CELLS | TRAIT_STEERS,
    .rejects_key = rejects_key,
    .judge = judge,
    .rejects_row = rejects_row,
    .end_row = end_row,
};

static struct hint hint(struct filter *filter, struct span row)
{
    SELF(struct wrapper);
    const struct hint inner = filter_hint(self->inner, row);
    note(self, false);
    return inner;
}

static bool drops(const struct filter *filter, const struct cell *cell)
{
    SELF(const struct wrapper);
    return filter_drops(self->inner, cell);
}

/* HBase's own, which gohbase can send. */
const struct filter_type filter_wrapper = {
    WRAPPER_TYPE, .name = "FilterWrapper", .rejects_key = rejects_key, .judge = judge,
    .hint = hint, .drops = drops,          .rejects_row = rejects_row, .end_row = end_row,
};
