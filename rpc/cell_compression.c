#include "rpc/cell_compression.h"

#include "rpc/scheduler.h"
#include "rpc/scheduling/reply_room.h"

#define HADOOP "org.apache.hadoop.io.compress."
#define HBASE "org.apache.hadoop.hbase.io.compress."

/* A stream need not say how large it is. The room for it grows by this factor until it fits. */
#define ROOM_FACTOR 4
#define ROOM_BYTES_MIN (16 * KIB)

const struct hadoop_codec *cell_compression_find(const char *java_class)
{
    static const struct {
        const char *java_class;
        struct hadoop_codec codec;
    } known[] = {
        { HADOOP "GzipCodec", { COMPRESSION_GZIP, false } },
        { HADOOP "DefaultCodec", { COMPRESSION_ZLIB, false } },
        { HADOOP "DeflateCodec", { COMPRESSION_ZLIB, false } },
        { HADOOP "SnappyCodec", { COMPRESSION_SNAPPY, true } },
        { HADOOP "Lz4Codec", { COMPRESSION_LZ4, true } },
        { HADOOP "ZStandardCodec", { COMPRESSION_ZSTD, false } },
        { HBASE "ReusableStreamGzipCodec", { COMPRESSION_GZIP, false } },
        { HBASE "xerial.SnappyCodec", { COMPRESSION_SNAPPY, true } },
        { HBASE "lz4.Lz4Codec", { COMPRESSION_LZ4, true } },
        { HBASE "zstd.ZstdCodec", { COMPRESSION_ZSTD, true } },
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(java_class, known[i].java_class) == 0)
            return &known[i].codec;
    return NULL;
}

static bool refuse_as_too_big(const struct call *call, struct error *error)
{
    return error_set(error, client_request_too_big_kind(&call->connection->client),
                     "The cell block decompresses to more than the %zu bytes that "
                     "hbase.ipc.max.request.size allows",
                     call_server(call)->limits.request_bytes_max);
}

static bool decompress_cells(struct call *call, struct error *error)
{
    const size_t bytes_max = call_server(call)->limits.request_bytes_max;
    enum decompression outcome = DECOMPRESSION_LACKS_ROOM;
    size_t room_bytes = MAX(call->request_cells.len, ROOM_BYTES_MIN / ROOM_FACTOR);
    do {
        room_bytes = MIN(room_bytes * ROOM_FACTOR, bytes_max);
        struct buffer room = { 0 };
        uint8_t *cells = buffer_reserve(&room, room_bytes);
        size_t bytes = room_bytes;
        outcome = hadoop_codec_decompress(*call->connection->client.compressor, call->request_cells,
                                          cells, &bytes);
        if (outcome == DECOMPRESSED)
            call->request_cells = arena_copy(&call->arena, span_of(cells, bytes));
        buffer_release(&room);
    } while (outcome == DECOMPRESSION_LACKS_ROOM && room_bytes < bytes_max);

    if (outcome == DECOMPRESSION_LACKS_ROOM)
        return refuse_as_too_big(call, error);
    return outcome == DECOMPRESSED ||
           error_set(error, ERROR_DO_NOT_RETRY,
                     "The cell block does not decompress with the connection's compressor");
}

/* Back on the connection's core, the call starts afresh as what it really is. */
static void enqueue_decompressed(struct task *task)
{
    struct call *call = CONTAINER_OF(task, struct call, task);
    struct error error;
    if (!call_charge_growth(call, call->request_cells.len, &error)) {
        call_fail(call, &error);
        return;
    }
    call->type = call->request;
    call->request = NULL;
    call->resume = NULL;
    reply_room_release(call);
    scheduler_requeue(call);
    reply_room_retry_stalled(call->connection);
}

static void decompress(struct call *call)
{
    struct error error;
    if (call->is_abandoned || decompress_cells(call, &error))
        executor_post(call->connection->core->executor, &call->task, enqueue_decompressed);
    else
        call_fail(call, &error);
}

static void go_and_decompress(struct call *call)
{
    scheduler_yield(call, call->connection->core->codec_thread, decompress);
}

void cell_compression_precede(struct call *call)
{
    static const struct call_type compressed = { .run = go_and_decompress };
    call->request = (void *)call->type;
    call->type = &compressed;
}

static void compress(struct call *call)
{
    struct buffer raw = call->reply_cells;
    call->reply_cells = (struct buffer){ 0 };
    struct error error;
    const bool is_ready = call->is_abandoned ||
                          hadoop_codec_compress(*call->connection->client.compressor,
                                                buffer_span(&raw), &call->reply_cells) ||
                          error_set(&error, ERROR_IO, "cannot compress a cell block of %zu bytes",
                                    buffer_length(&raw));
    buffer_release(&raw);
    if (is_ready)
        call_reply_as_is(call, call->packed_reply);
    else
        call_fail(call, &error);
}

void cell_compression_reply(struct call *call, struct span packed_message)
{
    call->packed_reply = arena_copy(&call->arena, packed_message);
    scheduler_yield(call, call->connection->core->codec_thread, compress);
}
