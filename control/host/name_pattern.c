#include "control/host/name_pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"

#define EXPRESSION_BYTES_MAX (32 * KIB)
#define MATCH_STEPS_MAX 1000000
#define MATCH_HEAP_KIB_MAX 16384
#define TOTAL_CPU_NS_MAX NS_PER_SECOND

struct name_pattern {
    pcre2_code *code;
    pcre2_match_context *limits;
    pcre2_match_data *match;
    uint64_t cpu_deadline_ns;
};

/* Java's \p{Digit} and its like are ASCII only. PCRE2 lacks some, and takes others for Unicode. */
static const char *const posix_classes[][2] = {
    { "{Alnum}", "alnum" },   { "{Alpha}", "alpha" }, { "{ASCII}", "ascii" },
    { "{Blank}", "blank" },   { "{Cntrl}", "cntrl" }, { "{Digit}", "digit" },
    { "{Graph}", "graph" },   { "{Lower}", "lower" }, { "{Print}", "print" },
    { "{Punct}", "punct" },   { "{Space}", "space" }, { "{Upper}", "upper" },
    { "{XDigit}", "xdigit" },
};

/* Appends PCRE2's form of the escape that starts the text. Returns how many bytes it took. */
static size_t translate_escape(const char *text, bool is_in_class, struct buffer *out)
{
    for (size_t i = 0; (text[1] == 'p' || text[1] == 'P') && i < COUNT_OF(posix_classes); i++) {
        const size_t name_bytes = strlen(posix_classes[i][0]);
        if (strncmp(text + 2, posix_classes[i][0], name_bytes) == 0) {
            char class[sizeof "[[:^xdigit:]]"];
            snprintf(class, sizeof class, is_in_class ? "[:%s%s:]" : "[[:%s%s:]]",
                     text[1] == 'P' ? "^" : "", posix_classes[i][1]);
            buffer_append(out, span_of_text(class));
            return 2 + name_bytes;
        }
    }
    size_t bytes = strnlen(text, 2);
    if (text[1] == 'Q') {
        const char *end = strstr(text, "\\E");
        bytes = end == NULL ? strlen(text) : (size_t)(end + 2 - text);
    }
    buffer_append(out, span_of(text, bytes));
    return bytes;
}

/* Java's (?U) makes classes Unicode; PCRE2's makes repeats lazy. */
static bool sets_unicode_classes(const char *text)
{
    return text[0] == '(' && text[1] == '?' && text[2 + strspn(text + 2, "idmsux-")] == 'U';
}

/* In a character class Java reads [ and && as set operations, and PCRE2 as plain characters. */
static bool translate(const char *expression, struct buffer *out, struct error *error)
{
    const char *class_start = NULL;
    for (const char *c = expression; *c != '\0';) {
        if (c[0] == '\\') {
            c += translate_escape(c, class_start != NULL, out);
            continue;
        }
        if (class_start == NULL && sets_unicode_classes(c))
            return error_not_implemented(error, "A regular expression with the flag U");
        if (class_start != NULL && (c[0] == '[' || (c[0] == '&' && c[1] == '&')))
            return error_not_implemented(
                error, "A regular expression with [ or && inside a character class");
        if (c[0] == '[')
            class_start = c + (c[1] == '^' ? 2 : 1);
        else if (c[0] == ']' && c != class_start)
            class_start = NULL;
        buffer_append(out, span_of(c++, 1));
    }
    *buffer_extend(out, 1) = '\0';
    return true;
}

static void describe(int code, const char *what, struct error *error)
{
    PCRE2_UCHAR cause[256];
    pcre2_get_error_message(code, cause, sizeof cause);
    error_format(error, ERROR_DO_NOT_RETRY, "The regular expression %s: %s", what, cause);
}

static pcre2_code *compile(const char *expression, struct error *error)
{
    if (strlen(expression) > EXPRESSION_BYTES_MAX) {
        error_format(error, ERROR_DO_NOT_RETRY, "The regular expression is longer than %zu bytes",
                     EXPRESSION_BYTES_MAX);
        return NULL;
    }
    struct buffer translated = { 0 };
    pcre2_code *code = NULL;
    if (translate(expression, &translated, error)) {
        int failure;
        PCRE2_SIZE offset;
        code =
            pcre2_compile(buffer_span(&translated).ptr, PCRE2_ZERO_TERMINATED,
                          PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_NEVER_BACKSLASH_C,
                          &failure, &offset, NULL);
        if (code == NULL)
            describe(failure, "cannot be compiled", error);
    }
    buffer_release(&translated);
    return code;
}

struct name_pattern *name_pattern_compile(const char *expression, struct error *error)
{
    pcre2_code *code = compile(expression, error);
    if (code == NULL)
        return NULL;
    struct name_pattern *pattern = memory_alloc(1, sizeof *pattern);
    *pattern = (struct name_pattern){
        .code = code,
        .limits = pcre2_match_context_create(NULL),
        .match = pcre2_match_data_create(1, NULL),
        .cpu_deadline_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + TOTAL_CPU_NS_MAX,
    };
    if (pattern->limits == NULL || pattern->match == NULL)
        log_fatal("out of memory for a regular expression");
    pcre2_set_match_limit(pattern->limits, MATCH_STEPS_MAX);
    pcre2_set_heap_limit(pattern->limits, MATCH_HEAP_KIB_MAX);
    return pattern;
}

void name_pattern_free(struct name_pattern *pattern)
{
    pcre2_match_data_free(pattern->match);
    pcre2_match_context_free(pattern->limits);
    pcre2_code_free(pattern->code);
    free(pattern);
}

bool name_pattern_test(struct name_pattern *pattern, struct span name, bool *matches,
                       struct error *error)
{
    const int outcome = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) > pattern->cpu_deadline_ns
                            ? PCRE2_ERROR_MATCHLIMIT
                            : pcre2_match(pattern->code, name.len == 0 ? (PCRE2_SPTR) "" : name.ptr,
                                          name.len, 0, 0, pattern->match, pattern->limits);
    const bool is_not_utf8 = outcome <= PCRE2_ERROR_UTF8_ERR1 && outcome >= PCRE2_ERROR_UTF8_ERR21;
    if (outcome < 0 && outcome != PCRE2_ERROR_NOMATCH && !is_not_utf8) {
        describe(outcome, "is too costly", error);
        return false;
    }
    *matches = outcome >= 0;
    return true;
}
