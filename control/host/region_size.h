/* What a region's store files add up to, and when that is enough for a split. For any worker. */
#ifndef DORSAL_REGION_SIZE_H
#define DORSAL_REGION_SIZE_H

#include "control/tuning.h"
#include "regionstore/store.h"

struct region_size {
    size_t file_count;
    uint64_t bytes;
    uint64_t largest_family_bytes;
    int64_t max_timestamp;
    int64_t major_compaction_ms; /* When the oldest result of one was written; 0 for none. */
    bool has_borrowed_files;
};

struct region_size region_size_of(struct store *store, struct region *region);

/* The row at which the region is best split, in the arena. Empty if there is none. */
bool region_middle_row(struct store *store, struct region *region, struct arena *arena,
                       struct span *row, struct error *error);

enum split_policy split_policy_of(const struct tuning *tuning, const struct table_schema *schema);

/* A region splits once one of its families has more bytes than this. */
uint64_t split_limit_bytes(const struct tuning *tuning, const struct table_schema *schema,
                           size_t regions_in_table);

#endif
