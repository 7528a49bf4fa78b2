#include "rpc/client/data/scan_cursor.h"

#include <stdlib.h>

#include "base/cell_codec.h"
#include "base/protobuf.h"
#include "rpc/client/data/query.h"
#include "rpc/client/services.h"

#define ROW_CELL_BYTES_MAX GIB /* As hbase.table.max.rowsize. */

static struct client_scan_cursor *cursor_of(struct client_route *route)
{
    return CONTAINER_OF(route, struct client_scan_cursor, route);
}

/* Negative if the scan comes to a before b. */
static int compare_in_scan(const struct client_scan_cursor *cursor, struct span a, struct span b)
{
    return cursor->scan->reversed ? span_compare(b, a) : span_compare(a, b);
}

static void move_start(struct client_scan_cursor *cursor, struct span row, bool is_included)
{
    buffer_truncate(&cursor->start_row, 0);
    buffer_append(&cursor->start_row, row);
    cursor->start = (struct client_scan_bound){ buffer_span(&cursor->start_row), is_included };
}

static bool has_rows_ahead(const struct client_scan_cursor *cursor)
{
    if (cursor->rows_left == 0)
        return false;
    /* The order of hbase:meta is not bytewise, so its bounds are left to the server. */
    if (cursor->start.row.len == 0 || cursor->stop.row.len == 0 ||
        strcmp(cursor->table.name, CLIENT_META_TABLE) == 0)
        return true;
    const int order = compare_in_scan(cursor, cursor->start.row, cursor->stop.row);
    return order < 0 || (order == 0 && cursor->start.is_included && cursor->stop.is_included);
}

static void forget_reply(struct client_exchange *exchange, const struct client_reply *reply,
                         const struct client_fault *fault)
{
    (void)reply;
    (void)fault;
    free(exchange);
}

/* If the call is lost, the scanner's lease runs out instead. */
static void close_on_server(struct client_scan_cursor *cursor)
{
    if (!cursor->is_open)
        return;
    cursor->is_open = false;
    Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;
    request.has_scanner_id = request.has_close_scanner = request.close_scanner =
        request.has_number_of_rows = true;
    request.scanner_id = cursor->scanner_id;
    const struct dorsal *connection = cursor->table.connection;
    const struct client_target target = client_target_at(
        cursor->route.location, CLIENT_DATA_SERVICE, "Scan", connection->policy.rpc_timeout_ms);
    struct client_exchange *exchange = memory_alloc(1, sizeof *exchange);
    exchange->done = forget_reply;
    client_exchange_start(&connection->cluster->links, exchange, target, &request.base);
}

static void end_scan(struct client_route *route, const struct dorsal_error *error)
{
    struct client_scan_cursor *cursor = cursor_of(route);
    close_on_server(cursor);
    cursor->page.is_last = true;
    if (error != NULL)
        cursor->page.error = client_error_keep(error, NULL, &cursor->page.arena);
    cursor->deliver(cursor);
}

static void send_request(struct client_route *route)
{
    struct client_scan_cursor *cursor = cursor_of(route);
    Pb__RegionSpecifier region = client_region_specifier(route->location->name);
    Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;
    request.has_number_of_rows = request.has_limit_of_rows = true;
    request.number_of_rows = cursor->scan->caching;
    request.limit_of_rows = cursor->rows_left <= INT32_MAX ? (uint32_t)cursor->rows_left : 0;
    request.has_client_handles_partials = request.client_handles_partials = true;
    request.has_client_handles_heartbeats = request.client_handles_heartbeats = true;
    if (cursor->is_open) {
        request.has_scanner_id = request.has_next_call_seq = true;
        request.scanner_id = cursor->scanner_id;
        request.next_call_seq = cursor->call_sequence;
    } else {
        request.region = &region;
        request.scan = cursor->scan;
        request.scan->start_row = binary_of_span(cursor->start.row);
        request.scan->include_start_row = cursor->start.is_included;
        buffer_release(&cursor->partial_cells);
        cursor->partial_cell_count = 0;
    }
    client_route_send(route, CLIENT_DATA_SERVICE, "Scan", &request.base);
}

/* The place matters only once the route has left its region, when the start is all that is left. */
static void aim(struct client_scan_cursor *cursor)
{
    cursor->route.place = (struct client_place){
        .row = cursor->start.row,
        .is_before =
            cursor->scan->reversed && (!cursor->start.is_included || cursor->start.row.len == 0),
    };
}

static bool add_row(struct client_scan_cursor *cursor, struct span cells, uint64_t count)
{
    struct client_page *page = &cursor->page;
    if (count == 0 || cursor->rows_left == 0)
        return true;
    if (!client_take_row(&cells, count, &page->arena, &page->rows[page->row_count]))
        return false;
    page->row_count++;
    cursor->rows_left--;
    return true;
}

static bool end_partial_row(struct client_scan_cursor *cursor)
{
    const bool is_valid =
        add_row(cursor, buffer_span(&cursor->partial_cells), cursor->partial_cell_count);
    buffer_release(&cursor->partial_cells);
    cursor->partial_cell_count = 0;
    return is_valid;
}

static bool is_same_row(struct span cells, struct span other_cells)
{
    struct cell cell;
    struct cell other;
    return cell_decode(&cells, &cell) && cell_decode(&other_cells, &other) &&
           span_equal(cell.row, other.row);
}

/* A result that is marked partial may turn out to have been its row's last. */
static bool add_result(struct client_scan_cursor *cursor, struct span cells, uint32_t count,
                       bool is_partial)
{
    if (count == 0)
        return true;
    if (cursor->partial_cell_count > 0 &&
        !is_same_row(buffer_span(&cursor->partial_cells), cells) && !end_partial_row(cursor))
        return false;
    if (cursor->partial_cell_count == 0 && !is_partial)
        return add_row(cursor, cells, count);
    buffer_append(&cursor->partial_cells, cells);
    cursor->partial_cell_count += count;
    return buffer_length(&cursor->partial_cells) <= ROW_CELL_BYTES_MAX &&
           (is_partial || end_partial_row(cursor));
}

static bool add_results(struct client_scan_cursor *cursor, const Pb__ScanResponse *response,
                        struct span block, bool ends_region)
{
    const size_t count = response->n_cells_per_result;
    if (response->n_results > 0)
        return false;
    /* An empty page has nothing in its arena that matters. */
    arena_release(&cursor->page.arena);
    cursor->page.rows = ARENA_NEW(&cursor->page.arena, struct dorsal_row, count + 1);
    for (size_t i = 0; i < count; i++) {
        struct span cells;
        const bool is_partial =
            i < response->n_partial_flag_per_result && response->partial_flag_per_result[i];
        if (!client_take_cells(&block, response->cells_per_result[i], &cells) ||
            !add_result(cursor, cells, response->cells_per_result[i], is_partial))
            return false;
    }
    return block.len == 0 && (!ends_region || end_partial_row(cursor));
}

/* False if that was the table's last region. */
static bool leave_region(struct client_scan_cursor *cursor)
{
    const struct client_location *location = cursor->route.location;
    const struct span edge = cursor->scan->reversed ? location->start_key : location->end_key;
    const bool has_next = edge.len > 0;
    move_start(cursor, edge, !cursor->scan->reversed);
    client_route_leave(&cursor->route);
    return has_next;
}

static void read_response(struct client_scan_cursor *cursor, const struct client_reply *reply,
                          struct arena *scratch)
{
    struct client_route *route = &cursor->route;
    const Pb__ScanResponse *response =
        protobuf_unpack(&pb__scan_response__descriptor, reply->message, scratch);
    const bool ends_scan =
        response != NULL && response->has_more_results && !response->more_results;
    const bool ends_region =
        ends_scan || (response != NULL && response->has_more_results_in_region &&
                      !response->more_results_in_region);
    if (response == NULL ||
        (!ends_region && (!response->has_scanner_id || !response->has_more_results_in_region)) ||
        !add_results(cursor, response, reply->cells, ends_region)) {
        struct client_fault fault;
        client_fault_format(&fault, DORSAL_ERROR_PROTOCOL, route->location->address,
                            "%s: the reply to a Scan is malformed, or has a row of over 1 GiB",
                            route->location->address);
        arena_release(scratch);
        end_scan(route, &fault.error);
        return;
    }
    cursor->call_sequence = cursor->is_open ? cursor->call_sequence + 1 : 0;
    cursor->scanner_id = response->scanner_id;
    cursor->is_open = !ends_region;
    arena_release(scratch);

    const struct client_page *page = &cursor->page;
    if (page->row_count > 0)
        move_start(cursor, span_of_bytes(page->rows[page->row_count - 1].key), false);
    if (ends_scan || (ends_region && !leave_region(cursor)) || !has_rows_ahead(cursor)) {
        end_scan(route, NULL);
    } else if (page->row_count > 0) {
        cursor->deliver(cursor);
    } else if (ends_region) {
        client_scan_cursor_fetch(cursor);
    } else {
        /* A heartbeat or a partial row wins time, but no attempts: a new scanner loses it. */
        route->deadline_ns = client_deadline_ns(&route->connection->policy);
        client_route_go(route);
    }
}

static void answered(struct client_exchange *exchange, const struct client_reply *reply,
                     const struct client_fault *fault)
{
    struct client_scan_cursor *cursor =
        cursor_of(CONTAINER_OF(exchange, struct client_route, exchange));
    if (fault == NULL) {
        struct arena scratch = { 0 };
        read_response(cursor, reply, &scratch);
        return;
    }
    /* A call that was turned away has left the scanner where it was. */
    if (fault->remedy != CLIENT_BACK_OFF && fault->remedy != CLIENT_WAIT_AS_ASKED) {
        if (fault->error.exception[0] != '\0')
            close_on_server(cursor);
        cursor->is_open = false;
    }
    client_route_retry(&cursor->route, fault);
}

void client_scan_cursor_fetch(struct client_scan_cursor *cursor)
{
    struct client_route *route = &cursor->route;
    if (route->locator == NULL)
        route->locator =
            client_locator_hold(&route->connection->cluster->locators, cursor->table.name);
    if (!has_rows_ahead(cursor)) {
        end_scan(route, NULL);
        return;
    }
    aim(cursor);
    client_route_renew(route);
    client_route_go(route);
}

/* Narrows a bound. sign is 1 for a start, which only moves on, and -1 for a stop. */
static void narrow(const struct client_scan_cursor *cursor, struct client_scan_bound *bound,
                   struct client_scan_bound other, int sign)
{
    const int order = sign * compare_in_scan(cursor, bound->row, other.row);
    if (other.row.len > 0 &&
        (bound->row.len == 0 || order < 0 || (order == 0 && !other.is_included)))
        *bound = other;
}

static void narrow_to_prefix(struct client_scan_cursor *cursor, struct span prefix)
{
    const struct client_scan_bound low = { arena_copy(&cursor->arena, prefix), true };
    const struct client_scan_bound high = { arena_prefix_successor(&cursor->arena, prefix), false };
    narrow(cursor, &cursor->start, cursor->scan->reversed ? high : low, 1);
    narrow(cursor, &cursor->stop, cursor->scan->reversed ? low : high, -1);
}

bool client_scan_cursor_init(struct client_scan_cursor *cursor, const struct dorsal_table *table,
                             const struct dorsal_scan *scan, struct dorsal_error *error)
{
    if (MAX(MAX(scan->start_row.size, scan->stop_row.size), scan->prefix.size) > ROW_BYTES_MAX)
        return client_invalid(error, "a scan's bounds have at most %d bytes", ROW_BYTES_MAX);
    *cursor = (struct client_scan_cursor){
        .table = *table,
        .route = { .send = send_request,
                   .give_up = end_scan,
                   .exchange.done = answered,
                   .connection = table->connection },
        .rows_left = scan->limit == 0 ? UINT64_MAX : scan->limit,
    };
    cursor->scan = client_scan_message(scan, &cursor->arena, error);
    if (cursor->scan == NULL) {
        client_arena_free(&cursor->arena);
        return false;
    }
    cursor->start =
        (struct client_scan_bound){ arena_copy(&cursor->arena, span_of_bytes(scan->start_row)),
                                    !scan->excludes_start_row || scan->start_row.size == 0 };
    cursor->stop =
        (struct client_scan_bound){ arena_copy(&cursor->arena, span_of_bytes(scan->stop_row)),
                                    scan->includes_stop_row };
    narrow_to_prefix(cursor, span_of_bytes(scan->prefix));

    Pb__Scan *message = cursor->scan;
    message->has_start_row = message->has_include_start_row = true;
    message->has_stop_row = message->has_include_stop_row = true;
    message->stop_row = binary_of_span(cursor->stop.row);
    message->include_stop_row = cursor->stop.is_included;
    return true;
}

void client_scan_cursor_release(struct client_scan_cursor *cursor)
{
    close_on_server(cursor);
    client_route_cancel(&cursor->route);
    client_locator_release(cursor->route.locator);
    arena_release(&cursor->page.arena);
    arena_release(&cursor->arena);
    buffer_release(&cursor->start_row);
    buffer_release(&cursor->partial_cells);
}
