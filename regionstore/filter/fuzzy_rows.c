/*
 * FuzzyRowFilter: passes a row that agrees with one of its keys wherever that
 * key's mask is fixed. Only the bytes that both have count, so every beginning of
 * a row that passes would pass too.
 */
#include "regionstore/filter/parser.h"

#define MASK_FIXED 0xff

struct fuzzy_key {
    struct span bytes;
    uint8_t *mask; /* MASK_FIXED or 0. */
};

/* The row's first length bytes; and then last, unless that is negative. */
struct candidate {
    size_t length;
    int last;
};

struct fuzzy_rows {
    struct filter filter;
    struct fuzzy_key *keys;
    size_t count;
    uint8_t *rooms[2]; /* Each as long as the longest key. */

    bool is_judged;
    bool is_rejected;
    struct hint hint; /* HINT_NONE until it is asked for. */
};

/*
 * Users write 0 for fixed and 1 for any. Java clients send MASK_FIXED instead, and
 * for any a 0 or, in version 2, a 2. Only the content tells which a mask is.
 */
static uint8_t *parse_mask(struct span sent, bool is_version_2, struct arena *arena)
{
    bool is_as_written = false;
    for (size_t i = 0; i < sent.len; i++)
        is_as_written |= sent.ptr[i] != MASK_FIXED && sent.ptr[i] != (is_version_2 ? 2 : 0);
    uint8_t *mask = arena_alloc(arena, sent.len);
    for (size_t i = 0; i < sent.len; i++)
        mask[i] = sent.ptr[i] > INT8_MAX || (is_as_written && sent.ptr[i] == 0) ? MASK_FIXED : 0;
    return mask;
}

static bool parse(struct filter *filter, const struct message *message,
                  struct filter_parser *parser)
{
    SELF(struct fuzzy_rows);
    struct arena *arena = &filter->tree->arena;
    self->keys = ARENA_NEW(arena, struct fuzzy_key, message->counts[1]);
    size_t longest = 0;
    struct span rest = message->whole;
    for (struct span in; message_take_repeated(&rest, 1, &in);) {
        struct message pair;
        if (!parser_read(parser, in, "BB", &pair))
            return false;
        if (pair.bytes[1].len != pair.bytes[2].len)
            return parser_refuse_because(parser, "has a key and a mask of different lengths");
        self->keys[self->count++] =
            (struct fuzzy_key){ pair.bytes[1],
                                parse_mask(pair.bytes[2], message->numbers[2] != 0, arena) };
        longest = MAX(longest, pair.bytes[1].len);
    }
    for (size_t i = 0; i < COUNT_OF(self->rooms); i++)
        self->rooms[i] = arena_alloc(arena, longest);
    return self->count > 0 || parser_refuse_because(parser, "has no keys");
}

static bool find_mismatch(struct filter_tree *tree, const struct fuzzy_key *key, struct span row,
                          size_t *at)
{
    const size_t length = MIN(row.len, key->bytes.len);
    size_t i = 0;
    while (i < length && ((row.ptr[i] ^ key->bytes.ptr[i]) & key->mask[i]) == 0)
        i++;
    tree->work += WORK_PER_FILTER + i;
    *at = i;
    return i < length;
}

static enum verdict judge(struct filter *filter, const struct shown_cell *shown)
{
    SELF(struct fuzzy_rows);
    if (!self->is_judged) {
        size_t at;
        self->is_judged = self->is_rejected = true;
        for (size_t i = 0; i < self->count && self->is_rejected; i++)
            self->is_rejected = find_mismatch(filter->tree, &self->keys[i], shown->cell.row, &at);
    }
    return self->is_rejected ? VERDICT_SEEK : VERDICT_INCLUDE;
}

/* The least row after this one that passes. An empty candidate is none. */
static struct candidate next_after(const struct fuzzy_key *key, struct span row, size_t mismatch)
{
    if (row.ptr[mismatch] < key->bytes.ptr[mismatch])
        return (struct candidate){ mismatch, key->bytes.ptr[mismatch] };
    for (size_t i = mismatch; i-- > 0;)
        if (key->mask[i] == 0 && row.ptr[i] < UINT8_MAX)
            return (struct candidate){ i, row.ptr[i] + 1 };
    return (struct candidate){ 0, -1 };
}

/* No row between the candidate and this one passes. */
static struct candidate next_before(const struct fuzzy_key *key, struct span row, size_t mismatch)
{
    const uint8_t wanted = key->bytes.ptr[mismatch];
    return (struct candidate){ mismatch, row.ptr[mismatch] > wanted ? wanted + 1 : -1 };
}

static struct span nearest_candidate(struct fuzzy_rows *self, struct span row)
{
    const bool is_reversed = self->filter.tree->is_reversed;
    struct span best = { 0 };
    size_t free_room = 0;
    for (const struct fuzzy_key *key = self->keys; key < self->keys + self->count; key++) {
        size_t at;
        find_mismatch(self->filter.tree, key, row, &at);
        const struct candidate next =
            is_reversed ? next_before(key, row, at) : next_after(key, row, at);
        uint8_t *room = self->rooms[free_room];
        *span_put(room, span_of(row.ptr, next.length)) = (uint8_t)next.last;
        const struct span own = span_of(room, next.length + (next.last >= 0));
        if (own.len > 0 && (best.len == 0 || (span_compare(own, best) > 0) == is_reversed)) {
            best = own;
            free_room = 1 - free_room;
        }
    }
    return best;
}

static struct hint hint(struct filter *filter, struct span row)
{
    SELF(struct fuzzy_rows);
    if (self->hint.kind == HINT_NONE) {
        self->hint.bytes = nearest_candidate(self, row);
        filter->is_done = self->hint.bytes.len == 0;
        self->hint.kind = filter->is_done ? HINT_NONE : HINT_ROW;
    }
    return self->hint;
}

static bool rejects_row(struct filter *filter)
{
    SELF(struct fuzzy_rows);
    return self->is_rejected;
}

static void end_row(struct filter *filter)
{
    SELF(struct fuzzy_rows);
    self->is_judged = self->is_rejected = false;
    self->hint.kind = HINT_NONE;
}

const struct filter_type fuzzy_row_filter = {
    .name = "FuzzyRowFilter",
    .shape = "bn",
    .bytes = sizeof(struct fuzzy_rows),
    .traits = TRAIT_STEERS,
    .is_asked_for_hints = true,
    .parse = parse,
    .judge = judge,
    .hint = hint,
    .rejects_row = rejects_row,
    .end_row = end_row,
};
