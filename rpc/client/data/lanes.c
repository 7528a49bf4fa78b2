#include "rpc/client/data/lanes.h"

#include <stdlib.h>

#include "rpc/client/data/row_map.h"

/* In place of a kind: no more records of this row may join the run. */
#define ROW_CLOSED UINT64_MAX

/* The search for records that may go ends when it has passed over this many, or more in a long run.
 */
#define PASSED_OVER_MAX(taken) (64 + 4 * (taken))

static struct client_lane *insert_lane(struct client_lanes *lanes, size_t index,
                                       const struct client_lane *parent, struct span start_key)
{
    struct client_lane *lane = memory_alloc(1, sizeof *lane + start_key.len);
    span_put((uint8_t *)(lane + 1), start_key);
    lane->start_key = span_of(lane + 1, start_key.len);
    lane->resume_ns = parent->resume_ns;
    lane->backoff = parent->backoff;
    lane->barren_attempts = parent->barren_attempts;
    lane->pipeline = parent->pipeline;

    lanes->all = memory_resize(lanes->all, ++lanes->count, sizeof *lanes->all);
    memmove(lanes->all + index + 1, lanes->all + index,
            (lanes->count - 1 - index) * sizeof *lanes->all);
    return lanes->all[index] = lane;
}

void client_lanes_init(struct client_lanes *lanes, struct client_pipeline *pipeline)
{
    *lanes = (struct client_lanes){ 0 };
    insert_lane(lanes, 0, &(struct client_lane){ .pipeline = pipeline }, SPAN_LITERAL(""));
}

void client_lanes_release(struct client_lanes *lanes)
{
    for (size_t i = 0; i < lanes->count; i++) {
        client_location_release(lanes->all[i]->location);
        buffer_release(&lanes->all[i]->queue);
        free(lanes->all[i]);
    }
    free(lanes->all);
}

static size_t index_of(const struct client_lanes *lanes, struct span row)
{
    size_t low = 0;
    for (size_t high = lanes->count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        if (span_compare(lanes->all[middle]->start_key, row) <= 0)
            low = middle;
        else
            high = middle;
    }
    return low;
}

void client_lanes_add(struct client_lanes *lanes, struct span records, uint64_t deadline_ns)
{
    for (struct client_record *record; (record = client_record_take(&records)) != NULL;) {
        if (deadline_ns != 0)
            record->deadline_ns = deadline_ns;
        client_record_append(&lanes->all[index_of(lanes, client_record_row(record))]->queue,
                             record);
    }
}

/* The lane is empty, and overlaps the region. */
static void carve(struct client_lanes *lanes, size_t index, struct client_location *location)
{
    struct client_lane *lane = lanes->all[index];
    const bool is_last = index + 1 == lanes->count;
    if (location->end_key.len > 0 &&
        (is_last || span_compare(location->end_key, lanes->all[index + 1]->start_key) < 0))
        insert_lane(lanes, index + 1, lane, location->end_key);
    if (span_compare(lane->start_key, location->start_key) < 0)
        lane = insert_lane(lanes, index + 1, lane, location->start_key);
    lane->location = client_location_hold(location);
}

void client_lanes_divide(struct client_lanes *lanes, struct client_lane *lane,
                         const struct client_region_cache *cache)
{
    struct buffer queued = lane->queue;
    lane->queue = (struct buffer){ 0 };
    client_location_release(lane->location);
    lane->location = NULL;

    struct span rest = buffer_span(&queued);
    for (const struct client_record *record; (record = client_record_take(&rest)) != NULL;) {
        const struct client_place place = { .row = client_record_row(record) };
        const size_t index = index_of(lanes, place.row);
        struct client_location *location =
            lanes->all[index]->location == NULL ? client_region_cache_find(cache, place) : NULL;
        if (location != NULL)
            carve(lanes, index, location);
    }
    client_lanes_add(lanes, buffer_span(&queued), 0);
    buffer_release(&queued);
}

/*
 * Records of one row may share a call if they are of one of these kinds. Gets, Deletes and
 * Increments give the same row in any order, and a retried Put takes the row's later Puts along.
 */
static uint64_t sharing_of(const struct client_record *record)
{
    const bool stands_alone = record->kind == CLIENT_RECORD_APPEND ||
                              record->kind == CLIENT_RECORD_GROUP || record->is_unrepeatable;
    return stands_alone ? ROW_CLOSED : record->kind;
}

static bool may_join(struct client_row_map *rows, const struct client_record *record)
{
    const uint64_t sharing = sharing_of(record);
    uint64_t *so_far = client_row_map_find(rows, client_record_row(record));
    if (so_far == NULL)
        client_row_map_add(rows, client_record_row(record), sharing);
    else if (*so_far != sharing)
        *so_far = ROW_CLOSED;
    return so_far == NULL || *so_far != ROW_CLOSED;
}

static void take_mixed(struct client_lane *lane, struct client_run *run, size_t count_max,
                       size_t bytes_max)
{
    struct client_row_map rows = { 0 };
    struct buffer passed_over = { 0 };
    struct span rest = buffer_span(&lane->queue);
    for (size_t passed_count = 0;
         rest.len > 0 && run->count < count_max && passed_count < PASSED_OVER_MAX(run->count);) {
        const struct client_record *record = (const struct client_record *)rest.ptr;
        if (run->count > 0 && buffer_length(&run->records) + record->bytes > bytes_max)
            break;
        const bool joins = may_join(&rows, record);
        client_record_append(joins ? &run->records : &passed_over, client_record_take(&rest));
        run->count += joins;
        passed_count += !joins;
    }
    client_row_map_release(&rows);
    span_put((uint8_t *)rest.ptr - buffer_length(&passed_over), buffer_span(&passed_over));
    buffer_release(&passed_over);
    buffer_consume(&lane->queue, buffer_length(&run->records));
}

void client_lane_take(struct client_lane *lane, struct client_run *run, size_t count_max,
                      size_t bytes_max)
{
    const struct span queued = buffer_span(&lane->queue);
    const uint64_t sharing = sharing_of((const struct client_record *)queued.ptr);
    size_t count = 0;
    size_t bytes = 0;
    for (; bytes < queued.len && count < count_max; count++) {
        const struct client_record *record = (const struct client_record *)(queued.ptr + bytes);
        if (count > 0 && bytes + record->bytes > bytes_max)
            break;
        if (count > 0 && (sharing == ROW_CLOSED || sharing_of(record) != sharing)) {
            take_mixed(lane, run, count_max, bytes_max);
            return;
        }
        bytes += record->bytes;
    }
    run->count = count;
    if (bytes == queued.len) {
        run->records = lane->queue;
        lane->queue = (struct buffer){ 0 };
    } else {
        buffer_append(&run->records, span_of(queued.ptr, bytes));
        buffer_consume(&lane->queue, bytes);
    }
}

void client_lane_take_back(struct client_lane *lane, struct buffer *records)
{
    if (buffer_length(records) == 0)
        return;
    buffer_append(records, buffer_span(&lane->queue));
    buffer_release(&lane->queue);
    lane->queue = *records;
    *records = (struct buffer){ 0 };
}
