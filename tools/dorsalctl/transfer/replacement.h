/*
 * A file that takes the place of another only once it is whole, so that a failure or an
 * interrupt leaves the old one. "-", a pipe or a device is simply written. One at a time.
 */
#ifndef DORSAL_CTL_REPLACEMENT_H
#define DORSAL_CTL_REPLACEMENT_H

#include <stdbool.h>
#include <stdio.h>

struct replacement {
    FILE *stream;
    char *target; /* With links resolved. NULL if the stream is written directly. */
};

/* All three set errno when they fail. */
bool replacement_open(struct replacement *replacement, const char *path);

/* A nameless file to write and read back, beside the target or in TMPDIR. The caller closes it. */
FILE *replacement_open_scratch(const struct replacement *replacement);

/* Unless is_whole, it discards what was written. */
bool replacement_close(struct replacement *replacement, bool is_whole);

#endif
