/* The content of a reference: which side of a row it stands for. */
#ifndef DORSAL_REFERENCE_H
#define DORSAL_REFERENCE_H

#include "base/arena.h"

struct reference {
    struct span row;
    bool is_top; /* The row and those after it; otherwise those before it. */
};

/* Both results live in the arena. */
struct span reference_encode(struct reference reference, struct arena *arena);
bool reference_decode(struct span content, struct arena *arena, struct reference *reference);

#endif
