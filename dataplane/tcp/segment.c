#include "dataplane/tcp/segment.h"

#include "base/macros.h"

enum option_kind {
    OPTION_END = 0,
    OPTION_NOP = 1,
    OPTION_MSS = 2,
    OPTION_WINDOW_SCALE = 3,
    OPTION_SACK_PERMITTED = 4,
    OPTION_SACK = 5,
    OPTION_TIMESTAMP = 8,
};

/* Two NOPs, a kind and a length, as one word. */
#define PADDED_OPTION(kind, length) \
    ((uint32_t)(OPTION_NOP << 24 | OPTION_NOP << 16 | (kind) << 8 | (length)))

#define KNOWN_FLAGS (TCP_FIN | TCP_SYN | TCP_RST | TCP_PSH | TCP_ACK)

static void take_timestamp(const uint8_t *value, struct tcp_segment *segment)
{
    segment->has_timestamp = true;
    segment->timestamp = load_be32(value);
    segment->echoed_timestamp = load_be32(value + 4);
}

/* An option of an unknown kind, or of the wrong length for its kind, is skipped. */
static void take_option(uint8_t kind, struct span value, struct tcp_segment *segment)
{
    if (kind == OPTION_MSS && value.len == 2) {
        segment->mss = load_be16(value.ptr);
    } else if (kind == OPTION_WINDOW_SCALE && value.len == 1) {
        segment->has_window_scale = true;
        segment->window_scale = MIN(value.ptr[0], TCP_WINDOW_SCALE_MAX);
    } else if (kind == OPTION_SACK_PERMITTED && value.len == 0) {
        segment->permits_sack = true;
    } else if (kind == OPTION_TIMESTAMP && value.len == 8) {
        take_timestamp(value.ptr, segment);
    } else if (kind == OPTION_SACK && value.len % 8 == 0) {
        /* No more than TCP_SACK_BLOCKS_MAX fit in a header. */
        segment->sack_count = (uint8_t)(value.len / 8);
        for (size_t i = 0; i < segment->sack_count; i++)
            segment->sacks[i] = (struct sequence_range){ load_be32(value.ptr + 8 * i),
                                                         load_be32(value.ptr + 8 * i + 4) };
    }
}

static bool parse_options(struct span options, struct tcp_segment *segment)
{
    uint8_t kind;
    while (span_take_u8(&options, &kind) && kind != OPTION_END) {
        if (kind == OPTION_NOP)
            continue;
        uint8_t length;
        struct span value;
        if (!span_take_u8(&options, &length) || length < 2 ||
            !span_take(&options, length - 2U, &value))
            return false;
        take_option(kind, value, segment);
    }
    return true;
}

bool tcp_segment_parse(struct span bytes, struct tcp_segment *segment)
{
    if (bytes.len < TCP_HEADER_BYTES)
        return false;
    const uint8_t *header = bytes.ptr;
    const size_t header_bytes = (size_t)(header[12] >> 4) * 4;
    if (header_bytes < TCP_HEADER_BYTES || header_bytes > bytes.len)
        return false;
    *segment = (struct tcp_segment){
        .source_port = load_be16(header),
        .destination_port = load_be16(header + 2),
        .sequence = load_be32(header + 4),
        .ack = load_be32(header + 8),
        .flags = header[13] & KNOWN_FLAGS,
        .window = load_be16(header + 14),
        .payload = span_after(bytes, header_bytes),
    };
    const struct span options = span_of(header + TCP_HEADER_BYTES, header_bytes - TCP_HEADER_BYTES);
    /* Nearly every segment has just this, laid out as RFC 7323 suggests. */
    if (options.len == TCP_TIMESTAMP_BYTES &&
        load_be32(options.ptr) == PADDED_OPTION(OPTION_TIMESTAMP, 10)) {
        take_timestamp(options.ptr + 4, segment);
        return true;
    }
    return parse_options(options, segment);
}

static uint8_t *write_options(uint8_t *out, const struct tcp_segment *segment)
{
    if (segment->has_timestamp) {
        out = put_be32(out, PADDED_OPTION(OPTION_TIMESTAMP, 10));
        out = put_be32(put_be32(out, segment->timestamp), segment->echoed_timestamp);
    }
    if (segment->mss != 0)
        out = put_be32(out, OPTION_MSS << 24 | 4 << 16 | (uint32_t)segment->mss);
    if (segment->has_window_scale)
        out = put_be32(out, OPTION_NOP << 24 | OPTION_WINDOW_SCALE << 16 | 3 << 8 |
                                (uint32_t)segment->window_scale);
    if (segment->permits_sack)
        out = put_be32(out, PADDED_OPTION(OPTION_SACK_PERMITTED, 2));
    if (segment->sack_count > 0)
        out = put_be32(out, PADDED_OPTION(OPTION_SACK, 2 + 8 * segment->sack_count));
    for (size_t i = 0; i < segment->sack_count; i++)
        out = put_be32(put_be32(out, segment->sacks[i].start), segment->sacks[i].end);
    return out;
}

size_t tcp_segment_write(uint8_t *out, const struct tcp_segment *segment)
{
    uint8_t *payload = write_options(out + TCP_HEADER_BYTES, segment);
    const uint32_t header_words = (uint32_t)(payload - out) / 4;
    put_be32(out, (uint32_t)segment->source_port << 16 | segment->destination_port);
    put_be32(out + 4, segment->sequence);
    put_be32(out + 8, segment->ack);
    put_be32(out + 12, header_words << 28 | (uint32_t)segment->flags << 16 | segment->window);
    put_be32(out + TCP_CHECKSUM_OFFSET, 0);
    return (size_t)(span_put(payload, segment->payload) - out);
}
