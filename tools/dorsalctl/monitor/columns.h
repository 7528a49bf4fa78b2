/* How the statistics are written for people, by stats and top alike. Results are in the arena. */
#ifndef DORSAL_CTL_COLUMNS_H
#define DORSAL_CTL_COLUMNS_H

#include <jansson.h>

#include "base/arena.h"
#include "control/stats/sections.h"

#define COLUMNS_MAX 12

struct column {
    const char *title;
    const char *field;
};

/* Of a list. The last is zeroed. */
const struct column *columns_of(enum section section);

/* A section's name with spaces. */
const char *section_title(enum section section, struct arena *arena);

/* A number is written in the unit that its field's name has. Text has no control character. */
const char *field_shown(const json_t *object, const char *field, struct arena *arena);

#endif
