/*
 * Each message follows its length, and so does each run of bytes within one.
 *
 *   connect    i32 version, i64 last zxid, i32 timeout, i64 session, password, u8 read-only
 *   its reply  i32 version, i32 timeout (0: refused), and more
 *   getData    i32 xid, i32 opcode, path, u8 watch
 *   its reply  i32 xid, i64 zxid, i32 error, data, and more
 *   close      i32 xid, i32 opcode
 *
 * HBase starts a znode's data with 0xFF and the id of its writer.
 */
#include "rpc/client/cluster/zookeeper_read.h"

#include "base/clock.h"

#define SESSION_TIMEOUT_MS 10000
#define PASSWORD_BYTES 16
#define CONNECT_BYTES 45
#define MESSAGE_BYTES_MAX (2 * MIB)
#define WRITER_ID_MARK 0xFF

enum {
    OPCODE_GET_DATA = 4,
    OPCODE_CLOSE = -11,
    CODE_NO_NODE = -101,
};

void client_znode_read_cancel(struct client_znode_read *read)
{
    if (read->stream == NULL)
        return;
    client_socket_close(read->stream);
    client_timer_cancel(read->loop, &read->timer);
    read->stream = NULL;
}

static void fail(struct client_znode_read *read, const char *reason)
{
    struct client_fault fault;
    client_fault_format(&fault, DORSAL_ERROR_UNAVAILABLE, read->address,
                        "reading %s from ZooKeeper at %s: %s", read->path, read->address, reason);
    client_znode_read_cancel(read);
    read->done(read, SPAN_LITERAL(""), &fault);
}

static bool take_run(struct span *in, struct span *run)
{
    uint32_t bytes;
    return span_take_be32(in, &bytes) && span_take(in, bytes, run);
}

static void ask_and_close(struct client_znode_read *read)
{
    const struct span path = span_of_text(read->path);
    const size_t ask_bytes = 3 * sizeof(uint32_t) + path.len + 1;
    uint8_t *out =
        buffer_extend(client_socket_output(read->stream), ask_bytes + 4 * sizeof(uint32_t));
    out = put_be32(put_be32(put_be32(out, (uint32_t)ask_bytes), 1), OPCODE_GET_DATA);
    out = span_put(put_be32(out, (uint32_t)path.len), path);
    *out++ = false;
    put_be32(put_be32(put_be32(out, 2 * sizeof(uint32_t)), 2), (uint32_t)OPCODE_CLOSE);
}

static void read_session(struct client_znode_read *read, struct span message)
{
    uint32_t version;
    uint32_t timeout_ms;
    if (!span_take_be32(&message, &version) || !span_take_be32(&message, &timeout_ms) ||
        timeout_ms == 0) {
        fail(read, "it refused a session");
        return;
    }
    read->has_session = true;
    ask_and_close(read);
}

static void read_data(struct client_znode_read *read, struct span message)
{
    struct span skipped;
    struct span data;
    uint32_t code = 0;
    if (!span_take(&message, sizeof(uint32_t) + sizeof(uint64_t), &skipped) ||
        !span_take_be32(&message, &code) || code != 0 || !take_run(&message, &data)) {
        fail(read, (int32_t)code == CODE_NO_NODE ? "there is no such znode" : "it gave no data");
        return;
    }
    if (data.len > 0 && data.ptr[0] == WRITER_ID_MARK) {
        data = span_after(data, 1);
        take_run(&data, &skipped);
    }
    client_znode_read_cancel(read);
    read->done(read, data, NULL);
}

/* A reply follows its request, so one call meets at most one that matters. */
static size_t receive(struct client_socket_owner *owner, struct span bytes)
{
    struct client_znode_read *read = CONTAINER_OF(owner, struct client_znode_read, owner);
    struct span rest = bytes;
    struct span message;
    if (bytes.len >= sizeof(uint32_t) && load_be32(bytes.ptr) > MESSAGE_BYTES_MAX) {
        fail(read, "that is not ZooKeeper's protocol");
        return bytes.len;
    }
    if (!take_run(&rest, &message))
        return 0;
    if (read->has_session)
        read_data(read, message);
    else
        read_session(read, message);
    return bytes.len - rest.len;
}

static void lose(struct client_socket_owner *owner, const char *reason)
{
    fail(CONTAINER_OF(owner, struct client_znode_read, owner), reason);
}

static void time_out(struct client_timer *timer)
{
    fail(CONTAINER_OF(timer, struct client_znode_read, timer), "no reply in time");
}

void client_znode_read_start(struct client_znode_read *read, struct client_loop *loop,
                             const char *address, const char *path, uint32_t timeout_ms)
{
    read->loop = loop;
    read->address = address;
    read->path = path;
    read->has_session = false;
    read->owner = (struct client_socket_owner){ .receive = receive, .lose = lose };
    read->stream = client_socket_open(loop, address, &read->owner);
    client_timer_set(loop, &read->timer, clock_monotonic_ns() + timeout_ms * NS_PER_MS, time_out);

    uint8_t *out =
        buffer_extend(client_socket_output(read->stream), sizeof(uint32_t) + CONNECT_BYTES);
    out = put_be64(put_be32(put_be32(out, CONNECT_BYTES), 0), 0);
    out = put_be32(put_be64(put_be32(out, SESSION_TIMEOUT_MS), 0), PASSWORD_BYTES);
    memset(out, 0, PASSWORD_BYTES + 1);
}
