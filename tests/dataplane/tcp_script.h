/*
 * Plays the peer, the link, the clock and the user of one TCP, for scripted tests.
 *
 * Sequence numbers here count from each side's first byte of data, so a SYN is at
 * -1. The peer's real ones wrap after 100 bytes. The peer's segments carry a
 * timestamp if its SYN did, and one that is left 0 is filled in.
 */
#ifndef DORSAL_TEST_TCP_SCRIPT_H
#define DORSAL_TEST_TCP_SCRIPT_H

#include <errno.h>

#include "dataplane/tcp/segment.h"
#include "dataplane/tcp/tcp.h"
#include "tests/support/unit.h"

#define SCRIPT_TEST(name) cmocka_unit_test_setup_teardown(name, script_start, script_end)

#define SYN_SEQUENCE UINT32_MAX
#define PEER_ADDRESS 0xc0000202
#define LISTEN_PORT 80
#define MSS 1000 /* Beside a timestamp, after FULL_SYN. */
#define STILL_OPEN (-1)

#define FULL_SYN                                             \
    ((struct tcp_segment){ .flags = TCP_SYN,                 \
                           .sequence = SYN_SEQUENCE,         \
                           .mss = MSS + TCP_TIMESTAMP_BYTES, \
                           .has_timestamp = true,            \
                           .permits_sack = true,             \
                           .has_window_scale = true,         \
                           .window_scale = 2 })
#define PLAIN_SYN ((struct tcp_segment){ .flags = TCP_SYN, .sequence = SYN_SEQUENCE, .mss = MSS })

struct script {
    struct tcp *tcp;
    uint16_t peer_port;
    uint16_t local_port;
    uint16_t peer_window; /* As on the wire. */
    size_t link_room;     /* How many more segments the link takes. */

    struct stream *stream; /* The latest that was accepted or connected. */
    unsigned accepted_count;
    size_t received_bytes; /* Each has been checked against script_bytes. */
    bool echoes;
    int close_error;
};

extern struct script script;

int script_start(void **state);
int script_end(void **state);
void script_restart(struct tcp_limits limits);

/* Both sides' streams consist of these bytes. */
struct span script_bytes(uint32_t sequence, size_t length);

/* One turn in which the segment arrives. */
void arrive(struct tcp_segment segment);
/* The same, but the turn goes on. */
void arrive_in_burst(struct tcp_segment segment);
void arrive_data(uint32_t sequence, size_t length);
void arrive_ack(uint32_t ack);
void arrive_sack(uint32_t ack, uint32_t start, uint32_t end);

/* A passive open, with a round trip of 1 ms. */
void open_with(struct tcp_segment syn);
void user_connects(void);
void user_writes(size_t length);
void user_closes(void);
void flush(void);

void pass_ms(uint64_t ms);
/* Lets time pass until a segment is sent or the user is told of a close; returns how much. */
uint64_t await_ms(void);

/* Takes the oldest segment sent, which must be as given. PSH is not compared. */
#define expect(flags, sequence, length) expect_at(flags, sequence, length, __FILE__, __LINE__)
struct tcp_segment expect_at(uint8_t flags, uint32_t sequence, size_t length, const char *file,
                             int line);

/* Takes all the segments sent, and returns how many they were. */
size_t take_sent(void);
#define expect_nothing() assert_int_equal(take_sent(), 0)

uint64_t counted(enum tcp_counter counter);

#endif
