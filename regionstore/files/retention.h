/*
 * Decides which of one family's cells a flush or a compaction keeps, by the rules
 * in docs/compaction.md. It is shown each row's cells in order. For one thread.
 */
#ifndef DORSAL_RETENTION_H
#define DORSAL_RETENTION_H

#include "base/buffer.h"
#include "regionstore/table_schema.h"

struct retention_rules {
    const struct family_schema *family;
    uint64_t least_read_point;
    int64_t now_ms;
    bool drops_markers;             /* No cell that a marker could mask is anywhere else. */
    int64_t earliest_put_timestamp; /* Of all the cells; needed only with drops_markers. */
};

/* How a marker for one version bears on the put that it names. Later ones outweigh earlier. */
enum masking {
    MASK_NONE,
    MASK_FOR_SOME_READS,
    MASK_FOR_ALL_READS,
};

struct version_marker {
    int64_t timestamp;
    enum masking masking;
};

enum column_state {
    COLUMN_OPEN,
    COLUMN_FULL,    /* No further version is kept. */
    COLUMN_DELETED, /* A marker covers all that follows. */
};

struct retention {
    struct retention_rules rules;
    int64_t oldest_unexpired;

    /* Of the row. */
    int64_t family_deleted_through;
    struct version_marker *family_versions; /* The latest first. */
    size_t family_version_count;
    size_t family_version_capacity;

    /* Of the column. */
    bool has_column;
    struct buffer qualifier;
    enum column_state state;
    bool has_column_marker;
    struct version_marker version_marker;
    uint32_t version_count;
    int64_t kept_timestamp;
    uint8_t kept_type;
    /* The last Put that had outlived its tag. It took the place of its twins in the same write. */
    int64_t expired_timestamp;
    uint64_t expired_sequence_id;
};

void retention_init(struct retention *retention, const struct retention_rules *rules);
void retention_release(struct retention *retention);

static inline void retention_begin_row(struct retention *retention)
{
    retention->family_deleted_through = INT64_MIN;
    retention->family_version_count = 0;
    retention->has_column = false;
}

bool retention_keeps(struct retention *retention, const struct cell *cell, uint64_t sequence_id);

#endif
