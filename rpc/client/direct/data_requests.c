#include "rpc/client/direct/data_requests.h"

#include "base/cell_codec.h"
#include "base/proto/client.pb-c.h"
#include "base/wire.h"
#include "rpc/client/fields.h"

enum {
    REQUEST_SCAN = 2,
    REQUEST_SCANNER_ID = 3,
    REQUEST_NUMBER_OF_ROWS = 4,
    REQUEST_CLOSE_SCANNER = 5,
    REQUEST_NEXT_CALL_SEQ = 6,
    REQUEST_HANDLES_PARTIALS = 7,
    REQUEST_HANDLES_HEARTBEATS = 8,
    REQUEST_TRACK_METRICS = 9,
};
enum {
    SCAN_START_ROW = 3,
    SCAN_STOP_ROW = 4,
    SCAN_FILTER = 5,
    SCAN_TIME_RANGE = 6,
    SCAN_MAX_VERSIONS = 7,
    SCAN_CACHE_BLOCKS = 8,
    SCAN_MAX_RESULT_SIZE = 10,
    SCAN_CACHING = 17,
};

#define SCAN_RESULT_BYTES (2 * MIB)

/* A field numbered below 16 that holds a number below 128. */
#define SMALL_FIELD_BYTES ((size_t)2)

static size_t all_time_bytes(void)
{
    return SMALL_FIELD_BYTES + wire_varint_field_bytes(TIME_RANGE_TO, TIMESTAMP_LATEST);
}

static uint8_t *put_all_time_field(uint8_t *out, unsigned field)
{
    out = wire_begin_bytes_field(out, field, all_time_bytes());
    out = wire_put_varint_field(out, TIME_RANGE_FROM, 0);
    return wire_put_varint_field(out, TIME_RANGE_TO, TIMESTAMP_LATEST);
}

bool client_start_get(struct client_connection *connection, struct client_call *call,
                      struct span region_name, struct span row, struct error *error)
{
    const size_t get_bytes = wire_bytes_field_bytes(GET_ROW, row.len) +
                             wire_bytes_field_bytes(GET_TIME_RANGE, all_time_bytes()) +
                             3 * SMALL_FIELD_BYTES;
    const size_t request_bytes = region_field_bytes(region_name) +
                                 wire_bytes_field_bytes(REQUEST_GET_OR_MUTATION, get_bytes);
    uint8_t *out =
        client_call_begin(connection, call, SPAN_LITERAL("Get"), request_bytes, 0, error);
    if (out == NULL)
        return false;

    out = put_region_field(out, region_name);
    out = wire_begin_bytes_field(out, REQUEST_GET_OR_MUTATION, get_bytes);
    out = wire_put_bytes_field(out, GET_ROW, row);
    out = put_all_time_field(out, GET_TIME_RANGE);
    out = wire_put_varint_field(out, GET_MAX_VERSIONS, 1);
    out = wire_put_varint_field(out, GET_CACHE_BLOCKS, true);
    wire_put_varint_field(out, GET_QUERY_METRICS_ENABLED, false);
    return true;
}

/* Of the fields that put_mutation_start and put_mutation_end write. */
static size_t mutation_common_bytes(const struct cell *cell)
{
    return wire_bytes_field_bytes(MUTATION_ROW, cell->row.len) +
           wire_varint_field_bytes(MUTATION_TIMESTAMP, TIMESTAMP_LATEST) + 2 * SMALL_FIELD_BYTES;
}

static uint8_t *put_mutation_start(uint8_t *out, const struct cell *cell,
                                   Pb__MutationProto__MutationType type)
{
    out = wire_put_bytes_field(out, MUTATION_ROW, cell->row);
    return wire_put_varint_field(out, MUTATION_TYPE, type);
}

static uint8_t *put_mutation_end(uint8_t *out)
{
    out = wire_put_varint_field(out, MUTATION_TIMESTAMP, TIMESTAMP_LATEST);
    return wire_put_varint_field(out, MUTATION_DURABILITY,
                                 PB__MUTATION_PROTO__DURABILITY__USE_DEFAULT);
}

/* With a nonce it is an Increment, and otherwise a Put. */
static bool start_mutate(struct client_connection *connection, struct client_call *call,
                         const struct client_put *put, uint64_t nonce_group, uint64_t nonce,
                         struct error *error)
{
    const bool is_increment = nonce != 0;
    const size_t increment_bytes = wire_bytes_field_bytes(MUTATION_TIME_RANGE, all_time_bytes()) +
                                   wire_varint_field_bytes(MUTATION_NONCE, nonce);
    const struct cell *cell = &put->cell;
    const size_t value_bytes = wire_bytes_field_bytes(VALUE_QUALIFIER, cell->qualifier.len) +
                               wire_bytes_field_bytes(VALUE_VALUE, cell->value.len) +
                               wire_varint_field_bytes(VALUE_TIMESTAMP, (uint64_t)cell->timestamp);
    const size_t column_bytes = wire_bytes_field_bytes(COLUMN_FAMILY, cell->family.len) +
                                wire_bytes_field_bytes(COLUMN_QUALIFIER_VALUE, value_bytes);
    const size_t mutation_bytes = mutation_common_bytes(cell) +
                                  wire_bytes_field_bytes(MUTATION_COLUMN_VALUE, column_bytes) +
                                  (is_increment ? increment_bytes : 0);
    const size_t request_bytes =
        region_field_bytes(put->region_name) +
        wire_bytes_field_bytes(REQUEST_GET_OR_MUTATION, mutation_bytes) +
        (is_increment ? wire_varint_field_bytes(MUTATE_NONCE_GROUP, nonce_group) : 0);
    uint8_t *out =
        client_call_begin(connection, call, SPAN_LITERAL("Mutate"), request_bytes, 0, error);
    if (out == NULL)
        return false;

    out = put_region_field(out, put->region_name);
    out = wire_begin_bytes_field(out, REQUEST_GET_OR_MUTATION, mutation_bytes);
    out = put_mutation_start(out, cell,
                             is_increment ? PB__MUTATION_PROTO__MUTATION_TYPE__INCREMENT
                                          : PB__MUTATION_PROTO__MUTATION_TYPE__PUT);
    out = wire_begin_bytes_field(out, MUTATION_COLUMN_VALUE, column_bytes);
    out = wire_put_bytes_field(out, COLUMN_FAMILY, cell->family);
    out = wire_begin_bytes_field(out, COLUMN_QUALIFIER_VALUE, value_bytes);
    out = wire_put_bytes_field(out, VALUE_QUALIFIER, cell->qualifier);
    out = wire_put_bytes_field(out, VALUE_VALUE, cell->value);
    out = wire_put_varint_field(out, VALUE_TIMESTAMP, (uint64_t)cell->timestamp);
    out = put_mutation_end(out);
    if (is_increment) {
        out = put_all_time_field(out, MUTATION_TIME_RANGE);
        out = wire_put_varint_field(out, MUTATION_NONCE, nonce);
        wire_put_varint_field(out, MUTATE_NONCE_GROUP, nonce_group);
    }
    return true;
}

bool client_start_put(struct client_connection *connection, struct client_call *call,
                      const struct client_put *put, struct error *error)
{
    return start_mutate(connection, call, put, 0, 0, error);
}

bool client_start_increment(struct client_connection *connection, struct client_call *call,
                            const struct client_put *amount, uint64_t nonce_group, uint64_t nonce,
                            struct error *error)
{
    return start_mutate(connection, call, amount, nonce_group, nonce, error);
}

static size_t action_mutation_bytes(const struct cell *cell)
{
    return mutation_common_bytes(cell) + SMALL_FIELD_BYTES;
}

static size_t action_bytes(const struct cell *cell, size_t index)
{
    return wire_varint_field_bytes(ACTION_INDEX, index) +
           wire_bytes_field_bytes(ACTION_MUTATION, action_mutation_bytes(cell));
}

static uint8_t *put_action_field(uint8_t *out, const struct cell *cell, size_t index)
{
    out = wire_begin_bytes_field(out, REGION_ACTION_ACTION, action_bytes(cell, index));
    out = wire_put_varint_field(out, ACTION_INDEX, index);
    out = wire_begin_bytes_field(out, ACTION_MUTATION, action_mutation_bytes(cell));
    out = put_mutation_end(put_mutation_start(out, cell, PB__MUTATION_PROTO__MUTATION_TYPE__PUT));
    return wire_put_varint_field(out, MUTATION_CELL_COUNT, 1);
}

/* The Puts from first up to end, which share a region and make one RegionAction. */
struct region_run {
    size_t end;
    size_t bytes;
};

static struct region_run measure_run(const struct client_put *puts, size_t first, size_t count)
{
    const struct span name = puts[first].region_name;
    struct region_run run = { first, region_field_bytes(name) };
    for (; run.end < count && span_equal(puts[run.end].region_name, name); run.end++)
        run.bytes += wire_bytes_field_bytes(REGION_ACTION_ACTION,
                                            action_bytes(&puts[run.end].cell, run.end));
    return run;
}

bool client_start_multi(struct client_connection *connection, struct client_call *call,
                        const struct client_put *puts, size_t count, struct error *error)
{
    size_t request_bytes = 0;
    for (struct region_run run = { 0 }; run.end < count;) {
        run = measure_run(puts, run.end, count);
        request_bytes += wire_bytes_field_bytes(MULTI_REGION_ACTION, run.bytes);
    }
    size_t cell_bytes = 0;
    for (size_t i = 0; i < count; i++)
        cell_bytes += cell_encoded_bytes(&puts[i].cell);
    uint8_t *out = client_call_begin(connection, call, SPAN_LITERAL("Multi"), request_bytes,
                                     cell_bytes, error);
    if (out == NULL)
        return false;

    for (size_t i = 0; i < count;) {
        const struct region_run run = measure_run(puts, i, count);
        out = wire_begin_bytes_field(out, MULTI_REGION_ACTION, run.bytes);
        out = put_region_field(out, puts[i].region_name);
        for (; i < run.end; i++)
            out = put_action_field(out, &puts[i].cell, i);
    }
    for (size_t i = 0; i < count; i++)
        out = cell_encode(out, &puts[i].cell);
    return true;
}

static size_t fetch_fields_bytes(void)
{
    return wire_varint_field_bytes(REQUEST_NUMBER_OF_ROWS, INT32_MAX) + 4 * SMALL_FIELD_BYTES;
}

static uint8_t *put_fetch_fields(uint8_t *out)
{
    out = wire_put_varint_field(out, REQUEST_NUMBER_OF_ROWS, INT32_MAX);
    out = wire_put_varint_field(out, REQUEST_CLOSE_SCANNER, false);
    out = wire_put_varint_field(out, REQUEST_HANDLES_PARTIALS, true);
    out = wire_put_varint_field(out, REQUEST_HANDLES_HEARTBEATS, true);
    return wire_put_varint_field(out, REQUEST_TRACK_METRICS, false);
}

bool client_start_scan(struct client_connection *connection, struct client_call *call,
                       const struct client_scan *scan, struct error *error)
{
    const size_t filter_bytes =
        scan->filter.len > 0 ? wire_bytes_field_bytes(SCAN_FILTER, scan->filter.len) : 0;
    const size_t scan_bytes =
        filter_bytes + wire_bytes_field_bytes(SCAN_START_ROW, scan->start_row.len) +
        wire_bytes_field_bytes(SCAN_STOP_ROW, scan->stop_row.len) +
        wire_bytes_field_bytes(SCAN_TIME_RANGE, all_time_bytes()) + 2 * SMALL_FIELD_BYTES +
        wire_varint_field_bytes(SCAN_MAX_RESULT_SIZE, SCAN_RESULT_BYTES) +
        wire_varint_field_bytes(SCAN_CACHING, INT32_MAX);
    const size_t request_bytes = region_field_bytes(scan->region_name) +
                                 wire_bytes_field_bytes(REQUEST_SCAN, scan_bytes) +
                                 fetch_fields_bytes();
    uint8_t *out =
        client_call_begin(connection, call, SPAN_LITERAL("Scan"), request_bytes, 0, error);
    if (out == NULL)
        return false;

    out = put_region_field(out, scan->region_name);
    out = wire_begin_bytes_field(out, REQUEST_SCAN, scan_bytes);
    out = wire_put_bytes_field(out, SCAN_START_ROW, scan->start_row);
    out = wire_put_bytes_field(out, SCAN_STOP_ROW, scan->stop_row);
    if (scan->filter.len > 0)
        out = wire_put_bytes_field(out, SCAN_FILTER, scan->filter);
    out = put_all_time_field(out, SCAN_TIME_RANGE);
    out = wire_put_varint_field(out, SCAN_MAX_VERSIONS, 1);
    out = wire_put_varint_field(out, SCAN_CACHE_BLOCKS, scan->caches_blocks);
    out = wire_put_varint_field(out, SCAN_MAX_RESULT_SIZE, SCAN_RESULT_BYTES);
    out = wire_put_varint_field(out, SCAN_CACHING, INT32_MAX);
    put_fetch_fields(out);
    return true;
}

bool client_continue_scan(struct client_connection *connection, struct client_call *call,
                          uint64_t scanner_id, uint64_t call_sequence, struct error *error)
{
    const size_t request_bytes = wire_varint_field_bytes(REQUEST_SCANNER_ID, scanner_id) +
                                 wire_varint_field_bytes(REQUEST_NEXT_CALL_SEQ, call_sequence) +
                                 fetch_fields_bytes();
    uint8_t *out =
        client_call_begin(connection, call, SPAN_LITERAL("Scan"), request_bytes, 0, error);
    if (out == NULL)
        return false;

    out = wire_put_varint_field(out, REQUEST_SCANNER_ID, scanner_id);
    out = wire_put_varint_field(out, REQUEST_NEXT_CALL_SEQ, call_sequence);
    put_fetch_fields(out);
    return true;
}
