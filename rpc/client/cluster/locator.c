#include "rpc/client/cluster/locator.h"

#include <search.h>
#include <stdlib.h>

#include "base/printable.h"
#include "base/proto/client.pb-c.h"
#include "base/protobuf.h"
#include "rpc/client/cluster/meta_rows.h"
#include "rpc/client/data/rows.h"
#include "rpc/client/services.h"

struct client_locator {
    char *table; /* First, so that a pointer to a name serves as a key of the tree. */
    struct client_locators *locators;
    size_t holder_count;
    TAILQ_ENTRY(client_locator) idle_siblings;
    struct client_region_cache cache;
    LIST_HEAD(waiter_list, client_waiter) waiters;

    /* The lookup under way. */
    bool is_busy;
    struct arena arena;
    struct client_place place;
    uint32_t timeout_ms;
    struct client_bootstrap bootstrap;
    struct client_waiter meta_waiter;
    struct client_location *meta;
    struct client_exchange exchange;
    bool is_table_known; /* Meta has its state. */
};

struct client_target client_target_at(const struct client_location *location, const char *service,
                                      const char *method, uint32_t timeout_ms)
{
    const bool is_system = span_starts_with(location->name, SPAN_LITERAL("hbase:"));
    return (struct client_target){ location->address, service, method, timeout_ms,
                                   is_system ? CLIENT_PRIORITY_OF_META : 0 };
}

void client_waiter_cancel(struct client_waiter *waiter)
{
    if (waiter->locator == NULL)
        return;
    client_timer_cancel(waiter->locator->locators->links->loop, &waiter->timer);
    LIST_REMOVE(waiter, siblings);
    waiter->locator = NULL;
}

static void end_lookup(struct client_locator *locator)
{
    locator->is_busy = false;
    arena_release(&locator->arena);
    client_location_release(locator->meta);
    locator->meta = NULL;
}

/* A fault that concerns one region goes only to the waiter that asked for it. */
static void wake_waiters(struct client_locator *locator, const struct client_fault *fault,
                         bool concerns_all)
{
    end_lookup(locator);
    struct waiter_list oldest_first = LIST_HEAD_INITIALIZER(oldest_first);
    for (struct client_waiter *waiter; (waiter = LIST_FIRST(&locator->waiters)) != NULL;) {
        LIST_REMOVE(waiter, siblings);
        LIST_INSERT_HEAD(&oldest_first, waiter, siblings);
    }
    for (struct client_waiter *waiter; (waiter = LIST_FIRST(&oldest_first)) != NULL;) {
        client_waiter_cancel(waiter);
        waiter->done(waiter, concerns_all || waiter->is_asker ? fault : NULL);
    }
}

static void fail_at_meta(struct client_locator *locator, const struct client_fault *fault)
{
    if (fault->remedy == CLIENT_RELOCATE)
        client_region_cache_forget(&locator->locators->meta->cache, locator->meta);
    wake_waiters(locator, fault, true);
}

static void fail_with(struct client_locator *locator, enum dorsal_error_kind kind,
                      const char *problem)
{
    struct client_fault fault;
    client_fault_format(&fault, kind, locator->meta->address, "table %s %s", locator->table,
                        problem);
    wake_waiters(locator, &fault, kind != DORSAL_ERROR_UNAVAILABLE);
}

static void ask_meta(struct client_locator *locator, const char *method,
                     const ProtobufCMessage *request)
{
    const struct client_target target =
        client_target_at(locator->meta, CLIENT_DATA_SERVICE, method, locator->timeout_ms);
    client_exchange_start(locator->locators->links, &locator->exchange, target, request);
}

static void read_region(struct client_exchange *exchange, const struct client_reply *reply,
                        const struct client_fault *fault)
{
    struct client_locator *locator = CONTAINER_OF(exchange, struct client_locator, exchange);
    if (fault != NULL) {
        fail_at_meta(locator, fault);
        return;
    }
    const Pb__ScanResponse *page =
        protobuf_unpack(&pb__scan_response__descriptor, reply->message, &locator->arena);
    struct span block = reply->cells;
    struct dorsal_row row = { 0 };
    struct client_location found;
    if (page == NULL ||
        (page->n_cells_per_result > 0 &&
         !client_take_row(&block, page->cells_per_result[0], &locator->arena, &row))) {
        fail_with(locator, DORSAL_ERROR_PROTOCOL, "has a malformed row in hbase:meta");
    } else if (row.cell_count == 0 && !locator->is_table_known) {
        fail_with(locator, DORSAL_ERROR_NOT_FOUND, "does not exist");
    } else if (client_meta_row_parse(&row, &locator->arena, &found) == NULL ||
               found.address[0] == '\0' || !client_location_covers(&found, locator->place)) {
        fail_with(locator, DORSAL_ERROR_UNAVAILABLE,
                  arena_format(&locator->arena, "has no open region for row '%s'",
                               printable(locator->place.row).text));
    } else {
        client_region_cache_add(&locator->cache, &found);
        wake_waiters(locator, NULL, true);
    }
}

/* A reversed scan of one row, which closes as it opens. */
static void ask_for_region(struct client_locator *locator)
{
    Pb__RegionSpecifier region = client_region_specifier(CLIENT_META_REGION);
    Pb__Column column = PB__COLUMN__INIT;
    column.family = binary_of_span(span_of_text(CLIENT_META_FAMILY));
    Pb__Column *columns[] = { &column };

    Pb__Scan scan = PB__SCAN__INIT;
    scan.n_column = COUNT_OF(columns);
    scan.column = columns;
    scan.has_start_row = scan.has_stop_row = scan.has_include_stop_row = scan.has_reversed = true;
    scan.start_row =
        binary_of_span(client_meta_key_after(locator->table, locator->place, &locator->arena));
    scan.stop_row = binary_of_span(client_meta_first_key(locator->table, &locator->arena));
    scan.include_stop_row = scan.reversed = true;

    Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;
    request.region = &region;
    request.scan = &scan;
    request.has_number_of_rows = request.has_close_scanner = request.close_scanner = true;
    request.number_of_rows = 1;
    locator->exchange.done = read_region;
    ask_meta(locator, "Scan", &request.base);
}

static void read_state(struct client_exchange *exchange, const struct client_reply *reply,
                       const struct client_fault *fault)
{
    struct client_locator *locator = CONTAINER_OF(exchange, struct client_locator, exchange);
    struct dorsal_row row;
    if (fault != NULL) {
        fail_at_meta(locator, fault);
    } else if (!client_read_row_reply(reply, &locator->arena, &row)) {
        fail_with(locator, DORSAL_ERROR_PROTOCOL, "has a malformed state in hbase:meta");
    } else if (client_meta_says_disabled(&row, &locator->arena)) {
        fail_with(locator, DORSAL_ERROR_TABLE_STATE, "is disabled");
    } else {
        locator->is_table_known = row.cell_count > 0;
        ask_for_region(locator);
    }
}

static void take_server(struct client_bootstrap *bootstrap, const char *address,
                        const struct client_fault *fault)
{
    struct client_locator *locator = CONTAINER_OF(bootstrap, struct client_locator, bootstrap);
    struct client_location found = { .name = bootstrap->seeks_master ? SPAN_LITERAL("")
                                                                     : CLIENT_META_REGION };
    if (fault == NULL && client_address_set(found.address, span_of_text(address)))
        client_region_cache_add(&locator->cache, &found);
    wake_waiters(locator, fault, true);
}

static void time_out(struct client_timer *timer)
{
    struct client_waiter *waiter = CONTAINER_OF(timer, struct client_waiter, timer);
    const char *table = waiter->locator->table;
    struct client_fault fault;
    client_fault_format(&fault, DORSAL_ERROR_UNAVAILABLE, "", "still looking for %s",
                        strcmp(table, CLIENT_MASTER) == 0 ? "the master" : table);
    client_waiter_cancel(waiter);
    waiter->done(waiter, &fault);
}

/* True if no lookup was under way, so that the caller must start this one. */
static bool join_lookup(struct client_locator *locator, struct client_place place,
                        struct client_waiter *waiter, uint32_t rpc_timeout_ms, uint64_t deadline_ns)
{
    waiter->locator = locator;
    waiter->is_asker = !locator->is_busy;
    LIST_INSERT_HEAD(&locator->waiters, waiter, siblings);
    client_timer_set(locator->locators->links->loop, &waiter->timer, deadline_ns, time_out);
    if (locator->is_busy)
        return false;
    locator->is_busy = true;
    locator->place =
        (struct client_place){ arena_copy(&locator->arena, place.row), place.is_before };
    locator->timeout_ms = rpc_timeout_ms;
    return true;
}

static void ask_registry(struct client_locator *locator)
{
    locator->bootstrap = (struct client_bootstrap){
        .done = take_server,
        .registry = locator->locators->registry,
        .links = locator->locators->links,
        .timeout_ms = locator->timeout_ms,
        .seeks_master = strcmp(locator->table, CLIENT_MASTER) == 0,
    };
    client_bootstrap_start(&locator->bootstrap);
}

/* The regions of a disabled table keep their rows in meta, so only its state tells. */
static void ask_for_state(struct client_waiter *meta_waiter, const struct client_fault *fault)
{
    struct client_locator *locator = CONTAINER_OF(meta_waiter, struct client_locator, meta_waiter);
    if (fault != NULL) {
        wake_waiters(locator, fault, true);
        return;
    }
    struct client_locator *meta = locator->locators->meta;
    const struct client_place anywhere = { 0 };
    locator->meta = client_location_hold(client_region_cache_find(&meta->cache, anywhere));
    if (locator->meta == NULL) {
        meta_waiter->done = ask_for_state;
        if (join_lookup(meta, anywhere, meta_waiter, locator->timeout_ms, INT64_MAX))
            ask_registry(meta);
        return;
    }
    Pb__RegionSpecifier region = client_region_specifier(CLIENT_META_REGION);
    Pb__Get get = PB__GET__INIT;
    get.row = binary_of_span(span_of_text(locator->table));
    Pb__GetRequest request = PB__GET_REQUEST__INIT;
    request.region = &region;
    request.get = &get;
    locator->exchange.done = read_state;
    ask_meta(locator, "Get", &request.base);
}

void client_locate(struct client_locator *locator, struct client_place place,
                   struct client_waiter *waiter, uint32_t rpc_timeout_ms, uint64_t deadline_ns)
{
    if (!join_lookup(locator, place, waiter, rpc_timeout_ms, deadline_ns))
        return;
    if (strcmp(locator->table, CLIENT_MASTER) == 0 ||
        strcmp(locator->table, CLIENT_META_TABLE) == 0)
        ask_registry(locator);
    else
        ask_for_state(&locator->meta_waiter, NULL);
}

void client_locators_init(struct client_locators *locators, struct client_registry *registry,
                          struct client_links *links)
{
    *locators = (struct client_locators){ .registry = registry, .links = links };
    TAILQ_INIT(&locators->idle);
    locators->meta = client_locator_hold(locators, CLIENT_META_TABLE);
}

static void end_idleness(struct client_locator *locator)
{
    TAILQ_REMOVE(&locator->locators->idle, locator, idle_siblings);
    locator->locators->idle_count--;
}

struct client_locator *client_locator_hold(struct client_locators *locators, const char *table)
{
    struct client_locator **found = tfind(&table, &locators->by_name, text_compare_elements);
    if (found != NULL) {
        if ((*found)->holder_count++ == 0)
            end_idleness(*found);
        return *found;
    }
    struct client_locator *locator = memory_alloc(1, sizeof *locator);
    locator->table = memory_copy(span_of_text(table));
    locator->locators = locators;
    locator->holder_count = 1;
    tsearch(locator, &locators->by_name, text_compare_elements);
    return locator;
}

struct client_region_cache *client_locator_cache(struct client_locator *locator)
{
    return &locator->cache;
}

static void abandon_lookup(struct client_locator *locator)
{
    client_bootstrap_cancel(&locator->bootstrap);
    client_waiter_cancel(&locator->meta_waiter);
    client_exchange_cancel(&locator->exchange);
    end_lookup(locator);
}

static void destroy(void *node)
{
    struct client_locator *locator = node;
    client_region_cache_release(&locator->cache);
    free(locator->table);
    free(locator);
}

void client_locator_release(struct client_locator *locator)
{
    if (locator == NULL || --locator->holder_count > 0)
        return;
    struct client_locators *locators = locator->locators;
    TAILQ_INSERT_TAIL(&locators->idle, locator, idle_siblings);
    if (++locators->idle_count <= CLIENT_IDLE_LOCATORS_MAX)
        return;
    struct client_locator *oldest = TAILQ_FIRST(&locators->idle);
    end_idleness(oldest);
    tdelete(oldest, &locators->by_name, text_compare_elements);
    abandon_lookup(oldest);
    destroy(oldest);
}

static void abandon_node(const void *node, VISIT visit, int depth)
{
    (void)visit;
    (void)depth;
    abandon_lookup(*(struct client_locator *const *)node);
}

void client_locators_release(struct client_locators *locators)
{
    /* One locator may be waiting for another, so none is freed before all have stopped. */
    twalk(locators->by_name, abandon_node);
    tdestroy(locators->by_name, destroy);
    locators->by_name = NULL;
}
