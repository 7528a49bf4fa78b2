/*
 * Rewrites a pattern of java.util.regex for PCRE2 in UTF mode, so that it finds
 * the same texts. The result has a callout at its start and after each repeat, and
 * enough others that little can happen between two of them unannounced.
 */
#ifndef DORSAL_FILTER_JAVA_PATTERN_H
#define DORSAL_FILTER_JAVA_PATTERN_H

#include "base/buffer.h"
#include "base/error.h"

/* A callout with any other number n announces up to 2^n steps, which may end in a mismatch. */
#define CALLOUT_BEFORE_REFERENCE 255

enum java_flag {
    JAVA_UNIX_LINES = 1,
    JAVA_CASE_INSENSITIVE = 2,
    JAVA_COMMENTS = 4,
    JAVA_MULTILINE = 8,
    JAVA_LITERAL = 16,
    JAVA_DOTALL = 32,
    JAVA_UNICODE_CASE = 64,
    JAVA_CANON_EQ = 128,
    JAVA_UNICODE_CLASSES = 256,
};

/*
 * The pattern is valid UTF-8. False for what Java would refuse, or PCRE2 has no way to say.
 * Adds to *work what compiling the result will cost.
 */
bool java_pattern_translate(struct span pattern, uint32_t flags, struct buffer *out, uint64_t *work,
                            struct error *error);

#endif
