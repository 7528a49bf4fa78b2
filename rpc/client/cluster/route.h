/* A route takes one call to a region or to the master, through lookups and retries. */
#ifndef DORSAL_CLIENT_ROUTE_H
#define DORSAL_CLIENT_ROUTE_H

#include "rpc/client/cluster/cluster.h"

/* Its owner sets the fields up to place. It belongs to the event loop. */
struct client_route {
    /* Makes an attempt: starts the exchange with client_route_send. */
    void (*send)(struct client_route *route);
    void (*give_up)(struct client_route *route, const struct dorsal_error *error);
    struct client_exchange exchange;
    const struct dorsal *connection;
    struct client_locator *locator;
    struct client_place place;

    struct client_location *location; /* It stays for further calls, until client_route_leave. */
    uint64_t deadline_ns;
    uint32_t attempts;
    struct client_backoff backoff;
    struct client_waiter waiter;
    struct client_timer timer;
};

/* Starts the count of attempts, and the time allowed, anew. */
void client_route_renew(struct client_route *route);

/* Calls send, now or when the region has been found; or give_up. */
void client_route_go(struct client_route *route);

void client_route_send(struct client_route *route, const char *service, const char *method,
                       const ProtobufCMessage *request);

/* For the exchange's done: goes again after the wait, or calls give_up. */
void client_route_retry(struct client_route *route, const struct client_fault *fault);

/* Lets go of the location, so that the next attempt goes by the place. */
void client_route_leave(struct client_route *route);

/* Abandons whatever is under way, and leaves. */
void client_route_cancel(struct client_route *route);

#endif
