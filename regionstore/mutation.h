/* A Put or a Delete of one row, and what is done to it before it is logged. For the owner only. */
#ifndef DORSAL_MUTATION_H
#define DORSAL_MUTATION_H

#include "regionstore/region.h"

struct mutation {
    struct span row;
    struct cell *cells;  /* TIMESTAMP_LATEST is replaced in place. */
    uint32_t cell_count; /* A Delete with no cells deletes every family. */
    bool is_delete;
    enum durability durability;
    int64_t timestamp; /* Only for a Delete with no cells. */
    /* The outcome: NULL, or why it was left out. One that is set beforehand is respected. */
    const struct error *error;

    /* The region's; zeroed beforehand. */
    uint64_t row_hash;
    size_t encoded_bytes;
    bool was_aimed; /* See version_aim.h. */
};

/* Whether each cell is within the region's size limit. */
bool mutation_check_size(const struct mutation *mutation, const struct region *region,
                         struct error *error);

/* Checks the rest, sets encoded_bytes, and gives a Delete of the whole row its markers. */
bool mutation_prepare(struct mutation *mutation, const struct region *region, struct arena *arena,
                      struct error *error);

/* Replaces TIMESTAMP_LATEST. Returns the server's timestamp, or 0 if no cell needed one. */
int64_t mutation_stamp(struct mutation *mutation, struct row_stamps *stamps, uint64_t call_id);

#endif
