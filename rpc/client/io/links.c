#include "rpc/client/io/links.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"

struct client_link {
    LIST_ENTRY(client_link) siblings;
    struct client_loop *loop;
    struct client_shortcut *shortcut;
    char address[CLIENT_ADDRESS_BYTES];
    const char *service;
    struct client_transport transport; /* Of this one stream. */
    struct client_socket_owner owner;
    struct client_socket *stream;
    struct client_connection *connection;
    size_t exchange_count;
    bool is_retired;    /* A call has timed out, so the peer may be gone. It takes no new ones. */
    bool is_completing; /* An exchange's done is on the stack. */
};

static void close_if_spent(struct client_link *link)
{
    const bool is_spent = client_connection_has_failed(link->connection) ||
                          (link->is_retired && link->exchange_count == 0);
    if (!is_spent || link->is_completing)
        return;
    LIST_REMOVE(link, siblings);
    client_connection_close(link->connection);
    free(link);
}

static size_t receive(struct client_socket_owner *owner, struct span bytes)
{
    struct client_link *link = CONTAINER_OF(owner, struct client_link, owner);
    link->is_completing = true;
    const size_t consumed = client_connection_receive(link->connection, bytes);
    link->is_completing = false;
    close_if_spent(link);
    return consumed;
}

static void lose(struct client_socket_owner *owner, const char *reason)
{
    struct client_link *link = CONTAINER_OF(owner, struct client_link, owner);
    link->is_completing = true;
    client_connection_lose(link->connection, reason);
    link->is_completing = false;
    close_if_spent(link);
}

static void *open_stream(struct client_transport *transport, const char *address,
                         struct client_connection *connection, struct error *error)
{
    (void)connection;
    (void)error;
    struct client_link *link = CONTAINER_OF(transport, struct client_link, transport);
    const int fd = link->shortcut != NULL ? link->shortcut->open(link->shortcut, address) : -1;
    link->stream = fd >= 0 ? client_socket_adopt(link->loop, fd, &link->owner)
                           : client_socket_open(link->loop, address, &link->owner);
    return link->stream;
}

static struct buffer *stream_output(void *stream)
{
    return client_socket_output(stream);
}

static void close_stream(void *stream)
{
    client_socket_close(stream);
}

static struct client_link *link_to(struct client_links *links, const struct client_target *target)
{
    struct client_link *link;
    for (link = LIST_FIRST(&links->all); link != NULL; link = LIST_NEXT(link, siblings))
        if (strcmp(link->address, target->address) == 0 &&
            strcmp(link->service, target->service) == 0 && !link->is_retired &&
            !client_connection_has_failed(link->connection))
            return link;

    link = memory_alloc(1, sizeof *link);
    link->loop = links->loop;
    link->shortcut = links->shortcut;
    snprintf(link->address, sizeof link->address, "%s", target->address);
    link->service = target->service;
    link->transport = (struct client_transport){ .open = open_stream,
                                                 .output = stream_output,
                                                 .close = close_stream };
    link->owner = (struct client_socket_owner){ .receive = receive, .lose = lose };
    struct error never;
    link->connection = client_connection_open(&link->transport, link->address, link->service,
                                              &links->identity, target->timeout_ms, &never);
    LIST_INSERT_HEAD(&links->all, link, siblings);
    return link;
}

static struct client_link *detach(struct client_exchange *exchange)
{
    struct client_link *link = exchange->link;
    client_timer_cancel(link->loop, &exchange->timer);
    link->exchange_count--;
    exchange->link = NULL;
    return link;
}

static void answered(struct client_call *call, const struct client_reply *reply,
                     const struct error *failure)
{
    struct client_exchange *exchange = CONTAINER_OF(call, struct client_exchange, call);
    const struct client_link *link = detach(exchange);
    if (failure == NULL) {
        exchange->done(exchange, reply, NULL);
        return;
    }
    struct client_fault fault;
    if (reply != NULL) {
        client_fault_of_exception(&fault, link->address, &reply->exception);
    } else {
        client_fault_format(&fault, DORSAL_ERROR_UNAVAILABLE, link->address, "%s",
                            failure->message);
        fault.may_have_run = client_socket_has_connected(link->stream);
    }
    exchange->done(exchange, NULL, &fault);
}

void client_exchange_cancel(struct client_exchange *exchange)
{
    if (exchange->link == NULL)
        return;
    struct client_link *link = detach(exchange);
    client_call_abandon(link->connection, &exchange->call);
    close_if_spent(link);
}

static void time_out(struct client_timer *timer)
{
    struct client_exchange *exchange = CONTAINER_OF(timer, struct client_exchange, timer);
    struct client_link *link = exchange->link;
    struct client_fault fault;
    client_fault_format(&fault, DORSAL_ERROR_UNAVAILABLE, link->address,
                        "%s: no reply within %u ms", link->address, exchange->timeout_ms);
    fault.may_have_run = true;
    link->is_retired = true;
    client_exchange_cancel(exchange);
    exchange->done(exchange, NULL, &fault);
}

uint8_t *client_exchange_begin(struct client_links *links, struct client_exchange *exchange,
                               struct client_target target, size_t request_bytes, size_t cell_bytes)
{
    assert(request_bytes + cell_bytes <= CLIENT_REQUEST_BYTES_MAX);
    struct client_link *link = link_to(links, &target);
    link->exchange_count++;
    exchange->link = link;
    exchange->call.done = answered;
    exchange->timeout_ms = target.timeout_ms;
    client_timer_set(link->loop, &exchange->timer,
                     clock_monotonic_ns() + target.timeout_ms * NS_PER_MS, time_out);
    client_connection_set_priority(link->connection, target.priority);
    client_connection_set_timeout(link->connection, target.timeout_ms);
    struct error never;
    return client_call_begin(link->connection, &exchange->call, span_of_text(target.method),
                             request_bytes, cell_bytes, &never);
}

void client_exchange_start(struct client_links *links, struct client_exchange *exchange,
                           struct client_target target, const ProtobufCMessage *request)
{
    const size_t bytes = protobuf_c_message_get_packed_size(request);
    protobuf_c_message_pack(request, client_exchange_begin(links, exchange, target, bytes, 0));
}

void client_links_close(struct client_links *links)
{
    for (struct client_link *link = LIST_FIRST(&links->all), *next; link != NULL; link = next) {
        next = LIST_NEXT(link, siblings);
        lose(&link->owner, "the connection is closed");
    }
}
