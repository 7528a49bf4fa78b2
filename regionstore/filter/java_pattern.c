/*
 * Java's flags are applied here, item by item, and PCRE2 is given none: its idea of
 * a line's end and of case is not Java's. It lacks nested classes and their
 * intersections, which become alternatives and look-aheads.
 */
#include "regionstore/filter/java_pattern.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistr.h>

#include "base/printable.h"
#include "regionstore/filter/java_classes.h"

#define NESTING_MAX 50
#define WORK_PER_TRANSLATED_BYTE 32
#define WORK_PER_FOLDED_CHARACTER 2
#define TRANSLATED_BYTES_PER_STEP 8
#define UNCOUNTED_BYTES_MAX 512
#define UNCOUNTED_BRANCHES_MAX 16
#define UNROLLED_BYTES_MAX (8 * MIB)
#define END (-1)
#define CODE_POINT_MAX 0x10ffff
#define LINE_ENDS "\\n\\r\\x85\\x{2028}\\x{2029}"
#define NOT_INSIDE_CRLF "(?!(?<=\\r)\\n)"

/* NOLINTBEGIN(misc-no-recursion): NESTING_MAX bounds it. */

struct translator {
    struct span in;
    struct buffer *out;
    uint64_t *work;
    struct error *error;
    uint32_t flags;
    bool is_quoting; /* Between \Q and \E. */
    unsigned depth;
    int group_count;
    size_t counted_length;   /* Of out, at the last callout that is surely on the way here. */
    uint64_t repeated_bytes; /* What out would grow by, if the least repeats were written out. */
};

/* Where an item begins in the translation. */
struct mark {
    size_t length;
    uint64_t repeated_bytes;
};

PRINTF_LIKE(2) static bool emit(struct buffer *out, const char *format, ...)
{
    const size_t bytes_max = 512;
    va_list arguments;
    va_start(arguments, format);
    uint8_t *room = buffer_reserve(out, bytes_max);
    buffer_commit(out, room + vsnprintf((char *)room, bytes_max, format, arguments));
    va_end(arguments);
    return true;
}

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

static bool refuse(struct translator *self, const char *why)
{
    return error_set(self->error, ERROR_DO_NOT_RETRY, "%s", why);
}

static int peek(const struct translator *self)
{
    return self->in.len > 0 ? self->in.ptr[0] : END;
}

static bool take(struct translator *self, const char *text)
{
    struct span taken;
    return span_starts_with(self->in, span_of_text(text)) &&
           span_take(&self->in, strlen(text), &taken);
}

static int take_character(struct translator *self)
{
    ucs4_t code;
    if (self->in.len == 0)
        return END;
    self->in = span_after(self->in, (size_t)u8_mbtouc(&code, self->in.ptr, self->in.len));
    return (int)code;
}

/* Passes \Q, \E and, if the flags allow them, blanks and comments. */
static void pass_silence(struct translator *self)
{
    while (!(self->flags & JAVA_LITERAL)) {
        const bool has_comments = !self->is_quoting && (self->flags & JAVA_COMMENTS);
        if (take(self, self->is_quoting ? "\\E" : "\\Q"))
            self->is_quoting = !self->is_quoting;
        else if (has_comments && isspace(peek(self)))
            take_character(self);
        else if (has_comments && peek(self) == '#')
            while (peek(self) != END && peek(self) != '\n' && peek(self) != '\r')
                take_character(self);
        else
            return;
    }
}

static bool take_syntax(struct translator *self, const char *text)
{
    pass_silence(self);
    return !self->is_quoting && take(self, text);
}

/* As many digits as fit the limits. END if there are too few. */
static int take_number(struct translator *self, int base, int digits_min, int digits_max, int max)
{
    int64_t value = 0;
    int count = 0;
    for (; count < digits_max && isxdigit(peek(self)); count++) {
        const int digit = isdigit(peek(self)) ? peek(self) - '0' : tolower(peek(self)) - 'a' + 10;
        if (digit >= base || value * base + digit > max)
            break;
        value = value * base + digit;
        take_character(self);
    }
    return count >= digits_min ? (int)value : END;
}

static int take_utf_16_escape(struct translator *self)
{
    const int high = take_number(self, 16, 4, 4, UINT16_MAX);
    const struct span rest = self->in;
    if (high >= 0xd800 && high < 0xdc00 && take(self, "\\u")) {
        const int low = take_number(self, 16, 4, 4, UINT16_MAX);
        if (low >= 0xdc00 && low <= 0xdfff)
            return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
    }
    self->in = rest;
    return high;
}

/* After a backslash: the character that is meant, or END. */
static int take_escaped(struct translator *self)
{
    static const char letters[] = "aefnrt";
    const int letter = take_character(self);
    if (letter == '0')
        return take_number(self, 8, 1, 3, UINT8_MAX);
    if (letter == 'u')
        return take_utf_16_escape(self);
    if (letter == 'c')
        return peek(self) == END ? END : take_character(self) ^ 0x40;
    if (letter == 'x' && take(self, "{")) {
        const int code = take_number(self, 16, 1, INT32_MAX, CODE_POINT_MAX);
        return take(self, "}") ? code : END;
    }
    if (letter == 'x')
        return take_number(self, 16, 2, 2, UINT8_MAX);
    if (letter > INT8_MAX || !isalnum(letter))
        return letter;
    const char *known = strchr(letters, letter);
    return known != NULL ? "\a\033\f\n\r\t"[known - letters] : END;
}

static bool take_literal(struct translator *self, int *code)
{
    *code = !self->is_quoting && take(self, "\\") ? take_escaped(self) : take_character(self);
    return *code != END || refuse(self, "an escape is unknown, or the pattern ends too soon");
}

static bool is_at_named_class(const struct translator *self)
{
    return !self->is_quoting && self->in.len >= 2 && self->in.ptr[0] == '\\' &&
           isalpha(self->in.ptr[1]) && strchr("dswhvp", tolower(self->in.ptr[1])) != NULL;
}

static bool take_named_class(struct translator *self, struct java_class *found, bool *is_negated)
{
    const uint8_t letter = self->in.ptr[1];
    const uint8_t escape[] = { '\\', (uint8_t)tolower(letter) };
    struct span name = span_of(escape, sizeof escape);
    *is_negated = isupper(letter);
    self->in = span_after(self->in, sizeof escape);
    if (escape[1] == 'p') {
        const bool has_braces = take(self, "{");
        const uint8_t *end = memchr(self->in.ptr, '}', self->in.len);
        const size_t length = has_braces && end != NULL ? (size_t)(end - self->in.ptr) : 1;
        if (!span_take(&self->in, length, &name) || (has_braces && !take(self, "}")))
            return refuse(self, "the name of a class is not closed");
    }
    return java_class_find(name, self->flags, found) ||
           error_set(self->error, ERROR_DO_NOT_RETRY, "the class %s is not implemented in Dorsal",
                     printable(name).text);
}

static bool folds_all_case(const struct translator *self)
{
    return (self->flags & JAVA_CASE_INSENSITIVE) && (self->flags & JAVA_UNICODE_CASE);
}

/* For the inside of a class. No text has a surrogate, and PCRE2 allows none at a range's end. */
static void emit_range(const struct translator *self, struct buffer *out, int low, int high)
{
    low = low >= 0xd800 && low <= 0xdfff ? 0xe000 : low;
    high = high >= 0xd800 && high <= 0xdfff ? 0xd7ff : high;
    /* PCRE2 looks up the other case of every character in the range. */
    if (folds_all_case(self) && low < high)
        *self->work += (uint64_t)(high - low) * WORK_PER_FOLDED_CHARACTER;
    if (low > high)
        emit(out, "\\p{Cs}");
    else
        emit(out, low == high ? "\\x{%x}" : "\\x{%x}-\\x{%x}", low, high);
    for (int a = 'A'; a <= 'a' && (self->flags & JAVA_CASE_INSENSITIVE); a += 'a' - 'A')
        if (low <= a + 25 && high >= a)
            emit(out, "\\x{%x}-\\x{%x}", MAX(low, a) ^ 0x20, MIN(high, a + 25) ^ 0x20);
}

static void emit_simple_class(const struct translator *self, struct buffer *out, bool is_negated,
                              struct span members)
{
    emit(out, "%s[%s", folds_all_case(self) ? "(?i:" : "", is_negated ? "^" : "");
    buffer_append(out, members);
    emit(out, "]%s", folds_all_case(self) ? ")" : "");
}

/* A class as it is read: it takes what is in members or others, and passes the conditions. */
struct class_parts {
    struct buffer conditions;
    struct buffer members;
    struct buffer others; /* Alternatives, each followed by a bar. */
};

static bool translate_class(struct translator *self, struct buffer *out);

static bool add_to_class(struct translator *self, struct class_parts *parts)
{
    if (take_syntax(self, "["))
        return translate_class(self, &parts->others) && emit(&parts->others, "|");
    if (is_at_named_class(self)) {
        struct java_class named;
        bool is_negated;
        return take_named_class(self, &named, &is_negated) &&
               emit(is_negated ? &parts->others : &parts->members, is_negated ? "[^%s]|" : "%s",
                    named.members);
    }
    int low;
    if (!take_literal(self, &low))
        return false;
    int high = low;
    pass_silence(self);
    if (!span_starts_with(self->in, SPAN_LITERAL("-]")) &&
        !span_starts_with(self->in, SPAN_LITERAL("-[")) && take_syntax(self, "-")) {
        pass_silence(self);
        if (!take_literal(self, &high) || high < low)
            return refuse(self, "a range of characters is illegal");
    }
    emit_range(self, &parts->members, low, high);
    return true;
}

static bool has_choices(const struct class_parts *parts)
{
    return buffer_length(&parts->members) + buffer_length(&parts->others) > 0;
}

/* Moves the members and the others out, as a group that opens thus. */
static void emit_choices(const struct translator *self, struct class_parts *parts,
                         const char *opening, struct buffer *out)
{
    emit(out, "%s", opening);
    buffer_append(out, buffer_span(&parts->others));
    if (buffer_length(&parts->members) > 0)
        emit_simple_class(self, out, false, buffer_span(&parts->members));
    else
        buffer_truncate(out, buffer_length(out) - 1);
    emit(out, ")");
    buffer_truncate(&parts->members, 0);
    buffer_truncate(&parts->others, 0);
}

static bool read_class(struct translator *self, struct class_parts *parts)
{
    for (bool is_first = true; is_first || !take_syntax(self, "]"); is_first = false) {
        if (!take_syntax(self, "&&")) {
            if (!add_to_class(self, parts))
                return false;
        } else if (has_choices(parts)) {
            emit_choices(self, parts, "(?=", &parts->conditions);
        }
    }
    return has_choices(parts) || buffer_length(&parts->conditions) > 0 ||
           refuse(self, "a class is empty");
}

static void emit_class(const struct translator *self, struct class_parts *parts, bool is_negated,
                       struct buffer *out)
{
    if (buffer_length(&parts->conditions) + buffer_length(&parts->others) == 0) {
        emit_simple_class(self, out, is_negated, buffer_span(&parts->members));
        return;
    }
    if (has_choices(parts))
        emit_choices(self, parts, "(?=", &parts->conditions);
    emit(out, "(?:%s", is_negated ? "(?!" : "");
    buffer_append(out, buffer_span(&parts->conditions));
    emit(out, "%s\\p{Any})", is_negated ? ")" : "");
}

static bool descend(struct translator *self)
{
    return ++self->depth <= NESTING_MAX ||
           error_set(self->error, ERROR_DO_NOT_RETRY, "it is nested over %d deep", NESTING_MAX);
}

/* After its opening bracket. */
static bool translate_class(struct translator *self, struct buffer *out)
{
    struct class_parts parts = { 0 };
    const bool is_negated = take(self, "^");
    const bool is_read = descend(self) && read_class(self, &parts);
    self->depth--;
    if (is_read)
        emit_class(self, &parts, is_negated, out);
    buffer_release(&parts.conditions);
    buffer_release(&parts.members);
    buffer_release(&parts.others);
    return is_read;
}

static bool translate_literal(struct translator *self)
{
    int code;
    if (!take_literal(self, &code))
        return false;
    struct buffer members = { 0 };
    emit_range(self, &members, code, code);
    emit_simple_class(self, self->out, false, buffer_span(&members));
    buffer_release(&members);
    return true;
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
    const int group = take_number(self, 10, 1, INT32_MAX, MAX(self->group_count, digit));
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
        return translate_literal(self);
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
        return translate_class(self, self->out) && announce_steps(self, start);
    if (is_at_named_class(self)) {
        struct java_class named;
        bool is_negated;
        return take_named_class(self, &named, &is_negated) &&
               emit(self->out, "[%s%s]", is_negated ? "^" : "", named.members);
    }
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
    return translate_literal(self);
}

static bool translate_bounds(struct translator *self, int *min)
{
    *min = take_number(self, 10, 1, INT32_MAX, INT32_MAX);
    const int max = take(self, ",") ? take_number(self, 10, 1, INT32_MAX, INT32_MAX) : *min;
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
        pass_silence(self);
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
