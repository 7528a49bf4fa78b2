/*
 * A Delete of "the latest version" must read the row to learn that version's
 * timestamp. A column that is named twice loses its newest two versions, and so
 * on. A marker that finds no version is stamped like any other.
 */
#ifndef DORSAL_VERSION_AIM_H
#define DORSAL_VERSION_AIM_H

#include "regionstore/column_query.h"
#include "regionstore/mutation.h"

struct version_aim {
    struct cell **markers; /* Those still to be aimed, in order of column. */
    size_t count;
};

bool version_aim_is_needed(const struct mutation *mutation);

/* For a prepared Delete that needs it. Sets up the query. */
void version_aim_begin(struct version_aim *aim, struct mutation *mutation,
                       struct column_query *columns);

/* Takes each cell that the query finds. False once it needs no more. */
bool version_aim_take(struct version_aim *aim, const struct cell *version);

#endif
