#include "control/sink/self_link.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"

/* A Multi's worth, so that the two threads seldom wait for each other. The kernel may grant less.
 */
#define SEND_BUFFER_BYTES (2 * MIB)

struct handoff {
    struct task task;
    struct self_link *link;
    int fd;
};

static void accept_on_loop(struct task *task)
{
    struct handoff *handoff = CONTAINER_OF(task, struct handoff, task);
    const struct self_link *link = handoff->link;
    const struct endpoint peer = { .address = INADDR_LOOPBACK };
    link->acceptor.accepted(link->acceptor.context,
                            socket_streams_adopt(link->streams, handoff->fd, peer));
    free(handoff);
}

static bool leads_here(const struct self_link *link, const char *address)
{
    char own[CLIENT_ADDRESS_BYTES];
    snprintf(own, sizeof own, "%s:%u", link->identity->host, link->identity->port);
    return link->is_only_server || strcmp(address, own) == 0;
}

static int open_pair(struct client_shortcut *shortcut, const char *address)
{
    struct self_link *link = CONTAINER_OF(shortcut, struct self_link, shortcut);
    int ends[2];
    if (!leads_here(link, address) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    if (link->is_shut) {
        close(ends[1]);
        return ends[0];
    }
    const int buffer_bytes = SEND_BUFFER_BYTES;
    setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
    struct handoff *handoff = memory_alloc(1, sizeof *handoff);
    *handoff = (struct handoff){ .link = link, .fd = ends[1] };
    executor_post(loop_executor(link->streams->loop), &handoff->task, accept_on_loop);
    return ends[0];
}

void self_link_init(struct self_link *link, struct loop_group *loops)
{
    link->shortcut.open = open_pair;
    link->streams = memory_alloc(1, sizeof *link->streams);
    socket_streams_init(link->streams, loop_group_get(loops, loop_group_size(loops) - 1));
}

void self_link_release(struct self_link *link)
{
    socket_streams_close_all(link->streams);
    free(link->streams);
}
