/*
 * Feeds one connection of a real RPC server, which has one region. The first
 * byte of the input says how much of the way to a call is laid for the fuzzer:
 * nothing, the handshake, or a frame for one of the methods, with the region.
 * Whatever comes in, only whole frames may go out, and every call must end.
 */
#include <pthread.h>
#include <stdlib.h>

#include "base/wire.h"
#include "rpc/core.h"
#include "rpc/endpoint/registry.h"
#include "tests/support/test_region.h"

#define HANDSHAKE                  \
    "HBas\0\x50\0\0\0\x3c\x12\x0d" \
    "ClientService\x1a\x2b"        \
    "org.apache.hadoop.hbase.codec.KeyValueCodec"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct loop *loop;
static struct rpc_server *server;
static struct test_region test;

struct session {
    struct stream stream;
    struct buffer input;
    bool is_over;
};

static void *run_loop(void *unused)
{
    loop_run(loop);
    return unused;
}

static void start_server(void)
{
    struct loop_group *loops = loop_group_create(1, 0);
    loop = loop_group_get(loops, 0);
    struct table_schema *schema = test_schema(2);
    test_region_open(&test, schema, loop_executor(loop));
    free(schema);
    test.region->nonces = nonce_table_create(KIB);
    test.budget.limit_bytes = 64 * MIB;
    struct region_map *regions = region_map_create();
    region_map_add(regions, &test.region, 1);

    const struct rpc_limits limits = { .request_bytes_max = 256 * MIB,
                                       .queued_bytes_max = GIB,
                                       .result_bytes_max = 64 * KIB,
                                       .row_bytes_max = GIB,
                                       .scanner_lease_ms = 100,
                                       .scanners_max = 65536,
                                       .stall_timeout_ms = 120000 };
    struct executor *codec_thread = loop_executor(loop);
    struct rpc_server_options options = { .loops = loops,
                                          .regions = regions,
                                          .endpoints =
                                              endpoint_registry_create(NULL, &(struct error){ 0 }),
                                          .limits = limits,
                                          .scheduling = scheduler_settings_default(),
                                          .metering = METER_DEFAULT_SETTINGS,
                                          .codec_threads = &codec_thread,
                                          .codec_thread_count = 1 };
    server = rpc_server_create(&options);
    pthread_t thread;
    pthread_create(&thread, NULL, run_loop, NULL);
}

static void append_field(struct buffer *out, unsigned field, struct span bytes)
{
    wire_put_bytes_field(buffer_extend(out, wire_bytes_field_bytes(field, bytes.len)), field,
                         bytes);
}

/* Wraps the buffer's content as a message field. */
static void nest(struct buffer *message, unsigned field)
{
    struct buffer outer = { 0 };
    append_field(&outer, field, buffer_span(message));
    buffer_release(message);
    *message = outer;
}

/* The input is the length of a cell block, the block, and the rest of the parameter. */
static void append_request(struct buffer *out, const char *method, struct span in)
{
    uint8_t cell_bytes = 0;
    struct span cells = { 0 };
    if (span_take_u8(&in, &cell_bytes))
        span_take(&in, cell_bytes, &cells);

    struct buffer parameter = { 0 };
    buffer_append(&parameter, SPAN_LITERAL("\x08\x02"));
    append_field(&parameter, 2, test.region->info.encoded_name);
    nest(&parameter, 1);
    buffer_append(&parameter, in);
    if (strcmp(method, "Multi") == 0)
        nest(&parameter, 1);

    uint8_t *frame = buffer_reserve(out, 64 + buffer_length(&parameter) + cells.len);
    uint8_t *end = wire_put_bytes_field(frame + 5, 3, span_of_text(method));
    end = wire_put_varint_field(end, 4, true);
    end = wire_begin_bytes_field(end, 5, wire_varint_field_bytes(1, cells.len));
    end = wire_put_varint_field(end, 1, cells.len);
    frame[4] = (uint8_t)(end - frame - 5);
    end = span_put(put_varint(end, buffer_length(&parameter)), buffer_span(&parameter));
    end = span_put(end, cells);
    put_be32(frame, (uint32_t)(end - frame - 4));
    buffer_commit(out, end);
    buffer_release(&parameter);
}

static void serviced_by_hand(struct stream *stream)
{
    (void)stream;
}

static void open_session(void *argument)
{
    static const struct stream_operations operations = { serviced_by_hand };
    struct session *session = argument;
    session->stream = (struct stream){ .loop = loop, .operations = &operations };
    const struct stream_acceptor acceptor = rpc_server_acceptor(server);
    acceptor.accepted(acceptor.context, &session->stream);

    const struct span input = buffer_span(&session->input);
    stream_deliver(&session->stream, span_of(input.ptr, input.len / 2));
    stream_deliver(&session->stream, span_after(input, input.len / 2));
}

static void require_whole_frames(struct span output)
{
    const struct span sasl_answer = SPAN_LITERAL("\0\0\0\0\xff\xff\xff\xa8");
    while (output.len > 0) {
        uint32_t length;
        struct span frame;
        if (span_starts_with(output, sasl_answer))
            output = span_after(output, sasl_answer.len);
        else if (!span_take_be32(&output, &length) || !span_take(&output, length, &frame))
            abort();
    }
}

static void drain_session(void *argument)
{
    struct session *session = argument;
    struct stream *stream = &session->stream;
    require_whole_frames(buffer_span(&stream->output));
    stream_mark_sent(stream, stream_unsent_bytes(stream));
    stream_begin_service(stream);
    const struct rpc_core *core = &server->cores[0];
    if (counter_read(&core->counters[COUNT_CALLS_OPEN]) > 0)
        return;
    stream_report_closed(stream, 0);
    stream_release_buffers(stream);
    if (counter_read(&core->small_call_bytes) != 0 || server->large_call_bytes != 0)
        abort();
    session->is_over = true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const methods[] = { "Get", "Mutate", "Multi", "Scan", "ExecService" };
    struct span in = span_of(data, size);
    uint8_t mode;
    if (!span_take_u8(&in, &mode))
        return 0;
    if (server == NULL)
        start_server();

    struct session session = { 0 };
    mode %= COUNT_OF(methods) + 2;
    if (mode > 0)
        buffer_append(&session.input, SPAN_LITERAL(HANDSHAKE));
    if (mode > 1)
        append_request(&session.input, methods[mode - 2], in);
    else
        buffer_append(&session.input, in);

    executor_call(loop_executor(loop), open_session, &session);
    while (!session.is_over)
        executor_call(loop_executor(loop), drain_session, &session);
    buffer_release(&session.input);
    return 0;
}
