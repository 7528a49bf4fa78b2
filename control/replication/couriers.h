/*
 * A shipper's couriers are threads that make its calls, one for each part of a batch, while it
 * reads the next batch. They are started when first needed. For the shipper's thread.
 */
#ifndef DORSAL_REPLICATION_COURIERS_H
#define DORSAL_REPLICATION_COURIERS_H

#include "control/replication/batch.h"
#include "control/replication/peer_sinks.h"

struct couriers;

enum delivery {
    DELIVERY_ACKNOWLEDGED,
    DELIVERY_TOO_BIG, /* A sink said so, here and in the next two. */
    DELIVERY_NO_TABLE,
    DELIVERY_NO_FAMILY,
    DELIVERY_FAILED,
};

/* The sinks are told how each call went. */
struct couriers *couriers_create(struct peer_sinks *sinks, uint32_t timeout_ms);
void couriers_destroy(struct couriers *couriers);

/* The route has an address for each part. Both must last until couriers_await returns. */
bool couriers_send(struct couriers *couriers, const struct batch *batch, const struct route *route,
                   struct error *error);
enum delivery couriers_await(struct couriers *couriers, struct error *error);

/* Any thread. Every call fails at once from now on. */
void couriers_interrupt(struct couriers *couriers);

#endif
