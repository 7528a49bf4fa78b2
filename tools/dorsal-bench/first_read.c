#include "tools/dorsal-bench/first_read.h"

#include "base/proto/client.pb-c.h"
#include "base/protobuf.h"
#include "rpc/client/direct/data_replies.h"
#include "rpc/client/direct/data_requests.h"

static uint64_t last_hash(const struct dataset *dataset)
{
    return dataset_hash(dataset->row_count - 1);
}

static void check_answer(struct client_errand *errand, const void *response, struct span cells)
{
    struct first_read *read = CONTAINER_OF(errand, struct first_read, errand);
    read->was_answered = true;
    const struct client_reply reply = { .message = protobuf_pack(response, &errand->arena),
                                        .cells = cells };
    uint8_t *room = arena_alloc(&errand->arena, dataset_room_bytes(read->dataset));
    struct cell cell;
    size_t count;
    struct error error;
    const bool is_right =
        client_read_get(&reply, &cell, 1, &count, &error) &&
        dataset_check(read->dataset, last_hash(read->dataset), &cell, count, room, &error);
    errand->done(errand, is_right ? NULL : &error);
}

void first_read_start(struct first_read *read, const struct client_region_lookup *table,
                      const struct dataset *dataset, client_errand_done *done)
{
    static const struct client_method method = { CLIENT_DATA_SERVICE, "Get",
                                                 &pb__get_response__descriptor };
    *read = (struct first_read){ .errand = { .cluster = table->errand.cluster, .done = done },
                                 .dataset = dataset };
    uint8_t key[DATASET_KEY_BYTES];
    const struct span row = dataset_key(last_hash(dataset), key);
    const struct client_region *region = client_region_of(table, row);
    Pb__RegionSpecifier specifier = client_region_specifier(region->name);
    Pb__Get get = PB__GET__INIT;
    get.row = binary_of_span(row);
    Pb__GetRequest request = PB__GET_REQUEST__INIT;
    request.region = &specifier;
    request.get = &get;
    client_errand_ask(&read->errand, region->address, &method, &request.base, check_answer);
}
