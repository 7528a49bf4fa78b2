/* A Java regular expression that has to match the whole of a name. One thread uses it. */
#ifndef DORSAL_NAME_PATTERN_H
#define DORSAL_NAME_PATTERN_H

#include "base/error.h"
#include "base/span.h"

struct name_pattern;

/* NULL if the expression is malformed, or would mean something else to PCRE2 than to Java. */
struct name_pattern *name_pattern_compile(const char *expression, struct error *error);
void name_pattern_free(struct name_pattern *pattern);

/*
 * False if the match takes too much effort, or all of this pattern's matches
 * together have. A name that is not UTF-8 matches nothing.
 */
bool name_pattern_test(struct name_pattern *pattern, struct span name, bool *matches,
                       struct error *error);

#endif
