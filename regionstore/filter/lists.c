/* FilterList: all of its members must pass a cell (AND), or one of them (OR). */
#include "regionstore/filter/parser.h"

enum {
    MUST_PASS_ALL = 1,
    MUST_PASS_ONE = 2,
};

#define DISTANCE_BITS 3U

struct member {
    struct filter *filter;
    /* About the last cell. An OR list holds a member to it, though the read cannot skip. */
    enum verdict verdict;
    uint16_t family;
    uint64_t column;
};

struct list {
    struct filter filter;
    bool needs_all;
    struct member *members;
    struct member *end;
};

/* After anything that may change a member. */
static void take_stock(struct list *self)
{
    const size_t count = (size_t)(self->end - self->members);
    size_t done_count = 0;
    for (struct member *member = self->members; member < self->end; member++)
        done_count += member->filter->is_done;
    self->filter.is_done = done_count > 0 && (self->needs_all || done_count == count);
    self->filter.tree->work += count * WORK_PER_FILTER;
}

static bool parse(struct filter *filter, const struct message *message,
                  struct filter_parser *parser)
{
    SELF(struct list);
    if (message->numbers[1] != MUST_PASS_ALL && message->numbers[1] != MUST_PASS_ONE)
        return parser_refuse_because(parser, "has an unknown operator");
    /* An empty list of either kind passes everything. */
    self->needs_all = message->numbers[1] == MUST_PASS_ALL || message->counts[2] == 0;
    self->end = self->members = ARENA_NEW(&filter->tree->arena, struct member, message->counts[2]);
    struct span rest = message->whole;
    for (struct span inner; message_take_repeated(&rest, 2, &inner); self->end++) {
        self->end->filter = parse_inner_filter(parser, inner);
        if (self->end->filter == NULL)
            return false;
        filter->traits |= self->end->filter->traits;
    }
    take_stock(self);
    return true;
}

static bool rejects_key(struct filter *filter, struct span row)
{
    SELF(struct list);
    bool has_rejection = false;
    bool has_reprieve = false;
    for (struct member *member = self->members; member < self->end; member++) {
        if (member->filter->is_done || filter_rejects_key(member->filter, row))
            has_rejection = true;
        else if (!self->needs_all || member->filter->type->is_asked_for_hints)
            has_reprieve = true;
    }
    take_stock(self);
    return has_rejection && !has_reprieve;
}

static enum verdict verdict_of_both(enum verdict a, enum verdict b)
{
    return ((a | b) & VERDICT_SKIP) | MAX(a & DISTANCE_BITS, b & DISTANCE_BITS);
}

static enum verdict verdict_of_either(enum verdict a, enum verdict b)
{
    return (a & b & VERDICT_SEEK) | MIN(a & DISTANCE_BITS, b & DISTANCE_BITS);
}

static enum verdict judge_by_all(struct list *self, const struct shown_cell *shown)
{
    enum verdict verdict = VERDICT_INCLUDE;
    bool has_hint = false;
    for (struct member *member = self->members; member < self->end; member++) {
        struct filter *inner = member->filter;
        if (!verdict_includes(verdict)) {
            member->verdict =
                inner->type->is_asked_for_hints ? filter_judge(inner, shown) : VERDICT_SKIP;
        } else {
            member->verdict = inner->is_done ? VERDICT_NEXT_FAMILY : filter_judge(inner, shown);
            verdict = verdict_of_both(verdict, member->verdict);
        }
        has_hint |= member->verdict == VERDICT_SEEK;
    }
    return has_hint ? VERDICT_SEEK : verdict;
}

static bool is_before_hint(const struct shown_cell *shown, struct hint hint)
{
    switch (hint.kind) {
    case HINT_TIMESTAMP:
        return shown->column == hint.column && shown->cell.timestamp > hint.timestamp;
    case HINT_QUALIFIER:
        return shown->family == hint.family && span_compare(shown->cell.qualifier, hint.bytes) < 0;
    default:
        return hint.kind == HINT_ROW;
    }
}

/* Shows the member only the cells that it would see on its own. */
static enum verdict ask_member(const struct member *member, const struct shown_cell *shown)
{
    switch (member->verdict) {
    case VERDICT_INCLUDE_AND_NEXT_COLUMN:
    case VERDICT_NEXT_COLUMN:
        if (shown->column == member->column)
            return VERDICT_NEXT_COLUMN;
        break;
    case VERDICT_NEXT_FAMILY:
        if (shown->family == member->family)
            return VERDICT_NEXT_FAMILY;
        break;
    case VERDICT_SEEK:
        if (is_before_hint(shown, filter_hint(member->filter, shown->cell.row)))
            return VERDICT_SEEK;
        break;
    default:
        break;
    }
    return filter_judge(member->filter, shown);
}

static enum verdict judge_by_any(struct list *self, const struct shown_cell *shown)
{
    enum verdict verdict = VERDICT_SKIP;
    bool is_first = true;
    for (struct member *member = self->members; member < self->end; member++) {
        if (member->filter->is_done) {
            member->verdict = VERDICT_SKIP;
            continue;
        }
        member->verdict = ask_member(member, shown);
        member->family = shown->family;
        member->column = shown->column;
        verdict = is_first ? member->verdict : verdict_of_either(verdict, member->verdict);
        is_first = false;
    }
    return verdict;
}

static enum verdict judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct list);
    const enum verdict verdict =
        self->needs_all ? judge_by_all(self, shown) : judge_by_any(self, shown);
    take_stock(self);
    return verdict;
}

static bool is_further(const struct filter_tree *tree, struct hint a, struct hint b)
{
    if (a.kind != b.kind)
        return a.kind > b.kind;
    if (a.kind == HINT_TIMESTAMP)
        return a.timestamp < b.timestamp;
    const int order = span_compare(a.bytes, b.bytes);
    return a.kind == HINT_ROW && tree->is_reversed ? order < 0 : order > 0;
}

/* For AND the furthest of the members' hints, and for OR the nearest. */
static struct hint hint(struct filter *filter, struct span row)
{
    SELF(struct list);
    struct hint best = { 0 };
    bool is_first = true;
    for (struct member *member = self->members; member < self->end; member++) {
        if (member->verdict != VERDICT_SEEK || member->filter->is_done)
            continue;
        const struct hint own = filter_hint(member->filter, row);
        if (is_first || is_further(filter->tree, own, best) == self->needs_all)
            best = own;
        is_first = false;
        if (!self->needs_all && best.kind == HINT_NONE)
            break;
    }
    take_stock(self);
    return best;
}

static void transform(struct filter *filter, struct cell *cell)
{
    SELF(struct list);
    for (struct member *member = self->members; member < self->end; member++)
        if (verdict_includes(member->verdict))
            filter_transform(member->filter, cell);
}

static bool drops(const struct filter *filter, const struct cell *cell)
{
    SELF(const struct list);
    for (struct member *member = self->members; member < self->end; member++) {
        filter->tree->work += WORK_PER_FILTER;
        if (filter_drops(member->filter, cell))
            return true;
    }
    return false;
}

/* Members after the one that settles it are not asked, which a PageFilter notices. */
static bool rejects_row(struct filter *filter)
{
    SELF(struct list);
    bool is_rejected = false;
    for (struct member *member = self->members; member < self->end; member++) {
        is_rejected = filter_rejects_row(member->filter);
        if (is_rejected == self->needs_all)
            break;
    }
    take_stock(self);
    return is_rejected;
}

static void end_row(struct filter *filter)
{
    SELF(struct list);
    for (struct member *member = self->members; member < self->end; member++) {
        filter_end_row(member->filter);
        member->verdict = VERDICT_SKIP;
    }
    take_stock(self);
}

static bool needs_family(const struct filter *filter, struct span family)
{
    SELF(const struct list);
    for (struct member *member = self->members; member < self->end; member++)
        if (filter_needs_family(member->filter, family))
            return true;
    return self->members == self->end;
}

const struct filter_type filter_list = {
    .name = "FilterList",
    .shape = "Nb",
    .bytes = sizeof(struct list),
    .parse = parse,
    .rejects_key = rejects_key,
    .judge = judge,
    .hint = hint,
    .transform = transform,
    .drops = drops,
    .rejects_row = rejects_row,
    .end_row = end_row,
    .needs_family = needs_family,
};
