#include "rpc/data/row_read.h"

#include "rpc/data/query_parse.h"
#include "rpc/data/results.h"
#include "rpc/metering/meter.h"
#include "rpc/scheduler.h"

enum read_status read_status_after(enum scan_step step, const struct region_scanner *scanner,
                                   struct error *error)
{
    switch (step) {
    case SCAN_PAUSED:
        return READ_PAUSED;
    case SCAN_BLOCKED:
        return READ_BLOCKED;
    case SCAN_FAILED:
        *error = *region_scanner_error(scanner);
        return READ_FAILED;
    default:
        return READ_DONE;
    }
}

bool read_defer(struct call *call, enum read_status status, struct region_scanner *scanner,
                void (*resume)(struct call *call))
{
    if (status == READ_BLOCKED)
        scheduler_park(call, &scanner->blocks, resume);
    else if (status == READ_PAUSED)
        scheduler_yield(call, loop_executor(loop_current()), resume);
    return read_is_unfinished(status);
}

bool row_read_begin(struct row_read *read, struct call *call, struct region *region,
                    const Pb__Get *get, uint64_t hash, struct error *error)
{
    if (!query_from_get(get, region, &call->arena, &read->query, error))
        return false;
    meter_row(call->connection->core, region, span_of_binary(get->row), ROW_READ);
    read->region = region;
    read->retains_region = false;
    read->is_existence_only = get->existence_only;
    read->cell_count = 0;
    read->reply_offset = buffer_length(&call->reply_cells);
    read->query.row_bytes_max = call_server(call)->limits.row_bytes_max;
    const uint64_t read_point = region_read_point(region);
    const int64_t now_ms = loop_wall_ms(call->connection->core->loop);
    if (get->closest_row_before)
        region_scanner_open(&read->scanner, region, &read->query, read_point, now_ms);
    else
        region_scanner_open_row(&read->scanner, region, &read->query, hash, read_point, now_ms);
    read->metrics = NULL;
    if (get->query_metrics_enabled)
        read->metrics = results_query_metrics(0, &call->arena);
    if (read->metrics != NULL || (read->ticket != NULL && read->ticket->counts_blocks))
        region_scanner_meter_blocks(&read->scanner);
    return true;
}

static enum read_status gather(struct row_read *read, struct call *call, int64_t *effort,
                               struct error *error)
{
    if (call->is_abandoned) {
        error_format(error, ERROR_IO, "The connection has closed");
        return READ_FAILED;
    }
    struct cell cell;
    for (;;) {
        const enum scan_step step = region_scanner_next(&read->scanner, &cell, effort);
        if (step == SCAN_ROW_END && read->cell_count == 0)
            continue;
        if (step != SCAN_CELL)
            return read_status_after(step, &read->scanner, error);
        read->cell_count++;
        if (read->is_existence_only)
            return READ_DONE;
        results_add_cell(call, &cell, effort);
        if (!results_check_row_size(call, read->reply_offset, error))
            return READ_FAILED;
    }
}

static void note_use(const struct row_read *read, const struct call *call)
{
    const size_t bytes = buffer_length(&call->reply_cells) - read->reply_offset;
    read->ticket->use.result_bytes += bytes > 0 ? quota_bytes_of_block(bytes, read->cell_count) : 0;
    if (read->ticket->counts_blocks)
        read->ticket->use.block_bytes += read->scanner.meter.bytes;
}

enum read_status row_read_continue(struct row_read *read, struct call *call, int64_t *effort,
                                   struct error *error)
{
    const enum read_status status = gather(read, call, effort, error);
    call->scanner_bytes = 0;
    if (read_is_unfinished(status)) {
        call->scanner_bytes = region_scanner_held_bytes(&read->scanner);
        if (!read->retains_region)
            region_retain(read->region);
        read->retains_region = true;
        return status;
    }
    if (read->metrics != NULL)
        read->metrics->block_bytes_scanned = read->scanner.meter.bytes;
    region_scanner_close(&read->scanner);
    meter_rows_read(call->connection->core, call, read->region, status == READ_DONE);
    if (read->retains_region)
        region_release(read->region);
    if (status == READ_FAILED)
        buffer_truncate(&call->reply_cells, read->reply_offset);
    if (read->ticket != NULL)
        note_use(read, call);
    return status;
}

Pb__Result *row_read_result(struct call *call, bool is_existence_only, uint32_t cell_count,
                            bool has_inline_cells)
{
    if (has_inline_cells && !is_existence_only)
        return results_take_inline(call, cell_count);
    Pb__Result *result = protobuf_new(&pb__result__descriptor, &call->arena);
    result->has_exists = is_existence_only;
    result->exists = cell_count > 0;
    result->has_associated_cell_count = !is_existence_only;
    result->associated_cell_count = (int32_t)cell_count;
    return result;
}
