/* Binary keys and names as text for messages, with \xNN escapes as in the HBase shell. */
#ifndef DORSAL_PRINTABLE_H
#define DORSAL_PRINTABLE_H

#include "base/span.h"

struct printable {
    char text[200]; /* Ends in "..." if the bytes did not fit. */
};

/* For use within one expression: printf("%s", printable(row).text). */
struct printable printable(struct span bytes);

#endif
