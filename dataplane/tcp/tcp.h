/*
 * One core's TCP, for one local address. It does no I/O and reads no clock:
 * segments and the time go in, segments come out through a link, and bytes come
 * and go through streams. Everything here is for one thread, whose turn is
 *
 *   tcp_advance, then tcp_receive for each segment, then tcp_flush.
 *
 * Nearly all sending waits for the flush, so an ACK rides on the turn's reply.
 */
#ifndef DORSAL_TCP_H
#define DORSAL_TCP_H

#include "base/counter.h"
#include "dataplane/transport.h"

#define TCP_SEGMENT_BYTES_MAX 1480 /* What IPv4 leaves of Ethernet's 1,500. */
#define TCP_SECRET_BYTES 16

struct tcp;

struct tcp_flow {
    uint32_t peer_address;
    uint16_t peer_port;
    uint16_t local_port;
};

/* The layer below, which also fills in and verifies checksums. */
struct tcp_link {
    /* Room for TCP_SEGMENT_BYTES_MAX. NULL if the link is full for this turn. */
    uint8_t *(*reserve)(struct tcp_link *link);
    /* Sends what was written to that room. */
    void (*send)(struct tcp_link *link, uint32_t peer_address, size_t bytes);
    /* Whether the flow's segments would be brought to this core. */
    bool (*owns_flow)(struct tcp_link *link, struct tcp_flow flow);
};

struct tcp_limits {
    uint32_t connections;    /* Beyond these a SYN is dropped. TIME-WAIT does not count. */
    uint32_t half_open;      /* Beyond these a SYN is answered with a cookie. */
    uint32_t time_wait;      /* Beyond these the oldest is forgotten. */
    size_t reassembly_bytes; /* Beyond these, over all connections, early data is dropped. */
};

#define TCP_DEFAULT_LIMITS                      \
    ((struct tcp_limits){ .connections = 65536, \
                          .half_open = 1024,    \
                          .time_wait = 8192,    \
                          .reassembly_bytes = 32 * MIB })

struct tcp_options {
    struct loop *loop; /* Only to tell the streams' users. */
    struct tcp_limits limits;
    uint8_t secret[TCP_SECRET_BYTES]; /* Random: sequence numbers and cookies come from it. */
};

enum tcp_counter {
    TCP_COUNT_CONNECTIONS, /* Now; all others are totals. */
    TCP_COUNT_ACCEPTED,
    TCP_COUNT_SYNS_DROPPED,
    TCP_COUNT_COOKIES_SENT,
    TCP_COUNT_COOKIES_ACCEPTED,
    TCP_COUNT_MALFORMED,
    TCP_COUNT_OUT_OF_ORDER,
    TCP_COUNT_REASSEMBLY_DROPS,
    TCP_COUNT_RETRANSMITS,
    TCP_COUNT_FAST_RECOVERIES,
    TCP_COUNT_TAIL_PROBES,
    TCP_COUNT_TIMEOUTS,
    TCP_COUNT_CHALLENGE_ACKS,
    TCP_COUNT_RESETS_SENT,
    TCP_COUNT_RESETS_RECEIVED,
    TCP_COUNTERS,
};

extern const char *const TCP_COUNTER_NAMES[TCP_COUNTERS];

struct tcp *tcp_create(struct tcp_link *link, const struct tcp_options *options, uint64_t now_ns);

/* Resets every connection as far as the link has room, and reports each as closed. */
void tcp_destroy(struct tcp *tcp);

/* False if the port has a listener already. */
bool tcp_listen(struct tcp *tcp, uint16_t port, struct stream_acceptor acceptor);

/* As a transport's connect. */
struct stream *tcp_connect(struct tcp *tcp, struct endpoint peer,
                           const struct stream_handler *handler, void *context,
                           struct error *error);

/* Sets the time, which never goes back, and runs the timers that are due. */
void tcp_advance(struct tcp *tcp, uint64_t now_ns);

/* bytes is a segment with a correct checksum. It is not needed after the call. */
void tcp_receive(struct tcp *tcp, uint32_t peer_address, struct span bytes);

/* A router could not forward the flow's segment at sequence, and takes only segment_bytes. */
void tcp_limit_path(struct tcp *tcp, struct tcp_flow flow, uint32_t sequence,
                    uint32_t segment_bytes);

/* Services the streams that asked for it. True if a full link has left some for the next turn. */
bool tcp_flush(struct tcp *tcp);

/* Any thread. */
uint64_t tcp_read_counter(const struct tcp *tcp, enum tcp_counter counter);

#endif
