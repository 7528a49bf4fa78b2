#include "tools/dorsal-bench/scan.h"

#include "base/cell_codec.h"
#include "base/wire.h"
#include "rpc/client/direct/data_replies.h"
#include "rpc/client/direct/data_requests.h"

#define WANTED_FIRST_BYTE 42
#define COMPARE_EQUAL 2
#define FILTER_PACKAGE "org.apache.hadoop.hbase.filter."
#define FILTER_ROOM_BYTES 128

/* Makes the message into the field of a new one, after the fields that lead. */
static struct span nest(struct span leading, unsigned field, struct span message, uint8_t *room)
{
    uint8_t outer[FILTER_ROOM_BYTES];
    const uint8_t *end = wire_put_bytes_field(span_put(outer, leading), field, message);
    const size_t bytes = (size_t)(end - outer);
    return span_of(memcpy(room, outer, bytes), bytes);
}

static struct span name_class(const char *name, struct span message, uint8_t *room)
{
    uint8_t leading[FILTER_ROOM_BYTES];
    const uint8_t *end = wire_put_bytes_field(leading, 1, span_of_text(name));
    return nest(span_of(leading, (size_t)(end - leading)), 2, message, room);
}

/* ValueFilter(EQUAL, BinaryPrefixComparator(WANTED_FIRST_BYTE)), built from the inside out. */
static struct span value_filter(uint8_t room[FILTER_ROOM_BYTES])
{
    const struct span none = { 0 };
    const uint8_t comparable[] = { WIRE_BYTES(1), 1, WANTED_FIRST_BYTE };
    const uint8_t equal[] = { WIRE_VARINT(1), COMPARE_EQUAL };
    struct span message = nest(none, 1, span_of(comparable, sizeof comparable), room);
    message = name_class(FILTER_PACKAGE "BinaryPrefixComparator", message, room);
    message = nest(span_of(equal, sizeof equal), 2, message, room);
    return name_class(FILTER_PACKAGE "ValueFilter", nest(none, 1, message, room), room);
}

static void pass_filtered_rows(const struct scan_table *table, struct scan *scan)
{
    while (table->is_filtered && scan->next_rank < scan->end_rank &&
           dataset_first_value_byte(table->dataset, table->sorted_hashes[scan->next_rank]) !=
               WANTED_FIRST_BYTE)
        scan->next_rank++;
}

static struct span key_at(const struct scan_table *table, uint32_t rank,
                          uint8_t key[DATASET_KEY_BYTES])
{
    return dataset_key(table->sorted_hashes[rank], key);
}

bool scan_open(const struct scan_table *table, struct scan *scan,
               struct client_connection *connection, struct client_call *call, struct error *error)
{
    uint8_t start[DATASET_KEY_BYTES];
    uint8_t stop[DATASET_KEY_BYTES];
    uint8_t filter[FILTER_ROOM_BYTES];
    struct client_scan request = { .start_row = key_at(table, scan->next_rank, start),
                                   .caches_blocks = table->caches_blocks };
    if (scan->end_rank < table->dataset->row_count)
        request.stop_row = key_at(table, scan->end_rank, stop);
    if (table->is_filtered)
        request.filter = value_filter(filter);
    pass_filtered_rows(table, scan);
    scan->region = client_region_of(table->regions, request.start_row);
    scan->call_sequence = 0;
    request.region_name = scan->region->name;
    return client_start_scan(connection, call, &request, error);
}

static bool check_rows(const struct scan_table *table, struct scan *scan,
                       struct client_scan_page *page, struct error *error)
{
    if (page->row_count > scan->end_rank - scan->next_rank)
        return error_set(error, ERROR_IO, "a scan returned %zu rows where %u were left",
                         page->row_count, scan->end_rank - scan->next_rank);
    for (size_t i = 0; i < page->row_count; i++) {
        struct cell cell;
        if (scan->next_rank == scan->end_rank)
            return error_set(error, ERROR_IO, "a scan returned a row that its filter excludes");
        if (!cell_decode(&page->cells, &cell))
            return error_set(error, ERROR_IO, "the cells of a scan are malformed");
        if (!dataset_check(table->dataset, table->sorted_hashes[scan->next_rank++], &cell, 1,
                           table->room, error))
            return false;
        pass_filtered_rows(table, scan);
    }
    return (page->cell_count == page->row_count && page->cells.len == 0) ||
           error_set(error, ERROR_IO, "a scan returned more cells than rows");
}

bool scan_advance(const struct scan_table *table, struct scan *scan,
                  struct client_connection *connection, struct client_call *call,
                  const struct client_reply *reply, bool *is_complete, struct error *error)
{
    struct client_scan_page page;
    if (!client_read_scan(reply, &page, error) || !check_rows(table, scan, &page, error))
        return false;
    *is_complete = !page.is_open && scan->next_rank == scan->end_rank;
    if (*is_complete)
        return true;
    if (page.is_open)
        return client_continue_scan(connection, call, page.scanner_id, scan->call_sequence++,
                                    error);

    uint8_t key[DATASET_KEY_BYTES];
    if (client_region_of(table->regions, key_at(table, scan->next_rank, key)) != scan->region)
        return scan_open(table, scan, connection, call, error);
    return error_set(error, ERROR_IO, "row %.*s is missing from a scan", DATASET_KEY_BYTES, key);
}
