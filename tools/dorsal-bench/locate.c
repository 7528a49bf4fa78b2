#include "tools/dorsal-bench/locate.h"

#include "base/cell_codec.h"
#include "base/printable.h"
#include "base/proto/client.pb-c.h"
#include "base/protobuf.h"
#include "rpc/client/direct/data_replies.h"

bool locate_start(const struct client_region_lookup *table, struct span row,
                  struct client_connection *connection, struct client_call *call,
                  struct error *error)
{
    _Alignas(ARENA_ALIGNMENT) uint8_t storage[KIB];
    struct arena arena = arena_on(storage, sizeof storage);
    Pb__Column column = PB__COLUMN__INIT;
    column.family = binary_of_span(SPAN_LITERAL("info"));
    Pb__Column *columns[] = { &column };

    Pb__Scan scan = PB__SCAN__INIT;
    scan.n_column = COUNT_OF(columns);
    scan.column = columns;
    scan.has_start_row = scan.has_stop_row = scan.has_reversed = scan.reversed = true;
    scan.has_small = scan.small = true;
    scan.start_row = binary_of_span(span_of_text(
        arena_format(&arena, "%s,%.*s,99999999999999", table->table, (int)row.len, row.ptr)));
    scan.stop_row = binary_of_span(span_of_text(arena_format(&arena, "%s,,", table->table)));

    Pb__RegionSpecifier region = client_region_specifier(SPAN_LITERAL("hbase:meta,,1"));
    Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;
    request.region = &region;
    request.scan = &scan;
    request.has_number_of_rows = request.has_close_scanner = request.close_scanner = true;
    request.number_of_rows = 1;
    client_connection_set_priority(connection, CLIENT_PRIORITY_OF_META);
    const bool has_started = client_call_start(connection, call, "Scan", &request.base, error);
    arena_release(&arena);
    return has_started;
}

bool locate_check(const struct client_region_lookup *table, struct span row,
                  const struct client_reply *reply, struct error *error)
{
    const struct client_region *region = client_region_of(table, row);
    struct client_scan_page page;
    if (!client_read_scan(reply, &page, error))
        return false;
    for (struct cell cell; page.row_count == 1 && cell_decode(&page.cells, &cell);)
        if (span_equal(cell.row, region->name) &&
            span_equal(cell.qualifier, SPAN_LITERAL("server")) &&
            span_equal(cell.value, span_of_text(region->address)))
            return true;
    return error_set(error, ERROR_IO, "hbase:meta no longer says that %s is on %s",
                     printable(region->name).text, region->address);
}
