#include "rpc/data/row_read.h"

#include "rpc/data/query_parse.h"
#include "rpc/data/results.h"

bool row_read_begin(struct row_read *read, struct call *call, struct region *region,
                    const Pb__Get *get, uint64_t hash, struct error *error)
{
    if (!query_from_get(get, region, &call->arena, &read->query, error))
        return false;
    read->region = region;
    read->retains_region = false;
    read->is_existence_only = get->existence_only;
    read->cell_count = 0;
    read->reply_offset = buffer_length(&call->reply_cells);
    region_scanner_open_row(&read->scanner, region, &read->query, hash, region_read_point(region),
                            loop_wall_ms(call->connection->core->loop));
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
    enum scan_step step;
    while ((step = region_scanner_next(&read->scanner, &cell, effort)) == SCAN_CELL) {
        read->cell_count++;
        if (read->is_existence_only)
            return READ_DONE;
        results_add_cell(call, &cell, effort);
        if (!results_check_row_size(call, read->reply_offset, error))
            return READ_FAILED;
    }
    return step == SCAN_PAUSED ? READ_PAUSED : READ_DONE;
}

enum read_status row_read_continue(struct row_read *read, struct call *call, int64_t *effort,
                                   struct error *error)
{
    const enum read_status status = gather(read, call, effort, error);
    if (status == READ_PAUSED && !read->retains_region)
        region_retain(read->region);
    else if (status != READ_PAUSED && read->retains_region)
        region_release(read->region);
    read->retains_region = status == READ_PAUSED;

    if (status == READ_FAILED)
        buffer_truncate(&call->reply_cells, read->reply_offset);
    core_count(call->connection->core, COUNT_ROWS_READ, status == READ_DONE);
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
