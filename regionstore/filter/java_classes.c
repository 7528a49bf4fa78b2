#include "regionstore/filter/java_classes.h"

#include <ctype.h>
#include <stdio.h>

#include "base/macros.h"
#include "regionstore/filter/java_pattern.h"

#define PROPERTY_NAME_BYTES_MAX 40
#define ALPHABETIC "\\p{Alphabetic}"
#define LOWER "\\p{Lowercase}"
#define UPPER "\\p{Uppercase}"
#define SPACE "\\p{White_Space}"
#define GRAPHIC "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Cf}\\p{Co}"

static const struct {
    const char *name;
    const char *ascii;   /* NULL if it is always Unicode's. */
    const char *unicode; /* With JAVA_UNICODE_CLASSES, or after "Is". */
} classes[] = {
    { "\\d", "0-9", "\\p{Nd}" },
    { "\\s", "\\x20\\t-\\r", SPACE },
    { "\\w", "a-zA-Z0-9_", ALPHABETIC "\\p{M}\\p{Nd}\\p{Pc}\\x{200c}\\x{200d}" },
    { "\\h", NULL, "\\h" },
    { "\\v", NULL, "\\v" },
    { "ASCII", NULL, "\\x00-\\x7f" },
    { "Alnum", "a-zA-Z0-9", ALPHABETIC "\\p{Nd}" },
    { "Alpha", "a-zA-Z", ALPHABETIC },
    { "Blank", "\\x20\\t", "\\p{Zs}\\t" },
    { "Cntrl", "\\x00-\\x1f\\x7f", "\\p{Cc}" },
    { "Digit", "0-9", "\\p{Nd}" },
    { "Graph", "!-~", GRAPHIC },
    { "Lower", "a-z", LOWER },
    { "Print", "\\x20-~", GRAPHIC "\\p{Zs}" },
    { "Punct", "!-/\\x3a-@\\[-`{-~", "\\p{P}" },
    { "Space", "\\x20\\t-\\r", SPACE },
    { "Upper", "A-Z", UPPER },
    { "XDigit", "0-9a-fA-F", "\\p{Nd}\\p{Hex_Digit}" },
    { "Control", NULL, "\\p{Cc}" },
    { "Letter", NULL, "\\p{L}" },
    { "Punctuation", NULL, "\\p{P}" },
    { "Titlecase", NULL, "\\p{Lt}" },
    { "LC", NULL, "\\p{L&}" },
    { "LD", NULL, "\\p{L}\\p{Nd}" },
    { "L1", NULL, "\\x00-\\xff" },
    { "all", NULL, "\\p{Any}" },
    { "javaAlphabetic", NULL, ALPHABETIC },
    { "javaDigit", NULL, "\\p{Nd}" },
    { "javaISOControl", NULL, "\\p{Cc}" },
    { "javaLetter", NULL, "\\p{L}" },
    { "javaLetterOrDigit", NULL, "\\p{L}\\p{Nd}" },
    { "javaLowerCase", NULL, LOWER },
    { "javaSpaceChar", NULL, "\\p{Z}" },
    { "javaUpperCase", NULL, UPPER },
    { "javaWhitespace", NULL,
      "\\t-\\r\\x1c-\\x20\u1680\u2000-\u2006\u2008-\u200a\\p{Zl}\\p{Zp}\u205f\u3000" },
};

/* Without regard to case, Java takes a class of one case to mean letters of any. */
static const char *widen(const char *members, uint32_t flags)
{
    static const char *const of_one_case[] = { LOWER, UPPER, "\\p{Ll}", "\\p{Lu}", "\\p{Lt}" };
    if (!(flags & JAVA_CASE_INSENSITIVE))
        return members;
    for (size_t i = 0; i < COUNT_OF(of_one_case); i++)
        if (strcmp(members, of_one_case[i]) == 0)
            return "\\p{L&}";
    return strcmp(members, "a-z") == 0 || strcmp(members, "A-Z") == 0 ? "a-zA-Z" : members;
}

static bool is_plain_name(struct span name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!isalpha(name.ptr[i]) && name.ptr[i] != '_')
            return false;
    return name.len > 0 && name.len <= PROPERTY_NAME_BYTES_MAX;
}

bool java_class_find(struct span name, uint32_t flags, struct java_class *found)
{
    const bool is_script = span_take_text(&name, "sc=") || span_take_text(&name, "script=");
    const bool is_unicode = span_take_text(&name, "Is");
    (void)(span_take_text(&name, "gc=") || span_take_text(&name, "general_category="));

    const char *members = NULL;
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (span_equal(name, span_of_text(classes[i].name)))
            members = is_unicode || (flags & JAVA_UNICODE_CLASSES) || classes[i].ascii == NULL
                          ? classes[i].unicode
                          : classes[i].ascii;
    struct java_class property;
    if (members == NULL) {
        /* A bare name is a general category, which has one or two letters. */
        if (!is_plain_name(name) || (name.len > 2 && !is_script && !is_unicode))
            return false;
        snprintf(property.members, sizeof property.members, "\\p{%s%.*s}", is_script ? "sc:" : "",
                 (int)name.len, name.ptr);
        members = property.members;
    }
    snprintf(found->members, sizeof found->members, "%s", widen(members, flags));
    return true;
}
