#include "tools/dorsal-bench/bootstrap.h"

#include <stdio.h>

#include "base/proto/cluster.pb-c.h"
#include "base/protobuf.h"
#include "control/znode_data.h"

#define PARENT "/hbase"
#define SESSION_TIMEOUT_MS 90000
#define PASSWORD_BYTES 16
#define REPLY_BYTES_MAX MIB

enum operation {
    OPERATION_EXISTS = 3,
    OPERATION_GET_DATA = 4,
    OPERATION_GET_CHILDREN = 8,
    OPERATION_CLOSE = -11,
};

enum step {
    STEP_GREETING,
    STEP_FIND_CLUSTER_ID,
    STEP_READ_CLUSTER_ID,
    STEP_FIND_PARENT,
    STEP_LIST_PARENT,
    STEP_READ_META,
    STEP_CLOSE,
};

static const struct {
    enum operation operation;
    const char *path;
} requests[] = {
    [STEP_FIND_CLUSTER_ID] = { OPERATION_EXISTS, PARENT "/" CLUSTER_ID_ZNODE },
    [STEP_READ_CLUSTER_ID] = { OPERATION_GET_DATA, PARENT "/" CLUSTER_ID_ZNODE },
    [STEP_FIND_PARENT] = { OPERATION_EXISTS, PARENT },
    [STEP_LIST_PARENT] = { OPERATION_GET_CHILDREN, PARENT },
    [STEP_READ_META] = { OPERATION_GET_DATA, PARENT "/" META_ZNODE },
    [STEP_CLOSE] = { OPERATION_CLOSE, NULL },
};

/* Returns the frame's body, zeroed. */
static uint8_t *begin_frame(struct bootstrap *bootstrap, size_t bytes)
{
    uint8_t *frame = buffer_extend(stream_output(bootstrap->stream), sizeof(uint32_t) + bytes);
    return memset(put_be32(frame, (uint32_t)bytes), 0, bytes);
}

/* Protocol 0, no transaction seen, the timeout, no session, a password, and not read-only. */
static void greet(struct bootstrap *bootstrap)
{
    uint8_t *out = begin_frame(bootstrap, 4 + 8 + 4 + 8 + 4 + PASSWORD_BYTES + 1);
    out = put_be32(out + 4 + 8, SESSION_TIMEOUT_MS);
    put_be32(out + 8, PASSWORD_BYTES);
}

/* A read ends with its path, and a byte that asks for no watch. */
static void ask_next(struct bootstrap *bootstrap)
{
    const char *path = requests[++bootstrap->step].path;
    uint8_t *out = begin_frame(bootstrap, 4 + 4 + (path == NULL ? 0 : 4 + strlen(path) + 1));
    out = put_be32(put_be32(out, bootstrap->step), (uint32_t)requests[bootstrap->step].operation);
    if (path != NULL)
        span_put(put_be32(out, (uint32_t)strlen(path)), span_of_text(path));
}

static bool take_bytes(struct span *in, struct span *out)
{
    uint32_t length;
    return span_take_be32(in, &length) && span_take(in, length, out);
}

static bool grants_session(struct span reply)
{
    uint32_t protocol;
    uint32_t timeout_ms;
    uint64_t session;
    return span_take_be32(&reply, &protocol) && span_take_be32(&reply, &timeout_ms) &&
           span_take_be64(&reply, &session) && timeout_ms > 0 && session != 0;
}

static bool lists_meta(struct span body)
{
    uint32_t count;
    if (!span_take_be32(&body, &count))
        return false;
    for (struct span name; count > 0 && take_bytes(&body, &name); count--)
        if (span_equal(name, SPAN_LITERAL(META_ZNODE)))
            return true;
    return false;
}

static bool read_znode(struct bootstrap *bootstrap, struct span body, struct arena *arena)
{
    struct span data;
    if (!take_bytes(&body, &data))
        return false;
    if (bootstrap->step == STEP_READ_CLUSTER_ID)
        return znode_data_unpack(&pb__cluster_id__descriptor, data, arena) != NULL;
    const Pb__MetaRegionServer *meta =
        znode_data_unpack(&pb__meta_region_server__descriptor, data, arena);
    if (meta != NULL)
        snprintf(bootstrap->meta_address, sizeof bootstrap->meta_address, "%s:%u",
                 meta->server->host_name, meta->server->port);
    return meta != NULL;
}

static bool is_right(struct bootstrap *bootstrap, struct span reply)
{
    if (bootstrap->step == STEP_GREETING)
        return grants_session(reply);
    uint32_t id;
    uint64_t transaction;
    uint32_t code;
    if (!span_take_be32(&reply, &id) || !span_take_be64(&reply, &transaction) ||
        !span_take_be32(&reply, &code) || id != bootstrap->step || code != 0)
        return false;
    if (requests[id].operation == OPERATION_GET_CHILDREN)
        return lists_meta(reply);
    if (requests[id].operation != OPERATION_GET_DATA)
        return true;
    _Alignas(ARENA_ALIGNMENT) uint8_t storage[KIB];
    struct arena arena = arena_on(storage, sizeof storage);
    const bool is_readable = read_znode(bootstrap, reply, &arena);
    arena_release(&arena);
    return is_readable;
}

static void fail(struct bootstrap *bootstrap, const char *reason)
{
    const char *path = requests[bootstrap->step].path;
    struct error error;
    error_format(&error, ERROR_IO, "ZooKeeper, asked for %s: %s",
                 path != NULL ? path : "a session or its end", reason);
    bootstrap_abandon(bootstrap);
    bootstrap->done(bootstrap, &error);
}

static size_t received(void *context, struct span bytes)
{
    struct bootstrap *bootstrap = context;
    struct span rest = bytes;
    struct span reply = { 0 };
    if (!take_bytes(&rest, &reply) && bytes.len <= REPLY_BYTES_MAX)
        return 0;
    if (rest.len > 0 || !is_right(bootstrap, reply)) {
        fail(bootstrap, "the reply is an error, or is wrong");
    } else if (bootstrap->step < STEP_READ_META) {
        ask_next(bootstrap);
    } else {
        if (bootstrap->step == STEP_CLOSE)
            bootstrap_abandon(bootstrap);
        bootstrap->done(bootstrap, NULL);
    }
    return bytes.len;
}

static void closed(void *context, int error_number)
{
    struct bootstrap *bootstrap = context;
    bootstrap->stream = NULL;
    fail(bootstrap, network_loss_reason(error_number));
}

bool bootstrap_start(struct bootstrap *bootstrap, struct network *network, const char *address,
                     struct error *error)
{
    static const struct stream_handler handler = { .received = received, .closed = closed };
    bootstrap->step = STEP_GREETING;
    bootstrap->stream = network_connect(network, address, &handler, bootstrap, error);
    if (bootstrap->stream != NULL)
        greet(bootstrap);
    return bootstrap->stream != NULL;
}

void bootstrap_end(struct bootstrap *bootstrap)
{
    assert(bootstrap->step == STEP_READ_META);
    ask_next(bootstrap);
}

void bootstrap_abandon(struct bootstrap *bootstrap)
{
    if (bootstrap->stream != NULL)
        stream_close(bootstrap->stream);
    bootstrap->stream = NULL;
}
