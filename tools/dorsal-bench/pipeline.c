#include "tools/dorsal-bench/pipeline.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/printable.h"
#include "tools/dorsal-bench/stream_echo.h"

#define LINE_END SPAN_LITERAL("\r\n")

_Static_assert(DATASET_KEY_BYTES == 16, "Redis's commands below spell out the size of a key");

static void put_line(struct buffer *out, struct span before, struct span bytes)
{
    uint8_t *line = buffer_extend(out, before.len + bytes.len + LINE_END.len);
    span_put(span_put(span_put(line, before), bytes), LINE_END);
}

static void send_to_redis(struct pipeline *pipeline, const struct workload_call *call)
{
    struct buffer *out = stream_output(pipeline->stream);
    const struct cell cell = workload_first_cell(pipeline->workload, call);
    const struct span value_header = span_of_text(pipeline->value_header);
    if (pipeline->workload->options->command == COMMAND_REDIS_GET) {
        put_line(out, SPAN_LITERAL("*2\r\n$3\r\nGET\r\n$16\r\n"), cell.row);
        put_line(&pipeline->expected, value_header, cell.value);
    } else {
        put_line(out, SPAN_LITERAL("*3\r\n$3\r\nSET\r\n$16\r\n"), cell.row);
        put_line(out, value_header, cell.value);
        buffer_append(&pipeline->expected, SPAN_LITERAL("+OK\r\n"));
    }
}

static bool fail_as_lost(const struct pipeline *pipeline, struct error *error)
{
    return error_set(error, ERROR_IO, "%s: %s", pipeline->workload->options->server,
                     network_loss_reason(pipeline->loss));
}

bool pipeline_send(struct pipeline *pipeline, struct workload_call *call, struct error *error)
{
    const struct options *options = pipeline->workload->options;
    if (pipeline->stream == NULL)
        return fail_as_lost(pipeline, error);
    const size_t expected_before = buffer_length(&pipeline->expected);
    if (options->command == COMMAND_STREAM_ECHO) {
        stream_echo_put_request(stream_output(pipeline->stream), options->request_bytes,
                                options->reply_bytes, call->seed);
        stream_echo_put_reply(&pipeline->expected, options->reply_bytes, call->seed);
    } else {
        send_to_redis(pipeline, call);
    }
    call->reply_bytes = buffer_length(&pipeline->expected) - expected_before;
    STAILQ_INSERT_TAIL(&pipeline->calls, call, pipeline_link);
    return true;
}

static void end_first_call(struct pipeline *pipeline, const struct error *failure)
{
    static const struct client_reply empty;
    struct workload_call *call = STAILQ_FIRST(&pipeline->calls);
    STAILQ_REMOVE_HEAD(&pipeline->calls, pipeline_link);
    buffer_consume(&pipeline->expected, call->reply_bytes);
    call->call.done(&call->call, failure == NULL ? &empty : NULL, failure);
}

/* Bytes that no call has asked for are left, and so spoil the next reply. */
static size_t received(void *context, struct span bytes)
{
    struct pipeline *pipeline = context;
    pipeline->network->received_ns = clock_monotonic_ns();
    size_t consumed = 0;
    while (pipeline->stream != NULL && !STAILQ_EMPTY(&pipeline->calls)) {
        const size_t reply_bytes = STAILQ_FIRST(&pipeline->calls)->reply_bytes;
        struct span reply = span_after(bytes, consumed);
        reply.len = MIN(reply.len, reply_bytes);
        /* A wrong reply may be shorter than the right one, so the rest is not waited for. */
        if (!span_starts_with(buffer_span(&pipeline->expected), reply)) {
            struct error error;
            error_format(&error, ERROR_IO, "a wrong reply starts with %s", printable(reply).text);
            end_first_call(pipeline, &error);
            return bytes.len;
        }
        if (reply.len < reply_bytes)
            break;
        consumed += reply_bytes;
        end_first_call(pipeline, NULL);
    }
    return consumed;
}

static void closed(void *context, int error_number)
{
    struct pipeline *pipeline = context;
    struct error error;
    pipeline->stream = NULL;
    pipeline->loss = error_number;
    fail_as_lost(pipeline, &error);
    if (!STAILQ_EMPTY(&pipeline->calls))
        end_first_call(pipeline, &error);
}

bool pipeline_open(struct pipeline *pipeline, struct network *network, struct workload *workload,
                   struct error *error)
{
    static const struct stream_handler handler = { .received = received, .closed = closed };
    *pipeline = (struct pipeline){ .network = network, .workload = workload };
    STAILQ_INIT(&pipeline->calls);
    snprintf(pipeline->value_header, sizeof pipeline->value_header, "$%u\r\n",
             workload->options->dataset.value_bytes);
    pipeline->stream =
        network_connect(network, workload->options->server, &handler, pipeline, error);
    return pipeline->stream != NULL;
}

void pipeline_close(struct pipeline *pipeline)
{
    if (pipeline->stream != NULL)
        stream_close(pipeline->stream);
    pipeline->stream = NULL;
    buffer_release(&pipeline->expected);
}
