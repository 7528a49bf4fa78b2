#include "tools/dorsal-bench/stream_echo.h"

#include <stdio.h>

/* A client that asks for more than this without reading is cut off. */
#define UNSENT_BYTES_MAX GIB

static uint8_t *add_zeroes(struct buffer *out, uint32_t count)
{
    return memset(buffer_extend(out, count), 0, count);
}

void stream_echo_put_request(struct buffer *out, uint32_t request_bytes, uint32_t reply_bytes,
                             uint64_t tag)
{
    put_be64(put_be32(put_be32(add_zeroes(out, request_bytes), request_bytes), reply_bytes), tag);
}

void stream_echo_put_reply(struct buffer *out, uint32_t reply_bytes, uint64_t tag)
{
    put_be64(add_zeroes(out, reply_bytes), tag);
}

static size_t received(void *context, struct span bytes)
{
    struct stream *stream = context;
    for (size_t consumed = 0;;) {
        struct span header = span_after(bytes, consumed);
        uint32_t request_bytes;
        uint32_t reply_bytes;
        uint64_t tag;
        if (!span_take_be32(&header, &request_bytes) || !span_take_be32(&header, &reply_bytes) ||
            !span_take_be64(&header, &tag))
            return consumed;
        if (request_bytes < STREAM_ECHO_REQUEST_BYTES_MIN ||
            reply_bytes < STREAM_ECHO_REPLY_BYTES_MIN ||
            MAX(request_bytes, reply_bytes) > STREAM_ECHO_BYTES_MAX ||
            stream_unsent_bytes(stream) > UNSENT_BYTES_MAX) {
            stream_abort(stream);
            return bytes.len;
        }
        if (request_bytes > bytes.len - consumed)
            return consumed;
        stream_echo_put_reply(stream_output(stream), reply_bytes, tag);
        consumed += request_bytes;
    }
}

static void closed(void *context, int error_number)
{
    (void)context;
    (void)error_number;
}

static void accepted(void *context, struct stream *stream)
{
    (void)context;
    static const struct stream_handler handler = { .received = received, .closed = closed };
    stream_set_handler(stream, &handler, stream);
}

bool stream_echo_serve(const char *address, struct loop_group *loops, struct transport *transport,
                       struct error *error)
{
    struct endpoint local;
    if (!endpoint_parse(address, &local, error) ||
        !transport->listen(transport, &local, (struct stream_acceptor){ accepted, NULL }, error))
        return false;
    printf("echoing on %s\n", endpoint_text(local).text);
    fflush(stdout);
    loop_run(loop_group_get(loops, 0));
    return true;
}
