#include "tests/dataplane/tcp_script.h"

#include "base/clock.h"

#define PEER_FIRST_SEQUENCE (UINT32_MAX - 99)
#define SENT_MAX 2048
#define PATTERN_PERIOD 251
#define AWAIT_MS_MAX 200000

struct script script;

static struct {
    uint64_t now_ns;
    uint32_t local_first_sequence;
    bool uses_timestamps;
    uint32_t last_local_timestamp;
    uint32_t written_bytes;
    size_t taken_count;
    size_t sent_count;
    struct {
        size_t length;
        uint8_t bytes[TCP_SEGMENT_BYTES_MAX];
    } sent[SENT_MAX];
} world;

struct span script_bytes(uint32_t sequence, size_t length)
{
    static uint8_t pattern[PATTERN_PERIOD + MIB];
    if (pattern[1] == 0)
        for (size_t i = 0; i < sizeof pattern; i++)
            pattern[i] = (uint8_t)(i % PATTERN_PERIOD);
    require(length <= MIB);
    return span_of(pattern + sequence % PATTERN_PERIOD, length);
}

static uint8_t *reserve(struct tcp_link *link)
{
    (void)link;
    require(world.sent_count - world.taken_count < SENT_MAX);
    return script.link_room == 0 ? NULL : world.sent[world.sent_count % SENT_MAX].bytes;
}

static void record(struct tcp_link *link, uint32_t peer_address, size_t bytes)
{
    struct tcp_segment segment;
    require(tcp_segment_parse(span_of(reserve(link), bytes), &segment));
    assert_int_equal(peer_address, PEER_ADDRESS);
    if (segment.flags & TCP_SYN) {
        world.local_first_sequence = segment.sequence + 1;
        script.local_port = segment.source_port;
    }
    world.last_local_timestamp = segment.timestamp;
    world.sent[world.sent_count++ % SENT_MAX].length = bytes;
    script.link_room--;
}

static bool owns_flow(struct tcp_link *link, struct tcp_flow flow)
{
    (void)link;
    return flow.local_port % 8 == 3;
}

static size_t received(void *context, struct span bytes)
{
    (void)context;
    assert_span_equal(bytes, script_bytes((uint32_t)script.received_bytes, bytes.len));
    script.received_bytes += bytes.len;
    if (script.echoes)
        buffer_append(stream_output(script.stream), bytes);
    return bytes.len;
}

static void closed(void *context, int error_number)
{
    (void)context;
    script.close_error = error_number;
}

static const struct stream_handler HANDLER = { .received = received, .closed = closed };

static void accepted(void *context, struct stream *stream)
{
    (void)context;
    script.stream = stream;
    script.accepted_count++;
    stream_set_handler(stream, &HANDLER, NULL);
}

void script_restart(struct tcp_limits limits)
{
    static struct tcp_link link = { reserve, record, owns_flow };
    if (script.tcp != NULL)
        script_end(NULL);
    memset(&world, 0, sizeof world);
    world.now_ns = 1000 * NS_PER_SECOND;
    const struct tcp_options options = { .limits = limits, .secret = "not much of one" };
    script = (struct script){ .tcp = tcp_create(&link, &options, world.now_ns),
                              .peer_port = 5000,
                              .local_port = LISTEN_PORT,
                              .peer_window = UINT16_MAX,
                              .link_room = SIZE_MAX,
                              .close_error = STILL_OPEN };
    require(tcp_listen(script.tcp, LISTEN_PORT, (struct stream_acceptor){ accepted, NULL }));
}

int script_start(void **state)
{
    (void)state;
    script_restart(TCP_DEFAULT_LIMITS);
    return 0;
}

int script_end(void **state)
{
    (void)state;
    if (script.tcp != NULL)
        tcp_destroy(script.tcp);
    script.tcp = NULL;
    return 0;
}

void flush(void)
{
    tcp_flush(script.tcp);
}

void arrive_in_burst(struct tcp_segment segment)
{
    if ((segment.flags & TCP_SYN) && script.stream == NULL)
        world.uses_timestamps = segment.has_timestamp;
    segment.source_port = script.peer_port;
    segment.destination_port = script.local_port;
    segment.sequence += PEER_FIRST_SEQUENCE;
    segment.ack += world.local_first_sequence;
    segment.window = script.peer_window;
    segment.has_timestamp |= world.uses_timestamps;
    if (segment.timestamp == 0)
        segment.timestamp = (uint32_t)(world.now_ns / NS_PER_MS);
    if (segment.echoed_timestamp == 0)
        segment.echoed_timestamp = world.last_local_timestamp;
    for (size_t i = 0; i < segment.sack_count; i++) {
        segment.sacks[i].start += world.local_first_sequence;
        segment.sacks[i].end += world.local_first_sequence;
    }
    uint8_t bytes[2 * TCP_SEGMENT_BYTES_MAX];
    tcp_receive(script.tcp, PEER_ADDRESS, span_of(bytes, tcp_segment_write(bytes, &segment)));
}

void arrive(struct tcp_segment segment)
{
    arrive_in_burst(segment);
    flush();
}

void arrive_data(uint32_t sequence, size_t length)
{
    arrive((struct tcp_segment){
        .flags = TCP_ACK, .sequence = sequence, .payload = script_bytes(sequence, length) });
}

void arrive_ack(uint32_t ack)
{
    arrive((struct tcp_segment){
        .flags = TCP_ACK, .sequence = (uint32_t)script.received_bytes, .ack = ack });
}

void arrive_sack(uint32_t ack, uint32_t start, uint32_t end)
{
    arrive((struct tcp_segment){
        .flags = TCP_ACK, .ack = ack, .sack_count = 1, .sacks = { { start, end } } });
}

void open_with(struct tcp_segment syn)
{
    const unsigned accepted_before = script.accepted_count;
    arrive(syn);
    expect(TCP_SYN | TCP_ACK, SYN_SEQUENCE, 0);
    pass_ms(1);
    arrive_ack(0);
    assert_int_equal(script.accepted_count, accepted_before + 1);
    expect_nothing();
}

void user_connects(void)
{
    struct error error;
    script.stream = tcp_connect(script.tcp, (struct endpoint){ PEER_ADDRESS, script.peer_port },
                                &HANDLER, NULL, &error);
    require(script.stream != NULL);
    flush();
}

void user_writes(size_t length)
{
    buffer_append(stream_output(script.stream), script_bytes(world.written_bytes, length));
    world.written_bytes += (uint32_t)length;
    flush();
}

void user_closes(void)
{
    stream_close(script.stream);
    flush();
}

void pass_ms(uint64_t ms)
{
    for (uint64_t i = 0; i < ms; i++) {
        world.now_ns += NS_PER_MS;
        tcp_advance(script.tcp, world.now_ns);
        flush();
    }
}

uint64_t await_ms(void)
{
    const int close_error = script.close_error;
    uint64_t ms = 0;
    for (; world.sent_count == world.taken_count && script.close_error == close_error; ms++) {
        require(ms < AWAIT_MS_MAX);
        pass_ms(1);
    }
    return ms;
}

struct tcp_segment expect_at(uint8_t flags, uint32_t sequence, size_t length, const char *file,
                             int line)
{
    _assert_true(world.taken_count < world.sent_count, "a segment was sent", file, line);
    const size_t index = world.taken_count++ % SENT_MAX;
    struct tcp_segment segment;
    require(
        tcp_segment_parse(span_of(world.sent[index].bytes, world.sent[index].length), &segment));
    segment.sequence -= world.local_first_sequence;
    segment.ack -= PEER_FIRST_SEQUENCE;
    for (size_t i = 0; i < segment.sack_count; i++) {
        segment.sacks[i].start -= PEER_FIRST_SEQUENCE;
        segment.sacks[i].end -= PEER_FIRST_SEQUENCE;
    }
    _assert_int_equal(segment.flags & (uint8_t)~TCP_PSH, flags, file, line);
    _assert_int_equal(segment.sequence, sequence, file, line);
    _assert_int_equal(segment.payload.len, length, file, line);
    assert_spans_equal_at(segment.payload, script_bytes(sequence, length), file, line);
    return segment;
}

size_t take_sent(void)
{
    const size_t count = world.sent_count - world.taken_count;
    world.taken_count = world.sent_count;
    return count;
}

uint64_t counted(enum tcp_counter counter)
{
    return tcp_read_counter(script.tcp, counter);
}
