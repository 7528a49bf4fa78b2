/* A connection has four deadlines and one timer, which fires no later than the first of them. */
#include <errno.h>

#include "dataplane/tcp/connection.h"

#define RETRANSMIT_INITIAL_NS (250 * NS_PER_MS)
#define RETRANSMIT_MARGIN_MIN_NS (200 * NS_PER_MS)
#define RETRANSMIT_MAX_NS (60 * NS_PER_SECOND)
#define BACKOFF_MAX 10
#define HANDSHAKE_RETRIES_MAX 6 /* 32 s in all */
#define RETRIES_MAX 9           /* Over the 100 s of RFC 1122. */

#define ACK_DELAY_NS (2 * NS_PER_MS)
#define PEER_ACK_DELAY_NS (50 * NS_PER_MS) /* Linux waits for 40 ms. */
#define TAIL_PROBE_MARGIN_NS (2 * NS_PER_MS)

#define KEEPALIVE_IDLE_NS (60 * NS_PER_SECOND)
#define KEEPALIVE_INTERVAL_NS (10 * NS_PER_SECOND)
#define KEEPALIVES_MAX 6
#define LINGER_NS (60 * NS_PER_SECOND) /* In TIME-WAIT, or as an orphan that makes no progress. */

static uint64_t wake_after(struct tcp_connection *connection, uint64_t delay_ns)
{
    const uint64_t due_ns = connection->tcp->now_ns + delay_ns;
    timer_wheel_set(&connection->tcp->wheel, &connection->timer, due_ns);
    return due_ns;
}

uint64_t tcp_retransmit_timeout_ns(const struct tcp_sender *sender)
{
    const uint64_t timeout_ns =
        sender->round_trip_ns == 0
            ? RETRANSMIT_INITIAL_NS
            : sender->round_trip_ns +
                  MAX(4 * sender->round_trip_variation_ns, RETRANSMIT_MARGIN_MIN_NS);
    return MIN(timeout_ns << sender->backoff, RETRANSMIT_MAX_NS);
}

static uint64_t send_timer_delay_ns(const struct tcp_sender *sender)
{
    if (sender->timer == TCP_TIMER_REORDERING)
        return sender->round_trip_ns / 4;
    if (sender->timer != TCP_TIMER_TAIL_PROBE)
        return tcp_retransmit_timeout_ns(sender);
    const bool may_be_delayed =
        sender->recovery == TCP_RECOVERY_NONE && tcp_flight_bytes(sender) <= sender->mss;
    return MIN(2 * sender->round_trip_ns +
                   (may_be_delayed ? PEER_ACK_DELAY_NS : TAIL_PROBE_MARGIN_NS),
               tcp_retransmit_timeout_ns(sender));
}

void tcp_start_send_timer(struct tcp_connection *connection, enum tcp_send_timer timer)
{
    struct tcp_sender *sender = &connection->sender;
    sender->timer = timer;
    sender->timer_due_ns = wake_after(connection, send_timer_delay_ns(sender));
}

void tcp_restart_send_timer(struct tcp_connection *connection)
{
    struct tcp_sender *sender = &connection->sender;
    if (tcp_flight_bytes(sender) == 0) {
        sender->timer = TCP_TIMER_NONE;
        sender->timer_due_ns = TIMER_NEVER;
    } else if (sender->recovery == TCP_RECOVERY_NONE && connection->sacked.count > 0) {
        tcp_start_send_timer(connection, TCP_TIMER_REORDERING);
    } else if (connection->uses_sack && !sender->has_probed && sender->round_trip_ns != 0 &&
               !sender->doubts_round_trip && sender->recovery != TCP_RECOVERY_TIMEOUT) {
        tcp_start_send_timer(connection, TCP_TIMER_TAIL_PROBE);
    } else {
        tcp_start_send_timer(connection, TCP_TIMER_RETRANSMIT);
    }
}

void tcp_delay_ack(struct tcp_connection *connection)
{
    if (connection->receiver.ack_due_ns == TIMER_NEVER)
        connection->receiver.ack_due_ns = wake_after(connection, ACK_DELAY_NS);
}

void tcp_start_keepalive(struct tcp_connection *connection)
{
    wake_after(connection, KEEPALIVE_IDLE_NS);
}

void tcp_restart_linger(struct tcp_connection *connection)
{
    connection->linger_due_ns = wake_after(connection, LINGER_NS);
}

/* A segment from before the window takes no room, and the peer must answer it. */
static void send_probe(struct tcp_connection *connection)
{
    tcp_send_empty(connection, connection->sender.unacked - 1, 0);
}

static void time_out(struct tcp_connection *connection)
{
    struct tcp_sender *sender = &connection->sender;
    const unsigned retries_max = tcp_is_opening(connection) ? HANDSHAKE_RETRIES_MAX : RETRIES_MAX;
    if (sender->unanswered_timeouts++ == retries_max) {
        tcp_reset(connection, ETIMEDOUT);
        return;
    }
    sender->backoff = (uint8_t)MIN(sender->backoff + 1, BACKOFF_MAX);
    tcp_start_send_timer(connection, sender->timer);
    if (sender->timer == TCP_TIMER_WINDOW_PROBE) {
        send_probe(connection);
        return;
    }
    tcp_count(connection->tcp, TCP_COUNT_TIMEOUTS);
    if (tcp_is_opening(connection)) {
        sender->is_timing = false;
        sender->owes_syn = true;
        stream_request_service(&connection->stream);
    } else {
        tcp_recover_from_timeout(connection);
    }
}

static void expire_send_timer(struct tcp_connection *connection)
{
    if (connection->sender.timer == TCP_TIMER_REORDERING) {
        tcp_begin_fast_recovery(connection);
        tcp_restart_send_timer(connection);
    } else if (connection->sender.timer == TCP_TIMER_TAIL_PROBE) {
        tcp_probe_tail(connection);
        tcp_restart_send_timer(connection);
    } else {
        time_out(connection);
    }
}

/* While the sender has a timer running, that is what finds a dead peer. */
static uint64_t keepalive_due_ns(const struct tcp_connection *connection)
{
    if (connection->linger_due_ns != TIMER_NEVER)
        return TIMER_NEVER;
    if (connection->sender.timer != TCP_TIMER_NONE)
        return connection->tcp->now_ns + KEEPALIVE_IDLE_NS;
    return connection->receiver.last_heard_ns + KEEPALIVE_IDLE_NS +
           connection->keepalives_sent * KEEPALIVE_INTERVAL_NS;
}

static void keep_alive(struct tcp_connection *connection)
{
    if (connection->keepalives_sent++ == KEEPALIVES_MAX)
        tcp_reset(connection, ETIMEDOUT);
    else
        send_probe(connection);
}

void tcp_timer_expired(struct wheel_timer *timer)
{
    struct tcp_connection *connection = CONTAINER_OF(timer, struct tcp_connection, timer);
    struct tcp *tcp = connection->tcp;
    if (connection->receiver.ack_due_ns <= tcp->now_ns) {
        connection->receiver.ack_due_ns = TIMER_NEVER;
        tcp_owe_ack(connection);
    }
    if (connection->linger_due_ns <= tcp->now_ns)
        tcp_reset(connection, ETIMEDOUT);
    else if (connection->sender.timer_due_ns <= tcp->now_ns)
        expire_send_timer(connection);
    else if (keepalive_due_ns(connection) <= tcp->now_ns)
        keep_alive(connection);
    if (connection->state == TCP_STATE_CLOSED)
        return;

    const uint64_t soon_ns = MIN(connection->receiver.ack_due_ns, connection->sender.timer_due_ns);
    const uint64_t late_ns = MIN(connection->linger_due_ns, keepalive_due_ns(connection));
    timer_wheel_set(&tcp->wheel, timer, MIN(soon_ns, late_ns));
}
