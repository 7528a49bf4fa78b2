/* The checks follow RFC 9293 section 3.10.7.4, as amended by RFC 5961 and RFC 7323. */
#include <errno.h>

#include "dataplane/tcp/connection.h"

/* For each connection, since a shared limit would tell an attacker about the others. */
#define CHALLENGE_INTERVAL_NS (100 * NS_PER_MS)

void tcp_challenge(struct tcp_connection *connection)
{
    struct tcp *tcp = connection->tcp;
    if (tcp->now_ns < connection->receiver.next_challenge_ns)
        return;
    connection->receiver.next_challenge_ns = tcp->now_ns + CHALLENGE_INTERVAL_NS;
    tcp_count(tcp, TCP_COUNT_CHALLENGE_ACKS);
    tcp_owe_ack(connection);
}

void tcp_receive_reset(struct tcp_connection *connection, const struct tcp_segment *segment)
{
    const struct tcp_receiver *receiver = &connection->receiver;
    /* A peer that has forgotten the connection answers with the number that it was last told. */
    if (segment->sequence == receiver->next || segment->sequence == receiver->acked) {
        tcp_count(connection->tcp, TCP_COUNT_RESETS_RECEIVED);
        tcp_end(connection, tcp_is_opening(connection) ? ECONNREFUSED : ECONNRESET);
    } else if (segment->sequence - receiver->next < receiver->window_end - receiver->next) {
        tcp_challenge(connection);
    }
}

static bool has_old_timestamp(const struct tcp_connection *connection,
                              const struct tcp_segment *segment)
{
    return connection->uses_timestamps && segment->has_timestamp &&
           sequence_before(segment->timestamp, connection->receiver.recent_timestamp);
}

static void note_valid_segment(struct tcp_connection *connection, const struct tcp_segment *segment)
{
    struct tcp_receiver *receiver = &connection->receiver;
    receiver->last_heard_ns = connection->tcp->now_ns;
    connection->keepalives_sent = 0;
    if (segment->has_timestamp && !sequence_before(receiver->acked, segment->sequence))
        receiver->recent_timestamp = segment->timestamp;
}

static void deliver(struct tcp_connection *connection, struct span payload)
{
    connection->receiver.next += (uint32_t)payload.len;
    stream_request_service(&connection->stream);
    stream_deliver(&connection->stream, payload);
}

static bool has_received_fin(const struct tcp_connection *connection)
{
    return connection->state >= TCP_STATE_CLOSE_WAIT;
}

static void take_fin(struct tcp_connection *connection)
{
    connection->receiver.next++;
    connection->receiver.window_end++;
    tcp_drop_early(connection);
    tcp_owe_ack(connection);
    if (connection->state == TCP_STATE_ESTABLISHED)
        connection->state = TCP_STATE_CLOSE_WAIT;
    else if (connection->state == TCP_STATE_FIN_WAIT_1)
        connection->state = TCP_STATE_CLOSING;
    else
        tcp_enter_time_wait(connection);
}

static void note_duplicate(struct tcp_connection *connection, const struct tcp_segment *segment)
{
    struct tcp_receiver *receiver = &connection->receiver;
    receiver->has_duplicate = true;
    receiver->duplicate =
        (struct sequence_range){ segment->sequence,
                                 sequence_min(tcp_segment_end(segment), receiver->next) };
    tcp_owe_ack(connection);
}

/* The segment has data or a FIN that is new, and starts no later than the window's end. */
static void take_text(struct tcp_connection *connection, const struct tcp_segment *segment)
{
    struct tcp_receiver *receiver = &connection->receiver;
    const uint32_t sequence = sequence_max(segment->sequence, receiver->next);
    struct span payload = span_after(segment->payload, sequence - segment->sequence);
    if (sequence != segment->sequence)
        note_duplicate(connection, segment);
    if (payload.len > receiver->window_end - sequence) {
        payload.len = receiver->window_end - sequence;
        tcp_owe_ack(connection);
    } else if (segment->flags & TCP_FIN) {
        receiver->has_early_fin = true;
        receiver->early_fin = sequence + (uint32_t)payload.len;
    }

    if (sequence != receiver->next) {
        tcp_keep_early(connection, sequence, payload);
        /* One ACK for each, since the peer may be counting them. */
        if (!tcp_send_empty(connection, connection->sender.next, 0))
            tcp_owe_ack(connection);
        return;
    }
    deliver(connection, payload);
    if (connection->early.count > 0) {
        tcp_deliver_early(connection, payload.len);
        tcp_owe_ack(connection);
    }
    if (receiver->has_early_fin && receiver->early_fin == receiver->next)
        take_fin(connection);
}

static void take_ack_of_fin(struct tcp_connection *connection)
{
    if (connection->state == TCP_STATE_FIN_WAIT_1)
        connection->state = TCP_STATE_FIN_WAIT_2;
    else if (connection->state == TCP_STATE_CLOSING)
        tcp_enter_time_wait(connection);
    else if (connection->state == TCP_STATE_LAST_ACK)
        tcp_end(connection, 0);
}

/* Whether any of the segment is in the window. If not, the peer is told where the window is. */
static bool check_sequence(struct tcp_connection *connection, const struct tcp_segment *segment)
{
    const struct tcp_receiver *receiver = &connection->receiver;
    const uint32_t length = tcp_segment_end(segment) - segment->sequence;
    const uint32_t behind = receiver->next - segment->sequence;
    const bool is_in_window =
        segment->sequence - receiver->next <= receiver->window_end - receiver->next ||
        behind < length;
    if (is_in_window && !has_old_timestamp(connection, segment))
        return true;
    if (length == 0 || (behind > TCP_RECEIVE_WINDOW_BYTES && !is_in_window))
        tcp_challenge(connection);
    else if (is_in_window)
        tcp_owe_ack(connection);
    else
        note_duplicate(connection, segment);
    return false;
}

void tcp_receive_synchronized(struct tcp_connection *connection, const struct tcp_segment *segment)
{
    const struct tcp_sender *sender = &connection->sender;
    if (segment->flags & TCP_RST) {
        tcp_receive_reset(connection, segment);
        return;
    }
    if (segment->flags & TCP_SYN) {
        tcp_challenge(connection);
        return;
    }
    if (!(segment->flags & TCP_ACK) || !check_sequence(connection, segment))
        return;
    const uint32_t ack_lag = sender->next - segment->ack;
    if (ack_lag > tcp_flight_bytes(sender) + sender->largest_window) {
        tcp_challenge(connection);
        return;
    }
    note_valid_segment(connection, segment);
    if (ack_lag <= tcp_flight_bytes(sender))
        tcp_take_ack(connection, segment);
    if (ack_lag == 0)
        take_ack_of_fin(connection);
    if (tcp_segment_end(segment) != segment->sequence && !has_received_fin(connection))
        take_text(connection, segment);
}

/* Header prediction: the next data of an open connection, with nothing amiss. */
static bool is_expected(const struct tcp_connection *connection, const struct tcp_segment *segment)
{
    const struct tcp_receiver *receiver = &connection->receiver;
    return connection->state == TCP_STATE_ESTABLISHED && (segment->flags & ~TCP_PSH) == TCP_ACK &&
           segment->sequence == receiver->next && segment->payload.len > 0 &&
           segment->payload.len <= receiver->window_end - receiver->next &&
           connection->sender.next - segment->ack <= tcp_flight_bytes(&connection->sender) &&
           buffer_length(&receiver->early_bytes) == 0 && !receiver->has_early_fin &&
           !has_old_timestamp(connection, segment);
}

/* Whether a SYN is surely later than the connection that lingers (RFC 6191). */
static bool may_reopen(const struct tcp_connection *connection, const struct tcp_segment *segment)
{
    const struct tcp_receiver *receiver = &connection->receiver;
    if (connection->state != TCP_STATE_TIME_WAIT || segment->flags != TCP_SYN)
        return false;
    if (connection->uses_timestamps && segment->has_timestamp &&
        segment->timestamp != receiver->recent_timestamp)
        return !has_old_timestamp(connection, segment);
    return !sequence_before(segment->sequence, receiver->next);
}

void tcp_receive(struct tcp *tcp, uint32_t peer_address, struct span bytes)
{
    struct tcp_segment segment;
    if (!tcp_segment_parse(bytes, &segment)) {
        tcp_count(tcp, TCP_COUNT_MALFORMED);
        return;
    }
    const struct tcp_flow flow = { peer_address, segment.source_port, segment.destination_port };
    struct tcp_connection *connection = tcp_find(tcp, flow);
    if (connection == NULL) {
        tcp_receive_unknown(tcp, flow, &segment);
    } else if (is_expected(connection, &segment)) {
        note_valid_segment(connection, &segment);
        tcp_take_ack(connection, &segment);
        deliver(connection, segment.payload);
    } else if (tcp_is_opening(connection)) {
        tcp_receive_while_opening(connection, &segment);
    } else if (may_reopen(connection, &segment)) {
        tcp_end(connection, 0);
        tcp_receive_unknown(tcp, flow, &segment);
    } else {
        tcp_receive_synchronized(connection, &segment);
    }
}
