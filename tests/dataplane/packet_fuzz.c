/*
 * The input is a list of steps against an IP stack with a listener. Segments are
 * numbered relative to what the stack last sent, and checksums are made right,
 * so that random bytes get into open connections. Each starts with one open.
 * Whatever is delivered must be the peer's stream, in order.
 */
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "tests/dataplane/frames.h"

#define PORT 80

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct run {
    struct span input;
    struct recording_device device;
    struct ip_stack *stack;
    uint64_t now_ns;
    size_t seen_count;
    struct frame last_frame; /* The latest TCP segment that the stack sent. */
    struct tcp_segment last;
    uint32_t acked;
    struct stream *stream;
    uint32_t delivered;
    bool may_check_bytes;
} run;

static uint8_t take_u8(void)
{
    uint8_t value = 0;
    span_take_u8(&run.input, &value);
    return value;
}

static uint16_t take_u16(void)
{
    const uint8_t high = take_u8();
    return (uint16_t)(high << 8 | take_u8());
}

/* Mostly small, of either sign, and now and then of any size. */
static uint32_t take_offset(void)
{
    static const uint8_t shifts[] = { 0, 0, 4, 7, 9, 12, 16, 24 };
    const uint32_t amount = (uint32_t)(int32_t)(int8_t)take_u8();
    return amount << shifts[take_u8() % sizeof shifts];
}

static size_t received(void *context, struct span bytes)
{
    (void)context;
    for (size_t i = 0; run.may_check_bytes && i < bytes.len; i++)
        assert(bytes.ptr[i] == (run.delivered + i) % 251);
    const size_t taken = bytes.len - bytes.len % 3;
    run.delivered += (uint32_t)taken;
    return taken;
}

static void closed(void *context, int error_number)
{
    (void)error_number;
    if (run.stream == context)
        run.stream = NULL;
}

static void adopt(void *context, struct stream *stream)
{
    (void)context;
    static const struct stream_handler handler = { .received = received, .closed = closed };
    stream_set_handler(stream, &handler, stream);
    run.stream = stream;
    run.may_check_bytes = false;
}

static void end_turn(uint64_t elapsed_ns)
{
    tcp_flush(run.stack->tcp);
    run.now_ns += elapsed_ns;
    ip_stack_advance(run.stack, run.now_ns);
    for (; run.seen_count < run.device.sent_count; run.seen_count++) {
        const struct frame *frame = &run.device.sent[run.seen_count % COUNT_OF(run.device.sent)];
        if (!segment_of(frame, &(struct tcp_segment){ 0 }))
            continue;
        run.last_frame = *frame;
        segment_of(&run.last_frame, &run.last);
        if (run.last.flags & TCP_SYN)
            run.acked = run.last.sequence + 1;
    }
}

/* From an allocation of just its size, so that any read past its end is caught. */
static void arrive(struct frame frame)
{
    uint8_t *copy = memory_alloc(MAX(frame.length, 1), 1);
    memcpy(copy, frame.bytes, frame.length);
    ip_stack_receive(run.stack, span_of(copy, frame.length), 0);
    free(copy);
}

static struct tcp_segment reply_to_last(uint8_t flags)
{
    return (struct tcp_segment){ .source_port = run.last.destination_port,
                                 .destination_port = run.last.source_port,
                                 .sequence = run.last.ack,
                                 .ack = run.acked,
                                 .flags = flags,
                                 .window = UINT16_MAX };
}

static struct tcp_segment take_syn(uint16_t port)
{
    const uint8_t options = take_u8();
    return (struct tcp_segment){ .source_port = port,
                                 .destination_port = PORT,
                                 .sequence = UINT32_MAX,
                                 .flags = TCP_SYN,
                                 .mss = (uint16_t)(1460 - take_u8() * 6),
                                 .has_timestamp = !(options & 1),
                                 .permits_sack = !(options & 2),
                                 .has_window_scale = !(options & 4),
                                 .window_scale = options >> 4 };
}

static struct frame take_segment(void)
{
    struct tcp_segment segment = reply_to_last(take_u8() ^ TCP_ACK);
    segment.sequence += take_offset();
    segment.ack += take_offset();
    segment.window ^= take_u16();
    const uint8_t options = take_u8();
    if (options & 1)
        run.acked = segment.ack;
    segment.has_timestamp = (options & 2) != 0;
    segment.timestamp = run.last.echoed_timestamp + take_offset();
    segment.echoed_timestamp = run.last.timestamp - (options >> 4);
    segment.sack_count = options >> 2 & 3;
    for (size_t i = 0; i < segment.sack_count; i++) {
        segment.sacks[i].start = segment.ack + take_offset();
        segment.sacks[i].end = segment.sacks[i].start + take_offset();
    }
    uint8_t payload[1400];
    segment.payload = span_of(payload, take_u16() % sizeof payload);
    for (uint32_t i = 0; i < segment.payload.len; i++)
        payload[i] = (uint8_t)((segment.sequence + i) % 251);
    return tcp_frame(PEER_IP, &segment);
}

/* Overwrites a run of the frame's bytes, and may cut it short. */
static struct frame mangle(struct frame frame)
{
    const size_t at = take_u8();
    const size_t count = take_u8() % 64;
    for (size_t i = 0; i < count; i++)
        frame.bytes[at + i] = take_u8();
    const size_t cut = take_u8();
    frame.length -= MIN(frame.length, cut);
    set_checksums(&frame);
    run.may_check_bytes = false;
    return frame;
}

static void act_as_user(void)
{
    static void (*const actions[])(struct stream *) = { stream_pause, stream_resume, stream_close,
                                                        stream_abort };
    const size_t choice = take_u8() % 8;
    const size_t length = take_u16();
    if (run.stream == NULL) {
        static const struct stream_handler unset;
        struct error error;
        struct stream *stream =
            ip_stack_connect(run.stack, (struct endpoint){ PEER_IP, PORT }, &unset, NULL, &error);
        if (stream != NULL)
            adopt(NULL, stream);
    } else if (choice >= COUNT_OF(actions)) {
        memset(buffer_extend(stream_output(run.stream), length), 'x', length);
    } else {
        actions[choice](run.stream);
        if (run.stream->ending != STREAM_OPEN)
            run.stream = NULL;
    }
}

static struct frame take_other_frame(void)
{
    switch (take_u8() % 4) {
    case 0:
        return arp_frame(ARP_REQUEST, PEER_MAC, GATEWAY_IP, LOCAL_IP);
    case 1:
        return ipv4_frame(FAR_IP, IPPROTO_ICMP, SPAN_LITERAL("\x08\0\0\0ping"));
    case 2:
        return too_big_frame(&run.last_frame, take_u16());
    default:;
        const struct tcp_segment syn = take_syn(take_u8() % 4);
        return tcp_frame(PEER_IP, &syn);
    }
}

static void step(void)
{
    const uint8_t choice = take_u8();
    run.device.is_full = choice >= 0xf0;
    switch (choice % 8) {
    case 0:
        arrive(mangle(take_segment()));
        break;
    case 1:
        arrive(mangle(take_other_frame()));
        break;
    case 2:
        act_as_user();
        break;
    case 3:
        end_turn(NS_PER_MS << take_u8() % 17);
        break;
    default:
        arrive(take_segment());
    }
    if (!(choice & 8))
        end_turn(0);
}

static void open_connection(void)
{
    arrive(arp_frame(ARP_REPLY, PEER_MAC, PEER_IP, LOCAL_IP));
    const struct tcp_segment syn = take_syn(1);
    arrive(tcp_frame(PEER_IP, &syn));
    end_turn(NS_PER_MS);
    struct tcp_segment ack = reply_to_last(TCP_ACK);
    ack.has_timestamp = syn.has_timestamp;
    arrive(tcp_frame(PEER_IP, &ack));
    assert(run.stream != NULL);
    run.may_check_bytes = true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct steering steering;
    steering_init(&steering, 1, 1);
    run = (struct run){ .input = span_of(data, size) };
    const struct tcp_limits limits = {
        .connections = 4, .half_open = take_u8() % 3, .time_wait = 1, .reassembly_bytes = 100000
    };
    run.stack = start_stack(&run.device, &steering, GATEWAY_IP, limits);
    tcp_listen(run.stack->tcp, PORT, (struct stream_acceptor){ adopt, NULL });
    open_connection();
    while (run.input.len > 0)
        step();
    ip_stack_destroy(run.stack);
    return 0;
}
