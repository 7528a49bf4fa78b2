/*
 * Numbers that an attacker off the path must not guess, from SipHash.
 *
 * A SYN cookie is an initial sequence number that stands in for a half-open
 * connection. It keeps what the final ACK does not repeat of the SYN:
 *
 *   bits  field
 *   25    hash of the flow, the SYN's sequence number, the period and the rest
 *   1     SACK permitted
 *   4     window scale, or 15 for none
 *   2     index into COOKIE_MSS
 */
#include <sodium/crypto_shorthash.h>

#include "dataplane/tcp/connection.h"

#define COOKIE_PERIOD_NS (32 * NS_PER_SECOND)
#define COOKIE_OPTIONS_MASK 0x7fU
#define COOKIE_SACK 0x40U
#define COOKIE_NO_WINDOW_SCALE 15U
#define SEQUENCE_TICK_NS 4096 /* RFC 6528 */

static const uint16_t COOKIE_MSS[] = { TCP_DEFAULT_MSS, 1220, 1400, TCP_LOCAL_MSS };

_Static_assert(TCP_SECRET_BYTES == crypto_shorthash_KEYBYTES, "the secret is SipHash's key");

uint64_t tcp_keyed_hash(const struct tcp *tcp, enum tcp_hash_purpose purpose, struct tcp_flow flow,
                        uint64_t extra)
{
    uint8_t input[17] = { (uint8_t)purpose };
    uint8_t *out = put_be32(input + 1, flow.peer_address);
    put_be64(put_be16(put_be16(out, flow.peer_port), flow.local_port), extra);
    uint8_t hash[crypto_shorthash_BYTES];
    crypto_shorthash(hash, input, sizeof input, tcp->options.secret);
    return load_be64(hash);
}

uint32_t tcp_initial_sequence(const struct tcp *tcp, struct tcp_flow flow)
{
    return (uint32_t)(tcp_keyed_hash(tcp, TCP_HASH_SEQUENCE, flow, 0) +
                      tcp->now_ns / SEQUENCE_TICK_NS);
}

uint32_t tcp_timestamp_offset(const struct tcp *tcp, struct tcp_flow flow)
{
    return (uint32_t)tcp_keyed_hash(tcp, TCP_HASH_TIMESTAMP, flow, 0);
}

static uint32_t cookie_for(const struct tcp *tcp, struct tcp_flow flow, uint32_t peer_sequence,
                           uint32_t options, uint64_t period)
{
    const uint64_t extra = period << 40 | (uint64_t)options << 32 | peer_sequence;
    return ((uint32_t)tcp_keyed_hash(tcp, TCP_HASH_COOKIE, flow, extra) & ~COOKIE_OPTIONS_MASK) |
           options;
}

uint32_t tcp_make_cookie(struct tcp *tcp, struct tcp_flow flow, const struct tcp_segment *syn)
{
    uint32_t mss_index = COUNT_OF(COOKIE_MSS) - 1;
    while (mss_index > 0 && COOKIE_MSS[mss_index] > syn->mss)
        mss_index--;
    const uint32_t scale = syn->has_window_scale ? syn->window_scale : COOKIE_NO_WINDOW_SCALE;
    const uint32_t options = (syn->permits_sack ? COOKIE_SACK : 0) | scale << 2 | mss_index;
    tcp->last_cookie_ns = tcp->now_ns;
    return cookie_for(tcp, flow, syn->sequence, options, tcp->now_ns / COOKIE_PERIOD_NS);
}

bool tcp_redeem_cookie(const struct tcp *tcp, struct tcp_flow flow, const struct tcp_segment *ack,
                       struct tcp_segment *syn)
{
    /* While no cookie is out there is none to guess. */
    if (tcp->last_cookie_ns == TIMER_NEVER ||
        tcp->now_ns - tcp->last_cookie_ns > 2 * COOKIE_PERIOD_NS)
        return false;
    const uint32_t cookie = ack->ack - 1;
    const uint32_t options = cookie & COOKIE_OPTIONS_MASK;
    const uint64_t period = tcp->now_ns / COOKIE_PERIOD_NS;
    if (cookie != cookie_for(tcp, flow, ack->sequence - 1, options, period) &&
        cookie != cookie_for(tcp, flow, ack->sequence - 1, options, period - 1))
        return false;
    const uint8_t scale = options >> 2 & 0xf;
    *syn = (struct tcp_segment){
        .sequence = ack->sequence - 1,
        .flags = TCP_SYN,
        .mss = COOKIE_MSS[options & 3],
        .permits_sack = (options & COOKIE_SACK) != 0,
        .has_window_scale = scale != COOKIE_NO_WINDOW_SCALE,
        .window_scale = scale,
        .has_timestamp = ack->has_timestamp,
        .timestamp = ack->timestamp,
    };
    return true;
}
