#include "rpc/client/io/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

#define CONNECT_TIMEOUT_NS (10 * NS_PER_SECOND)
#define READ_BYTES (64 * KIB)

enum socket_state {
    SOCKET_NEW,
    SOCKET_RESOLVING, /* The resolver has the task, the candidates and resolve_failure. */
    SOCKET_CONNECTING,
    SOCKET_CONNECTED,
};

struct client_socket {
    struct client_watcher watcher;
    struct client_loop *loop;
    struct client_socket_owner *owner; /* NULL once closed. */
    enum socket_state state;
    int fd;
    uint32_t watched_events;
    struct buffer input;
    struct buffer output;

    struct task task; /* Starts the socket, sends its output, or frees it. */
    bool is_task_queued;

    char host[CLIENT_ADDRESS_BYTES];
    const char *port;
    pthread_t resolver;
    int resolve_failure;
    struct addrinfo *candidates;
    struct addrinfo *next_candidate;
    struct client_timer connect_timer;
};

bool client_address_set(char address[CLIENT_ADDRESS_BYTES], struct span text)
{
    if (text.len >= CLIENT_ADDRESS_BYTES)
        return false;
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] <= ' ' || text.ptr[i] > '~')
            return false;
    *span_put((uint8_t *)address, text) = '\0';
    const char *colon = strrchr(address, ':');
    if (colon == NULL || colon == address || colon[1 + strspn(colon + 1, "0123456789")] != '\0')
        return false;
    const unsigned long port = strtoul(colon + 1, NULL, 10);
    return port > 0 && port <= UINT16_MAX;
}

static void lose_by_errno(struct client_socket *stream, int number)
{
    char text[128];
    stream->owner->lose(stream->owner, strerror_r(number, text, sizeof text));
}

static void close_descriptor(struct client_socket *stream)
{
    if (stream->fd < 0)
        return;
    /* Closing alone would leave it in the epoll set while a forked child has a copy. */
    epoll_ctl(stream->loop->epoll_fd, EPOLL_CTL_DEL, stream->fd, NULL);
    close(stream->fd);
    stream->fd = -1;
    stream->watched_events = 0;
}

static bool watch(struct client_socket *stream, uint32_t events)
{
    if (events == stream->watched_events)
        return true;
    const int operation = stream->watched_events == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
    struct epoll_event event = { .events = events, .data.ptr = &stream->watcher };
    stream->watched_events = events;
    return epoll_ctl(stream->loop->epoll_fd, operation, stream->fd, &event) == 0;
}

static void connect_timed_out(struct client_timer *timer);

/* cause is why the last candidate failed. */
static void connect_to_next(struct client_socket *stream, int cause)
{
    while (stream->next_candidate != NULL) {
        const struct addrinfo *peer = stream->next_candidate;
        stream->next_candidate = peer->ai_next;
        close_descriptor(stream);
        stream->fd = socket(peer->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (stream->fd >= 0 &&
            (connect(stream->fd, peer->ai_addr, peer->ai_addrlen) == 0 || errno == EINPROGRESS) &&
            watch(stream, EPOLLOUT)) {
            client_timer_set(stream->loop, &stream->connect_timer,
                             clock_monotonic_ns() + CONNECT_TIMEOUT_NS, connect_timed_out);
            return;
        }
        cause = errno;
    }
    lose_by_errno(stream, cause);
}

static void connect_timed_out(struct client_timer *timer)
{
    connect_to_next(CONTAINER_OF(timer, struct client_socket, connect_timer), ETIMEDOUT);
}

static void start_connecting(struct client_socket *stream)
{
    stream->state = SOCKET_CONNECTING;
    stream->next_candidate = stream->candidates;
    if (stream->resolve_failure != 0)
        stream->owner->lose(stream->owner, gai_strerror(stream->resolve_failure));
    else
        connect_to_next(stream, EADDRNOTAVAIL);
}

static void send_output(struct client_socket *stream)
{
    const struct span output = buffer_span(&stream->output);
    const ssize_t sent =
        output.len == 0 ? 0 : send(stream->fd, output.ptr, output.len, MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) {
        lose_by_errno(stream, errno);
        return;
    }
    buffer_consume(&stream->output, (size_t)MAX(sent, 0));
    if (!watch(stream, buffer_length(&stream->output) > 0 ? EPOLLIN | EPOLLOUT : EPOLLIN))
        lose_by_errno(stream, errno);
}

static void receive_input(struct client_socket *stream)
{
    /* A long reply is read in growing steps. */
    const size_t room_bytes = MAX(READ_BYTES - 1, buffer_length(&stream->input));
    uint8_t *room = buffer_reserve(&stream->input, room_bytes);
    const ssize_t received = recv(stream->fd, room, room_bytes, 0);
    if (received > 0) {
        buffer_commit(&stream->input, room + received);
        buffer_consume(&stream->input,
                       stream->owner->receive(stream->owner, buffer_span(&stream->input)));
    } else if (received == 0) {
        stream->owner->lose(stream->owner, "the server closed the connection");
    } else if (errno != EAGAIN) {
        lose_by_errno(stream, errno);
    }
}

static void finish_connecting(struct client_socket *stream)
{
    int failure = 0;
    socklen_t failure_bytes = sizeof failure;
    getsockopt(stream->fd, SOL_SOCKET, SO_ERROR, &failure, &failure_bytes);
    if (failure != 0) {
        connect_to_next(stream, failure);
        return;
    }
    const int on = 1;
    setsockopt(stream->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(stream->fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    client_timer_cancel(stream->loop, &stream->connect_timer);
    stream->state = SOCKET_CONNECTED;
    send_output(stream);
}

static void handle_events(struct client_watcher *watcher, uint32_t events)
{
    struct client_socket *stream = CONTAINER_OF(watcher, struct client_socket, watcher);
    if (stream->owner != NULL && stream->state == SOCKET_CONNECTING) {
        finish_connecting(stream);
        return;
    }
    if (stream->owner != NULL && (events & (EPOLLIN | EPOLLERR | EPOLLHUP)) != 0)
        receive_input(stream);
    if (stream->owner != NULL && (events & EPOLLOUT) != 0)
        send_output(stream);
}

static void destroy(struct client_socket *stream)
{
    if (stream->candidates != NULL)
        freeaddrinfo(stream->candidates);
    buffer_release(&stream->input);
    buffer_release(&stream->output);
    free(stream);
}

static void resolve(struct client_socket *stream, int flags)
{
    const struct addrinfo wanted = { .ai_socktype = SOCK_STREAM,
                                     .ai_flags = flags | AI_NUMERICSERV };
    stream->resolve_failure = getaddrinfo(stream->host, stream->port, &wanted, &stream->candidates);
}

static void take_resolution(struct task *task)
{
    struct client_socket *stream = CONTAINER_OF(task, struct client_socket, task);
    pthread_join(stream->resolver, NULL);
    stream->loop->helper_count--;
    if (stream->owner == NULL)
        destroy(stream);
    else
        start_connecting(stream);
}

static void *run_resolver(void *argument)
{
    struct client_socket *stream = argument;
    resolve(stream, 0);
    executor_post(&stream->loop->executor, &stream->task, take_resolution);
    return NULL;
}

static void start(struct client_socket *stream)
{
    resolve(stream, AI_NUMERICHOST);
    if (stream->resolve_failure == 0) {
        start_connecting(stream);
        return;
    }
    const int failure = client_thread_start(&stream->resolver, run_resolver, stream);
    if (failure != 0) {
        lose_by_errno(stream, failure);
        return;
    }
    stream->state = SOCKET_RESOLVING;
    stream->loop->helper_count++;
}

static void run_task(struct task *task)
{
    struct client_socket *stream = CONTAINER_OF(task, struct client_socket, task);
    stream->is_task_queued = false;
    if (stream->owner == NULL)
        destroy(stream);
    else if (stream->state == SOCKET_NEW)
        start(stream);
    else if (stream->state == SOCKET_CONNECTED)
        send_output(stream);
}

static void queue_task(struct client_socket *stream)
{
    if (stream->is_task_queued || stream->state == SOCKET_RESOLVING)
        return;
    stream->is_task_queued = true;
    stream->task.run = run_task;
    task_queue_push(&stream->loop->deferred, &stream->task);
}

static struct client_socket *create(struct client_loop *loop, int fd,
                                    struct client_socket_owner *owner)
{
    struct client_socket *stream = memory_alloc(1, sizeof *stream);
    stream->watcher.ready = handle_events;
    stream->loop = loop;
    stream->owner = owner;
    stream->fd = fd;
    queue_task(stream);
    return stream;
}

struct client_socket *client_socket_adopt(struct client_loop *loop, int fd,
                                          struct client_socket_owner *owner)
{
    struct client_socket *stream = create(loop, fd, owner);
    stream->state = SOCKET_CONNECTED;
    return stream;
}

struct client_socket *client_socket_open(struct client_loop *loop, const char *address,
                                         struct client_socket_owner *owner)
{
    struct client_socket *stream = create(loop, -1, owner);
    snprintf(stream->host, sizeof stream->host, "%s", address + (address[0] == '['));
    char *colon = strrchr(stream->host, ':');
    assert(colon != NULL);
    stream->port = colon + 1;
    *colon = '\0';
    stream->host[strcspn(stream->host, "]")] = '\0';
    return stream;
}

struct buffer *client_socket_output(struct client_socket *stream)
{
    queue_task(stream);
    return &stream->output;
}

bool client_socket_has_connected(const struct client_socket *stream)
{
    return stream->state == SOCKET_CONNECTED;
}

void client_socket_close(struct client_socket *stream)
{
    stream->owner = NULL;
    close_descriptor(stream);
    client_timer_cancel(stream->loop, &stream->connect_timer);
    queue_task(stream);
}
