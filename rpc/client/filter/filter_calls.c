/* The filters that the filter language has: their arguments, and the messages that they become. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "rpc/client/filter/filter_text.h"

#define JAVA_CASE_INSENSITIVE 2
#define JAVA_DOTALL 32

/* How the arguments lie in the filter's message. */
enum layout {
    FLAT,      /* The first is field 1, and so on. */
    REPEATED,  /* There is any number of them, all in field 1. */
    NESTED,    /* As FLAT, inside a message that is field 1. */
    DEPENDENT, /* The last two are a message in field 1, and the others follow it. */
};

struct form {
    const char *class_name;
    const char *usage;
    /*
     * A letter for each argument: s a string, e one that is left out if empty, b a boolean,
     * i and l numbers of 32 and 64 bits, o an operator, c a comparator. At a | the call may end.
     */
    const char *shape;
    enum layout layout;
};

#define COLUMN_TEST "'family', 'qualifier', OPERATOR, 'comparator:value'"
#define COLUMN_OPTIONS "[, FILTER_IF_MISSING, LATEST_VERSION_ONLY]"
#define COMPARISON "OPERATOR, 'comparator:value'"

static const struct form forms[] = {
    { FILTER_PACKAGE "ColumnCountGetFilter", "LIMIT", "i", FLAT },
    { FILTER_PACKAGE "ColumnPaginationFilter", "LIMIT, OFFSET", "ii", FLAT },
    { FILTER_PACKAGE "ColumnPrefixFilter", "'prefix'", "s", FLAT },
    { FILTER_PACKAGE "ColumnRangeFilter", "'min', INCLUSIVE, 'max', INCLUSIVE", "ebeb", FLAT },
    { FILTER_PACKAGE "ColumnValueFilter", COLUMN_TEST, "ssoc", FLAT },
    { FILTER_PACKAGE "DependentColumnFilter", "'family', 'qualifier'[, DROP[, " COMPARISON "]]",
      "ss|b|oc", DEPENDENT },
    { FILTER_PACKAGE "FamilyFilter", COMPARISON, "oc", NESTED },
    { FILTER_PACKAGE "FirstKeyOnlyFilter", "", "", FLAT },
    { FILTER_PACKAGE "InclusiveStopFilter", "'row'", "s", FLAT },
    { FILTER_PACKAGE "KeyOnlyFilter", "[LENGTH_AS_VALUE]", "|b", FLAT },
    { FILTER_PACKAGE "MultipleColumnPrefixFilter", "'prefix', ...", "s", REPEATED },
    { FILTER_PACKAGE "PageFilter", "ROWS", "l", FLAT },
    { FILTER_PACKAGE "PrefixFilter", "'prefix'", "s", FLAT },
    { FILTER_PACKAGE "QualifierFilter", COMPARISON, "oc", NESTED },
    { FILTER_PACKAGE "RowFilter", COMPARISON, "oc", NESTED },
    { FILTER_PACKAGE "SingleColumnValueExcludeFilter", COLUMN_TEST COLUMN_OPTIONS, "ssoc|bb",
      NESTED },
    { FILTER_PACKAGE "SingleColumnValueFilter", COLUMN_TEST COLUMN_OPTIONS, "ssoc|bb", FLAT },
    { FILTER_PACKAGE "TimestampsFilter", "TIMESTAMP, ...", "l", REPEATED },
    { FILTER_PACKAGE "ValueFilter", COMPARISON, "oc", NESTED },
};

static const char *const operators[] = {
    [PB__COMPARE_TYPE__LESS] = "<",
    [PB__COMPARE_TYPE__LESS_OR_EQUAL] = "<=",
    [PB__COMPARE_TYPE__EQUAL] = "=",
    [PB__COMPARE_TYPE__NOT_EQUAL] = "!=",
    [PB__COMPARE_TYPE__GREATER_OR_EQUAL] = ">=",
    [PB__COMPARE_TYPE__GREATER] = ">",
};

/* One filter, while its arguments are read. */
struct call {
    struct filter_text *text;
    const struct form *form;
    size_t argument_count;
    Pb__CompareType compare_type;
    struct buffer *outer; /* The filter's message. */
    struct buffer inner;  /* What NESTED and DEPENDENT put in its field 1. */
};

struct argument {
    const char *place;
    bool is_quoted;
    struct span text; /* As typed, without the outer quotes. */
};

static const char *name_of(const struct form *form)
{
    return form->class_name + strlen(FILTER_PACKAGE);
}

static bool misuse(const struct call *call, const char *place, const char *fault)
{
    return filter_text_fail(call->text, place, "%s; write %s(%s)", fault, name_of(call->form),
                            call->form->usage);
}

static bool take_argument(struct call *call, struct argument *argument)
{
    const char *start = call->text->at;
    if (*start != '\'') {
        *argument = (struct argument){ start, false, span_of(start, strcspn(start, " \t\r\n,)")) };
        call->text->at += argument->text.len;
        return true;
    }
    const char *end = strchr(start + 1, '\'');
    while (end != NULL && end[1] == '\'')
        end = strchr(end + 2, '\'');
    if (end == NULL)
        return filter_text_fail(call->text, start, "this string has no closing quote");
    *argument = (struct argument){ start, true, span_of(start + 1, (size_t)(end - start - 1)) };
    call->text->at = end + 1;
    return true;
}

static struct span unquote(struct span text, bool has_escapes, struct arena *arena)
{
    uint8_t *bytes = arena_alloc(arena, text.len);
    size_t length = 0;
    for (size_t at = 0; at < text.len; at++, length++) {
        const uint8_t *next = text.ptr + at;
        bytes[length] = *next;
        if (*next == '\'') {
            at++;
        } else if (has_escapes && text.len - at >= 4 && next[0] == '\\' && next[1] == 'x' &&
                   isxdigit(next[2]) && isxdigit(next[3])) {
            bytes[length] = (uint8_t)strtoul((char[]){ (char)next[2], (char)next[3], 0 }, NULL, 16);
            at += 3;
        }
    }
    return span_of(bytes, length);
}

static bool add_comparator(struct call *call, struct argument argument, struct buffer *out,
                           unsigned field)
{
    struct arena *arena = call->text->arena;
    struct span value = argument.text;
    const bool is_binary = span_take_text(&value, "binary:");
    const bool is_ordered = is_binary || span_take_text(&value, "binaryprefix:");
    const bool is_substring = !is_ordered && span_take_text(&value, "substring:");
    const bool ignores_case =
        !is_ordered && !is_substring && span_take_text(&value, "regexstringnocase:");
    if (!is_ordered && !is_substring && !ignores_case && !span_take_text(&value, "regexstring:"))
        return filter_text_fail(call->text, argument.place,
                                "a comparator starts with binary:, binaryprefix:, substring:, "
                                "regexstring: or regexstringnocase:");
    if (!is_ordered && call->compare_type != PB__COMPARE_TYPE__EQUAL &&
        call->compare_type != PB__COMPARE_TYPE__NOT_EQUAL)
        return filter_text_fail(call->text, argument.place,
                                "this comparator works only with = and !=");

    value = unquote(value, is_ordered || is_substring, arena);
    struct buffer message = { 0 };
    const char *class_name;
    if (is_ordered) {
        class_name =
            is_binary ? FILTER_PACKAGE "BinaryComparator" : FILTER_PACKAGE "BinaryPrefixComparator";
        struct buffer comparable = { 0 };
        append_bytes_field(&comparable, 1, value);
        append_bytes_field(&message, 1, buffer_span(&comparable));
        buffer_release(&comparable);
    } else if (is_substring) {
        class_name = FILTER_PACKAGE "SubstringComparator";
        append_bytes_field(&message, 1, value);
    } else {
        class_name = FILTER_PACKAGE "RegexStringComparator";
        append_bytes_field(&message, 1, value);
        append_number_field(&message, 2, JAVA_DOTALL | (ignores_case ? JAVA_CASE_INSENSITIVE : 0));
        append_bytes_field(&message, 3, SPAN_LITERAL("UTF-8"));
        append_bytes_field(&message, 4, SPAN_LITERAL("JAVA"));
    }
    append_class_field(out, field, class_name, buffer_span(&message));
    buffer_release(&message);
    return true;
}

static bool read_number(struct call *call, struct argument argument, char kind, uint64_t *number)
{
    if (argument.is_quoted || strspn(argument.place, "0123456789") != argument.text.len)
        return misuse(call, argument.place, "expected a number, 0 or more");
    const uint64_t most = kind == 'i' ? INT32_MAX : INT64_MAX;
    *number = strtoull(argument.place, NULL, 10);
    return *number <= most ||
           filter_text_fail(call->text, argument.place, "the number is over %" PRIu64, most);
}

static bool is_word(struct argument argument, const char *word)
{
    return !argument.is_quoted && argument.text.len == strlen(word) &&
           strncasecmp(argument.place, word, argument.text.len) == 0;
}

static bool read_operator(struct call *call, struct argument argument, uint64_t *number)
{
    for (*number = 0; *number < COUNT_OF(operators); ++*number)
        if (is_word(argument, operators[*number])) {
            call->compare_type = (Pb__CompareType)*number;
            return true;
        }
    return misuse(call, argument.place, "expected one of < <= = != >= >");
}

static bool add_argument(struct call *call, char kind, struct argument argument)
{
    const enum layout layout = call->form->layout;
    const unsigned index = layout == REPEATED ? 0 : (unsigned)call->argument_count;
    const bool is_inner = layout == NESTED || (layout == DEPENDENT && index >= 3);
    struct buffer *out = is_inner ? &call->inner : call->outer;
    const unsigned field = layout != DEPENDENT ? index + 1 : is_inner ? index - 2 : index + 2;

    if (kind == 's' || kind == 'e' || kind == 'c') {
        if (!argument.is_quoted)
            return misuse(call, argument.place, "expected a string in single quotes");
        if (kind == 'c')
            return add_comparator(call, argument, out, field);
        if (kind == 's' || argument.text.len > 0)
            append_bytes_field(out, field, unquote(argument.text, true, call->text->arena));
        return true;
    }
    uint64_t number = is_word(argument, "true");
    if (kind == 'b' && number == 0 && !is_word(argument, "false"))
        return misuse(call, argument.place, "expected true or false");
    if (kind == 'o' && !read_operator(call, argument, &number))
        return false;
    if ((kind == 'i' || kind == 'l') && !read_number(call, argument, kind, &number))
        return false;
    append_number_field(out, field, number);
    return true;
}

/* What Java's constructors set where the call is silent. An absent field would be false. */
static void add_defaults(struct call *call)
{
    const struct form *form = call->form;
    struct buffer *out = form->layout == FLAT ? call->outer : &call->inner;
    if (strcmp(form->shape, "|b") == 0 && call->argument_count == 0)
        append_number_field(out, 1, false); /* len_as_val */
    if (strcmp(form->shape, "ssoc|bb") == 0 && call->argument_count == 4)
        append_number_field(out, 6, true); /* latest_version_only */
    if (form->layout == DEPENDENT && call->argument_count <= 3)
        append_number_field(out, 1, PB__COMPARE_TYPE__NO_OP);
}

/* As in HBase, commas and spaces both separate arguments. */
static bool take_arguments(struct call *call)
{
    struct filter_text *text = call->text;
    const bool repeats = call->form->layout == REPEATED;
    for (const char *shape = call->form->shape;; call->argument_count++) {
        text->at += strspn(text->at, " \t\r\n,");
        const bool may_end = repeats || *shape == '|' || *shape == '\0';
        if (*text->at == ')') {
            text->at++;
            return may_end || misuse(call, text->at - 1, "too few arguments");
        }
        if (*text->at == '\0')
            return misuse(call, text->at, "expected )");
        if (*shape == '\0')
            return misuse(call, text->at, "too many arguments");
        shape += *shape == '|';
        struct argument argument;
        if (!take_argument(call, &argument) || !add_argument(call, *shape, argument))
            return false;
        shape += !repeats;
    }
}

static bool take_name(struct call *call)
{
    struct filter_text *text = call->text;
    const struct span word = filter_text_peek_word(text);
    if (word.len == 0)
        return filter_text_fail(text, text->at, "expected a filter, such as PrefixFilter('a')");
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++) {
        if (strncasecmp(name_of(form), text->at, word.len) != 0)
            continue;
        call->form = form;
        if (!span_equal(word, span_of_text(name_of(form))))
            return misuse(call, text->at, "there is no such filter");
        text->at += word.len;
        return true;
    }
    return filter_text_fail(text, text->at, "the filter language has no such filter");
}

bool filter_text_take_call(struct filter_text *text, const char **class_name, struct buffer *out)
{
    struct call call = { .text = text, .outer = out };
    if (!take_name(&call))
        return false;
    filter_text_skip_spaces(text);
    if (*text->at != '(')
        return misuse(&call, text->at, "expected (");
    text->at++;
    const bool is_valid = take_arguments(&call);
    add_defaults(&call);
    if (call.form->layout == NESTED || call.form->layout == DEPENDENT)
        append_bytes_field(out, 1, buffer_span(&call.inner));
    buffer_release(&call.inner);
    *class_name = call.form->class_name;
    return is_valid;
}
