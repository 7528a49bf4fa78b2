#include "dataplane/socket_transport.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "dataplane/socket_stream.h"

#define ACCEPTS_PER_TURN_MAX 32
#define ACCEPT_RETRY_NS NS_PER_SECOND

/* Connections leave one descriptor in this many for files, without which nothing is stored. */
#define DESCRIPTORS_PER_SPARE 8

struct socket_transport {
    struct transport transport;
    struct loop_group *loops;
    struct socket_streams *streams; /* One for each loop. */
    SLIST_HEAD(, listener) listeners;
    unsigned next_loop;
};

struct listener {
    struct socket_transport *transport;
    struct stream_acceptor acceptor;
    struct loop_watch watch;
    struct loop_timer retry_timer;
    bool is_suspended;
    bool may_be_crowded;
    SLIST_ENTRY(listener) link;
};

/* An accepted socket on its way to the loop that will keep it. */
struct handoff {
    struct task task;
    struct socket_streams *streams;
    struct stream_acceptor acceptor;
    struct endpoint peer;
    int fd;
};

static struct socket_transport *socket_transport_of(struct transport *transport)
{
    return CONTAINER_OF(transport, struct socket_transport, transport);
}

static struct loop *accepting_loop(const struct socket_transport *transport)
{
    return loop_group_get(transport->loops, 0);
}

static void finish_handoff(struct task *task)
{
    struct handoff *handoff = CONTAINER_OF(task, struct handoff, task);
    handoff->acceptor.accepted(handoff->acceptor.context,
                               socket_streams_adopt(handoff->streams, handoff->fd, handoff->peer));
    free(handoff);
}

static void hand_off(struct listener *listener, int fd, struct endpoint peer)
{
    struct socket_transport *transport = listener->transport;
    transport->next_loop = (transport->next_loop + 1) % loop_group_size(transport->loops);
    struct handoff *handoff = memory_alloc(1, sizeof *handoff);
    *handoff = (struct handoff){ .streams = &transport->streams[transport->next_loop],
                                 .acceptor = listener->acceptor,
                                 .peer = peer,
                                 .fd = fd };
    executor_post(loop_executor(handoff->streams->loop), &handoff->task, finish_handoff);
}

/* Without a descriptor to give it, a waiting connection would keep the loop spinning. */
static void suspend(struct listener *listener)
{
    log_warning("cannot accept connections for now: %s", strerror(errno));
    listener->is_suspended = true;
    loop_change_watch(accepting_loop(listener->transport), &listener->watch, 0);
}

static void end_suspension(struct loop_timer *timer)
{
    struct listener *listener = CONTAINER_OF(timer, struct listener, retry_timer);
    if (listener->is_suspended)
        loop_change_watch(accepting_loop(listener->transport), &listener->watch, EPOLLIN);
    listener->is_suspended = false;
}

/* A new descriptor is always the lowest that is free, so the highest stay spare. */
static rlim_t first_spare_descriptor(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur - limit.rlim_cur / DESCRIPTORS_PER_SPARE;
}

/*
 * As accept4. Once an accept has come up to the spare descriptors it always looks first,
 * since a low one after that may only have filled a gap.
 */
static int accept_unless_crowded(struct listener *listener, rlim_t first_spare_fd,
                                 struct sockaddr_in *peer)
{
    if (listener->may_be_crowded) {
        const int lowest_free_fd = fcntl(listener->watch.fd, F_DUPFD_CLOEXEC, 0);
        if (lowest_free_fd < 0)
            return -1;
        close(lowest_free_fd);
        if ((rlim_t)lowest_free_fd >= first_spare_fd) {
            errno = EMFILE;
            return -1;
        }
    }
    socklen_t length = sizeof *peer;
    const int fd =
        accept4(listener->watch.fd, (struct sockaddr *)peer, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0 && (rlim_t)fd + 1 >= first_spare_fd)
        listener->may_be_crowded = true;
    return fd;
}

static void accept_waiting(struct loop_watch *watch, uint32_t epoll_events)
{
    (void)epoll_events;
    struct listener *listener = CONTAINER_OF(watch, struct listener, watch);
    const rlim_t first_spare_fd = first_spare_descriptor();
    for (unsigned i = 0; i < ACCEPTS_PER_TURN_MAX; i++) {
        struct sockaddr_in peer = { 0 };
        const int fd = accept_unless_crowded(listener, first_spare_fd, &peer);
        if (fd < 0) {
            if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
                suspend(listener);
            return;
        }
        hand_off(listener, fd, endpoint_from_socket_address(&peer));
    }
}

/* The sockets that a listener accepts inherit its options. */
static int new_socket(void)
{
    const int on = 1;
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    }
    return fd;
}

static bool fail_socket(int fd, const char *action, struct endpoint endpoint, struct error *error)
{
    error_format(error, ERROR_IO, "cannot %s %s: %s", action, endpoint_text(endpoint).text,
                 strerror(errno));
    if (fd >= 0)
        close(fd);
    return false;
}

static bool listen_on(struct transport *base, struct endpoint *local,
                      struct stream_acceptor acceptor, struct error *error)
{
    struct socket_transport *transport = socket_transport_of(base);
    struct sockaddr_in address = endpoint_to_socket_address(*local);
    socklen_t length = sizeof address;
    const int on = 1;
    const int fd = new_socket();
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(fd, (struct sockaddr *)&address, length) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &length) != 0)
        return fail_socket(fd, "listen on", *local, error);
    *local = endpoint_from_socket_address(&address);

    struct listener *listener = memory_alloc(1, sizeof *listener);
    *listener = (struct listener){
        .transport = transport,
        .acceptor = acceptor,
        .watch = { .fd = fd, .ready = accept_waiting },
        .retry_timer = { .expired = end_suspension, .period_ns = ACCEPT_RETRY_NS },
    };
    loop_add_watch(accepting_loop(transport), &listener->watch, EPOLLIN);
    loop_add_timer(accepting_loop(transport), &listener->retry_timer);
    SLIST_INSERT_HEAD(&transport->listeners, listener, link);
    return true;
}

static struct stream *connect_to(struct transport *base, struct loop *loop, struct endpoint peer,
                                 const struct stream_handler *handler, void *context,
                                 struct error *error)
{
    const struct sockaddr_in address = endpoint_to_socket_address(peer);
    const int fd = new_socket();
    if (fd < 0 || (connect(fd, (const struct sockaddr *)&address, sizeof address) != 0 &&
                   errno != EINPROGRESS)) {
        fail_socket(fd, "connect to", peer, error);
        return NULL;
    }
    struct stream *stream =
        socket_streams_adopt(&socket_transport_of(base)->streams[loop_index(loop)], fd, peer);
    stream_set_handler(stream, handler, context);
    return stream;
}

static void destroy(struct transport *base)
{
    struct socket_transport *transport = socket_transport_of(base);
    while (!SLIST_EMPTY(&transport->listeners)) {
        struct listener *listener = SLIST_FIRST(&transport->listeners);
        SLIST_REMOVE_HEAD(&transport->listeners, link);
        close(listener->watch.fd);
        free(listener);
    }
    for (unsigned i = 0; i < loop_group_size(transport->loops); i++)
        socket_streams_close_all(&transport->streams[i]);
    free(transport->streams);
    free(transport);
}

struct transport *socket_transport_create(struct loop_group *loops)
{
    struct socket_transport *transport = memory_alloc(1, sizeof *transport);
    transport->transport =
        (struct transport){ .listen = listen_on, .connect = connect_to, .destroy = destroy };
    transport->loops = loops;
    transport->streams = memory_alloc(loop_group_size(loops), sizeof *transport->streams);
    for (unsigned i = 0; i < loop_group_size(loops); i++)
        socket_streams_init(&transport->streams[i], loop_group_get(loops, i));
    return &transport->transport;
}
