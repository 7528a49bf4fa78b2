#include "regionstore/filter/filter.h"

#include <stdlib.h>

#include "base/printable.h"
#include "regionstore/filter/parser.h"
#include "regionstore/filter/regex.h"

#define FILTER_PACKAGE SPAN_LITERAL("org.apache.hadoop.hbase.filter.")
#define WORK_PER_PARSED_BYTE 8

static const struct filter_type *const types[] = {
    &column_count_filter,
    &column_pagination_filter,
    &column_prefix_filter,
    &column_prefixes_filter,
    &column_range_filter,
    &column_value_filter,
    &dependent_column_filter,
    &family_filter,
    &filter_list,
    &filter_wrapper,
    &first_key_filter,
    &first_match_filter,
    &fuzzy_row_filter,
    &inclusive_stop_filter,
    &key_only_filter,
    &page_filter,
    &prefix_filter,
    &qualifier_filter,
    &random_row_filter,
    &row_filter,
    &row_ranges_filter,
    &single_column_exclude_filter,
    &single_column_filter,
    &skip_filter,
    &timestamps_filter,
    &value_filter,
    &while_match_filter,
};

bool is_filter_class(struct span class_name, const char *name)
{
    return span_starts_with(class_name, FILTER_PACKAGE) &&
           span_equal(span_after(class_name, FILTER_PACKAGE.len), span_of_text(name));
}

static struct filter *create(struct filter_tree *tree, const struct filter_type *type)
{
    struct filter *filter = arena_alloc_zeroed(&tree->arena, type->bytes);
    *filter = (struct filter){ .type = type, .tree = tree, .traits = type->traits };
    return filter;
}

static const struct filter_type *find_type(struct filter_parser *parser, struct span name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (is_filter_class(name, types[i]->name))
            return types[i];
    (void)parser_refuse(parser, "The filter %s is not one of HBase's own, and Dorsal runs no Java",
                        printable(name).text);
    return NULL;
}

static struct filter *parse(struct filter_parser parser, struct span name, struct span in)
{
    const struct filter_type *type = find_type(&parser, name);
    if (type == NULL)
        return NULL;
    parser.name = type->name;
    struct filter *filter = create(parser.tree, type);
    struct message message;
    const bool is_parsed =
        (++parser.depth <= FILTER_DEPTH_MAX ||
         parser_refuse(&parser, "Filters must not be nested over %d deep", FILTER_DEPTH_MAX)) &&
        parser_read(&parser, in, type->shape, &message) &&
        (type->parse == NULL || type->parse(filter, &message, &parser));
    return is_parsed ? filter : NULL;
}

struct filter *parse_inner_filter(struct filter_parser *parser, struct span in)
{
    struct message message;
    return parser_read(parser, in, "Bb", &message)
               ? parse(*parser, message.bytes[1], message.bytes[2])
               : NULL;
}

struct span *parse_sorted(struct filter_parser *parser, const struct message *message,
                          unsigned field)
{
    struct span *values = ARENA_NEW(&parser->tree->arena, struct span, message->counts[field]);
    struct span rest = message->whole;
    for (size_t i = 0; i < message->counts[field]; i++)
        message_take_repeated(&rest, field, &values[i]);
    qsort(values, message->counts[field], sizeof *values, span_compare_elements);
    return values;
}

bool filter_tree_parse(struct filter_tree *tree, struct span name, struct span message,
                       bool is_reversed)
{
    struct filter_parser parser = { .tree = tree };
    if (message.len > FILTER_BYTES_MAX)
        return parser_refuse(&parser, "A filter must not exceed %zu bytes", FILTER_BYTES_MAX);
    tree->is_reversed = is_reversed;
    tree->root = parse(parser, name, arena_copy(&tree->arena, message));
    tree->work += message.len * WORK_PER_PARSED_BYTE;
    return tree->root != NULL;
}

void filter_tree_pass_all(struct filter_tree *tree)
{
    static const struct filter_type pass_all = { .bytes = sizeof(struct filter) };
    tree->root = create(tree, &pass_all);
}

size_t filter_tree_held_bytes(const struct filter_tree *tree)
{
    return tree->arena.block_bytes + tree->regex_bytes + tree->decoded_text.capacity +
           tree->lowered_text.capacity;
}

void filter_tree_release(struct filter_tree *tree)
{
    regexes_release(tree);
    buffer_release(&tree->decoded_text);
    buffer_release(&tree->lowered_text);
    arena_release(&tree->arena);
}
