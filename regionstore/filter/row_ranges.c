/* MultiRowRangeFilter: passes the rows in some ranges, and seeks from each to the next. */
#include <stdlib.h>

#include "regionstore/filter/parser.h"

/* A place between rows: just before the row, or just after it. */
struct edge {
    struct span row;
    bool is_after;
    bool is_last; /* After every row. */
};

struct range {
    struct edge start;
    struct edge stop;
};

struct row_ranges {
    struct filter filter;
    struct range *ranges; /* Ascending, and apart. */
    size_t count;
    bool has_seen_key;
    enum verdict verdict;
    struct span next_row;
};

static int compare_edges(const struct edge *a, const struct edge *b)
{
    if (a->is_last || b->is_last)
        return a->is_last - b->is_last;
    const int order = span_compare(a->row, b->row);
    return order != 0 ? order : a->is_after - b->is_after;
}

static int compare_starts(const void *a, const void *b)
{
    return compare_edges(&((const struct range *)a)->start, &((const struct range *)b)->start);
}

static bool parse_range(struct filter_parser *parser, struct span in, struct range *range)
{
    struct message message;
    if (!parser_read(parser, in, "bnbn", &message))
        return false;
    range->start = (struct edge){ message.bytes[1], message.numbers[2] == 0, false };
    range->stop =
        (struct edge){ message.bytes[3], message.numbers[4] != 0, message.bytes[3].len == 0 };
    return compare_edges(&(struct edge){ .row = range->start.row }, &range->stop) < 0 ||
           parser_refuse_because(parser, "has a range that stops before it starts");
}

static bool parse(struct filter *filter, const struct message *message,
                  struct filter_parser *parser)
{
    SELF(struct row_ranges);
    const size_t count = message->counts[1];
    if (count == 0)
        return parser_refuse_because(parser, "has no ranges");
    struct range *ranges = self->ranges = ARENA_NEW(&filter->tree->arena, struct range, count);
    struct span rest = message->whole;
    struct span in;
    for (size_t i = 0; message_take_repeated(&rest, 1, &in); i++)
        if (!parse_range(parser, in, &ranges[i]))
            return false;
    qsort(ranges, count, sizeof *ranges, compare_starts);

    struct range *last = ranges;
    for (size_t i = 1; i < count; i++) {
        if (compare_edges(&ranges[i].start, &last->stop) > 0)
            *++last = ranges[i];
        else if (compare_edges(&ranges[i].stop, &last->stop) > 0)
            last->stop = ranges[i].stop;
    }
    self->count = (size_t)(last - ranges) + 1;
    return true;
}

static bool is_before_row(const struct edge *edge, struct span row)
{
    return compare_edges(edge, &(struct edge){ .row = row }) <= 0;
}

static size_t count_ranges_begun(const struct row_ranges *self, struct span row)
{
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (is_before_row(&self->ranges[middle].start, row))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static enum verdict find_verdict(struct row_ranges *self, struct span row)
{
    const size_t begun = count_ranges_begun(self, row);
    if (begun > 0 && !is_before_row(&self->ranges[begun - 1].stop, row))
        return VERDICT_INCLUDE;
    const bool is_reversed = self->filter.tree->is_reversed;
    self->filter.is_done = begun == (is_reversed ? 0 : self->count);
    if (self->filter.is_done)
        return VERDICT_NEXT_FAMILY;
    self->next_row = is_reversed ? self->ranges[begun - 1].stop.row : self->ranges[begun].start.row;
    return span_equal(self->next_row, row) ? VERDICT_NEXT_FAMILY : VERDICT_SEEK;
}

static bool rejects_key(struct filter *filter, struct span row)
{
    SELF(struct row_ranges);
    self->has_seen_key = true;
    self->verdict = find_verdict(self, row);
    return false;
}

static enum verdict judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct row_ranges);
    (void)shown;
    if (!self->has_seen_key)
        filter_tree_fail(filter->tree, "A MultiRowRangeFilter cannot work inside a SkipFilter");
    return self->verdict;
}

static struct hint hint(struct filter *filter, struct span row)
{
    SELF(struct row_ranges);
    (void)row;
    return (struct hint){ .kind = HINT_ROW, .bytes = self->next_row };
}

const struct filter_type row_ranges_filter = {
    .name = "MultiRowRangeFilter",
    .shape = "b",
    .bytes = sizeof(struct row_ranges),
    .traits = TRAIT_STEERS,
    .is_asked_for_hints = true,
    .parse = parse,
    .rejects_key = rejects_key,
    .judge = judge,
    .hint = hint,
};
