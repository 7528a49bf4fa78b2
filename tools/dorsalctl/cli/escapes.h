/*
 * Bytes as text and back, with the HBase shell's \xNN. Bytes that are readable UTF-8
 * as a whole stay text. Of any others, only printable ASCII does. No result holds a
 * control character, unless it says so. LC_CTYPE must be UTF-8, as main makes it.
 */
#ifndef DORSAL_CTL_ESCAPES_H
#define DORSAL_CTL_ESCAPES_H

#include "base/arena.h"

/* For people and for JSON. A backslash is \x5C, as in the shell. */
const char *escape_bytes(struct span bytes, struct arena *arena);

/* For a CSV field. Text keeps its tabs and line feeds, and a backslash that no x follows. */
const char *escape_field(struct span bytes, struct arena *arena);

/* For a sentence that may hold escapes already, so that its backslashes stay. */
const char *escape_message(const char *message, struct arena *arena);

/* Undoes the first two. A backslash that starts no \xNN is itself. May borrow from the text. */
struct span unescape(struct span text, struct arena *arena);

/* The columns that escaped text takes on a terminal. */
size_t text_width(const char *text);

#endif
