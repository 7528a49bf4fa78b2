#include "dataplane/socket_stream.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

/* How long a closing stream waits for a peer that neither reads nor closes. */
#define LINGER_NS (10 * NS_PER_SECOND)

struct socket_stream {
    struct stream stream;
    struct socket_streams *streams;
    struct loop_watch watch; /* Its fd is -1 once the socket is closed. */
    uint32_t watched_events;
    bool is_send_blocked;
    bool has_sent_end;
    bool has_received_end;
    uint64_t linger_until_ns;
    struct task service_task;
    LIST_ENTRY(socket_stream) link;
};

static void close_socket(struct socket_stream *socket, int error_number)
{
    loop_remove_watch(socket->stream.loop, &socket->watch);
    close(socket->watch.fd);
    socket->watch.fd = -1;
    stream_report_closed(&socket->stream, error_number);
}

/* The next service frees the stream; by then no event of this turn can name it. */
static void finish(struct socket_stream *socket, int error_number)
{
    close_socket(socket, error_number);
    stream_request_service(&socket->stream);
}

static void destroy(struct socket_stream *socket)
{
    LIST_REMOVE(socket, link);
    stream_release_buffers(&socket->stream);
    free(socket);
}

static void update_watch(struct socket_stream *socket)
{
    const bool wants_input = !socket->stream.is_paused && !socket->has_received_end;
    const uint32_t events = (wants_input ? EPOLLIN : 0) | (socket->is_send_blocked ? EPOLLOUT : 0);
    if (events != socket->watched_events)
        loop_change_watch(socket->stream.loop, &socket->watch, events);
    socket->watched_events = events;
}

/* Returns 0, or the errno that ends the connection. */
static int send_output(struct socket_stream *socket)
{
    const struct span output = buffer_span(&socket->stream.output);
    if (output.len == 0 || socket->is_send_blocked)
        return 0;
    const ssize_t sent = send(socket->watch.fd, output.ptr, output.len, MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN)
        return errno;
    socket->is_send_blocked = sent < (ssize_t)output.len;
    if (sent > 0) {
        socket->linger_until_ns = 0;
        stream_mark_sent(&socket->stream, (size_t)sent);
    }
    return 0;
}

/*
 * Closing a socket that has unread input resets it, and the peer may lose the
 * last reply. So send the end first, and close when the peer's has arrived.
 */
static void advance_close(struct socket_stream *socket)
{
    if (socket->linger_until_ns == 0)
        socket->linger_until_ns = loop_now_ns(socket->stream.loop) + LINGER_NS;
    if (stream_unsent_bytes(&socket->stream) > 0)
        return;
    if (socket->has_received_end) {
        finish(socket, 0);
    } else if (!socket->has_sent_end) {
        shutdown(socket->watch.fd, SHUT_WR);
        socket->has_sent_end = true;
    }
}

static void reset(struct socket_stream *socket)
{
    const struct linger at_once = { .l_onoff = 1, .l_linger = 0 };
    setsockopt(socket->watch.fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    finish(socket, 0);
}

static void service(struct task *task)
{
    struct socket_stream *socket = CONTAINER_OF(task, struct socket_stream, service_task);
    if (socket->watch.fd < 0) {
        destroy(socket);
        return;
    }
    stream_begin_service(&socket->stream);
    if (socket->stream.ending == STREAM_ABORTING) {
        reset(socket);
        return;
    }
    const int error_number = send_output(socket);
    if (error_number != 0) {
        finish(socket, error_number);
        return;
    }
    update_watch(socket);
    if (socket->stream.ending == STREAM_CLOSING)
        advance_close(socket);
}

static void schedule(struct stream *stream)
{
    struct socket_stream *socket = CONTAINER_OF(stream, struct socket_stream, stream);
    loop_at_turn_end(stream->loop, &socket->service_task, service);
}

static void receive(struct socket_stream *socket)
{
    uint8_t *received = socket->streams->received;
    const ssize_t count = recv(socket->watch.fd, received, SOCKET_READ_BYTES, 0);
    if (count > 0) {
        stream_deliver(&socket->stream, span_of(received, (size_t)count));
    } else if (count == 0) {
        socket->has_received_end = true;
        stream_report_closed(&socket->stream, 0);
        if (socket->stream.ending != STREAM_ABORTING)
            stream_close(&socket->stream);
    } else if (errno != EAGAIN) {
        finish(socket, errno);
    }
}

static int pending_error(int fd)
{
    int error_number = 0;
    socklen_t length = sizeof error_number;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error_number, &length);
    return error_number;
}

static void ready(struct loop_watch *watch, uint32_t epoll_events)
{
    struct socket_stream *socket = CONTAINER_OF(watch, struct socket_stream, watch);
    if (watch->fd < 0)
        return;
    if (epoll_events & EPOLLOUT) {
        socket->is_send_blocked = false;
        stream_request_service(&socket->stream);
    }
    if (epoll_events & EPOLLIN)
        receive(socket);
    else if (epoll_events & (EPOLLERR | EPOLLHUP))
        finish(socket, pending_error(watch->fd));
}

static void end_lingering(struct loop_timer *timer)
{
    struct socket_streams *streams = CONTAINER_OF(timer, struct socket_streams, linger_timer);
    struct socket_stream *socket;
    LIST_FOREACH (socket, &streams->all, link) {
        if (socket->linger_until_ns != 0 && socket->linger_until_ns <= loop_now_ns(streams->loop))
            stream_abort(&socket->stream);
    }
}

void socket_streams_init(struct socket_streams *streams, struct loop *loop)
{
    streams->loop = loop;
    streams->linger_timer.expired = end_lingering;
    streams->linger_timer.period_ns = NS_PER_SECOND;
    loop_add_timer(loop, &streams->linger_timer);
}

struct stream *socket_streams_adopt(struct socket_streams *streams, int fd, struct endpoint peer)
{
    static const struct stream_operations operations = { .schedule = schedule };
    struct socket_stream *socket = memory_alloc(1, sizeof *socket);
    socket->stream =
        (struct stream){ .loop = streams->loop, .peer = peer, .operations = &operations };
    socket->streams = streams;
    socket->watch = (struct loop_watch){ .fd = fd, .ready = ready };
    socket->watched_events = EPOLLIN;
    loop_add_watch(streams->loop, &socket->watch, EPOLLIN);
    LIST_INSERT_HEAD(&streams->all, socket, link);
    return &socket->stream;
}

void socket_streams_close_all(struct socket_streams *streams)
{
    struct socket_stream *next;
    for (struct socket_stream *socket = LIST_FIRST(&streams->all); socket != NULL; socket = next) {
        next = LIST_NEXT(socket, link);
        if (socket->watch.fd >= 0)
            close_socket(socket, ESHUTDOWN);
        destroy(socket);
    }
}
