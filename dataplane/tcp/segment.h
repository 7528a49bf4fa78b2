/*
 * A TCP segment, and its form on the wire (RFC 9293).
 *
 *   bytes  field
 *   2, 2   source port, destination port
 *   4      sequence number
 *   4      acknowledgment number
 *   1      header length in words, in the upper four bits
 *   1      flags
 *   2      window
 *   2      checksum, which is the IP layer's business here
 *   2      urgent pointer, which is ignored
 *   0-40   options: a kind, and for all but END and NOP a length and a value
 */
#ifndef DORSAL_TCP_SEGMENT_H
#define DORSAL_TCP_SEGMENT_H

#include "base/span.h"
#include "dataplane/tcp/range_set.h"

#define TCP_HEADER_BYTES 20
#define TCP_CHECKSUM_OFFSET 16
#define TCP_TIMESTAMP_BYTES 12 /* With padding. */
#define TCP_SACK_BLOCKS_MAX 4
#define TCP_WINDOW_SCALE_MAX 14

enum tcp_flag {
    TCP_FIN = 0x01,
    TCP_SYN = 0x02,
    TCP_RST = 0x04,
    TCP_PSH = 0x08,
    TCP_ACK = 0x10,
};

struct tcp_segment {
    uint16_t source_port;
    uint16_t destination_port;
    uint32_t sequence;
    uint32_t ack;
    uint16_t window;
    uint8_t flags;
    bool has_timestamp;
    uint32_t timestamp;
    uint32_t echoed_timestamp;
    uint16_t mss; /* 0 if absent. */
    bool permits_sack;
    bool has_window_scale;
    uint8_t window_scale;
    uint8_t sack_count;
    struct span payload;
    struct sequence_range sacks[TCP_SACK_BLOCKS_MAX];
};

/* The payload borrows from bytes. False if the header or an option is malformed. */
bool tcp_segment_parse(struct span bytes, struct tcp_segment *segment);

/* The options must fit in a header. Leaves the checksum 0, and returns the length. */
size_t tcp_segment_write(uint8_t *out, const struct tcp_segment *segment);

/* The room that so many SACK blocks take in a header. */
static inline uint32_t tcp_sack_option_bytes(uint32_t count)
{
    return count == 0 ? 0 : 4 + 8 * count;
}

/* The sequence number after the segment's; SYN and FIN take one each. */
static inline uint32_t tcp_segment_end(const struct tcp_segment *segment)
{
    return segment->sequence + (uint32_t)segment->payload.len + ((segment->flags & TCP_SYN) != 0) +
           ((segment->flags & TCP_FIN) != 0);
}

#endif
