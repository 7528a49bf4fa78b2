#include "rpc/endpoint/endpoint_scan.h"

#include "rpc/data/client_service.h"
#include "rpc/data/query_parse.h"
#include "rpc/data/row_read.h"
#include "rpc/scheduler.h"

static enum read_status feed(struct endpoint_scan *scan, struct error *error)
{
    if (!endpoint_call_check_wanted(scan->endpoint, error) ||
        !region_check_serving(scan->region, error))
        return READ_FAILED;
    int64_t effort = scheduler_slice_effort(scan->endpoint->call);
    for (struct cell cell;;) {
        const enum scan_step step = region_scanner_next(&scan->scanner, &cell, &effort);
        if (step != SCAN_CELL && step != SCAN_ROW_END)
            return read_status_after(step, &scan->scanner, error);
        if (step == SCAN_CELL)
            effort -= (int64_t)(cell.value.len / EFFORT_BYTES);
        const enum scan_verdict verdict =
            scan->take(scan, step == SCAN_CELL ? &cell : NULL, &effort, error);
        if (verdict != VERDICT_GO_ON)
            return verdict == VERDICT_STOP ? READ_DONE : READ_FAILED;
    }
}

static void run_slice(struct call *call)
{
    const struct endpoint_call *endpoint = call->state;
    struct endpoint_scan *scan = endpoint->state;
    struct error error;
    const enum read_status status = feed(scan, &error);
    call->scanner_bytes =
        read_is_unfinished(status) ? region_scanner_held_bytes(&scan->scanner) : 0;
    if (read_defer(call, status, &scan->scanner, run_slice))
        return;
    region_scanner_close(&scan->scanner);
    region_release(scan->region);
    scan->ended(scan, status == READ_FAILED ? &error : NULL);
}

void endpoint_scan_start(struct endpoint_scan *scan, const Pb__Scan *request)
{
    struct call *call = scan->endpoint->call;
    struct error error;
    scan->endpoint->state = scan;
    scan->region = client_service_find_region(call, scan->endpoint->region_name, &error);
    if (scan->region == NULL ||
        !query_from_scan(request, scan->region, &call->arena, &scan->query, &error)) {
        scan->ended(scan, &error);
        return;
    }
    /* Unlike a client's scan, it loads families on demand only if it says so. */
    scan->query.loads_all_families = !request->load_column_families_on_demand;
    scan->query.row_bytes_max = call_server(call)->limits.row_bytes_max;
    if (scan->adjust != NULL)
        scan->adjust(scan);
    region_retain(scan->region);
    region_scanner_open(&scan->scanner, scan->region, &scan->query, region_read_point(scan->region),
                        loop_wall_ms(loop_current()));
    run_slice(call);
}
