/* What every unit test includes: cmocka, and assertions on Dorsal's own types. */
#ifndef DORSAL_TEST_UNIT_H
#define DORSAL_TEST_UNIT_H

/* cmocka.h needs these four first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/printable.h"
#include "base/span.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Like assert_true, but the compiler and the analyser know that a failure does not return. */
#define require(condition)                       \
    do {                                         \
        if (!(condition)) {                      \
            fail_msg("%s is false", #condition); \
            abort();                             \
        }                                        \
    } while (0)

#define assert_span_equal(actual, expected) \
    assert_spans_equal_at(actual, expected, __FILE__, __LINE__)

#define assert_error(error, expected_kind, expected_text) \
    assert_error_at(error, expected_kind, expected_text, __FILE__, __LINE__)

static inline void assert_spans_equal_at(struct span actual, struct span expected, const char *file,
                                         int line)
{
    if (!span_equal(actual, expected)) {
        print_error("'%s' != '%s'\n", printable(actual).text, printable(expected).text);
        _fail(file, line);
    }
}

static inline void assert_error_at(const struct error *error, enum error_kind kind,
                                   const char *text, const char *file, int line)
{
    if (error->kind != kind || strstr(error->message, text) == NULL) {
        print_error("%s '%s' is not a %s with '%s'\n", error_java_class(error->kind),
                    error->message, error_java_class(kind), text);
        _fail(file, line);
    }
}

#endif
