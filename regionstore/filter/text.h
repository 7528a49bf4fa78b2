/* Stored bytes as the Java strings that comparators search, held here as valid UTF-8. */
#ifndef DORSAL_FILTER_TEXT_H
#define DORSAL_FILTER_TEXT_H

#include "regionstore/filter/filter.h"

/* The searches in one cell may do this much work, and this much more for each of its bytes. */
#define TEXT_WORK_MAX (64 * MIB)
#define TEXT_WORK_PER_BYTE_MAX 64

/* Those that every Java has. */
enum charset {
    CHARSET_UTF_8,
    CHARSET_ISO_8859_1,
    CHARSET_US_ASCII,
    CHARSET_UTF_16,
    CHARSET_UTF_16BE,
    CHARSET_UTF_16LE,
};

bool charset_find(struct span name, enum charset *charset);

/*
 * Each result lasts until the same function's next call, and its pointer is not
 * NULL. What is malformed becomes U+FFFD, as many times as in Java.
 */
struct span text_decode(struct filter_tree *tree, enum charset charset, struct span bytes);
struct span text_lower(struct filter_tree *tree, struct span text);

/* Adds the work of searching a text of that length. Past the limit, it fails the tree. */
bool text_charge(struct filter_tree *tree, size_t text_bytes, uint64_t work);
void text_fail_at_limit(struct filter_tree *tree);

#endif
