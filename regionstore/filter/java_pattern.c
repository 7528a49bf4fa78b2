/* A pattern's structure: its anchors, groups, repeats and alternatives, and where callouts go. */
#include "regionstore/filter/java_pattern.h"

#include <ctype.h>

#include "regionstore/filter/java_classes.h"
#include "regionstore/filter/java_translator.h"

#define WORK_PER_TRANSLATED_BYTE 32
#define TRANSLATED_BYTES_PER_STEP 8
#define UNCOUNTED_BYTES_MAX 512
#define UNCOUNTED_BRANCHES_MAX 16
#define UNROLLED_BYTES_MAX (8 * MIB)
#define LINE_ENDS "\\n\\r\\x85\\x{2028}\\x{2029}"
#define NOT_INSIDE_CRLF "(?!(?<=\\r)\\n)"

/* NOLINTBEGIN(misc-no-recursion): NESTING_MAX bounds it. */

/* Where an item begins in the translation. */
struct mark {
    size_t length;
    uint64_t repeated_bytes;
};

static struct mark mark_here(const struct translator *self)
{
    return (struct mark){ buffer_length(self->out), self->repeated_bytes };
}

static uint64_t unrolled_bytes_since(const struct translator *self, struct mark start)
{
    return MIN(buffer_length(self->out) - start.length + self->repeated_bytes -
                   start.repeated_bytes,
               UNROLLED_BYTES_MAX);
}

/* If all since the mark can take long with no callout, it goes in a group that starts with one. */
static bool announce_steps(struct translator *self, struct mark start)
{
    const uint64_t bytes = unrolled_bytes_since(self, start);
    if (bytes < UNCOUNTED_BYTES_MAX)
        return true;
    char opening[sizeof "(?:(?C-2147483648)"];
    const size_t added = (size_t)snprintf(opening, sizeof opening, "(?:(?C%d)",
                                          64 - __builtin_clzll(bytes / TRANSLATED_BYTES_PER_STEP));
    const size_t moved = buffer_length(self->out) - start.length;
    uint8_t *item = buffer_extend(self->out, added) - moved;
    memmove(item + added, item, moved);
    span_put(item, span_of(opening, added));
    return emit(self->out, ")");
}

static bool translate_group_name(struct translator *self, const char *opening, const char *closing)
{
    const uint8_t *start = self->in.ptr;
    int length = 0;
    for (; length < UINT8_MAX && isalnum(peek(self)); length++)
        take_character(self);
    return take(self, ">") ? emit(self->out, "%s<%.*s>%s", opening, length, start, closing)
                           : refuse(self, "the name of a group is illegal");
}

static bool open_reference(const struct translator *self)
{
    return emit(self->out, "(?%s:(?C%d)", self->flags & JAVA_CASE_INSENSITIVE ? "i" : "",
                CALLOUT_BEFORE_REFERENCE);
}

static bool translate_reference(struct translator *self)
{
    const int digit = self->in.ptr[0] - '0';
    const int group = java_take_number(self, 10, 1, INT32_MAX, MAX(self->group_count, digit));
    return open_reference(self) && emit(self->out, "\\g{%d})", group);
}

static bool translate_boundary(struct translator *self, bool is_wanted)
{
    struct java_class word = { "\\p{L}\\p{Nd}_" };
    if (self->flags & JAVA_UNICODE_CLASSES)
        java_class_find(SPAN_LITERAL("\\w"), self->flags, &word);
    return emit(self->out, "(?(?<=[%s])(?%c[%s])|(?%c[%s]))", word.members, is_wanted ? '!' : '=',
                word.members, is_wanted ? '=' : '!', word.members);
}

static const char *end_of_line(uint32_t flags)
{
    if (flags & JAVA_UNIX_LINES)
        return flags & JAVA_MULTILINE ? "(?=\\n|\\z)" : "(?=\\n?\\z)";
    return flags & JAVA_MULTILINE ? "(?=\\z|" NOT_INSIDE_CRLF "[" LINE_ENDS "])"
                                  : "(?=(?:\\r\\n|" NOT_INSIDE_CRLF "[" LINE_ENDS "])?\\z)";
}

static const char *start_of_line(uint32_t flags)
{
    if (!(flags & JAVA_MULTILINE))
        return "(?:\\A)";
    return flags & JAVA_UNIX_LINES ? "(?:(?<![^\\n])(?!\\z))"
                                   : "(?:(?<![^" LINE_ENDS "])" NOT_INSIDE_CRLF "(?!\\z))";
}

static const char *any_character(uint32_t flags)
{
    if (flags & JAVA_DOTALL)
        return "."; /* The translation starts with (?s). */
    return flags & JAVA_UNIX_LINES ? "[^\\n]" : "[^" LINE_ENDS "]";
}

/* Takes an item whose translation depends on nothing but the flags, or returns NULL. */
static const char *take_fixed_item(struct translator *self)
{
    const char *const items[][2] = {
        { ".", any_character(self->flags) },
        { "^", start_of_line(self->flags) },
        { "$", end_of_line(self->flags) },
        { "\\Z", end_of_line(self->flags & JAVA_UNIX_LINES) },
        { "\\A", "(?:\\A)" },
        { "\\G", "(?:\\A)" },
        { "\\z", "(?:\\z)" },
        { "\\R", "(?:\\r\\n|\\v)" },
        { "\\X", "(?:\\X(?C))" },
    };
    for (size_t i = 0; i < COUNT_OF(items); i++)
        if (take(self, items[i][0]))
            return items[i][1];
    return NULL;
}

static bool translate_alternatives(struct translator *self);

static void take_flags(struct translator *self)
{
    static const char letters[] = "dixmsuU";
    static const uint32_t flags[] = {
        JAVA_UNIX_LINES,
        JAVA_CASE_INSENSITIVE,
        JAVA_COMMENTS,
        JAVA_MULTILINE,
        JAVA_DOTALL,
        JAVA_UNICODE_CASE,
        JAVA_UNICODE_CLASSES | JAVA_UNICODE_CASE,
    };
    for (bool is_set = true;; take_character(self)) {
        is_set = is_set && !take(self, "-");
        const char *letter = peek(self) > 0 ? strchr(letters, peek(self)) : NULL;
        if (letter == NULL)
            return;
        const uint32_t flag = flags[letter - letters];
        self->flags = is_set ? self->flags | flag : self->flags & ~flag;
    }
}

/* After its opening parenthesis. One that only sets flags leaves nothing to repeat. */
static bool translate_group(struct translator *self, bool *is_item)
{
    static const char *const openings[] = { "?=", "?!", "?>", "?<=", "?<!" };
    const uint32_t outer_flags = self->flags;
    const char *opening = NULL;
    for (size_t i = 0; i < COUNT_OF(openings) && opening == NULL; i++)
        opening = take(self, openings[i]) ? openings[i] : NULL;
    if (opening != NULL) {
        emit(self->out, "(%s", opening);
    } else if (take(self, "?<")) {
        self->group_count++;
        if (!translate_group_name(self, "(?", ""))
            return false;
    } else if (take(self, "?")) {
        take_flags(self);
        *is_item = !take(self, ")");
        if (!*is_item)
            return true;
        if (!take(self, ":"))
            return refuse(self, "a flag or a kind of group is unknown");
        emit(self->out, "(?:");
    } else {
        self->group_count++;
        emit(self->out, "(");
    }
    if (!descend(self) || !translate_alternatives(self))
        return false;
    self->depth--;
    self->flags = outer_flags;
    return take(self, ")") ? emit(self->out, ")") : refuse(self, "a group is not closed");
}

static bool translate_item(struct translator *self, bool *is_item)
{
    if (self->is_quoting)
        return java_translate_literal(self);
    const char *fixed = take_fixed_item(self);
    if (fixed != NULL)
        return emit(self->out, "%s", fixed);
    const struct mark start = mark_here(self);
    /* A look-behind first walks back over its whole length, and a class may try every member. */
    const bool looks_behind = span_starts_with(self->in, SPAN_LITERAL("(?<=")) ||
                              span_starts_with(self->in, SPAN_LITERAL("(?<!"));
    if (take(self, "("))
        return translate_group(self, is_item) && (!looks_behind || announce_steps(self, start));
    if (take(self, "["))
        return java_translate_class(self, self->out) && announce_steps(self, start);
    if (java_is_at_named_class(self))
        return java_translate_named_class(self);
    if (take(self, "\\b"))
        return translate_boundary(self, true);
    if (take(self, "\\B"))
        return translate_boundary(self, false);
    if (take(self, "\\k<"))
        return open_reference(self) && translate_group_name(self, "\\k", ")");
    if (self->in.len >= 2 && peek(self) == '\\' && isdigit(self->in.ptr[1]) &&
        self->in.ptr[1] != '0')
        return take(self, "\\") && translate_reference(self);
    if (peek(self) == '{')
        return emit(self->out, "(?:)"); /* Java repeats nothing. */
    if (peek(self) == '*' || peek(self) == '+' || peek(self) == '?')
        return refuse(self, "a repeat follows nothing");
    return java_translate_literal(self);
}

static bool translate_bounds(struct translator *self, int *min)
{
    *min = java_take_number(self, 10, 1, INT32_MAX, INT32_MAX);
    const int max = take(self, ",") ? java_take_number(self, 10, 1, INT32_MAX, INT32_MAX) : *min;
    if (*min == END || !take(self, "}"))
        return refuse(self, "a repeat is illegal");
    return emit(self->out, max == END ? "{%d,}" : "{%d,%d}", *min, max);
}

static bool translate_repeat(struct translator *self, struct mark item)
{
    const uint64_t item_bytes = unrolled_bytes_since(self, item);
    int min = 0;
    if (take_syntax(self, "{")) {
        if (!translate_bounds(self, &min))
            return false;
    } else if (!self->is_quoting && peek(self) > 0 && strchr("*+?", peek(self)) != NULL) {
        emit(self->out, "%c", take_character(self));
    } else {
        return true;
    }
    if (take_syntax(self, "?"))
        emit(self->out, "?");
    else if (take_syntax(self, "+"))
        emit(self->out, "+");
    if (min > 1) {
        self->repeated_bytes += MIN((uint64_t)(min - 1) * item_bytes, UNROLLED_BYTES_MAX);
        announce_steps(self, item);
    }
    return emit(self->out, "(?C)");
}

/* A search finds the same texts without it, and with it would run over the line from each place. */
static bool take_leading_anything(struct translator *self)
{
    struct translator after = *self;
    if (!take_syntax(&after, ".") || !take_syntax(&after, "*") || take_syntax(&after, "+"))
        return false;
    take_syntax(&after, "?");
    *self = after;
    return true;
}

/* Up to a bar, a closing parenthesis, or the end. */
static bool translate_branch(struct translator *self)
{
    const size_t start_length = buffer_length(self->out);
    for (size_t counted_length = self->counted_length;;) {
        java_pass_silence(self);
        if (peek(self) == END || (!self->is_quoting && (peek(self) == ')' || peek(self) == '|')))
            return true;
        const struct mark item = mark_here(self);
        if (self->depth == 0 && item.length == start_length && take_leading_anything(self))
            continue;
        if (item.length - counted_length >= UNCOUNTED_BYTES_MAX) {
            emit(self->out, "(?C)");
            counted_length = buffer_length(self->out);
            continue;
        }
        self->counted_length = counted_length;
        bool is_item = true;
        if (!translate_item(self, &is_item) || (is_item && !translate_repeat(self, item)))
            return false;
    }
}

/* Up to a closing parenthesis, or the end. */
static bool translate_alternatives(struct translator *self)
{
    for (unsigned count = 1; translate_branch(self); count++) {
        if (!take_syntax(self, "|"))
            return true;
        emit(self->out, self->depth > 0 || count % UNCOUNTED_BRANCHES_MAX == 0 ? "|(?C)" : "|");
        self->counted_length = buffer_length(self->out);
    }
    return false;
}

/* NOLINTEND(misc-no-recursion) */

bool java_pattern_translate(struct span pattern, uint32_t flags, struct buffer *out, uint64_t *work,
                            struct error *error)
{
    struct translator self = {
        .in = pattern,
        .out = out,
        .work = work,
        .error = error,
        .flags = flags | (flags & JAVA_UNICODE_CLASSES ? JAVA_UNICODE_CASE : 0),
        .is_quoting = flags & JAVA_LITERAL,
    };
    if (flags >= 2 * JAVA_UNICODE_CLASSES)
        return refuse(&self, "a flag is unknown");
    if (flags & JAVA_CANON_EQ)
        return error_not_implemented(error, "CANON_EQ");
    const bool is_translated =
        emit(out, "(?s)(?C)(?:") && translate_alternatives(&self) && emit(out, ")");
    *work += buffer_length(out) * WORK_PER_TRANSLATED_BYTE;
    return is_translated && (peek(&self) == END || refuse(&self, "a parenthesis closes nothing"));
}
