#include "tools/dorsal-bench/network.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "rpc/client/connection.h"

struct link {
    struct network *network;
    struct client_connection *connection;
    struct stream *stream; /* NULL once it is lost. */
};

static size_t received(void *context, struct span bytes)
{
    struct link *link = context;
    link->network->received_ns = clock_monotonic_ns();
    return client_connection_receive(link->connection, bytes);
}

static void closed(void *context, int error_number)
{
    struct link *link = context;
    link->stream = NULL;
    client_connection_lose(link->connection, error_number == 0 ? "the server closed the connection"
                                                               : strerror(error_number));
}

static void *open_link(struct client_transport *client, const char *address,
                       struct client_connection *connection, struct error *error)
{
    static const struct stream_handler handler = { .received = received, .closed = closed };
    struct network *network = CONTAINER_OF(client, struct network, client);
    struct endpoint peer;
    if (!endpoint_parse(address, &peer, error))
        return NULL;
    struct link *link = memory_alloc(1, sizeof *link);
    link->network = network;
    link->connection = connection;
    link->stream =
        network->transport->connect(network->transport, network->loop, peer, &handler, link, error);
    if (link->stream != NULL)
        return link;
    free(link);
    return NULL;
}

static struct buffer *link_output(void *stream)
{
    return stream_output(((struct link *)stream)->stream);
}

static void close_link(void *stream)
{
    struct link *link = stream;
    if (link->stream != NULL)
        stream_close(link->stream);
    free(link);
}

static void schedule(struct client_transport *client, struct task *task, uint32_t delay_ms)
{
    struct network *network = CONTAINER_OF(client, struct network, client);
    assert(network->scheduled == NULL);
    network->scheduled = task;
    network->scheduled_for_ns = loop_now_ns(network->loop) + delay_ms * NS_PER_MS;
}

static void run_scheduled(struct loop_timer *timer)
{
    struct network *network = CONTAINER_OF(timer, struct network, timer);
    struct task *task = network->scheduled;
    if (task != NULL && loop_now_ns(network->loop) >= network->scheduled_for_ns) {
        network->scheduled = NULL;
        task->run(task);
    }
}

void network_init(struct network *network, struct transport *transport, struct loop *loop)
{
    *network = (struct network){
        .client = { .open = open_link,
                    .output = link_output,
                    .close = close_link,
                    .schedule = schedule },
        .transport = transport,
        .loop = loop,
        .timer = { .expired = run_scheduled, .period_ns = 100 * NS_PER_US },
    };
    loop_add_timer(loop, &network->timer);
}
