/*
 * What the files of this folder share. Their jobs:
 *
 *   tcp.c         the table of connections, their life and their servicing
 *   handshake.c   active, passive and simultaneous opens
 *   secret.c      initial sequence numbers and SYN cookies
 *   input.c       checking a segment, and taking its data and FIN
 *   reassembly.c  data that arrives early
 *   recovery.c    taking ACKs: round trips, congestion, and what was lost
 *   output.c      what to send, and building it
 *   timeout.c     every deadline
 */
#ifndef DORSAL_TCP_CONNECTION_H
#define DORSAL_TCP_CONNECTION_H

#include "base/clock.h"
#include "base/executor.h"
#include "dataplane/tcp/segment.h"
#include "dataplane/tcp/tcp.h"
#include "dataplane/tcp/timer_wheel.h"

#define TCP_LOCAL_MSS (TCP_SEGMENT_BYTES_MAX - TCP_HEADER_BYTES)
#define TCP_DEFAULT_MSS 536
#define TCP_RECEIVE_WINDOW_BYTES (512U * 1024)
#define TCP_RECEIVE_WINDOW_SCALE 4
#define TCP_INITIAL_WINDOW_SEGMENTS 10

enum tcp_state {
    TCP_STATE_SYN_SENT,
    TCP_STATE_SYN_RECEIVED,
    TCP_STATE_ESTABLISHED,
    TCP_STATE_FIN_WAIT_1,
    TCP_STATE_FIN_WAIT_2,
    TCP_STATE_CLOSE_WAIT,
    TCP_STATE_CLOSING,
    TCP_STATE_LAST_ACK,
    TCP_STATE_TIME_WAIT,
    TCP_STATE_CLOSED, /* Out of the table; the next service frees it. */
};

enum tcp_recovery {
    TCP_RECOVERY_NONE,
    TCP_RECOVERY_FAST,
    TCP_RECOVERY_TIMEOUT,
};

/* The sender waits for one of these at a time. */
enum tcp_send_timer {
    TCP_TIMER_NONE,
    TCP_TIMER_REORDERING,
    TCP_TIMER_TAIL_PROBE,
    TCP_TIMER_RETRANSMIT,
    TCP_TIMER_WINDOW_PROBE,
};

/*
 * The stream's output is the retransmission queue, and starts at unacked:
 *
 *   unacked      resend_next      lost_end            next        unacked + window
 *      | sent again   | lost, not yet  | in flight      | may be sent   |
 *
 * SACKed ranges lie anywhere below next, and are none of these.
 */
struct tcp_sender {
    uint32_t unacked;
    uint32_t next;
    uint32_t window;
    uint32_t window_sequence; /* Of the segment that set the window. */
    uint32_t largest_window;
    uint32_t mss; /* What is left for data beside a timestamp. */
    uint8_t window_scale;
    bool owes_syn;

    uint32_t congestion_window;
    uint32_t slow_start_threshold;
    uint32_t growth_credit_bytes;
    bool is_congestion_limited;
    uint64_t last_sent_ns;

    bool is_timing;
    uint32_t timed_end;
    uint64_t timed_since_ns;
    uint64_t round_trip_ns; /* Smoothed; 0 before the first sample. */
    uint64_t round_trip_variation_ns;
    /*
     * Data was resent that may only have been slow. Until a new sample the backoff
     * stays (RFC 6298) and no tail is probed (RFC 8985), or there might never be one.
     */
    bool doubts_round_trip;

    enum tcp_send_timer timer;
    uint64_t timer_due_ns;
    uint8_t backoff;
    uint8_t unanswered_timeouts;
    bool has_probed; /* Since the last progress. */

    enum tcp_recovery recovery;
    uint32_t duplicate_acks;
    bool must_resend; /* One segment, whatever the congestion window says. */
    bool may_undo;
    bool is_probe_outstanding;
    uint32_t recovery_end; /* Also of an outstanding probe. */
    uint32_t resend_next;
    uint32_t lost_end;
    uint32_t next_at_last_resend;
    uint32_t first_resend_timestamp;
    uint32_t undo_congestion_window;
    uint32_t undo_slow_start_threshold;
};

struct tcp_receiver {
    uint32_t next;
    uint32_t acked;      /* The latest acknowledgment sent. */
    uint32_t window_end; /* Stands still while the stream is paused. */
    uint32_t recent_timestamp;
    uint8_t window_scale;
    bool owes_ack; /* In this turn. */
    bool has_duplicate;
    bool has_early_fin;
    uint64_t ack_due_ns;
    uint64_t last_heard_ns;
    uint64_t next_challenge_ns;
    struct sequence_range duplicate; /* To report in the next ACK (RFC 2883). */
    uint32_t early_fin;
    uint32_t latest_early;
    struct buffer early_bytes; /* From next on, with the gaps left unwritten. */
};

struct tcp_connection {
    struct tcp_flow flow;
    struct tcp_connection *next_in_bucket;
    struct tcp *tcp;
    enum tcp_state state;
    bool uses_timestamps;
    bool uses_sack;
    bool uses_window_scale;
    uint8_t keepalives_sent;
    uint32_t timestamp_offset;
    struct task service_task;
    struct stream stream;
    struct wheel_timer timer;
    uint64_t linger_due_ns; /* When an orphan, or TIME-WAIT, is given up. */
    struct tcp_receiver receiver;
    struct tcp_sender sender;

    struct range_set sacked;
    struct range_set early;
    const struct tcp_listener *listener; /* While it is half open. */
    TAILQ_ENTRY(tcp_connection) time_wait_link;
};

struct tcp_listener {
    uint16_t port;
    struct stream_acceptor acceptor;
    SLIST_ENTRY(tcp_listener) link;
};

struct tcp {
    struct tcp_link *link;
    uint64_t now_ns;
    uint32_t now_ms;
    unsigned bucket_bits;
    uint64_t bucket_multiplier;
    struct task_queue ready;
    struct task_queue blocked;
    struct tcp_options options;
    bool is_ending;

    uint32_t half_open_count;
    uint32_t time_wait_count;
    size_t reassembly_bytes;
    uint64_t last_cookie_ns;
    uint32_t port_draws;
    SLIST_HEAD(, tcp_listener) listeners;
    TAILQ_HEAD(, tcp_connection) time_waiters;
    struct counter counters[TCP_COUNTERS];
    struct timer_wheel wheel;
    struct tcp_connection *buckets[];
};

static inline void tcp_count(struct tcp *tcp, enum tcp_counter counter)
{
    counter_add(&tcp->counters[counter], 1);
}

static inline uint32_t tcp_timestamp(const struct tcp_connection *connection)
{
    return connection->tcp->now_ms + connection->timestamp_offset;
}

static inline bool tcp_is_opening(const struct tcp_connection *connection)
{
    return connection->state <= TCP_STATE_SYN_RECEIVED;
}

static inline uint32_t tcp_flight_bytes(const struct tcp_sender *sender)
{
    return sender->next - sender->unacked;
}

static inline uint32_t tcp_full_window_bytes(const struct tcp_connection *connection)
{
    return connection->uses_window_scale ? TCP_RECEIVE_WINDOW_BYTES : UINT16_MAX;
}

/* Has an ACK leave in this turn, with data if there is any. */
static inline void tcp_owe_ack(struct tcp_connection *connection)
{
    connection->receiver.owes_ack = true;
    stream_request_service(&connection->stream);
}

/* tcp.c */
struct tcp_connection *tcp_find(struct tcp *tcp, struct tcp_flow flow);
const struct tcp_listener *tcp_find_listener(const struct tcp *tcp, uint16_t port);
bool tcp_is_full(const struct tcp *tcp);
struct tcp_connection *tcp_add_connection(struct tcp *tcp, struct tcp_flow flow,
                                          enum tcp_state state, uint32_t initial_sequence);
void tcp_enter_time_wait(struct tcp_connection *connection);
/* Tells the user. The memory stays until the next flush. */
void tcp_end(struct tcp_connection *connection, int error_number);
/* Also tells the peer. */
void tcp_reset(struct tcp_connection *connection, int error_number);

/* handshake.c */
void tcp_receive_unknown(struct tcp *tcp, struct tcp_flow flow, const struct tcp_segment *segment);
void tcp_receive_while_opening(struct tcp_connection *connection, struct tcp_segment *segment);

/* secret.c */
enum tcp_hash_purpose {
    TCP_HASH_SEQUENCE,
    TCP_HASH_TIMESTAMP,
    TCP_HASH_PORT,
    TCP_HASH_BUCKETS,
    TCP_HASH_COOKIE,
};
uint64_t tcp_keyed_hash(const struct tcp *tcp, enum tcp_hash_purpose purpose, struct tcp_flow flow,
                        uint64_t extra);
uint32_t tcp_initial_sequence(const struct tcp *tcp, struct tcp_flow flow);
uint32_t tcp_timestamp_offset(const struct tcp *tcp, struct tcp_flow flow);
uint32_t tcp_make_cookie(struct tcp *tcp, struct tcp_flow flow, const struct tcp_segment *syn);
/* If ack answers a cookie, rebuilds the SYN that the cookie was made for. */
bool tcp_redeem_cookie(const struct tcp *tcp, struct tcp_flow flow, const struct tcp_segment *ack,
                       struct tcp_segment *syn);

/* input.c */
void tcp_receive_synchronized(struct tcp_connection *connection, const struct tcp_segment *segment);
/* Answers a segment that may be forged or stale with an ACK, at a limited rate. */
void tcp_challenge(struct tcp_connection *connection);
void tcp_receive_reset(struct tcp_connection *connection, const struct tcp_segment *segment);

/* reassembly.c */
void tcp_keep_early(struct tcp_connection *connection, uint32_t sequence, struct span payload);
/* After receiver.next has advanced by that many bytes: delivers what now follows on. */
void tcp_deliver_early(struct tcp_connection *connection, size_t advanced_bytes);
void tcp_drop_early(struct tcp_connection *connection);
void tcp_describe_early(const struct tcp_connection *connection, struct tcp_segment *segment);

/* recovery.c */
void tcp_sample_round_trip(struct tcp_connection *connection);
/* The segment's ack is from unacked to next. */
void tcp_take_ack(struct tcp_connection *connection, const struct tcp_segment *segment);
/* What is thought to be in the network (RFC 6675's pipe). */
uint32_t tcp_pipe_bytes(const struct tcp_connection *connection);
void tcp_begin_fast_recovery(struct tcp_connection *connection);
void tcp_probe_tail(struct tcp_connection *connection);
void tcp_recover_from_timeout(struct tcp_connection *connection);

/* output.c */
/* Sends all that is due. False if the link filled up first. */
bool tcp_output(struct tcp_connection *connection);
/* These send one segment at once. False if the link is full. */
bool tcp_send_segment(struct tcp *tcp, struct tcp_flow flow, struct tcp_segment *segment);
bool tcp_send_empty(struct tcp_connection *connection, uint32_t sequence, uint8_t flags);
bool tcp_resend_tail(struct tcp_connection *connection);
void tcp_refuse(struct tcp *tcp, struct tcp_flow flow, const struct tcp_segment *segment);

/* timeout.c */
uint64_t tcp_retransmit_timeout_ns(const struct tcp_sender *sender);
void tcp_start_send_timer(struct tcp_connection *connection, enum tcp_send_timer timer);
/* Picks and starts the timer that suits what is in flight. */
void tcp_restart_send_timer(struct tcp_connection *connection);
void tcp_delay_ack(struct tcp_connection *connection);
void tcp_start_keepalive(struct tcp_connection *connection);
void tcp_restart_linger(struct tcp_connection *connection);
void tcp_timer_expired(struct wheel_timer *timer);

#endif
