/* Data on a SYN is not taken; the peer sends it again once the connection is open. */
#include <errno.h>

#include "dataplane/tcp/connection.h"

#define EPHEMERAL_PORT_FIRST 16384U
#define EPHEMERAL_PORTS (65536U - EPHEMERAL_PORT_FIRST)

/* A smaller MSS would let a peer make us send mostly headers. */
#define MSS_MIN 128

/* How long after a cookie an unknown segment may be the second of a client whose first was lost. */
#define COOKIE_PATIENCE_NS (10 * NS_PER_SECOND)

static void owe_syn(struct tcp_connection *connection)
{
    connection->sender.owes_syn = true;
    stream_request_service(&connection->stream);
}

static void begin_handshake(struct tcp_connection *connection)
{
    connection->sender.is_timing = true;
    connection->sender.timed_since_ns = connection->tcp->now_ns;
    tcp_start_send_timer(connection, TCP_TIMER_RETRANSMIT);
    owe_syn(connection);
}

static void take_syn(struct tcp_connection *connection, const struct tcp_segment *syn)
{
    connection->uses_timestamps = syn->has_timestamp;
    connection->uses_sack = syn->permits_sack;
    connection->uses_window_scale = syn->has_window_scale;

    struct tcp_receiver *receiver = &connection->receiver;
    receiver->next = syn->sequence + 1;
    receiver->acked = receiver->next;
    receiver->window_end = receiver->next + tcp_full_window_bytes(connection);
    receiver->window_scale = syn->has_window_scale ? TCP_RECEIVE_WINDOW_SCALE : 0;
    receiver->recent_timestamp = syn->timestamp;

    struct tcp_sender *sender = &connection->sender;
    const uint32_t mss = syn->mss == 0 ? TCP_DEFAULT_MSS : syn->mss;
    sender->mss =
        MIN(MAX(mss, MSS_MIN), TCP_LOCAL_MSS) - (syn->has_timestamp ? TCP_TIMESTAMP_BYTES : 0);
    sender->window_scale = syn->has_window_scale ? syn->window_scale : 0;
    sender->window = syn->window;
    sender->largest_window = syn->window;
    sender->window_sequence = syn->sequence;
}

static void establish(struct tcp_connection *connection)
{
    struct tcp_sender *sender = &connection->sender;
    connection->state = TCP_STATE_ESTABLISHED;
    connection->receiver.last_heard_ns = connection->tcp->now_ns;
    if (sender->is_timing)
        tcp_sample_round_trip(connection);
    sender->unacked = sender->next;
    /* A handshake that met loss starts small (RFC 6928). */
    sender->congestion_window =
        sender->mss * (sender->backoff > 1 ? 1 : TCP_INITIAL_WINDOW_SEGMENTS);
    sender->backoff = 0;
    sender->unanswered_timeouts = 0;
    tcp_restart_send_timer(connection);
    tcp_start_keepalive(connection);
    stream_request_service(&connection->stream);

    const struct tcp_listener *listener = connection->listener;
    if (listener != NULL) {
        connection->listener = NULL;
        connection->tcp->half_open_count--;
        tcp_count(connection->tcp, TCP_COUNT_ACCEPTED);
        listener->acceptor.accepted(listener->acceptor.context, &connection->stream);
    }
}

static struct tcp_connection *add_half_open(struct tcp *tcp, const struct tcp_listener *listener,
                                            struct tcp_flow flow, const struct tcp_segment *syn,
                                            uint32_t initial_sequence)
{
    struct tcp_connection *connection =
        tcp_add_connection(tcp, flow, TCP_STATE_SYN_RECEIVED, initial_sequence);
    connection->listener = listener;
    tcp->half_open_count++;
    take_syn(connection, syn);
    return connection;
}

static void send_cookie(struct tcp *tcp, struct tcp_flow flow, const struct tcp_segment *syn)
{
    struct tcp_segment reply = {
        .sequence = tcp_make_cookie(tcp, flow, syn),
        .ack = syn->sequence + 1,
        .flags = TCP_SYN | TCP_ACK,
        .window = UINT16_MAX,
        .mss = TCP_LOCAL_MSS,
        .permits_sack = syn->permits_sack,
        .has_window_scale = syn->has_window_scale,
        .window_scale = TCP_RECEIVE_WINDOW_SCALE,
        .has_timestamp = syn->has_timestamp,
        .timestamp = tcp->now_ms + tcp_timestamp_offset(tcp, flow),
        .echoed_timestamp = syn->timestamp,
    };
    if (tcp_send_segment(tcp, flow, &reply))
        tcp_count(tcp, TCP_COUNT_COOKIES_SENT);
}

static void answer_syn(struct tcp *tcp, const struct tcp_listener *listener, struct tcp_flow flow,
                       const struct tcp_segment *syn)
{
    if (tcp_is_full(tcp))
        tcp_count(tcp, TCP_COUNT_SYNS_DROPPED);
    else if (tcp->half_open_count >= tcp->options.limits.half_open)
        send_cookie(tcp, flow, syn);
    else
        begin_handshake(add_half_open(tcp, listener, flow, syn, tcp_initial_sequence(tcp, flow)));
}

static void answer_ack(struct tcp *tcp, const struct tcp_listener *listener, struct tcp_flow flow,
                       const struct tcp_segment *ack)
{
    struct tcp_segment syn;
    if (!tcp_redeem_cookie(tcp, flow, ack, &syn)) {
        if (tcp->last_cookie_ns == TIMER_NEVER ||
            tcp->now_ns - tcp->last_cookie_ns > COOKIE_PATIENCE_NS)
            tcp_refuse(tcp, flow, ack);
    } else if (tcp_is_full(tcp)) {
        tcp_count(tcp, TCP_COUNT_SYNS_DROPPED);
    } else {
        tcp_count(tcp, TCP_COUNT_COOKIES_ACCEPTED);
        struct tcp_connection *connection = add_half_open(tcp, listener, flow, &syn, ack->ack - 1);
        establish(connection);
        tcp_receive_synchronized(connection, ack);
    }
}

void tcp_receive_unknown(struct tcp *tcp, struct tcp_flow flow, const struct tcp_segment *segment)
{
    const struct tcp_listener *listener = tcp_find_listener(tcp, flow.local_port);
    const unsigned kind = segment->flags & (TCP_SYN | TCP_ACK | TCP_RST);
    if (listener != NULL && kind == TCP_ACK)
        answer_ack(tcp, listener, flow, segment);
    else if (listener != NULL && kind == TCP_SYN && !(segment->flags & TCP_FIN))
        answer_syn(tcp, listener, flow, segment);
    else if (listener == NULL || (kind & TCP_ACK))
        tcp_refuse(tcp, flow, segment);
}

static void receive_in_syn_sent(struct tcp_connection *connection,
                                const struct tcp_segment *segment)
{
    const bool has_ack = (segment->flags & TCP_ACK) != 0;
    if (has_ack && segment->ack != connection->sender.next) {
        tcp_refuse(connection->tcp, connection->flow, segment);
    } else if (segment->flags & TCP_RST) {
        if (has_ack)
            tcp_end(connection, ECONNREFUSED);
    } else if ((segment->flags & TCP_SYN) && has_ack) {
        take_syn(connection, segment);
        establish(connection);
        tcp_owe_ack(connection);
    } else if (segment->flags & TCP_SYN) {
        take_syn(connection, segment);
        connection->state = TCP_STATE_SYN_RECEIVED;
        owe_syn(connection);
    }
}

static void receive_in_syn_received(struct tcp_connection *connection, struct tcp_segment *segment)
{
    const struct tcp_receiver *receiver = &connection->receiver;
    if (segment->flags & TCP_RST) {
        tcp_receive_reset(connection, segment);
        return;
    }
    const bool repeats_syn = (segment->flags & TCP_SYN) && segment->sequence + 1 == receiver->next;
    if (repeats_syn && !(segment->flags & TCP_ACK)) {
        connection->sender.is_timing = false;
        owe_syn(connection);
        return;
    }
    if (repeats_syn) {
        /* The other half of a simultaneous open. A SYN's window is never scaled. */
        segment->flags = TCP_ACK;
        segment->sequence++;
        segment->window = (uint16_t)(segment->window >> connection->sender.window_scale);
        tcp_owe_ack(connection);
    }
    if ((segment->flags & TCP_SYN) ||
        segment->sequence - receiver->next > receiver->window_end - receiver->next) {
        tcp_challenge(connection);
    } else if ((segment->flags & TCP_ACK) && segment->ack != connection->sender.next) {
        tcp_refuse(connection->tcp, connection->flow, segment);
    } else if (segment->flags & TCP_ACK) {
        establish(connection);
        tcp_receive_synchronized(connection, segment);
    }
}

void tcp_receive_while_opening(struct tcp_connection *connection, struct tcp_segment *segment)
{
    if (connection->state == TCP_STATE_SYN_SENT)
        receive_in_syn_sent(connection, segment);
    else
        receive_in_syn_received(connection, segment);
}

/* Searches from a random port on (RFC 6056), for one whose replies will come to this core. */
static bool pick_local_port(struct tcp *tcp, struct tcp_flow *flow)
{
    const uint64_t start = tcp_keyed_hash(tcp, TCP_HASH_PORT, *flow, tcp->port_draws++) >> 1;
    for (uint32_t i = 0; i < EPHEMERAL_PORTS; i++) {
        flow->local_port = (uint16_t)(EPHEMERAL_PORT_FIRST + (start + i) % EPHEMERAL_PORTS);
        if (tcp->link->owns_flow(tcp->link, *flow) && tcp_find(tcp, *flow) == NULL &&
            tcp_find_listener(tcp, flow->local_port) == NULL)
            return true;
    }
    return false;
}

struct stream *tcp_connect(struct tcp *tcp, struct endpoint peer,
                           const struct stream_handler *handler, void *context, struct error *error)
{
    struct tcp_flow flow = { .peer_address = peer.address, .peer_port = peer.port };
    const char *obstacle = tcp->is_ending                 ? "the transport is stopping"
                           : tcp_is_full(tcp)             ? "too many connections"
                           : !pick_local_port(tcp, &flow) ? "no local port is free"
                                                          : NULL;
    if (obstacle != NULL) {
        error_format(error, ERROR_IO, "cannot connect to %s: %s", endpoint_text(peer).text,
                     obstacle);
        return NULL;
    }
    struct tcp_connection *connection =
        tcp_add_connection(tcp, flow, TCP_STATE_SYN_SENT, tcp_initial_sequence(tcp, flow));
    connection->uses_timestamps = true;
    connection->uses_sack = true;
    connection->uses_window_scale = true;
    stream_set_handler(&connection->stream, handler, context);
    begin_handshake(connection);
    return &connection->stream;
}
