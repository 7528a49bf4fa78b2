/*
 * An example of an endpoint. In protobuf's terms it is:
 *
 *   package example;
 *   service CellCounter {
 *     rpc Count(hbase.pb.Scan) returns (hbase.pb.LongMsg);
 *     rpc Record(hbase.pb.Scan) returns (hbase.pb.LongMsg);
 *     rpc GetTotal(hbase.pb.EmptyMsg) returns (hbase.pb.LongMsg);
 *   }
 *
 * Count gives the number of cells that a scan finds. Record also puts that into the
 * column stats:cells of the call's row. GetTotal gives the server's sum since its start.
 */
#include <endian.h>
#include <stdatomic.h>

#include "rpc/endpoint/dorsal_endpoint.h"

#define SERVICE "example.CellCounter"
#define TEXT(literal) ((struct dorsal_bytes){ literal, sizeof(literal) - 1 })

/* Calls run on several cores at once. */
static _Atomic uint64_t total;

/* A LongMsg is the tag of field 1, and a varint. */
static void reply_with(struct dorsal_call *call, uint64_t number)
{
    uint8_t message[11] = { 1 << 3 };
    size_t size = 1;
    for (; number >= 0x80; number >>= 7)
        message[size++] = (uint8_t)(number | 0x80);
    message[size++] = (uint8_t)number;
    call->reply(call, (struct dorsal_bytes){ message, size });
}

static void reply_with_count(struct dorsal_call *call)
{
    const uint64_t *count = call->state;
    total += *count;
    reply_with(call, *count);
}

static bool count_cell(struct dorsal_call *call, const struct dorsal_endpoint_cell *cell)
{
    (void)cell;
    ++*(uint64_t *)call->state;
    return true;
}

static void count_and_then(struct dorsal_call *call, dorsal_step *next)
{
    call->state = call->allocate(call, sizeof(uint64_t));
    call->scan(call, call->request, count_cell, next);
}

static void count(struct dorsal_call *call)
{
    count_and_then(call, reply_with_count);
}

static void store_count(struct dorsal_call *call)
{
    const uint64_t value = htobe64(*(const uint64_t *)call->state);
    const struct dorsal_endpoint_cell cell = { .row = call->row,
                                               .family = TEXT("stats"),
                                               .qualifier = TEXT("cells"),
                                               .value = { &value, sizeof value },
                                               .timestamp = DORSAL_NOW };
    call->put(call, &cell, 1, reply_with_count);
}

static void record(struct dorsal_call *call)
{
    if (call->row.size == 0)
        call->fail(call, "it needs a row to keep the count in");
    else
        count_and_then(call, store_count);
}

static void get_total(struct dorsal_call *call)
{
    reply_with(call, total);
}

static const struct dorsal_method methods[] = {
    { SERVICE, "Count", .run = count },
    { SERVICE, "Record", .run = record },
    { SERVICE, "GetTotal", .is_for_server = true, .run = get_total },
};

const struct dorsal_endpoint dorsal_endpoint = {
    .version = DORSAL_ENDPOINT_VERSION,
    .methods = methods,
    .method_count = sizeof methods / sizeof *methods,
};
