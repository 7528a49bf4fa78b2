#include "rpc/client/direct/data_replies.h"

#include <assert.h>
#include <inttypes.h>

#include "base/cell_codec.h"
#include "base/wire.h"
#include "rpc/client/fields.h"

enum {
    CELL_FIELD_ROW = 1,
    CELL_FIELD_FAMILY = 2,
    CELL_FIELD_QUALIFIER = 3,
    CELL_FIELD_TIMESTAMP = 4,
    CELL_FIELD_TYPE = 5,
    CELL_FIELD_VALUE = 6,
};
enum {
    SCAN_CELLS_PER_RESULT = 1,
    SCAN_SCANNER_ID = 2,
    SCAN_MORE_RESULTS = 3,
    SCAN_MORE_RESULTS_IN_REGION = 8,
};

static bool malformed(const char *method, struct error *error)
{
    return error_set(error, ERROR_IO, "the reply to a %s is malformed", method);
}

struct cell_list {
    struct cell *cells;
    size_t capacity;
    size_t count;
    struct cell overflow;
};

static struct cell *add_cell(struct cell_list *list)
{
    const size_t index = list->count++;
    return index < list->capacity ? &list->cells[index] : &list->overflow;
}

/* Servers before HBase 1.3 answer a Get this way, codec or not. */
static bool parse_protobuf_cell(struct span message, struct cell *cell)
{
    *cell = (struct cell){ 0 };
    for (struct wire_field field; message.len > 0;) {
        if (!wire_take_field(&message, &field))
            return false;
        if (field.tag == WIRE_BYTES(CELL_FIELD_ROW))
            cell->row = field.bytes;
        else if (field.tag == WIRE_BYTES(CELL_FIELD_FAMILY))
            cell->family = field.bytes;
        else if (field.tag == WIRE_BYTES(CELL_FIELD_QUALIFIER))
            cell->qualifier = field.bytes;
        else if (field.tag == WIRE_VARINT(CELL_FIELD_TIMESTAMP))
            cell->timestamp = (int64_t)field.number;
        else if (field.tag == WIRE_VARINT(CELL_FIELD_TYPE))
            cell->type = (uint8_t)field.number;
        else if (field.tag == WIRE_BYTES(CELL_FIELD_VALUE))
            cell->value = field.bytes;
    }
    return true;
}

static bool parse_result(struct span message, struct span *block, struct cell_list *list)
{
    uint64_t block_count = 0;
    for (struct wire_field field; message.len > 0;) {
        if (!wire_take_field(&message, &field))
            return false;
        if (field.tag == WIRE_VARINT(RESULT_CELL_COUNT))
            block_count = field.number;
        else if (field.tag == WIRE_BYTES(RESULT_CELL) &&
                 !parse_protobuf_cell(field.bytes, add_cell(list)))
            return false;
    }
    for (; block_count > 0; block_count--)
        if (!cell_decode(block, add_cell(list)))
            return false;
    return true;
}

bool client_read_get(const struct client_reply *reply, struct cell *cells, size_t cells_max,
                     size_t *count, struct error *error)
{
    struct cell_list list;
    list.cells = cells;
    list.capacity = cells_max;
    list.count = 0;

    struct span message = reply->message;
    struct span block = reply->cells;
    for (struct wire_field field; message.len > 0;) {
        if (!wire_take_field(&message, &field) ||
            (field.tag == WIRE_BYTES(RESPONSE_RESULT) && !parse_result(field.bytes, &block, &list)))
            return malformed("Get", error);
    }
    *count = list.count;
    return block.len == 0 || malformed("Get", error);
}

bool client_read_put(const struct client_reply *reply, struct error *error)
{
    bool is_processed = false;
    struct span message = reply->message;
    for (struct wire_field field; message.len > 0;) {
        if (!wire_take_field(&message, &field))
            return malformed("Put", error);
        if (field.tag == WIRE_VARINT(MUTATE_PROCESSED))
            is_processed = field.number != 0;
    }
    return is_processed || error_set(error, ERROR_IO, "the server did not process a Put");
}

struct acknowledgements {
    size_t expected;
    size_t count;
    uint8_t seen_bits[CLIENT_MULTI_PUTS_MAX / 8 + 1];
};

static bool report_exception(struct span pair, struct error *error)
{
    struct client_exception exception;
    return client_exception_parse(pair, &exception) ? client_exception_describe(&exception, error)
                                                    : malformed("Multi", error);
}

static bool read_action(struct span message, struct acknowledgements *acknowledged,
                        struct error *error)
{
    uint64_t index = 0;
    bool has_result = false;
    for (struct wire_field field; message.len > 0;) {
        if (!wire_take_field(&message, &field))
            return malformed("Multi", error);
        if (field.tag == WIRE_VARINT(ENTRY_INDEX))
            index = field.number;
        else if (field.tag == WIRE_BYTES(ENTRY_RESULT))
            has_result = true;
        else if (field.tag == WIRE_BYTES(ENTRY_EXCEPTION))
            return report_exception(field.bytes, error);
    }
    const uint8_t bit = (uint8_t)(1U << index % 8);
    if (!has_result || index >= acknowledged->expected || acknowledged->seen_bits[index / 8] & bit)
        return error_set(error, ERROR_IO,
                         "a Multi's answer for action %" PRIu64 " is empty, repeated or unasked",
                         index);
    acknowledged->seen_bits[index / 8] |= bit;
    acknowledged->count++;
    return true;
}

static bool read_region_result(struct span message, struct acknowledgements *acknowledged,
                               struct error *error)
{
    for (struct wire_field field; message.len > 0;) {
        if (!wire_take_field(&message, &field))
            return malformed("Multi", error);
        if (field.tag == WIRE_BYTES(REGION_RESULT_EXCEPTION))
            return report_exception(field.bytes, error);
        if (field.tag == WIRE_BYTES(REGION_RESULT_ENTRY) &&
            !read_action(field.bytes, acknowledged, error))
            return false;
    }
    return true;
}

bool client_read_multi(const struct client_reply *reply, size_t count, struct error *error)
{
    assert(count <= CLIENT_MULTI_PUTS_MAX);
    struct acknowledgements acknowledged;
    acknowledged.expected = count;
    acknowledged.count = 0;
    memset(acknowledged.seen_bits, 0, count / 8 + 1);

    struct span message = reply->message;
    for (struct wire_field field; message.len > 0;) {
        if (!wire_take_field(&message, &field))
            return malformed("Multi", error);
        if (field.tag == WIRE_BYTES(MULTI_REGION_RESULT) &&
            !read_region_result(field.bytes, &acknowledged, error))
            return false;
    }
    return acknowledged.count == count ||
           error_set(error, ERROR_IO, "the server acknowledged %zu of a Multi's %zu Puts",
                     acknowledged.count, count);
}

bool client_read_scan(const struct client_reply *reply, struct client_scan_page *page,
                      struct error *error)
{
    *page = (struct client_scan_page){ .is_open = true, .cells = reply->cells };
    struct span message = reply->message;
    for (struct wire_field field; message.len > 0;) {
        if (!wire_take_field(&message, &field))
            return malformed("Scan", error);
        if (field.tag == WIRE_VARINT(SCAN_CELLS_PER_RESULT)) {
            page->row_count++;
            page->cell_count += field.number;
        } else if (field.tag == WIRE_VARINT(SCAN_SCANNER_ID)) {
            page->scanner_id = field.number;
        } else if (field.tag == WIRE_VARINT(SCAN_MORE_RESULTS) ||
                   field.tag == WIRE_VARINT(SCAN_MORE_RESULTS_IN_REGION)) {
            page->is_open &= field.number != 0;
        }
    }
    return true;
}
