/*
 * ClientService.Scan: opens, advances, renews and closes scanners. A scanner
 * lives on the core that opened it, and calls from other cores are sent there.
 */
#include <inttypes.h>

#include "base/clock.h"
#include "rpc/data/client_service.h"
#include "rpc/data/query_parse.h"
#include "rpc/data/reply_codec.h"
#include "rpc/data/request_codec.h"
#include "rpc/data/scan_charge.h"
#include "rpc/data/scan_fetch.h"
#include "rpc/metering/meter.h"
#include "rpc/scheduler.h"

#define HEARTBEAT_NS_MIN (10 * NS_PER_MS)

struct scan {
    Pb__ScanResponse response;
    struct scan_fetch fetch;
    struct quota_ticket *ticket;
};

static uint32_t results_wanted(const Pb__ScanRequest *request)
{
    if (!request->has_number_of_rows)
        return request->close_scanner ? 0 : 1;
    return request->number_of_rows <= INT32_MAX ? request->number_of_rows : 0;
}

static bool only_closes(const Pb__ScanRequest *request)
{
    return request->close_scanner && results_wanted(request) == 0;
}

static void fetch_slice(struct call *call)
{
    const Pb__ScanRequest *request = call->request;
    struct scan *scan = call->state;
    struct scanner *scanner = scan->fetch.scanner;
    struct rpc_core *core = call_current_core(call);
    const uint64_t now_ns = loop_now_ns(core->loop);

    struct error error;
    const bool may_go_on =
        (!call->is_abandoned || error_set(&error, ERROR_IO, "The connection has closed")) &&
        region_check_serving(scanner->region, &error);
    const enum read_status status =
        may_go_on ? scan_fetch_continue(&scan->fetch, call, now_ns, &error) : READ_FAILED;
    call->scanner_bytes = region_scanner_held_bytes(&scanner->cells);
    if (read_defer(call, status, &scanner->cells, fetch_slice))
        return;
    if (scan->ticket != NULL)
        scan_charge_fetch(call, &scan->fetch, scan->ticket);
    if (status == READ_FAILED) {
        scan_fetch_release(&scan->fetch);
        scanner_table_discard(&core->scanners, scanner);
        call_fail(call, &error);
        return;
    }

    scan_fetch_report(&scan->fetch, call, &scan->response);
    const struct span packed = encode_scan_response(&scan->response, &call->arena);
    meter_rows_read(core, call, scanner->region, scan->fetch.complete_rows);
    scan_fetch_release(&scan->fetch);
    scanner->is_busy = false;
    scanner_table_renew(&core->scanners, scanner, now_ns);
    if (request->close_scanner || scanner->is_close_asked || !scan->response.more_results ||
        !scan->response.more_results_in_region)
        scanner_table_close(&core->scanners, scanner, now_ns);
    else
        scanner_table_rest(&core->scanners, scanner);
    call_reply(call, packed);
}

/* Half of the lease or of the call's remaining time, whichever is less. */
static uint64_t heartbeat_time_ns(const struct call *call, const struct rpc_core *core)
{
    const uint64_t now_ns = loop_now_ns(core->loop);
    uint64_t allowed_ns = core->scanners.lease_ns;
    if (call->deadline_ns != 0)
        allowed_ns = MIN(allowed_ns, call->deadline_ns - MIN(call->deadline_ns, now_ns));
    return now_ns + MAX(allowed_ns / 2, HEARTBEAT_NS_MIN);
}

static bool check_call_seq(const Pb__ScanRequest *request, uint64_t expected, struct error *error)
{
    return !request->has_next_call_seq || request->next_call_seq == expected ||
           error_set(error, ERROR_OUT_OF_ORDER_SCANNER_NEXT,
                     "Expected nextCallSeq: %" PRIu64
                     " But the nextCallSeq got from client: %" PRIu64,
                     expected, request->next_call_seq);
}

static bool check_free(const Pb__ScanRequest *request, const struct scanner *scanner,
                       struct error *error)
{
    return !scanner->is_busy || only_closes(request) ||
           error_set(error, ERROR_OUT_OF_ORDER_SCANNER_NEXT, "Another call is using the scanner");
}

static void serve(struct call *call, struct rpc_core *core, struct scanner *scanner)
{
    const Pb__ScanRequest *request = call->request;
    struct scan *scan = call->state;
    struct error error;
    scan->response.has_scanner_id = true;
    scan->response.scanner_id = scanner->id;
    scanner_table_renew(&core->scanners, scanner, loop_now_ns(core->loop));
    if (!check_call_seq(request, scanner->next_call_seq, &error) ||
        !check_free(request, scanner, &error)) {
        quota_correct(core, scan->ticket);
        call_fail(call, &error);
        return;
    }
    scanner->next_call_seq += request->has_next_call_seq ? 1 : 0;
    if (scanner->is_busy || request->renew) {
        scanner->is_close_asked = scanner->is_busy;
        quota_correct(core, scan->ticket);
        call_reply_message(call, &scan->response.base);
        return;
    }

    /* The small scans of 1.x clients take each result for a row, whatever they claim to handle. */
    const bool is_small = request->close_scanner && request->scan != NULL && request->scan->small;
    const bool allows_partials = request->client_handles_partials && !is_small;
    const bool allows_heartbeats = allows_partials && request->client_handles_heartbeats;
    scanner->is_busy = true;
    scan->fetch = (struct scan_fetch){
        .scanner = scanner,
        .results_max = results_wanted(request),
        .rows_max = request->limit_of_rows,
        .allows_partials = allows_partials,
        .heartbeat_ns = allows_heartbeats ? heartbeat_time_ns(call, core) : 0,
        .reports_scan_metrics = request->track_scan_metrics,
        /* As in HBase, only a request that carries the Scan can ask for these. */
        .reports_query_metrics = request->scan != NULL && request->scan->query_metrics_enabled,
        .result_bytes_max = scanner->result_bytes_max,
    };
    if (scan->ticket != NULL)
        scan_charge_limit(&scan->fetch, scan->ticket);
    scan_fetch_begin(&scan->fetch, call);
    fetch_slice(call);
}

static bool fail_unknown(const Pb__ScanRequest *request, struct error *error)
{
    return error_set(error, ERROR_UNKNOWN_SCANNER,
                     "Unknown scanner '%" PRIu64 "'. Its lease (hbase.client.scanner.timeout."
                     "period) may have expired, or the server restarted",
                     request->scanner_id);
}

/*
 * Whether a call to a scanner that is not open gets an empty success. A repeat of
 * the fetch that closed it must not: the client has missed those rows.
 */
static bool check_ended(const Pb__ScanRequest *request, const struct rpc_core *core,
                        struct error *error)
{
    uint64_t next_call_seq;
    switch (scanner_table_fate(&core->scanners, request->scanner_id, loop_now_ns(core->loop),
                               &next_call_seq)) {
    case SCANNER_CLOSED:
        /* HBase counts the close as a call. */
        return check_call_seq(request, next_call_seq + 1, error);
    case SCANNER_FORGOTTEN:
        return only_closes(request) || fail_unknown(request, error);
    default:
        return fail_unknown(request, error);
    }
}

/* A call that is throttled leaves the scanner as it was, but for renewing its lease. */
static void serve_open(struct call *call, struct rpc_core *core, struct scanner *scanner)
{
    struct scan *scan = call->state;
    struct error error;
    meter_region_requests(core, scanner->region, 1);
    call->scanned_region = arena_copy(&call->arena, scanner->region->info.name);
    if (scan_charge_admit(call, core, scanner->region, scanner, &scan->ticket, &error)) {
        serve(call, core, scanner);
        return;
    }
    scanner_table_renew(&core->scanners, scanner, loop_now_ns(core->loop));
    call_fail(call, &error);
}

static void serve_by_id(struct call *call)
{
    const Pb__ScanRequest *request = call->request;
    struct rpc_core *core = call_current_core(call);
    struct scanner *scanner = scanner_table_find(&core->scanners, request->scanner_id);
    struct error error;
    if (scanner != NULL)
        serve_open(call, core, scanner);
    else if (check_ended(request, core, &error))
        call_reply(call, SPAN_LITERAL(""));
    else
        call_fail(call, &error);
}

static bool check_filter(const struct scanner *scanner, const Pb__Scan *proto, struct error *error)
{
    const struct error *refusal = region_scanner_error(&scanner->cells);
    if (refusal != NULL) {
        *error = *refusal;
        return false;
    }
    /* HBase lets its IncompatibleFilterException, which is unchecked, become an IOException. */
    return !proto->has_batch_size || !region_scanner_holds_rows(&scanner->cells) ||
           error_set(error, ERROR_IO,
                     "Cannot set batch on a scan using a filter that returns true for "
                     "filter.hasFilterRow");
}

static struct scanner *open_scanner(struct call *call, struct rpc_core *core, struct error *error)
{
    const Pb__ScanRequest *request = call->request;
    const struct rpc_limits *limits = &core->server->limits;
    struct region *region = client_service_find_region(call, request->region, error);
    if (region == NULL)
        return NULL;
    if (core->scanners.weights[region->info.is_meta] >= limits->scanners_max) {
        error_format(error, ERROR_CALL_QUEUE_TOO_BIG,
                     "Too many scanners are open, is dorsal.scanners.max too small?");
        return NULL;
    }

    meter_region_requests(core, region, 1);
    struct scan *scan = call->state;
    if (!scan_charge_admit(call, core, region, NULL, &scan->ticket, error))
        return NULL;

    const Pb__Scan *proto = request->scan;
    struct arena arena = { 0 };
    struct query query;
    if (!query_from_scan(proto, region, &arena, &query, error)) {
        arena_release(&arena);
        return NULL;
    }
    meter_row(core, region, span_of_binary(proto->start_row), ROW_READ);
    query.row_bytes_max = limits->row_bytes_max;
    struct scanner *scanner =
        scanner_table_open(&core->scanners, region, arena, &query, region_read_point(region),
                           loop_wall_ms(core->loop));
    /* A client that reopens a scan gives its former read point, to go on seeing the same data. */
    if (proto->mvcc_read_point > 0)
        region_scanner_go_back_to(&scanner->cells, proto->mvcc_read_point);
    if (!check_filter(scanner, proto, error)) {
        scanner_table_discard(&core->scanners, scanner);
        return NULL;
    }
    scanner->gives_cursors = proto->need_cursor_result;
    scanner->batch_cells = proto->batch_size;
    scanner->result_bytes_max = limits->result_bytes_max;
    if (proto->max_result_size > 0)
        scanner->result_bytes_max = MIN(scanner->result_bytes_max, proto->max_result_size);

    Pb__ScanResponse *response = &scan->response;
    response->has_ttl = response->has_mvcc_read_point = true;
    response->ttl = limits->scanner_lease_ms;
    response->mvcc_read_point = scanner->cells.later_read_point;
    return scanner;
}

static bool check_request(const Pb__ScanRequest *request, const struct rpc_server *server,
                          struct error *error)
{
    if (request->has_scanner_id)
        return scanner_home(request->scanner_id) < server->core_count ||
               fail_unknown(request, error);
    if (request->renew || request->next_call_seq != 0)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "A scanner must be opened before it is renewed or continued");
    return (request->scan != NULL && request->region != NULL) ||
           error_set(error, ERROR_DO_NOT_RETRY, "Missing required input: scannerId or scan");
}

static void run(struct call *call)
{
    Pb__ScanRequest *request = decode_scan_request(call->parameter, &call->arena);
    if (request == NULL) {
        call_fail_malformed(call);
        return;
    }
    struct scan *scan = arena_alloc(&call->arena, sizeof *scan);
    scan->response = (Pb__ScanResponse)PB__SCAN_RESPONSE__INIT;
    scan->ticket = NULL;
    call->request = request;
    call->state = scan;

    struct rpc_core *core = call->connection->core;
    struct error error;
    if (!check_request(request, core->server, &error)) {
        call_fail(call, &error);
    } else if (request->has_scanner_id) {
        const struct rpc_core *home = &core->server->cores[scanner_home(request->scanner_id)];
        if (home == core)
            serve_by_id(call);
        else
            scheduler_yield(call, home->executor, serve_by_id);
    } else {
        struct scanner *scanner = open_scanner(call, core, &error);
        if (scanner != NULL) {
            serve(call, core, scanner);
            return;
        }
        quota_correct(core, scan->ticket);
        call_fail(call, &error);
    }
}

const struct call_type scan_call_type = {
    .method = SPAN_INIT("Scan"),
    .counter = COUNT_SCAN_CALLS,
    .run = run,
};
