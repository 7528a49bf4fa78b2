/*
 * A file that a client names for a bulk load. The server reads it, and deletes it,
 * with its own rights; so it must lie in a directory that the operator has set
 * aside. The file and its directory are held open from the check on, so that a
 * link which is put in their place afterwards leads nowhere else.
 */
#ifndef DORSAL_BULK_SOURCE_H
#define DORSAL_BULK_SOURCE_H

#include "base/arena.h"
#include "base/error.h"

struct bulk_source {
    const char *read_path; /* Leads to the very file that was checked. */
    const char *name;
    int directory;
    int file;
};

struct bulk_confinement {
    const char *directories; /* With commas between. NULL allows nothing. */
    const char *root;        /* Out of bounds, whatever the directories are. */
};

/* Its text lives in the arena. A refusal does not tell whether a file out of bounds exists. */
bool bulk_source_open(struct bulk_source *source, const char *uri,
                      const struct bulk_confinement *confinement, struct arena *arena,
                      struct error *error);

/* Sets errno if it fails. */
bool bulk_source_delete(const struct bulk_source *source);

void bulk_source_close(const struct bulk_source *source);

#endif
