/*
 * Lanes divide a table's keys, and queue the records that wait to be sent. Every row has one lane,
 * and a lane is divided only while none of its records is in flight, so each row keeps its order
 * when regions split or move. They belong to the event loop.
 */
#ifndef DORSAL_CLIENT_LANES_H
#define DORSAL_CLIENT_LANES_H

#include "rpc/client/data/shipment.h"

/* Up to a call's worth of a lane's records. */
struct client_chunk {
    STAILQ_ENTRY(client_chunk) siblings;
    struct client_bundle bundle; /* Never empty. */
};
STAILQ_HEAD(client_chunks, client_chunk);

struct client_lane {
    struct span start_key;            /* It ends where the next lane starts. */
    struct client_location *location; /* It covers the whole lane. NULL if it is not known. */
    struct client_chunks queue;
    struct client_chunk *last_chunk; /* NULL if the queue is empty. */
    uint32_t runs_in_flight;
    uint64_t resume_ns; /* Nothing is sent or looked up before. */
    struct client_backoff backoff;
    uint32_t barren_attempts; /* In a row, in which every record failed. */
    struct client_waiter waiter;
    uint64_t lookup_deadline_ns; /* For records that have none. */
    struct client_pipeline *pipeline;
};

struct client_lanes {
    struct client_lane **all; /* In key order. */
    size_t count;
};

/* One lane for every key. */
void client_lanes_init(struct client_lanes *lanes, struct client_pipeline *pipeline);
void client_lanes_release(struct client_lanes *lanes);

/* Queues a copy of each record. */
void client_lanes_add(struct client_lanes *lanes, struct span records);

/*
 * Drops the lane's location, and divides the lane among the cached regions that its records need.
 * The new lanes follow it. Those of regions that the cache lacks have no location.
 */
void client_lanes_divide(struct client_lanes *lanes, struct client_lane *lane,
                         const struct client_region_cache *cache);

/* What is next in the queue, or NULL. */
static inline const struct client_bundle *client_lane_peek(const struct client_lane *lane)
{
    return lane->last_chunk == NULL ? NULL : &STAILQ_FIRST(&lane->queue)->bundle;
}

/*
 * Takes that; but where a server might apply a row's records out of order, the later ones stay. So
 * do those of another origin than the first.
 */
struct client_bundle client_lane_take(struct client_lane *lane);

/* Empties the queue into a buffer. */
struct buffer client_lane_drain(struct client_lane *lane);

/* Puts a copy of the records at the front of the queue. */
void client_lane_take_back(struct client_lane *lane, struct span records);

#endif
