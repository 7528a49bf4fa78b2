/*
 * HBase's filters. Each is shown a row's key, then its cells, and may then reject
 * the row. Applications depend on exactly which filter sees which cell, so that
 * follows HBase, oddities included; docs/filters.md lists where it does not.
 *
 * A filter keeps no pointer into a cell, so a read can be suspended between any
 * two calls. A tree of filters serves one read, and has one user at a time.
 */
#ifndef DORSAL_FILTER_H
#define DORSAL_FILTER_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cell.h"
#include "base/error.h"

#define FILTER_BYTES_MAX (8 * MIB)
#define FILTER_DEPTH_MAX 100

/* The low bits say how far the read may skip. HBase calls the next family "the next row". */
enum verdict {
    VERDICT_INCLUDE = 0,
    VERDICT_INCLUDE_AND_NEXT_COLUMN = 1,
    VERDICT_SKIP = 4,
    VERDICT_NEXT_COLUMN = 5,
    VERDICT_NEXT_FAMILY = 6,
    VERDICT_SEEK = 12, /* Ask for a hint. */
};

static inline bool verdict_includes(enum verdict verdict)
{
    return verdict < VERDICT_SKIP;
}

struct shown_cell {
    struct cell cell;
    uint16_t family;
    uint64_t column; /* The same for two cells of a read only if their row and column are. */
};

/* In order of reach. */
enum hint_kind {
    HINT_NONE,
    HINT_TIMESTAMP,
    HINT_QUALIFIER,
    HINT_ROW,
};

/* The first place where a filter could include a cell again. */
struct hint {
    enum hint_kind kind;
    struct span bytes; /* The qualifier or the row. It lasts until the filter sees another row. */
    uint16_t family;   /* Of the qualifier. */
    uint64_t column;   /* Of the timestamp. */
    int64_t timestamp;
};

/* What a filter, or any below it, does. */
enum filter_trait {
    TRAIT_JUDGES_WHOLE_ROWS = 1,
    TRAIT_DROPS_CELLS = 2, /* At the row's end. */
    TRAIT_TRANSFORMS = 4,
    TRAIT_REMEMBERS_CELLS = 8, /* Its verdict depends on which cells it was shown before. */
    TRAIT_STEERS = 16,         /* It does more than include or skip each cell on its own merits. */
};

struct filter {
    const struct filter_type *type;
    struct filter_tree *tree;
    unsigned traits;
    bool is_done; /* It will include nothing more; a few take that back at the row's end. */
};

struct filter_parser;
struct message;

/* A function that is NULL does nothing, or has no objection. */
struct filter_type {
    const char *name;
    const char *shape; /* Of its message: see message_read. */
    size_t bytes;      /* Of its struct, which starts with a struct filter. */
    unsigned traits;
    bool is_asked_for_hints; /* By an AND list, even about a cell that is excluded already. */

    bool (*parse)(struct filter *filter, const struct message *message,
                  struct filter_parser *parser);
    bool (*rejects_key)(struct filter *filter, struct span row);
    enum verdict (*judge)(struct filter *filter, const struct shown_cell *shown);
    struct hint (*hint)(struct filter *filter, struct span row);
    void (*transform)(struct filter *filter, struct cell *cell);
    bool (*drops)(const struct filter *filter, const struct cell *cell);
    bool (*rejects_row)(struct filter *filter);
    void (*end_row)(struct filter *filter);
    bool (*needs_family)(const struct filter *filter, struct span family);
};

/* A zeroed tree is empty. It must not be moved once it is parsed. */
struct filter_tree {
    struct filter *root;
    bool is_reversed;
    struct arena arena;
    struct regex *regexes; /* The newest first. */
    size_t regex_bytes;
    struct buffer decoded_text;
    struct buffer lowered_text;

    /* Roughly, bytes looked at. The user takes it away after each cell, which it also limits. */
    uint64_t work;
    /* If a verdict cannot be reached, these are set and it is meaningless. */
    bool has_failed;
    struct error error;
};

/* Records the first failure. To a client it is an IOException, as HBase's unchecked ones are. */
#define filter_tree_fail(tree, ...)                              \
    do {                                                         \
        if (!(tree)->has_failed)                                 \
            error_format(&(tree)->error, ERROR_IO, __VA_ARGS__); \
        (tree)->has_failed = true;                               \
    } while (0)

/* From a Java class name and its message, which is copied. A failure is recorded in the tree. */
bool filter_tree_parse(struct filter_tree *tree, struct span name, struct span message,
                       bool is_reversed);

/* Makes the root a filter that includes everything. */
void filter_tree_pass_all(struct filter_tree *tree);

size_t filter_tree_held_bytes(const struct filter_tree *tree);
void filter_tree_release(struct filter_tree *tree);

/* Not for a filter that is done. */
static inline bool filter_rejects_key(struct filter *filter, struct span row)
{
    return filter->type->rejects_key != NULL && filter->type->rejects_key(filter, row);
}

static inline enum verdict filter_judge(struct filter *filter, const struct shown_cell *shown)
{
    return filter->type->judge != NULL ? filter->type->judge(filter, shown) : VERDICT_INCLUDE;
}

/* After VERDICT_SEEK, in that row. */
static inline struct hint filter_hint(struct filter *filter, struct span row)
{
    return filter->type->hint != NULL ? filter->type->hint(filter, row) : (struct hint){ 0 };
}

/* For the cell that was just included. The new value lasts until the next transform. */
static inline void filter_transform(struct filter *filter, struct cell *cell)
{
    if (filter->traits & TRAIT_TRANSFORMS)
        filter->type->transform(filter, cell);
}

/* Once it has seen the whole row: whether it takes back a cell that it included. */
static inline bool filter_drops(const struct filter *filter, const struct cell *cell)
{
    return (filter->traits & TRAIT_DROPS_CELLS) && filter->type->drops(filter, cell);
}

/* Once for each row that has cells left. */
static inline bool filter_rejects_row(struct filter *filter)
{
    return filter->type->rejects_row != NULL && filter->type->rejects_row(filter);
}

static inline void filter_end_row(struct filter *filter)
{
    if (filter->type->end_row != NULL)
        filter->type->end_row(filter);
}

/* False if the filter can judge a row without that family. */
static inline bool filter_needs_family(const struct filter *filter, struct span family)
{
    return filter->type->needs_family == NULL || filter->type->needs_family(filter, family);
}

#endif
