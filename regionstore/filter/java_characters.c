/*
 * The items of a pattern that match one character: literals and classes. PCRE2 lacks
 * nested classes and their intersections, which become alternatives and look-aheads.
 */
#include <ctype.h>

#include "base/printable.h"
#include "regionstore/filter/java_classes.h"
#include "regionstore/filter/java_translator.h"

#define WORK_PER_FOLDED_CHARACTER 2

bool java_is_at_named_class(const struct translator *self)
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

/* NOLINTBEGIN(misc-no-recursion): NESTING_MAX bounds it. */

static bool add_to_class(struct translator *self, struct class_parts *parts)
{
    if (take_syntax(self, "["))
        return java_translate_class(self, &parts->others) && emit(&parts->others, "|");
    if (java_is_at_named_class(self)) {
        struct java_class named;
        bool is_negated;
        return take_named_class(self, &named, &is_negated) &&
               emit(is_negated ? &parts->others : &parts->members, is_negated ? "[^%s]|" : "%s",
                    named.members);
    }
    int low;
    if (!java_take_literal(self, &low))
        return false;
    int high = low;
    java_pass_silence(self);
    if (!span_starts_with(self->in, SPAN_LITERAL("-]")) &&
        !span_starts_with(self->in, SPAN_LITERAL("-[")) && take_syntax(self, "-")) {
        java_pass_silence(self);
        if (!java_take_literal(self, &high) || high < low)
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

bool java_translate_class(struct translator *self, struct buffer *out)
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

/* NOLINTEND(misc-no-recursion) */

bool java_translate_literal(struct translator *self)
{
    int code;
    if (!java_take_literal(self, &code))
        return false;
    struct buffer members = { 0 };
    emit_range(self, &members, code, code);
    emit_simple_class(self, self->out, false, buffer_span(&members));
    buffer_release(&members);
    return true;
}

bool java_translate_named_class(struct translator *self)
{
    struct java_class named;
    bool is_negated;
    return take_named_class(self, &named, &is_negated) &&
           emit(self->out, "[%s%s]", is_negated ? "^" : "", named.members);
}
