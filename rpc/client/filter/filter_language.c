/* The operators, by recursive descent. filter_calls.c reads the filters between them. */
#include "rpc/client/filter/filter_language.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/printable.h"
#include "rpc/client/filter/filter_text.h"

#define CONTEXT_BYTES_MAX 24

/* FilterList's operators, by their numbers there. */
enum list_operator {
    LIST_AND = 1,
    LIST_OR = 2,
};

/* Whoever passes one to be filled releases its message, even after a failure. */
struct node {
    const char *class_name;
    struct buffer message;
};

void filter_text_blame(struct filter_text *text, const char *place, const char *format, ...)
{
    char fault[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    const struct span context = span_of(place, strnlen(place, CONTEXT_BYTES_MAX));
    error_format(text->error, ERROR_DO_NOT_RETRY, "bad filter at position %td, %s%s%s: %s",
                 place - text->start + 1, context.len == 0 ? "its end" : "near \"",
                 printable(context).text, context.len == 0 ? "" : "\"", fault);
}

struct span filter_text_peek_word(struct filter_text *text)
{
    filter_text_skip_spaces(text);
    size_t length = 0;
    while (isalnum((uint8_t)text->at[length]))
        length++;
    return span_of(text->at, length);
}

static bool take_keyword(struct filter_text *text, const char *keyword)
{
    const struct span word = filter_text_peek_word(text);
    const bool is_there = span_equal(word, span_of_text(keyword));
    text->at += is_there ? word.len : 0;
    return is_there;
}

/* Leaves the member empty. */
static void adopt(struct node *parent, unsigned field, struct node *member)
{
    append_class_field(&parent->message, field, member->class_name, buffer_span(&member->message));
    buffer_release(&member->message);
}

static bool take_list(struct filter_text *text, enum list_operator joiner, unsigned depth,
                      struct node *node);

/* NOLINTBEGIN(misc-no-recursion): the depth is bounded. */
static bool take_operand(struct filter_text *text, unsigned depth, struct node *node)
{
    filter_text_skip_spaces(text);
    const char *start = text->at;
    if (depth > FILTER_LANGUAGE_DEPTH_MAX)
        return filter_text_fail(text, start, "it is nested over %d deep",
                                FILTER_LANGUAGE_DEPTH_MAX);
    if (*start == '(') {
        text->at++;
        if (!take_list(text, LIST_OR, depth + 1, node))
            return false;
        if (*text->at != ')')
            return filter_text_fail(text, text->at,
                                    "expected AND, OR, or a ) for the ( at position %td",
                                    start - text->start + 1);
        text->at++;
        return true;
    }
    const bool is_skip = take_keyword(text, "SKIP");
    if (!is_skip && !take_keyword(text, "WHILE"))
        return filter_text_take_call(text, &node->class_name, &node->message);

    struct node inner = { 0 };
    const bool is_valid = take_operand(text, depth + 1, &inner);
    node->class_name = is_skip ? FILTER_PACKAGE "SkipFilter" : FILTER_PACKAGE "WhileMatchFilter";
    if (is_valid)
        adopt(node, 1, &inner);
    buffer_release(&inner.message);
    return is_valid;
}

static bool take_member(struct filter_text *text, enum list_operator joiner, unsigned depth,
                        struct node *node)
{
    return joiner == LIST_OR ? take_list(text, LIST_AND, depth, node)
                             : take_operand(text, depth, node);
}

/* A list of one is just its member. */
static bool take_list(struct filter_text *text, enum list_operator joiner, unsigned depth,
                      struct node *node)
{
    const char *keyword = joiner == LIST_OR ? "OR" : "AND";
    if (!take_member(text, joiner, depth, node))
        return false;
    if (!take_keyword(text, keyword))
        return true;

    struct node member = *node;
    *node = (struct node){ .class_name = FILTER_PACKAGE "FilterList" };
    append_number_field(&node->message, 1, joiner);
    adopt(node, 2, &member);
    do {
        if (!take_member(text, joiner, depth, &member)) {
            buffer_release(&member.message);
            return false;
        }
        adopt(node, 2, &member);
    } while (take_keyword(text, keyword));
    return true;
}
/* NOLINTEND(misc-no-recursion) */

bool filter_language_parse(const char *text, struct arena *arena, Pb__Filter **filter,
                           struct error *error)
{
    if (strnlen(text, FILTER_LANGUAGE_BYTES_MAX + 1) > FILTER_LANGUAGE_BYTES_MAX)
        return error_set(error, ERROR_DO_NOT_RETRY, "the filter is over the limit of %zu MiB",
                         FILTER_LANGUAGE_BYTES_MAX / MIB);
    struct filter_text rest = { .start = text, .at = text, .arena = arena, .error = error };
    struct node root = { 0 };
    const bool is_valid =
        take_list(&rest, LIST_OR, 0, &root) &&
        (*rest.at == '\0' || filter_text_fail(&rest, rest.at, "expected AND, OR or the end"));
    if (is_valid) {
        *filter = protobuf_new(&pb__filter__descriptor, arena);
        (*filter)->name = (char *)root.class_name;
        (*filter)->has_serialized_filter = true;
        (*filter)->serialized_filter =
            binary_of_span(arena_copy(arena, buffer_span(&root.message)));
    }
    buffer_release(&root.message);
    return is_valid;
}
