#include "rpc/client/cluster/route.h"

#include "base/clock.h"

void client_route_renew(struct client_route *route)
{
    route->deadline_ns = client_deadline_ns(&route->connection->policy);
    route->attempts = 0;
    route->backoff.failures = 0;
}

static void located(struct client_waiter *waiter, const struct client_fault *fault)
{
    struct client_route *route = CONTAINER_OF(waiter, struct client_route, waiter);
    if (fault == NULL)
        client_route_go(route);
    else
        client_route_retry(route, fault);
}

void client_route_go(struct client_route *route)
{
    if (route->location == NULL)
        route->location = client_location_hold(
            client_region_cache_find(client_locator_cache(route->locator), route->place));
    if (route->location != NULL) {
        route->send(route);
        return;
    }
    route->waiter.done = located;
    client_locate(route->locator, route->place, &route->waiter,
                  route->connection->policy.rpc_timeout_ms, route->deadline_ns);
}

void client_route_send(struct client_route *route, const char *service, const char *method,
                       const ProtobufCMessage *request)
{
    const struct client_target target =
        client_target_at(route->location, service, method,
                         client_attempt_timeout_ms(&route->connection->policy, route->deadline_ns,
                                                   clock_monotonic_ns()));
    client_exchange_start(&route->connection->cluster->links, &route->exchange, target, request);
}

static void go_again(struct client_timer *timer)
{
    client_route_go(CONTAINER_OF(timer, struct client_route, timer));
}

void client_route_retry(struct client_route *route, const struct client_fault *fault)
{
    const struct client_policy *policy = &route->connection->policy;
    client_backoff_count(&route->backoff,
                         route->location == NULL ? NULL : route->location->address);
    if (route->location != NULL && fault->remedy == CLIENT_RELOCATE) {
        client_region_cache_forget(client_locator_cache(route->locator), route->location);
        client_route_leave(route);
    }
    const uint64_t due_ns =
        client_retry_time_ns(policy, fault, route->backoff.failures, clock_monotonic_ns());
    struct dorsal_error error;
    if (client_may_retry(policy, fault, ++route->attempts, due_ns < route->deadline_ns, &error))
        client_timer_set(&route->connection->cluster->loop, &route->timer, due_ns, go_again);
    else
        route->give_up(route, &error);
}

void client_route_leave(struct client_route *route)
{
    client_location_release(route->location);
    route->location = NULL;
}

void client_route_cancel(struct client_route *route)
{
    client_exchange_cancel(&route->exchange);
    client_waiter_cancel(&route->waiter);
    client_timer_cancel(&route->connection->cluster->loop, &route->timer);
    client_route_leave(route);
}
