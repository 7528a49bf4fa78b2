#include "control/lookup/lookup_server.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "control/lookup/lookup_session.h"

#define CONNECT_TIMEOUT_MS 10000
#define UNSENT_BYTES_MAX (64 * KIB)

struct connection {
    struct stream *stream;
    const struct znodes *znodes;
    struct lookup_session session;
    uint64_t last_request_ns;
    bool is_paused;
    LIST_ENTRY(connection) link;
};

struct lookup_core {
    struct loop *loop;
    struct loop_timer timer;
    LIST_HEAD(, connection) connections;
};

struct lookup_server {
    const struct znodes *znodes;
    _Atomic uint64_t last_session_id;
    struct lookup_core cores[];
};

static void forget(struct connection *connection)
{
    LIST_REMOVE(connection, link);
    free(connection);
}

static size_t received(void *context, struct span bytes)
{
    struct connection *connection = context;
    struct stream *stream = connection->stream;
    struct span rest = bytes;
    while (stream_unsent_bytes(stream) < UNSENT_BYTES_MAX) {
        const enum lookup_step step = lookup_session_step(&connection->session, connection->znodes,
                                                          &rest, stream_output(stream));
        if (step == LOOKUP_INCOMPLETE)
            return bytes.len - rest.len;
        if (step != LOOKUP_ANSWERED) {
            stream_close(stream);
            forget(connection);
            return bytes.len;
        }
        connection->last_request_ns = loop_now_ns(stream->loop);
    }
    connection->is_paused = true;
    stream_pause(stream);
    return bytes.len - rest.len;
}

static void drained(void *context)
{
    struct connection *connection = context;
    if (connection->is_paused && stream_unsent_bytes(connection->stream) < UNSENT_BYTES_MAX) {
        connection->is_paused = false;
        stream_resume(connection->stream);
    }
}

static void closed(void *context, int error_number)
{
    (void)error_number;
    forget(context);
}

static void accepted(void *context, struct stream *stream)
{
    static const struct stream_handler handler = { received, drained, closed };
    struct lookup_server *server = context;
    struct connection *connection = memory_alloc(1, sizeof *connection);
    *connection = (struct connection){
        .stream = stream,
        .znodes = server->znodes,
        .session = { .id = ++server->last_session_id, .timeout_ms = CONNECT_TIMEOUT_MS },
        .last_request_ns = loop_now_ns(stream->loop),
    };
    LIST_INSERT_HEAD(&server->cores[loop_index(stream->loop)].connections, connection, link);
    stream_set_handler(stream, &handler, connection);
}

/* A live client pings. This also ends one that sends half a frame, or reads no replies. */
static void end_idle_sessions(struct loop_timer *timer)
{
    struct lookup_core *core = CONTAINER_OF(timer, struct lookup_core, timer);
    struct connection *next;
    for (struct connection *each = LIST_FIRST(&core->connections); each != NULL; each = next) {
        next = LIST_NEXT(each, link);
        const uint64_t idle_ns = loop_now_ns(core->loop) - each->last_request_ns;
        if (idle_ns > each->session.timeout_ms * NS_PER_MS) {
            stream_abort(each->stream);
            forget(each);
        }
    }
}

struct lookup_server *lookup_server_create(struct loop_group *loops, const struct znodes *znodes)
{
    const unsigned core_count = loop_group_size(loops);
    struct lookup_server *server =
        memory_alloc(1, sizeof *server + core_count * sizeof server->cores[0]);
    server->znodes = znodes;
    server->last_session_id = clock_read_ns(CLOCK_REALTIME);
    for (unsigned i = 0; i < core_count; i++) {
        struct lookup_core *core = &server->cores[i];
        core->loop = loop_group_get(loops, i);
        core->timer.expired = end_idle_sessions;
        core->timer.period_ns = NS_PER_SECOND;
        loop_add_timer(core->loop, &core->timer);
    }
    return server;
}

struct stream_acceptor lookup_server_acceptor(struct lookup_server *server)
{
    return (struct stream_acceptor){ accepted, server };
}

void lookup_server_destroy(struct lookup_server *server)
{
    free(server);
}
