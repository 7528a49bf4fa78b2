/*
 * A locator fills one table's region cache from hbase:meta. It makes one lookup at a time, however
 * many calls wait, and retries nothing. hbase:meta and the master have locators too, with one
 * region each, which the registry fills. All belong to the event loop.
 */
#ifndef DORSAL_CLIENT_LOCATOR_H
#define DORSAL_CLIENT_LOCATOR_H

#include "rpc/client/cluster/bootstrap.h"
#include "rpc/client/cluster/region_cache.h"

#define CLIENT_META_TABLE "hbase:meta"
#define CLIENT_MASTER "" /* No table has this name. */

/* Of those that nobody holds, so many are kept: the ones that were used last. */
#define CLIENT_IDLE_LOCATORS_MAX 4096

struct client_locator;

struct client_locators {
    struct client_registry *registry;
    struct client_links *links;
    void *by_name;                     /* A tsearch tree. */
    TAILQ_HEAD(, client_locator) idle; /* The longest unused first. */
    size_t idle_count;
    struct client_locator *meta; /* Held for all the others. */
};

/* A zeroed one is idle. */
struct client_waiter {
    /* With no fault, look in the cache again: the lookup may have been for another region. */
    void (*done)(struct client_waiter *waiter, const struct client_fault *fault);
    struct client_locator *locator; /* NULL while idle. */
    LIST_ENTRY(client_waiter) siblings;
    struct client_timer timer;
    bool is_asker;
};

/* Calls for the system's tables have priority, so that lookups pass a server's queue of users'
 * calls. */
struct client_target client_target_at(const struct client_location *location, const char *service,
                                      const char *method, uint32_t timeout_ms);

void client_locators_init(struct client_locators *locators, struct client_registry *registry,
                          struct client_links *links);

/* Whoever holds a locator lets go of it once none of its own waiters waits. NULL is allowed. */
struct client_locator *client_locator_hold(struct client_locators *locators, const char *table);
void client_locator_release(struct client_locator *locator);

struct client_region_cache *client_locator_cache(struct client_locator *locator);

/* For a place that the cache lacks. done is called later, by the deadline, unless cancelled. */
void client_locate(struct client_locator *locator, struct client_place place,
                   struct client_waiter *waiter, uint32_t rpc_timeout_ms, uint64_t deadline_ns);

/* An idle waiter is allowed. */
void client_waiter_cancel(struct client_waiter *waiter);

/* No caller may be waiting. */
void client_locators_release(struct client_locators *locators);

#endif
