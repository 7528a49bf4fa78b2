#include "rpc/client/data/lanes.h"

#include <stdlib.h>

#include "rpc/client/data/row_map.h"

/* In place of a kind: no more records of this row may join the run. */
#define ROW_CLOSED UINT64_MAX

/* Just within a pooled block. A longer record has a chunk to itself. */
#define CHUNK_BYTES_MAX (MIB - 1)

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
    STAILQ_INIT(&lane->queue);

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

static void enqueue(struct client_lane *lane, const struct client_record *record)
{
    struct client_chunk *last = lane->last_chunk;
    if (last == NULL || last->bundle.count == CLIENT_CALL_RECORDS_MAX ||
        buffer_length(&last->bundle.records) + record->bytes > CHUNK_BYTES_MAX) {
        lane->last_chunk = memory_alloc(1, sizeof *last);
        STAILQ_INSERT_TAIL(&lane->queue, lane->last_chunk, siblings);
        /* A lane that has filled one chunk is likely to fill the next: spare it the growing. */
        buffer_reserve(&lane->last_chunk->bundle.records,
                       last == NULL ? 0 : buffer_length(&last->bundle.records));
    }
    client_bundle_add(&lane->last_chunk->bundle, record);
}

static struct client_bundle dequeue(struct client_lane *lane)
{
    struct client_chunk *first = STAILQ_FIRST(&lane->queue);
    const struct client_bundle bundle = first->bundle;
    STAILQ_REMOVE_HEAD(&lane->queue, siblings);
    if (STAILQ_EMPTY(&lane->queue))
        lane->last_chunk = NULL;
    free(first);
    return bundle;
}

struct buffer client_lane_drain(struct client_lane *lane)
{
    struct buffer all = { 0 };
    while (!STAILQ_EMPTY(&lane->queue)) {
        struct client_bundle bundle = dequeue(lane);
        buffer_append(&all, buffer_span(&bundle.records));
        buffer_release(&bundle.records);
    }
    return all;
}

void client_lanes_add(struct client_lanes *lanes, struct span records)
{
    for (const struct client_record *record; (record = client_record_take(&records)) != NULL;)
        enqueue(lanes->all[index_of(lanes, client_record_row(record))], record);
}

/* The lane overlaps the region. Its records stay where they are, for the caller to move. */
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

static void carve_for(struct client_lanes *lanes, struct span records,
                      const struct client_region_cache *cache)
{
    for (const struct client_record *record; (record = client_record_take(&records)) != NULL;) {
        const struct client_place place = { .row = client_record_row(record) };
        const size_t index = index_of(lanes, place.row);
        struct client_location *location =
            lanes->all[index]->location == NULL ? client_region_cache_find(cache, place) : NULL;
        if (location != NULL)
            carve(lanes, index, location);
    }
}

void client_lanes_divide(struct client_lanes *lanes, struct client_lane *lane,
                         const struct client_region_cache *cache)
{
    const size_t lane_count = lanes->count;
    client_location_release(lane->location);
    lane->location = NULL;
    for (const struct client_chunk *chunk = STAILQ_FIRST(&lane->queue); chunk != NULL;
         chunk = STAILQ_NEXT(chunk, siblings))
        carve_for(lanes, buffer_span(&chunk->bundle.records), cache);
    if (lanes->count == lane_count)
        return;

    struct client_lane former = { .queue = STAILQ_HEAD_INITIALIZER(former.queue) };
    STAILQ_CONCAT(&former.queue, &lane->queue);
    lane->last_chunk = NULL;
    while (!STAILQ_EMPTY(&former.queue)) {
        struct client_bundle bundle = dequeue(&former);
        client_lanes_add(lanes, buffer_span(&bundle.records));
        buffer_release(&bundle.records);
    }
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

static bool may_join(struct client_row_map *rows, const struct client_record *record,
                     uint8_t origin)
{
    const uint64_t sharing = record->origin == origin ? sharing_of(record) : ROW_CLOSED;
    uint64_t *so_far = client_row_map_find(rows, client_record_row(record));
    if (so_far == NULL)
        client_row_map_add(rows, client_record_row(record), sharing);
    else if (*so_far != sharing)
        *so_far = ROW_CLOSED;
    return so_far == NULL ? record->origin == origin : *so_far != ROW_CLOSED;
}

struct client_bundle client_lane_take(struct client_lane *lane)
{
    struct client_bundle whole = dequeue(lane);
    const bool is_of_one_kind = (whole.kinds & (whole.kinds - 1)) == 0 && !whole.has_unrepeatable &&
                                !whole.has_mixed_origins;
    if (whole.count == 1 ||
        (is_of_one_kind && sharing_of(client_bundle_first(&whole)) != ROW_CLOSED))
        return whole;

    struct client_bundle taken = { 0 };
    struct buffer later = { 0 };
    struct client_row_map rows = { 0 };
    struct span rest = buffer_span(&whole.records);
    for (const struct client_record *record; (record = client_record_take(&rest)) != NULL;) {
        if (may_join(&rows, record, client_bundle_first(&whole)->origin))
            client_bundle_add(&taken, record);
        else
            client_record_append(&later, record);
    }
    client_lane_take_back(lane, buffer_span(&later));
    client_row_map_release(&rows);
    buffer_release(&later);
    buffer_release(&whole.records);
    return taken;
}

void client_lane_take_back(struct client_lane *lane, struct span records)
{
    struct client_chunks behind = STAILQ_HEAD_INITIALIZER(behind);
    struct client_chunk *last_behind = lane->last_chunk;
    STAILQ_CONCAT(&behind, &lane->queue);
    lane->last_chunk = NULL;
    for (const struct client_record *record; (record = client_record_take(&records)) != NULL;)
        enqueue(lane, record);
    STAILQ_CONCAT(&lane->queue, &behind);
    if (last_behind != NULL)
        lane->last_chunk = last_behind;
}
