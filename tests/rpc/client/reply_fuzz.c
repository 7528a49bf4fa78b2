/* Reads the input as a reply frame, and that as the answer to each hot call. */
#include "rpc/client/data_replies.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct client_reply reply;
    struct error error;
    if (!client_reply_parse(span_of(data, size), &reply))
        return 0;
    if (reply.has_exception)
        client_exception_describe(&reply.exception, &error);
    struct cell cells[2];
    size_t count;
    client_read_get(&reply, cells, COUNT_OF(cells), &count, &error);
    struct client_scan_page page;
    client_read_scan(&reply, &page, &error);
    client_read_put(&reply, &error);
    client_read_multi(&reply, reply.call_id % (CLIENT_MULTI_PUTS_MAX + 1), &error);
    return 0;
}
