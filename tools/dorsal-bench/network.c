#include "tools/dorsal-bench/network.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "rpc/client/direct/data_requests.h"

struct link {
    struct network *network;
    struct client_connection *connection;
    struct stream *stream; /* NULL once it is lost. */
};

static bool resolve(struct network *network, const char *address, struct endpoint *endpoint,
                    struct error *error)
{
    struct known_peer *known = network->known_peers;
    for (size_t i = 0; i < NETWORK_KNOWN_PEERS && known[i].address != NULL; i++) {
        if (strcmp(known[i].address, address) == 0) {
            *endpoint = known[i].endpoint;
            return true;
        }
    }
    if (!endpoint_parse(address, endpoint, error))
        return false;
    free(known[NETWORK_KNOWN_PEERS - 1].address);
    memmove(known + 1, known, (NETWORK_KNOWN_PEERS - 1) * sizeof *known);
    known[0] = (struct known_peer){ memory_copy(span_of_text(address)), *endpoint };
    return true;
}

struct stream *network_connect(struct network *network, const char *address,
                               const struct stream_handler *handler, void *context,
                               struct error *error)
{
    struct endpoint peer;
    if (!resolve(network, address, &peer, error))
        return NULL;
    return network->transport->connect(network->transport, network->loop, peer, handler, context,
                                       error);
}

struct client_connection *network_open_connection(struct network *network, const char *address,
                                                  const struct options *options,
                                                  struct error *error)
{
    const struct client_identity identity = { .user = options->user };
    return client_connection_open(&network->client, address, CLIENT_DATA_SERVICE, &identity,
                                  (uint32_t)(options->timeout_ns / NS_PER_MS), error);
}

const char *network_loss_reason(int error_number)
{
    return error_number == 0 ? "the server closed the connection" : strerror(error_number);
}

static size_t received(void *context, struct span bytes)
{
    struct link *link = context;
    struct network *network = link->network; /* A reply may end the link. */
    network->received_ns = clock_monotonic_ns();
    const bool is_of_load = network->traffic.requests > 0; /* And not of the lookup before it. */
    const size_t consumed = client_connection_receive(link->connection, bytes);
    network->traffic.reply_bytes += is_of_load ? consumed : 0;
    return consumed;
}

static void closed(void *context, int error_number)
{
    struct link *link = context;
    link->stream = NULL;
    client_connection_lose(link->connection, network_loss_reason(error_number));
}

static void *open_link(struct client_transport *client, const char *address,
                       struct client_connection *connection, struct error *error)
{
    static const struct stream_handler handler = { .received = received, .closed = closed };
    struct network *network = CONTAINER_OF(client, struct network, client);
    struct link *link = memory_alloc(1, sizeof *link);
    link->network = network;
    link->connection = connection;
    link->stream = network_connect(network, address, &handler, link, error);
    if (link->stream != NULL)
        return link;
    free(link);
    return NULL;
}

static struct buffer *link_output(void *stream)
{
    const struct link *link = stream;
    struct buffer *output = stream_output(link->stream);
    link->network->latest_output = output;
    link->network->bytes_before_latest = buffer_length(output);
    return output;
}

void network_count_request(struct network *network)
{
    network->traffic.requests++;
    network->traffic.request_bytes +=
        buffer_length(network->latest_output) - network->bytes_before_latest;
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

void network_init(struct network *network, struct transport *transport, struct loop *loop,
                  uint64_t timer_period_ns)
{
    *network = (struct network){
        .client = { .open = open_link,
                    .output = link_output,
                    .close = close_link,
                    .schedule = schedule },
        .transport = transport,
        .loop = loop,
        .timer = { .expired = run_scheduled, .period_ns = timer_period_ns },
    };
    loop_add_timer(loop, &network->timer);
}

void network_release(struct network *network)
{
    for (size_t i = 0; i < NETWORK_KNOWN_PEERS; i++)
        free(network->known_peers[i].address);
}
