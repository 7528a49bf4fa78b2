/* Reads the input as a reply frame, and that as the answer to each hot call. */
#include "rpc/client/data/shipment.h"
#include "rpc/client/direct/data_replies.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* As the answer to two Gets and a conditional write. */
static void read_as_libdorsal(const struct client_reply *reply)
{
    struct client_location location = { 0 };
    struct client_run run = { .location = &location };
    struct client_record record = { .bytes = sizeof record, .kind = CLIENT_RECORD_GET };
    client_bundle_add(&run.bundle, &record);
    client_bundle_add(&run.bundle, &record);
    record.kind = CLIENT_RECORD_GROUP;
    record.is_conditional = true;
    client_bundle_add(&run.bundle, &record);

    struct client_answer answers[3] = { 0 };
    const struct client_shipment shipment = { .runs = &run,
                                              .run_count = 1,
                                              .record_count = COUNT_OF(answers) };
    struct arena arena = { 0 };
    client_shipment_is_acknowledged(&shipment, reply);
    client_shipment_read(&shipment, reply, &arena, answers);
    client_read_row_reply(reply, &arena, &answers->row);
    struct client_fault fault;
    client_fault_of_exception(&fault, "", &reply->exception);
    arena_release(&arena);
    buffer_release(&run.bundle.records);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct client_reply reply;
    struct error error;
    if (!client_reply_parse(span_of(data, size), &reply))
        return 0;
    if (reply.has_exception)
        client_exception_describe(&reply.exception, &error);
    read_as_libdorsal(&reply);
    struct cell cells[2];
    size_t count;
    client_read_get(&reply, cells, COUNT_OF(cells), &count, &error);
    struct client_scan_page page;
    client_read_scan(&reply, &page, &error);
    client_read_put(&reply, &error);
    client_read_multi(&reply, reply.call_id % (CLIENT_MULTI_PUTS_MAX + 1), &error);
    return 0;
}
