/*
 * Congestion control is Reno with byte counting (RFC 5681, RFC 3465). Recovery
 * follows RFC 6675, or NewReno for a peer without SACK, and takes three ideas
 * from RFC 8985: a gap that outlasts a short wait is a loss, however little came
 * after it; a retransmission that later data overtakes is lost too; and silence
 * is probed before the retransmission timer runs out.
 */
#include "dataplane/tcp/connection.h"

#define DUPLICATE_THRESHOLD 3
#define CONGESTION_WINDOW_MAX (64U * 1024 * 1024)

/* RFC 6298 */
void tcp_sample_round_trip(struct tcp_connection *connection)
{
    struct tcp_sender *sender = &connection->sender;
    const uint64_t sample_ns = MAX(connection->tcp->now_ns - sender->timed_since_ns, NS_PER_US);
    sender->is_timing = false;
    sender->doubts_round_trip = false;
    if (sender->round_trip_ns == 0) {
        sender->round_trip_ns = sample_ns;
        sender->round_trip_variation_ns = sample_ns / 2;
        return;
    }
    const uint64_t deviation_ns =
        MAX(sample_ns, sender->round_trip_ns) - MIN(sample_ns, sender->round_trip_ns);
    sender->round_trip_variation_ns = (3 * sender->round_trip_variation_ns + deviation_ns) / 4;
    sender->round_trip_ns = (7 * sender->round_trip_ns + sample_ns) / 8;
}

/* A window that was not filled has not been put to the test, so it does not grow (RFC 7661). */
static void grow_congestion_window(struct tcp_sender *sender, uint32_t acked_bytes)
{
    if (!sender->is_congestion_limited || sender->congestion_window >= CONGESTION_WINDOW_MAX)
        return;
    if (sender->congestion_window < sender->slow_start_threshold) {
        sender->congestion_window =
            MIN(sender->congestion_window + acked_bytes, sender->slow_start_threshold);
        return;
    }
    sender->growth_credit_bytes += acked_bytes;
    if (sender->growth_credit_bytes >= sender->congestion_window) {
        sender->growth_credit_bytes -= sender->congestion_window;
        sender->congestion_window += sender->mss;
    }
}

static void halve_congestion_window(struct tcp_sender *sender)
{
    sender->slow_start_threshold = MAX(sender->congestion_window / 2, 2 * sender->mss);
    sender->congestion_window = sender->slow_start_threshold;
    sender->growth_credit_bytes = 0;
}

uint32_t tcp_pipe_bytes(const struct tcp_connection *connection)
{
    const struct tcp_sender *sender = &connection->sender;
    uint64_t gone_bytes = connection->uses_sack ? connection->sacked.bytes
                                                : (uint64_t)sender->duplicate_acks * sender->mss;
    if (sender->recovery != TCP_RECOVERY_NONE)
        gone_bytes += range_set_gap_bytes(
            &connection->sacked, (struct sequence_range){ sender->resend_next, sender->lost_end });
    return tcp_flight_bytes(sender) - (uint32_t)MIN(gone_bytes, tcp_flight_bytes(sender));
}

static uint32_t highest_sacked(const struct tcp_connection *connection)
{
    const struct range_set *sacked = &connection->sacked;
    return sacked->count == 0 ? connection->sender.unacked : sacked->ranges[sacked->count - 1].end;
}

/* Starts over from the first gap, with all that is not SACKed before lost_end taken for lost. */
static void begin_recovery(struct tcp_connection *connection, enum tcp_recovery recovery,
                           uint32_t lost_end)
{
    struct tcp_sender *sender = &connection->sender;
    if (sender->recovery == TCP_RECOVERY_NONE) {
        sender->may_undo = connection->uses_timestamps;
        sender->undo_congestion_window = sender->congestion_window;
        sender->undo_slow_start_threshold = sender->slow_start_threshold;
        if (!sender->is_probe_outstanding)
            sender->first_resend_timestamp = tcp_timestamp(connection);
    }
    sender->recovery = recovery;
    sender->recovery_end = sender->next;
    sender->next_at_last_resend = sender->next;
    sender->resend_next = sender->unacked;
    sender->lost_end = lost_end;
    sender->must_resend = true;
    sender->is_probe_outstanding = false;
    stream_request_service(&connection->stream);
}

static uint32_t first_segment_end(const struct tcp_sender *sender)
{
    return sender->unacked + MIN(sender->mss, tcp_flight_bytes(sender));
}

void tcp_begin_fast_recovery(struct tcp_connection *connection)
{
    tcp_count(connection->tcp, TCP_COUNT_FAST_RECOVERIES);
    begin_recovery(connection, TCP_RECOVERY_FAST,
                   connection->sacked.count > 0 ? highest_sacked(connection)
                                                : first_segment_end(&connection->sender));
    halve_congestion_window(&connection->sender);
}

void tcp_probe_tail(struct tcp_connection *connection)
{
    struct tcp_sender *sender = &connection->sender;
    tcp_count(connection->tcp, TCP_COUNT_TAIL_PROBES);
    sender->has_probed = true;
    if (sender->recovery != TCP_RECOVERY_NONE) {
        begin_recovery(connection, TCP_RECOVERY_FAST, sender->next);
        halve_congestion_window(sender);
    } else if (tcp_resend_tail(connection)) {
        sender->is_probe_outstanding = true;
        sender->recovery_end = sender->next;
        sender->first_resend_timestamp = tcp_timestamp(connection);
    }
}

void tcp_recover_from_timeout(struct tcp_connection *connection)
{
    struct tcp_sender *sender = &connection->sender;
    const bool is_repeated = sender->recovery == TCP_RECOVERY_TIMEOUT;
    /* The peer is allowed to have discarded what it SACKed. */
    connection->sacked = (struct range_set){ 0 };
    sender->duplicate_acks = 0;
    begin_recovery(connection, TCP_RECOVERY_TIMEOUT, sender->next);
    if (!is_repeated)
        halve_congestion_window(sender);
    sender->congestion_window = sender->mss;
}

void tcp_limit_path(struct tcp *tcp, struct tcp_flow flow, uint32_t sequence,
                    uint32_t segment_bytes)
{
    struct tcp_connection *connection = tcp_find(tcp, flow);
    if (connection == NULL || tcp_is_opening(connection))
        return;
    struct tcp_sender *sender = &connection->sender;
    const uint32_t mss = MAX(segment_bytes, TCP_HEADER_BYTES + TCP_DEFAULT_MSS) - TCP_HEADER_BYTES -
                         (connection->uses_timestamps ? TCP_TIMESTAMP_BYTES : 0);
    /* Only a router on the path knows what is in flight (RFC 5927). */
    if (sequence - sender->unacked >= tcp_flight_bytes(sender) || mss >= sender->mss)
        return;
    sender->mss = mss;
    begin_recovery(connection, TCP_RECOVERY_TIMEOUT, sender->next);
}

/* True if the segment tells of data that was not known to have arrived. */
static bool take_sacks(struct tcp_connection *connection, const struct tcp_segment *segment)
{
    const struct tcp_sender *sender = &connection->sender;
    range_set_drop_before(&connection->sacked, sender->unacked);
    const uint32_t known_bytes = connection->sacked.bytes;
    for (size_t i = 0; connection->uses_sack && i < segment->sack_count; i++) {
        const uint32_t start = segment->sacks[i].start - sender->unacked;
        const uint32_t end = segment->sacks[i].end - sender->unacked;
        if (start > 0 && start < end && end <= tcp_flight_bytes(sender))
            range_set_add(&connection->sacked, segment->sacks[i]);
    }
    return connection->sacked.bytes > known_bytes;
}

/* Whether the ACK shows that the first transmission did arrive (RFC 3522, RFC 3708). */
static bool was_resent_in_vain(const struct tcp_connection *connection,
                               const struct tcp_segment *segment)
{
    return connection->uses_timestamps && segment->has_timestamp &&
           sequence_before(segment->echoed_timestamp, connection->sender.first_resend_timestamp);
}

static void settle_probe(struct tcp_connection *connection, const struct tcp_segment *segment)
{
    const bool reports_duplicate =
        segment->sack_count > 0 && sequence_before(segment->sacks[0].start, segment->ack);
    connection->sender.is_probe_outstanding = false;
    if (!reports_duplicate && !was_resent_in_vain(connection, segment))
        halve_congestion_window(&connection->sender);
}

static void advance_recovery(struct tcp_connection *connection, const struct tcp_segment *segment)
{
    struct tcp_sender *sender = &connection->sender;
    const bool undoes = sender->may_undo && was_resent_in_vain(connection, segment);
    sender->may_undo = false;
    sender->resend_next = sequence_max(sender->resend_next, sender->unacked);
    sender->lost_end = sequence_max(sender->lost_end, sender->unacked);
    if (undoes) {
        sender->congestion_window = sender->undo_congestion_window;
        sender->slow_start_threshold = sender->undo_slow_start_threshold;
        sender->recovery = TCP_RECOVERY_NONE;
    } else if (sequence_before(sender->unacked, sender->recovery_end)) {
        /* Without SACK, a partial ACK is the only sign of the next loss (RFC 6582). */
        if (!connection->uses_sack && sender->recovery == TCP_RECOVERY_FAST) {
            sender->lost_end = sequence_max(sender->lost_end, first_segment_end(sender));
            sender->must_resend = true;
        }
    } else if (sender->lost_end != sender->unacked) {
        /* Data that was sent during the recovery has been lost as well. */
        sender->recovery = TCP_RECOVERY_FAST;
        sender->recovery_end = sender->next;
        halve_congestion_window(sender);
    } else {
        sender->recovery = TCP_RECOVERY_NONE;
    }
}

static void detect_loss(struct tcp_connection *connection)
{
    struct tcp_sender *sender = &connection->sender;
    const uint32_t highest = highest_sacked(connection);
    if (sender->recovery == TCP_RECOVERY_NONE) {
        if (sender->duplicate_acks >= DUPLICATE_THRESHOLD ||
            connection->sacked.bytes > (DUPLICATE_THRESHOLD - 1) * sender->mss)
            tcp_begin_fast_recovery(connection);
    } else if (connection->sacked.count > 0 && sender->resend_next != sender->unacked &&
               sequence_before(sender->next_at_last_resend, highest)) {
        tcp_begin_fast_recovery(connection);
    } else {
        sender->lost_end = sequence_max(sender->lost_end, highest);
    }
}

/* All that an ACK means beyond plain progress. True if it SACKs something new. */
static bool review_losses(struct tcp_connection *connection, const struct tcp_segment *segment,
                          bool has_advanced, bool looks_duplicate)
{
    struct tcp_sender *sender = &connection->sender;
    const bool has_news = take_sacks(connection, segment);
    if (has_advanced) {
        sender->duplicate_acks = 0;
        if (sender->recovery != TCP_RECOVERY_NONE)
            advance_recovery(connection, segment);
        else if (sender->is_probe_outstanding &&
                 !sequence_before(sender->unacked, sender->recovery_end))
            settle_probe(connection, segment);
    } else if (connection->uses_sack
                   ? has_news
                   : looks_duplicate && sender->recovery != TCP_RECOVERY_TIMEOUT) {
        sender->duplicate_acks++;
    }
    detect_loss(connection);
    stream_request_service(&connection->stream);
    return has_news;
}

/* True if the window has changed. An overtaken segment's window is out of date. */
static bool take_window(struct tcp_sender *sender, const struct tcp_segment *segment)
{
    const uint32_t window = (uint32_t)segment->window << sender->window_scale;
    if (segment->ack == sender->unacked &&
        (sequence_before(segment->sequence, sender->window_sequence) ||
         (segment->sequence == sender->window_sequence && window != 0 && window < sender->window)))
        return false;
    const bool has_changed = window != sender->window;
    sender->window = window;
    sender->window_sequence = segment->sequence;
    sender->largest_window = MAX(sender->largest_window, window);
    return has_changed;
}

static void take_progress(struct tcp_connection *connection, const struct tcp_segment *segment)
{
    struct tcp_sender *sender = &connection->sender;
    const uint32_t acked_bytes = segment->ack - sender->unacked;
    sender->unacked = segment->ack;
    sender->unanswered_timeouts = 0;
    if (sender->is_timing && !sequence_before(sender->unacked, sender->timed_end))
        tcp_sample_round_trip(connection);
    else if (sender->recovery == TCP_RECOVERY_TIMEOUT || sender->is_probe_outstanding)
        sender->doubts_round_trip =
            !connection->uses_timestamps || was_resent_in_vain(connection, segment);
    if (!sender->doubts_round_trip)
        sender->backoff = 0;
    if (sender->recovery != TCP_RECOVERY_FAST)
        grow_congestion_window(sender, acked_bytes);
    if (connection->linger_due_ns != TIMER_NEVER)
        tcp_restart_linger(connection);
}

void tcp_take_ack(struct tcp_connection *connection, const struct tcp_segment *segment)
{
    struct tcp_sender *sender = &connection->sender;
    struct stream *stream = &connection->stream;
    const uint32_t acked_bytes = segment->ack - sender->unacked;
    const bool has_new_window = take_window(sender, segment);
    const bool looks_duplicate = acked_bytes == 0 && !has_new_window &&
                                 tcp_segment_end(segment) == segment->sequence &&
                                 tcp_flight_bytes(sender) > 0;
    /* A peer that keeps its window shut, and says so, is alive. */
    if (sender->window == 0)
        sender->unanswered_timeouts = 0;

    bool has_progressed = acked_bytes > 0;
    if (has_progressed)
        take_progress(connection, segment);
    if (looks_duplicate || segment->sack_count > 0 || sender->duplicate_acks > 0 ||
        sender->recovery != TCP_RECOVERY_NONE || sender->is_probe_outstanding ||
        connection->sacked.count > 0)
        has_progressed |= review_losses(connection, segment, acked_bytes > 0, looks_duplicate);
    if (has_progressed) {
        sender->has_probed = false;
        tcp_restart_send_timer(connection);
    }

    /* A FIN takes a sequence number, but no room in the output. */
    if (acked_bytes > 0 && stream_unsent_bytes(stream) > 0)
        stream_mark_sent(stream, MIN(acked_bytes, stream_unsent_bytes(stream)));
    if (stream_unsent_bytes(stream) > tcp_flight_bytes(sender) || stream->ending != STREAM_OPEN)
        stream_request_service(stream);
}
