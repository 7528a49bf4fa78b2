/* Binary keys and names as text for messages, with \xNN escapes as in the HBase shell. */
#ifndef DORSAL_PRINTABLE_H
#define DORSAL_PRINTABLE_H

#include "base/span.h"

struct printable {
    char text[200]; /* Ends in "..." if the bytes did not fit. */
};

/* For use within one expression: printf("%s", printable(row).text). */
struct printable printable(struct span bytes);

/* Writes one byte in that way, and a NUL after it: five bytes at most. Returns where the NUL is. */
char *printable_put(char *out, uint8_t byte);

#endif
