/* The named character classes of Java's patterns, as the inside of a PCRE2 class. */
#ifndef DORSAL_FILTER_JAVA_CLASSES_H
#define DORSAL_FILTER_JAVA_CLASSES_H

#include "base/span.h"

struct java_class {
    char members[80];
};

/*
 * For the name in \p{...}, or for \d, \s, \w, \h or \v with its backslash. False
 * if it is unknown; but it leaves the names of scripts for PCRE2 to check.
 */
bool java_class_find(struct span name, uint32_t flags, struct java_class *found);

#endif
