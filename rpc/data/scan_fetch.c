#include "rpc/data/scan_fetch.h"

#include "rpc/data/results.h"
#include "rpc/scheduler.h"

/* Most replies then never have to be moved to more room. */
#define FIRST_ROOM_BYTES (8 * KIB - 1)

void scan_fetch_begin(struct scan_fetch *fetch, struct call *call)
{
    buffer_reserve(&call->reply_cells, FIRST_ROOM_BYTES);
    struct region_scanner *cells = &fetch->scanner->cells;
    cells->rows = (struct row_counts){ 0 };
    if (fetch->reports_scan_metrics || fetch->reports_query_metrics || fetch->block_bytes_max > 0)
        region_scanner_meter_blocks(cells);
    cells->meter.bytes = 0;
    fetch->allows_partials &= !region_scanner_holds_rows(cells);
}

static void end_result(struct scan_fetch *fetch, const struct call *call, bool is_partial)
{
    if (fetch->open_result_cells == 0)
        return;
    const protobuf_c_boolean flag = is_partial;
    buffer_append(&fetch->cell_counts, span_of(&fetch->open_result_cells, sizeof(uint32_t)));
    buffer_append(&fetch->partial_flags, span_of(&flag, sizeof flag));
    if (fetch->reports_query_metrics)
        buffer_append(&fetch->block_bytes,
                      span_of(&fetch->scanner->cells.meter.bytes, sizeof(uint64_t)));
    fetch->result_count++;
    fetch->open_result_cells = 0;
    fetch->open_result_offset = buffer_length(&call->reply_cells);
}

static bool has_reached_row_limit(const struct scan_fetch *fetch)
{
    return fetch->rows_max > 0 && fetch->complete_rows >= fetch->rows_max;
}

static bool has_reached_size_limit(const struct scan_fetch *fetch, const struct call *call)
{
    return buffer_length(&call->reply_cells) >= fetch->result_bytes_max;
}

/* Between results. */
static bool is_full(const struct scan_fetch *fetch, const struct call *call)
{
    return fetch->result_count >= fetch->results_max || has_reached_row_limit(fetch) ||
           has_reached_size_limit(fetch, call);
}

static bool must_split_row(const struct scan_fetch *fetch, const struct call *call)
{
    return fetch->open_result_cells == fetch->scanner->batch_cells ||
           (fetch->allows_partials && has_reached_size_limit(fetch, call));
}

static void end_row(struct scan_fetch *fetch, const struct call *call)
{
    struct scanner *scanner = fetch->scanner;
    if (scanner->is_inside_row && scanner->batch_cells > 0 && fetch->open_result_cells == 0)
        fetch->has_uncounted_row = true;
    else
        fetch->complete_rows += scanner->is_inside_row;
    end_result(fetch, call, false);
    scanner->is_inside_row = false;
}

static bool add_cell(struct scan_fetch *fetch, struct call *call, struct cell *cell,
                     int64_t *effort, struct error *error)
{
    fetch->complete_rows += fetch->has_uncounted_row;
    fetch->has_uncounted_row = false;
    if (has_reached_row_limit(fetch))
        return true;
    results_add_cell(call, cell, effort);
    fetch->open_result_cells++;
    fetch->scanner->is_inside_row = true;
    if (!results_check_row_size(call, fetch->open_result_offset, error))
        return false;
    if (must_split_row(fetch, call) && region_scanner_row_may_go_on(&fetch->scanner->cells))
        end_result(fetch, call, true);
    return true;
}

/* Between rows, while the reply has room. */
static void copy_rows(struct scan_fetch *fetch, struct call *call, int64_t *effort)
{
    struct scanner *scanner = fetch->scanner;
    if (scanner->batch_cells > 0 || fetch->reports_query_metrics)
        return;
    uint32_t room = fetch->results_max - fetch->result_count;
    if (fetch->rows_max > 0)
        room = MIN(room, fetch->rows_max - fetch->complete_rows);
    struct row_sink sink = {
        .cells = &call->reply_cells,
        .cell_counts = &fetch->cell_counts,
        .bytes_max =
            MIN(fetch->result_bytes_max, fetch->open_result_offset + scanner->query.row_bytes_max),
        .rows_left = room,
    };
    region_scanner_copy_rows(&scanner->cells, &sink, effort);
    const uint32_t count = room - sink.rows_left;
    if (count == 0)
        return;
    const size_t flag_bytes = count * sizeof(protobuf_c_boolean);
    memset(buffer_extend(&fetch->partial_flags, flag_bytes), 0, flag_bytes);
    fetch->result_count += count;
    fetch->complete_rows += count;
    fetch->open_result_offset = buffer_length(&call->reply_cells);
}

static bool is_heartbeat_due(const struct scan_fetch *fetch, uint64_t now_ns)
{
    return fetch->heartbeat_ns != 0 &&
           (now_ns >= fetch->heartbeat_ns ||
            (fetch->block_bytes_max > 0 &&
             fetch->scanner->cells.meter.bytes > fetch->block_bytes_max));
}

enum read_status scan_fetch_continue(struct scan_fetch *fetch, struct call *call, uint64_t now_ns,
                                     struct error *error)
{
    /*
     * To a client, an empty reply means that the region is finished, unless it is a
     * heartbeat. So the end of a slice is no reason to reply, and only a heartbeat is.
     */
    if (is_heartbeat_due(fetch, now_ns) &&
        (fetch->open_result_cells == 0 || fetch->allows_partials)) {
        end_result(fetch, call, true);
        fetch->is_heartbeat = true;
        return READ_DONE;
    }
    struct region_scanner *cells = &fetch->scanner->cells;
    int64_t effort = scheduler_slice_effort(call);
    while (fetch->open_result_cells > 0 || !is_full(fetch, call)) {
        if (cells->stage == STAGE_BEFORE_ROW) {
            copy_rows(fetch, call, &effort);
            if (is_full(fetch, call))
                break;
        }
        struct cell cell;
        const enum scan_step step = region_scanner_next(cells, &cell, &effort);
        if (step == SCAN_ROW_END)
            end_row(fetch, call);
        else if (step != SCAN_CELL)
            return read_status_after(step, cells, error);
        else if (!add_cell(fetch, call, &cell, &effort, error))
            return READ_FAILED;
    }
    return READ_DONE;
}

static Pb__ScanMetrics *scan_metrics_of(const struct region_scanner *cells, struct arena *arena)
{
    const struct {
        char *name;
        uint64_t value;
    } counters[] = {
        { "ROWS_SCANNED", cells->rows.scanned },
        { "ROWS_FILTERED", cells->rows.filtered },
        { "BLOCK_BYTES_SCANNED", cells->meter.bytes },
    };
    Pb__ScanMetrics *metrics = protobuf_new(&pb__scan_metrics__descriptor, arena);
    metrics->metrics = ARENA_NEW(arena, Pb__NameInt64Pair *, COUNT_OF(counters));
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        Pb__NameInt64Pair *pair = protobuf_new(&pb__name_int64_pair__descriptor, arena);
        pair->name = counters[i].name;
        pair->has_value = true;
        pair->value = (int64_t)counters[i].value;
        metrics->metrics[metrics->n_metrics++] = pair;
    }
    return metrics;
}

static void report_progress(const struct scan_fetch *fetch, struct arena *arena,
                            Pb__ScanResponse *response)
{
    const struct region_scanner *cells = &fetch->scanner->cells;
    if (fetch->is_heartbeat && fetch->scanner->gives_cursors && cells->place.row.len > 0) {
        response->cursor = protobuf_new(&pb__cursor__descriptor, arena);
        response->cursor->has_row = true;
        response->cursor->row = binary_of_span(cells->place.row);
    }
    if (fetch->reports_scan_metrics)
        response->scan_metrics = scan_metrics_of(cells, arena);
    if (!fetch->reports_query_metrics)
        return;
    const uint64_t *meters = (const uint64_t *)(const void *)fetch->block_bytes.block;
    response->n_query_metrics = fetch->result_count;
    response->query_metrics = ARENA_NEW(arena, Pb__QueryMetrics *, fetch->result_count);
    for (uint32_t i = 0; i < fetch->result_count; i++)
        response->query_metrics[i] =
            results_query_metrics(meters[i] - (i > 0 ? meters[i - 1] : 0), arena);
}

void scan_fetch_report(const struct scan_fetch *fetch, struct call *call,
                       Pb__ScanResponse *response)
{
    struct region_scanner *cells = &fetch->scanner->cells;
    response->has_more_results = response->has_more_results_in_region = true;
    response->more_results =
        !has_reached_row_limit(fetch) &&
        !(fetch->result_count == 0 && region_scanner_is_filter_done(cells) && !fetch->is_heartbeat);
    response->more_results_in_region = fetch->results_max == 0 || region_scanner_may_go_on(cells);
    report_progress(fetch, &call->arena, response);
    response->has_heartbeat_message = response->heartbeat_message = fetch->is_heartbeat;
    response->has_stale = true;

    uint32_t *cell_counts = (uint32_t *)(void *)fetch->cell_counts.block;
    protobuf_c_boolean *partial_flags = (protobuf_c_boolean *)(void *)fetch->partial_flags.block;
    /* What looked like more of a row may all have been hidden. HBase corrects only the last. */
    if (fetch->result_count > 0 && !fetch->scanner->is_inside_row)
        partial_flags[fetch->result_count - 1] = false;
    if (call->connection->client.cell_format != CELLS_IN_PROTOBUF) {
        response->n_cells_per_result = response->n_partial_flag_per_result = fetch->result_count;
        response->cells_per_result = cell_counts;
        response->partial_flag_per_result = partial_flags;
        return;
    }
    response->n_results = fetch->result_count;
    response->results = ARENA_NEW(&call->arena, Pb__Result *, fetch->result_count);
    for (uint32_t i = 0; i < fetch->result_count; i++) {
        response->results[i] = results_take_inline(call, cell_counts[i]);
        response->results[i]->has_partial = true;
        response->results[i]->partial = partial_flags[i];
    }
}

void scan_fetch_release(struct scan_fetch *fetch)
{
    buffer_release(&fetch->cell_counts);
    buffer_release(&fetch->partial_flags);
    buffer_release(&fetch->block_bytes);
}
