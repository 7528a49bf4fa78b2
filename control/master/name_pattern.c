#include "control/master/name_pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"

#define MATCH_STEPS_MAX 1000000
#define MATCH_HEAP_KIB_MAX 16384
#define TOTAL_CPU_NS_MAX NS_PER_SECOND

struct name_pattern {
    pcre2_code *code;
    pcre2_match_context *limits;
    pcre2_match_data *match;
    uint64_t cpu_deadline_ns;
};

/* In a character class Java reads [ and && as set operations, and PCRE2 as plain characters. */
static bool has_set_operation(const char *expression)
{
    const char *class_start = NULL;
    for (const char *c = expression; *c != '\0'; c++) {
        if (c[0] == '\\' && c[1] == 'Q') {
            c = strstr(c, "\\E");
            if (c++ == NULL)
                return false;
        } else if (c[0] == '\\' && c[1] != '\0') {
            c++;
        } else if (class_start == NULL) {
            if (c[0] == '[')
                class_start = c + (c[1] == '^' ? 2 : 1);
        } else if (c[0] == '[' || (c[0] == '&' && c[1] == '&')) {
            return true;
        } else if (c[0] == ']' && c != class_start) {
            class_start = NULL;
        }
    }
    return false;
}

static void describe(int code, const char *what, struct error *error)
{
    PCRE2_UCHAR cause[256];
    pcre2_get_error_message(code, cause, sizeof cause);
    error_format(error, ERROR_DO_NOT_RETRY, "The regular expression %s: %s", what, cause);
}

struct name_pattern *name_pattern_compile(const char *expression, struct error *error)
{
    if (has_set_operation(expression)) {
        error_not_implemented(error, "A regular expression with [ or && inside a character class");
        return NULL;
    }
    int failure;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED,
                      PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_NEVER_BACKSLASH_C,
                      &failure, &offset, NULL);
    if (code == NULL) {
        describe(failure, "cannot be compiled", error);
        return NULL;
    }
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
