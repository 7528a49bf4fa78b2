/* What the filters' own files share: their types, and the means to parse them. */
#ifndef DORSAL_FILTER_PARSER_H
#define DORSAL_FILTER_PARSER_H

#include "regionstore/filter/filter.h"
#include "regionstore/filter/message.h"

/* The work of asking one filter one thing. */
#define WORK_PER_FILTER 16

struct filter_parser {
    struct filter_tree *tree;
    const char *name; /* Of the filter or comparator at hand. */
    unsigned depth;
    bool is_wrapped; /* HBase does not tell a wrapped filter that the scan is reversed. */
    bool wants_only_operand;
};

/* Declares self, the struct that the filter starts. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot have them. */
#define SELF(type) type *self = (type *)filter

/* Fails the tree with a DoNotRetryIOException. */
#define parser_refuse(parser, ...)      \
    ((parser)->tree->has_failed = true, \
     error_set(&(parser)->tree->error, ERROR_DO_NOT_RETRY, __VA_ARGS__))

/* The same, for a reason that completes "The PageFilter ...". */
#define parser_refuse_because(parser, reason) \
    parser_refuse(parser, "The %s %s", (parser)->name, reason)

static inline bool parser_read(struct filter_parser *parser, struct span in, const char *shape,
                               struct message *message)
{
    return message_read(in, shape, message) || parser_refuse_because(parser, "is malformed");
}

/* Whether the Java class is that one of HBase's filter package. */
bool is_filter_class(struct span class_name, const char *name);

/* From a Filter message. NULL if it is refused. */
struct filter *parse_inner_filter(struct filter_parser *parser, struct span in);

/* The values of a repeated field, in bytewise order. */
struct span *parse_sorted(struct filter_parser *parser, const struct message *message,
                          unsigned field);

extern const struct filter_type column_count_filter, column_pagination_filter, column_prefix_filter,
    column_prefixes_filter, column_range_filter, column_value_filter, dependent_column_filter,
    family_filter, filter_list, filter_wrapper, first_key_filter, first_match_filter,
    fuzzy_row_filter, inclusive_stop_filter, key_only_filter, page_filter, prefix_filter,
    qualifier_filter, random_row_filter, row_filter, row_ranges_filter, single_column_filter,
    single_column_exclude_filter, skip_filter, timestamps_filter, value_filter, while_match_filter;

#endif
