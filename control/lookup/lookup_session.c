/*
 * Every message is a frame: an i32 length and that many bytes. Integers are
 * big-endian. A string or a blob is an i32 length and its bytes.
 *
 *   connect   i32 version, i64 last zxid, i32 timeout, i64 session, password, [u8 read-only]
 *   reply     i32 version, i32 timeout, i64 session, password, [u8 read-only]
 *   request   i32 xid, i32 operation, and for reads a path and a u8 watch flag
 *   reply     i32 xid, i64 zxid, i32 error, and without an error the operation's result
 *
 * The zxid is always 0, and watches are accepted but never fire.
 */
#include "control/lookup/lookup_session.h"

#define PASSWORD_BYTES 16

enum operation {
    OPERATION_CLOSE = -11,
    OPERATION_CREATE = 1,
    OPERATION_DELETE = 2,
    OPERATION_EXISTS = 3,
    OPERATION_GET_DATA = 4,
    OPERATION_SET_DATA = 5,
    OPERATION_SET_ACL = 7,
    OPERATION_GET_CHILDREN = 8,
    OPERATION_SYNC = 9,
    OPERATION_PING = 11,
    OPERATION_GET_CHILDREN_AND_STAT = 12,
    OPERATION_MULTI = 14,
    OPERATION_CREATE_AND_STAT = 15,
    OPERATION_RECONFIG = 16,
    OPERATION_CREATE_CONTAINER = 19,
    OPERATION_CREATE_WITH_TTL = 21,
    OPERATION_SET_WATCHES = 101,
    OPERATION_SET_WATCHES_2 = 105,
};

enum outcome {
    OUTCOME_OK = 0,
    OUTCOME_UNIMPLEMENTED = -6,
    OUTCOME_NO_NODE = -101,
    OUTCOME_NOT_READ_ONLY = -119, /* The request would change a read-only server. */
};

static void append_be32(struct buffer *out, uint32_t value)
{
    put_be32(buffer_extend(out, sizeof value), value);
}

static void append_be64(struct buffer *out, uint64_t value)
{
    put_be64(buffer_extend(out, sizeof value), value);
}

static void append_blob(struct buffer *out, struct span bytes)
{
    append_be32(out, (uint32_t)bytes.len);
    buffer_append(out, bytes);
}

/* A length of -1 stands for Java's null. */
static bool take_blob(struct span *in, struct span *blob)
{
    uint32_t length;
    return span_take_be32(in, &length) && span_take(in, length == UINT32_MAX ? 0 : length, blob);
}

static enum lookup_step answer_connect(struct lookup_session *session, struct span request,
                                       struct buffer *reply)
{
    uint32_t version;
    uint64_t last_zxid;
    uint32_t timeout_ms;
    uint64_t former_id;
    struct span password;
    if (!span_take_be32(&request, &version) || version != 0 ||
        !span_take_be64(&request, &last_zxid) || !span_take_be32(&request, &timeout_ms) ||
        !span_take_be64(&request, &former_id) || !take_blob(&request, &password))
        return LOOKUP_MALFORMED;

    /* A session holds nothing, so any may be resumed, even one from before a restart. */
    if (former_id != 0)
        session->id = former_id;
    session->timeout_ms = timeout_ms < LOOKUP_TIMEOUT_MS_MIN   ? LOOKUP_TIMEOUT_MS_MIN
                          : timeout_ms > LOOKUP_TIMEOUT_MS_MAX ? LOOKUP_TIMEOUT_MS_MAX
                                                               : timeout_ms;
    session->is_connected = true;

    static const uint8_t zeros[PASSWORD_BYTES];
    append_be32(reply, version);
    append_be32(reply, session->timeout_ms);
    append_be64(reply, session->id);
    append_blob(reply, span_of(zeros, PASSWORD_BYTES));
    /* Clients shun a server that says it is read-only. One that sent no flag expects none. */
    if (request.len > 0)
        buffer_append(reply, span_of(zeros, 1));
    return LOOKUP_ANSWERED;
}

static void append_header(struct buffer *reply, uint32_t xid, enum outcome outcome)
{
    append_be32(reply, xid);
    append_be64(reply, 0);
    append_be32(reply, (uint32_t)outcome);
}

static void append_stat(struct buffer *reply, const struct znode *node)
{
    append_be64(reply, 0); /* The zxids of its creation, */
    append_be64(reply, 0); /* and of its last change. */
    append_be64(reply, (uint64_t)node->created_ms);
    append_be64(reply, (uint64_t)node->created_ms);
    append_be32(reply, 0); /* The versions of its data, */
    append_be32(reply, 0); /* its children */
    append_be32(reply, 0); /* and its ACL. */
    append_be64(reply, 0); /* The session that owns it. */
    append_be32(reply, (uint32_t)node->data.len);
    append_be32(reply, (uint32_t)node->child_count);
    append_be64(reply, 0); /* The zxid of its children's last change. */
}

static void answer_read(const struct znodes *znodes, uint32_t xid, enum operation operation,
                        struct span path, struct buffer *reply)
{
    struct znode node;
    if (!znodes_find(znodes, path, &node)) {
        append_header(reply, xid, OUTCOME_NO_NODE);
        return;
    }
    append_header(reply, xid, OUTCOME_OK);
    if (operation == OPERATION_GET_DATA)
        append_blob(reply, node.data);
    if (operation == OPERATION_GET_CHILDREN || operation == OPERATION_GET_CHILDREN_AND_STAT) {
        append_be32(reply, (uint32_t)node.child_count);
        for (size_t i = 0; i < node.child_count; i++)
            append_blob(reply, znode_child(&node, i));
    }
    if (operation != OPERATION_GET_CHILDREN)
        append_stat(reply, &node);
}

static enum lookup_step answer_request(const struct znodes *znodes, struct span request,
                                       struct buffer *reply)
{
    uint32_t xid;
    uint32_t code;
    struct span path;
    if (!span_take_be32(&request, &xid) || !span_take_be32(&request, &code))
        return LOOKUP_MALFORMED;
    const enum operation operation = (int32_t)code;
    switch (operation) {
    case OPERATION_EXISTS:
    case OPERATION_GET_DATA:
    case OPERATION_GET_CHILDREN:
    case OPERATION_GET_CHILDREN_AND_STAT:
        if (!take_blob(&request, &path))
            return LOOKUP_MALFORMED;
        answer_read(znodes, xid, operation, path, reply);
        return LOOKUP_ANSWERED;
    case OPERATION_SYNC:
        if (!take_blob(&request, &path))
            return LOOKUP_MALFORMED;
        append_header(reply, xid, OUTCOME_OK);
        append_blob(reply, path);
        return LOOKUP_ANSWERED;
    case OPERATION_PING:
    case OPERATION_SET_WATCHES:
    case OPERATION_SET_WATCHES_2:
    case OPERATION_CLOSE:
        append_header(reply, xid, OUTCOME_OK);
        return operation == OPERATION_CLOSE ? LOOKUP_FINISHED : LOOKUP_ANSWERED;
    case OPERATION_CREATE:
    case OPERATION_CREATE_AND_STAT:
    case OPERATION_CREATE_CONTAINER:
    case OPERATION_CREATE_WITH_TTL:
    case OPERATION_DELETE:
    case OPERATION_SET_DATA:
    case OPERATION_SET_ACL:
    case OPERATION_MULTI:
    case OPERATION_RECONFIG:
        append_header(reply, xid, OUTCOME_NOT_READ_ONLY);
        return LOOKUP_ANSWERED;
    default:
        append_header(reply, xid, OUTCOME_UNIMPLEMENTED);
        return LOOKUP_ANSWERED;
    }
}

enum lookup_step lookup_session_step(struct lookup_session *session, const struct znodes *znodes,
                                     struct span *in, struct buffer *out)
{
    struct span rest = *in;
    uint32_t frame_bytes;
    struct span request;
    if (!span_take_be32(&rest, &frame_bytes))
        return LOOKUP_INCOMPLETE;
    if (frame_bytes > LOOKUP_FRAME_BYTES_MAX)
        return LOOKUP_MALFORMED;
    if (!span_take(&rest, frame_bytes, &request))
        return LOOKUP_INCOMPLETE;
    *in = rest;

    struct buffer reply = { 0 };
    const enum lookup_step step = session->is_connected ? answer_request(znodes, request, &reply)
                                                        : answer_connect(session, request, &reply);
    if (step != LOOKUP_MALFORMED)
        append_blob(out, buffer_span(&reply));
    buffer_release(&reply);
    return step;
}
