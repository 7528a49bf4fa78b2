/*
 * A Put, Delete, Increment or Append of one row, and what is done to it before it
 * is logged. For the owner only.
 */
#ifndef DORSAL_MUTATION_H
#define DORSAL_MUTATION_H

#include "regionstore/region.h"

struct mutation {
    struct span row;
    struct cell *cells;  /* TIMESTAMP_LATEST is replaced in place. */
    uint32_t cell_count; /* A Delete with no cells deletes every family. */
    enum durability durability;
    int64_t timestamp;     /* Only for a Delete with no cells. */
    struct delta *delta;   /* NULL unless it is an Increment or an Append. */
    const int64_t *ttl_ms; /* NULL unless its cells get a time to live. */
    /* NULL, or the clusters that have had it already, as wal_entry.h's cluster_id_fields. */
    const struct span *cluster_id_fields;
    /* The outcome: NULL, or why it was left out. One that is set beforehand is respected. */
    const struct error *error;
    bool is_delete;

    /* The region's; zeroed beforehand. */
    bool was_aimed; /* See version_aim.h. */
    uint64_t row_hash;
    size_t encoded_bytes;
};

/* Whether each cell is within the region's size limit. */
bool mutation_check_size(const struct mutation *mutation, const struct region *region,
                         struct error *error);

/*
 * Checks the rest, sets encoded_bytes, and gives a Delete of the whole row its
 * markers. A row that is outside the region gets an error of that kind.
 */
bool mutation_prepare(struct mutation *mutation, const struct region *region,
                      enum error_kind outside, struct arena *arena, struct error *error);

/* Of all that goes into one WAL entry. */
bool mutation_check_total(size_t encoded_bytes, struct error *error);

/* Adds the further tags to the cell's own, and puts the mutation's TTL in place of any other. */
bool mutation_tag_cell(const struct mutation *mutation, struct cell *cell, struct span further_tags,
                       struct arena *arena, struct error *error);

/*
 * Replaces TIMESTAMP_LATEST in a Put or a Delete; in a Put, with floor_ms if that is
 * later than the server's timestamp. Returns the latter, or 0 if no cell needed one.
 */
int64_t mutation_stamp(struct mutation *mutation, struct row_stamps *stamps, uint64_t call_id,
                       int64_t floor_ms);

#endif
