/* There is no Nagle delay: a turn's replies are gathered into full segments anyway. */
#include "dataplane/tcp/connection.h"

bool tcp_send_segment(struct tcp *tcp, struct tcp_flow flow, struct tcp_segment *segment)
{
    uint8_t *room = tcp->link->reserve(tcp->link);
    if (room == NULL)
        return false;
    segment->source_port = flow.local_port;
    segment->destination_port = flow.peer_port;
    tcp->link->send(tcp->link, flow.peer_address, tcp_segment_write(room, segment));
    return true;
}

void tcp_refuse(struct tcp *tcp, struct tcp_flow flow, const struct tcp_segment *segment)
{
    if (segment->flags & TCP_RST)
        return;
    struct tcp_segment reset = { .flags = TCP_RST };
    if (segment->flags & TCP_ACK) {
        reset.sequence = segment->ack;
    } else {
        reset.flags |= TCP_ACK;
        reset.ack = tcp_segment_end(segment);
    }
    if (tcp_send_segment(tcp, flow, &reset))
        tcp_count(tcp, TCP_COUNT_RESETS_SENT);
}

static uint32_t window_end_to_offer(const struct tcp_connection *connection)
{
    return connection->stream.is_paused || connection->stream.needs_redelivery
               ? connection->receiver.window_end
               : connection->receiver.next + tcp_full_window_bytes(connection);
}

/* Fills in what every segment of the connection says about the other direction. */
static void prepare(const struct tcp_connection *connection, struct tcp_segment *segment)
{
    const struct tcp_receiver *receiver = &connection->receiver;
    *segment = (struct tcp_segment){
        .flags = TCP_ACK,
        .ack = receiver->next,
        .window = (uint16_t)((window_end_to_offer(connection) - receiver->next) >>
                             receiver->window_scale),
        .has_timestamp = connection->uses_timestamps,
        .timestamp = tcp_timestamp(connection),
        .echoed_timestamp = receiver->recent_timestamp,
    };
    if ((buffer_length(&receiver->early_bytes) > 0 || receiver->has_duplicate) &&
        connection->uses_sack)
        tcp_describe_early(connection, segment);
}

static bool transmit(struct tcp_connection *connection, struct tcp_segment *segment)
{
    struct tcp_receiver *receiver = &connection->receiver;
    if (!tcp_send_segment(connection->tcp, connection->flow, segment))
        return false;
    receiver->acked = receiver->next;
    receiver->window_end = window_end_to_offer(connection);
    receiver->owes_ack = false;
    receiver->has_duplicate = false;
    receiver->ack_due_ns = TIMER_NEVER;
    return true;
}

bool tcp_send_empty(struct tcp_connection *connection, uint32_t sequence, uint8_t flags)
{
    struct tcp_segment segment;
    prepare(connection, &segment);
    segment.sequence = sequence;
    segment.flags |= flags;
    return transmit(connection, &segment);
}

static bool send_syn(struct tcp_connection *connection)
{
    struct tcp_segment syn;
    prepare(connection, &syn);
    syn.sequence = connection->sender.unacked;
    syn.flags = connection->state == TCP_STATE_SYN_SENT ? TCP_SYN : TCP_SYN | TCP_ACK;
    syn.window = UINT16_MAX;
    syn.mss = TCP_LOCAL_MSS;
    syn.permits_sack = connection->uses_sack;
    syn.has_window_scale = connection->uses_window_scale;
    syn.window_scale = TCP_RECEIVE_WINDOW_SCALE;
    connection->sender.owes_syn = !transmit(connection, &syn);
    return !connection->sender.owes_syn;
}

/*
 * Sends one segment from the front of a range of the output, in which the number
 * after the last byte stands for the FIN. Returns how much of the range went.
 */
static uint32_t send_range(struct tcp_connection *connection, uint32_t sequence, uint32_t length)
{
    const struct tcp_sender *sender = &connection->sender;
    const struct span rest =
        span_after(buffer_span(&connection->stream.output), sequence - sender->unacked);
    struct tcp_segment segment;
    prepare(connection, &segment);
    const uint32_t room = sender->mss - tcp_sack_option_bytes(segment.sack_count);
    segment.sequence = sequence;
    segment.payload = span_of(rest.ptr, MIN(rest.len, MIN(length, room)));
    if (segment.payload.len == rest.len)
        segment.flags |= length > rest.len ? TCP_PSH | TCP_FIN : TCP_PSH;
    return transmit(connection, &segment) ? tcp_segment_end(&segment) - sequence : 0;
}

static uint32_t resend(struct tcp_connection *connection, uint32_t sequence, uint32_t length)
{
    const uint32_t sent = send_range(connection, sequence, length);
    if (sent > 0) {
        tcp_count(connection->tcp, TCP_COUNT_RETRANSMITS);
        /* The ACK would not say which copy it answers (Karn). */
        connection->sender.is_timing = false;
    }
    return sent;
}

bool tcp_resend_tail(struct tcp_connection *connection)
{
    const struct tcp_sender *sender = &connection->sender;
    const uint32_t length = MIN(tcp_flight_bytes(sender), sender->mss);
    return resend(connection, sender->next - length, length) > 0;
}

static bool resend_lost(struct tcp_connection *connection)
{
    struct tcp_sender *sender = &connection->sender;
    for (;; sender->must_resend = false) {
        const struct sequence_range gap = range_set_first_gap(
            &connection->sacked, (struct sequence_range){ sender->resend_next, sender->lost_end });
        const uint32_t length = gap.end - gap.start;
        if (length == 0)
            return true;
        if (!sender->must_resend &&
            tcp_pipe_bytes(connection) + MIN(length, sender->mss) > sender->congestion_window) {
            sender->is_congestion_limited = true;
            return true;
        }
        const uint32_t sent = resend(connection, gap.start, length);
        if (sent == 0)
            return false;
        sender->resend_next = gap.start + sent;
        sender->next_at_last_resend = sender->next;
    }
}

static void note_new_data_sent(struct tcp_connection *connection, uint32_t length)
{
    struct tcp_sender *sender = &connection->sender;
    sender->next += length;
    sender->last_sent_ns = connection->tcp->now_ns;
    if (!sender->is_timing) {
        sender->is_timing = true;
        sender->timed_end = sender->next;
        sender->timed_since_ns = connection->tcp->now_ns;
    }
    if (tcp_flight_bytes(sender) > stream_unsent_bytes(&connection->stream))
        connection->state =
            connection->state == TCP_STATE_ESTABLISHED ? TCP_STATE_FIN_WAIT_1 : TCP_STATE_LAST_ACK;
}

/* What has never been sent, counting a FIN that is due. */
static size_t unsent_length(const struct tcp_connection *connection)
{
    if (connection->state != TCP_STATE_ESTABLISHED && connection->state != TCP_STATE_CLOSE_WAIT)
        return 0;
    return stream_unsent_bytes(&connection->stream) - tcp_flight_bytes(&connection->sender) +
           (connection->stream.ending == STREAM_CLOSING);
}

/* What the network bore before a silence says little about it now (RFC 5681, section 4.1). */
static void restart_after_idle(struct tcp_connection *connection)
{
    struct tcp_sender *sender = &connection->sender;
    const uint32_t initial_window = TCP_INITIAL_WINDOW_SEGMENTS * sender->mss;
    if (sender->congestion_window > initial_window &&
        connection->tcp->now_ns - sender->last_sent_ns > tcp_retransmit_timeout_ns(sender))
        sender->congestion_window = initial_window;
}

static bool send_new(struct tcp_connection *connection)
{
    struct tcp_sender *sender = &connection->sender;
    for (size_t unsent; (unsent = unsent_length(connection)) > 0;) {
        const uint32_t flight = tcp_flight_bytes(sender);
        const uint32_t allowed = sender->window - MIN(sender->window, flight);
        const uint32_t wanted = (uint32_t)MIN(unsent, sender->mss);
        /* A sliver of window is not worth a segment while an ACK may yet widen it. */
        if (allowed == 0 || (allowed < wanted && flight > 0)) {
            sender->is_congestion_limited = false;
            if (sender->timer == TCP_TIMER_NONE && flight == 0)
                tcp_start_send_timer(connection, TCP_TIMER_WINDOW_PROBE);
            return true;
        }
        if (flight == 0)
            restart_after_idle(connection);
        sender->is_congestion_limited =
            flight > 0 && tcp_pipe_bytes(connection) + wanted > sender->congestion_window;
        if (sender->is_congestion_limited)
            return true;
        const uint32_t sent = send_range(connection, sender->next, (uint32_t)MIN(unsent, allowed));
        if (sent == 0)
            return false;
        note_new_data_sent(connection, sent);
    }
    return true;
}

static bool send_data(struct tcp_connection *connection)
{
    struct tcp_sender *sender = &connection->sender;
    const bool was_idle = tcp_flight_bytes(sender) == 0;
    const bool has_room =
        (sender->recovery == TCP_RECOVERY_NONE || resend_lost(connection)) && send_new(connection);
    if (was_idle && tcp_flight_bytes(sender) > 0) {
        if (sender->timer == TCP_TIMER_WINDOW_PROBE)
            sender->backoff = 0;
        sender->unanswered_timeouts = 0;
        tcp_restart_send_timer(connection);
    }
    return has_room;
}

static bool acknowledge(struct tcp_connection *connection)
{
    const struct tcp_receiver *receiver = &connection->receiver;
    const uint32_t unacked_bytes = receiver->next - receiver->acked;
    const uint32_t opening_bytes = window_end_to_offer(connection) - receiver->window_end;
    if (receiver->owes_ack || unacked_bytes > connection->sender.mss ||
        opening_bytes >= tcp_full_window_bytes(connection) / 2)
        return tcp_send_empty(connection, connection->sender.next, 0);
    if (unacked_bytes > 0)
        tcp_delay_ack(connection);
    return true;
}

bool tcp_output(struct tcp_connection *connection)
{
    if (!tcp_is_opening(connection))
        return send_data(connection) && acknowledge(connection);
    if (connection->sender.owes_syn)
        return send_syn(connection);
    return !connection->receiver.owes_ack || tcp_send_empty(connection, connection->sender.next, 0);
}
