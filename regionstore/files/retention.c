/*
 * A cell is settled if every read sees it: its sequence id is at most the least
 * read point. Only settled cells count as versions or take others away.
 */
#include "regionstore/files/retention.h"

#include <stdlib.h>

#include "base/cell_tags.h"
#include "base/memory.h"

void retention_init(struct retention *retention, const struct retention_rules *rules)
{
    const int64_t ttl_ms = rules->family->ttl_ms;
    *retention = (struct retention){
        .rules = *rules,
        /* HBase reserves the least timestamp for keys that are not cells. */
        .oldest_unexpired = ttl_ms == TTL_FOREVER ? INT64_MIN + 1 : rules->now_ms - ttl_ms,
    };
    retention_begin_row(retention);
}

void retention_release(struct retention *retention)
{
    free(retention->family_versions);
    buffer_release(&retention->qualifier);
}

static void begin_column(struct retention *retention, struct span qualifier)
{
    buffer_truncate(&retention->qualifier, 0);
    buffer_append(&retention->qualifier, qualifier);
    retention->has_column = true;
    retention->state = COLUMN_OPEN;
    retention->has_column_marker = false;
    retention->version_marker.masking = MASK_NONE;
    retention->version_count = 0;
    retention->kept_type = 0;
    retention->expired_sequence_id = 0;
}

/* Where the marker with that timestamp is, or belongs. */
static size_t family_version_place(const struct retention *retention, int64_t timestamp)
{
    size_t low = 0;
    size_t high = retention->family_version_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (retention->family_versions[middle].timestamp > timestamp)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void merge_marker(struct version_marker *known, struct version_marker marker)
{
    if (known->timestamp != marker.timestamp || known->masking < marker.masking)
        *known = marker;
}

static void track_family_version(struct retention *retention, struct version_marker marker)
{
    const size_t count = retention->family_version_count;
    if (count == retention->family_version_capacity) {
        retention->family_version_capacity = 2 * count + 1;
        retention->family_versions = memory_resize(
            retention->family_versions, retention->family_version_capacity, sizeof marker);
    }
    const size_t place = family_version_place(retention, marker.timestamp);
    struct version_marker *known = &retention->family_versions[place];
    if (place < count && known->timestamp == marker.timestamp) {
        merge_marker(known, marker);
        return;
    }
    memmove(known + 1, known, (count - place) * sizeof marker);
    *known = marker;
    retention->family_version_count++;
}

static void track_marker(struct retention *retention, const struct cell *cell, enum masking masking)
{
    const struct version_marker marker = { cell->timestamp, masking };
    if (cell->type == CELL_DELETE_VERSION)
        merge_marker(&retention->version_marker, marker);
    else if (cell->type == CELL_DELETE_FAMILY_VERSION)
        track_family_version(retention, marker);
    else if (masking == MASK_FOR_ALL_READS && cell->type == CELL_DELETE_COLUMN)
        retention->has_column_marker = true;
    else if (masking == MASK_FOR_ALL_READS)
        retention->family_deleted_through = MAX(retention->family_deleted_through, cell->timestamp);
}

static enum masking version_masking(const struct retention *retention, int64_t timestamp)
{
    enum masking masking = MASK_NONE;
    if (retention->version_marker.timestamp == timestamp)
        masking = retention->version_marker.masking;
    const size_t place = family_version_place(retention, timestamp);
    if (place < retention->family_version_count &&
        retention->family_versions[place].timestamp == timestamp)
        masking = MAX(masking, retention->family_versions[place].masking);
    return masking;
}

/* For a settled cell of an open column. A marker is held to the limits without counting. */
static bool is_within_versions(struct retention *retention, const struct cell *cell)
{
    if (cell->type == retention->kept_type && cell->timestamp == retention->kept_timestamp)
        return false;
    const struct family_schema *family = retention->rules.family;
    retention->version_count += cell->type == CELL_PUT;
    if (retention->version_count > family->max_versions ||
        (retention->version_count > family->min_versions &&
         cell->timestamp < retention->oldest_unexpired)) {
        retention->state = COLUMN_FULL;
        return false;
    }
    retention->kept_type = cell->type;
    retention->kept_timestamp = cell->timestamp;
    return true;
}

static bool keeps_put(struct retention *retention, const struct cell *cell, bool is_settled)
{
    if (retention->state != COLUMN_OPEN)
        return false;
    if (retention->has_column_marker || cell->timestamp <= retention->family_deleted_through) {
        retention->state = COLUMN_DELETED;
        return false;
    }
    const enum masking masking = version_masking(retention, cell->timestamp);
    if (masking == MASK_FOR_ALL_READS)
        return false;
    /* A version that some read does not see must not crowd out the one that it sees instead. */
    return !is_settled || masking == MASK_FOR_SOME_READS || is_within_versions(retention, cell);
}

static bool keeps_marker(struct retention *retention, const struct cell *cell, bool is_settled)
{
    const struct retention_rules *rules = &retention->rules;
    const enum keep_deleted_cells keep = rules->family->keep_deleted_cells;
    const bool is_for_family = cell_type_is_family_marker(cell->type);
    if (retention->state == COLUMN_DELETED && keep == KEEP_DELETED_FALSE && !is_for_family)
        return false;
    if (!is_settled) {
        track_marker(retention, cell, MASK_FOR_SOME_READS);
        return true;
    }
    const bool takes_cells_away =
        keep == KEEP_DELETED_FALSE ||
        (keep == KEEP_DELETED_TTL && cell->timestamp < retention->oldest_unexpired);
    if (takes_cells_away)
        track_marker(retention, cell, MASK_FOR_ALL_READS);
    if (!rules->drops_markers)
        return true;
    if (takes_cells_away || cell->timestamp < rules->earliest_put_timestamp)
        return false;
    /* What a family's marker masks is in other columns, whatever has become of this one. */
    if (is_for_family)
        return true;
    return retention->state == COLUMN_OPEN && is_within_versions(retention, cell);
}

bool retention_keeps(struct retention *retention, const struct cell *cell, uint64_t sequence_id)
{
    const struct retention_rules *rules = &retention->rules;
    if (cell->timestamp < retention->oldest_unexpired && rules->family->min_versions == 0)
        return false;
    if (!retention->has_column || !span_equal(cell->qualifier, buffer_span(&retention->qualifier)))
        begin_column(retention, cell->qualifier);
    if (cell->tags.len > 0 && cell_has_outlived_ttl_tag(cell, rules->now_ms)) {
        retention->expired_timestamp = cell->timestamp;
        retention->expired_sequence_id = cell->type == CELL_PUT ? sequence_id : 0;
        return false;
    }
    if (sequence_id != 0 && sequence_id == retention->expired_sequence_id &&
        cell->timestamp == retention->expired_timestamp)
        return false;
    const bool is_settled = sequence_id <= rules->least_read_point;
    return cell_type_is_delete(cell->type) ? keeps_marker(retention, cell, is_settled)
                                           : keeps_put(retention, cell, is_settled);
}
