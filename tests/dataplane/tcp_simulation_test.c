/*
 * Two TCPs exchange bytes over a link that drops, copies, delays and fills up,
 * while their users pause and take input in pieces. Every byte is checked, and
 * every connection must close in order. DORSAL_SEED picks a single run.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/random.h"
#include "dataplane/tcp/connection.h"
#include "tests/support/unit.h"

#define SEEDS 150
#define PAIRS 3
#define LINK_SEGMENTS_MAX 256
#define PORT 80
#define STEPS_MAX 3000000

struct packet {
    uint64_t due_ns;
    size_t length;
    uint8_t bytes[TCP_SEGMENT_BYTES_MAX];
};

struct host {
    struct tcp_link link;
    struct tcp *tcp;
    struct host *peer;
    uint32_t address;
    uint64_t clock_offset_ns;
    unsigned room_this_turn;
    struct packet outgoing;
    size_t inbound_count;
    struct packet inbound[LINK_SEGMENTS_MAX];
};

/* One end of a connection. The client closes once it has written and read everything. */
struct user {
    struct stream *stream;
    struct user *peer;
    uint16_t client_port;
    size_t total_bytes;
    size_t written_bytes;
    size_t read_bytes;
    bool is_done;
};

static struct {
    struct random random;
    uint64_t now_ns;
    uint32_t loss_percent;
    uint32_t jitter_us;
    bool hides_sack;
    bool hides_timestamps;
    bool hides_window_scale;
    uint64_t outage_end_ns;
    struct host hosts[2];
    struct user clients[PAIRS];
    struct user servers[PAIRS];
} world;

static struct {
    uint64_t seed;
    bool is_running;
    unsigned sequence_wraps;
    unsigned timestamp_wraps;
    unsigned shut_windows;
    uint64_t counters[TCP_COUNTERS];
} tally;

static uint32_t below(uint32_t limit)
{
    return random_below(&world.random, limit);
}

static uint8_t byte_at(const struct user *writer, size_t position)
{
    return (uint8_t)((position + writer->total_bytes) * 2654435761U >> 24);
}

static uint8_t *reserve(struct tcp_link *link)
{
    struct host *host = CONTAINER_OF(link, struct host, link);
    return host->room_this_turn == 0 ? NULL : host->outgoing.bytes;
}

/* Stands in for a peer that lacks some options, and notes what the run has reached. */
static void inspect(struct packet *packet)
{
    struct tcp_segment segment;
    require(tcp_segment_parse(span_of(packet->bytes, packet->length), &segment));
    tally.sequence_wraps += tcp_segment_end(&segment) < segment.sequence;
    tally.timestamp_wraps += segment.has_timestamp && segment.timestamp == 0;
    tally.shut_windows += segment.window == 0 && !(segment.flags & TCP_RST);
    if (segment.flags == TCP_SYN) {
        segment.permits_sack = !world.hides_sack;
        segment.has_timestamp = !world.hides_timestamps;
        segment.has_window_scale = !world.hides_window_scale;
        packet->length = tcp_segment_write(packet->bytes, &segment);
    }
}

static void send_over_link(struct tcp_link *link, uint32_t peer_address, size_t bytes)
{
    struct host *host = CONTAINER_OF(link, struct host, link);
    struct host *peer = host->peer;
    require(peer_address == peer->address && bytes <= TCP_SEGMENT_BYTES_MAX);
    host->room_this_turn--;
    host->outgoing.length = bytes;
    inspect(&host->outgoing);
    for (unsigned copies = below(50) == 0 ? 2 : 1; copies > 0; copies--) {
        if (below(100) < world.loss_percent || world.now_ns < world.outage_end_ns ||
            peer->inbound_count == LINK_SEGMENTS_MAX)
            continue;
        const uint32_t straggle_us = below(200) == 0 ? below(400000) : 0;
        host->outgoing.due_ns =
            world.now_ns + (200 + below(world.jitter_us + 1) + straggle_us) * NS_PER_US;
        peer->inbound[peer->inbound_count++] = host->outgoing;
    }
}

static bool owns_flow(struct tcp_link *link, struct tcp_flow flow)
{
    (void)link;
    return flow.local_port >= 20000 && flow.local_port < 20000 + PAIRS;
}

static size_t received(void *context, struct span bytes)
{
    struct user *user = context;
    const bool ends_stream = user->read_bytes + bytes.len == user->peer->total_bytes;
    const size_t taken = ends_stream || below(4) != 0 ? bytes.len : below((uint32_t)bytes.len + 1);
    require(user->read_bytes + bytes.len <= user->peer->written_bytes);
    for (size_t i = 0; i < taken; i++)
        require(bytes.ptr[i] == byte_at(user->peer, user->read_bytes + i));
    user->read_bytes += taken;
    if (below(100) == 0)
        stream_pause(user->stream);
    return taken;
}

static void closed(void *context, int error_number)
{
    struct user *user = context;
    assert_int_equal(error_number, 0);
    assert_int_equal(user->read_bytes, user->peer->total_bytes);
    user->is_done = true;
}

static const struct stream_handler HANDLER = { .received = received, .closed = closed };

static void accepted(void *context, struct stream *stream)
{
    (void)context;
    for (size_t i = 0; i < PAIRS; i++) {
        if (world.clients[i].client_port != stream->peer.port)
            continue;
        /* A straggler can redeem a cookie for a second time, as on any TCP. */
        if (world.servers[i].stream != NULL) {
            stream_abort(stream);
            return;
        }
        world.servers[i].stream = stream;
        stream_set_handler(stream, &HANDLER, &world.servers[i]);
    }
}

static void act(struct user *user, bool is_client)
{
    if (user->stream == NULL || user->is_done)
        return;
    if (user->stream->is_paused && below(300) == 0)
        stream_resume(user->stream);
    if (user->written_bytes < user->total_bytes && below(4) == 0) {
        const size_t wanted = 1 + below(below(8) == 0 ? 100000 : 300);
        const size_t length = MIN(wanted, user->total_bytes - user->written_bytes);
        uint8_t *out = buffer_extend(stream_output(user->stream), length);
        for (size_t i = 0; i < length; i++)
            out[i] = byte_at(user, user->written_bytes++);
    }
    if (is_client && user->written_bytes == user->total_bytes &&
        user->read_bytes == user->peer->total_bytes) {
        stream_close(user->stream);
        user->is_done = true;
    }
}

static void turn(struct host *host, struct user *users)
{
    host->room_this_turn = below(10) == 0 ? below(3) : 64;
    tcp_advance(host->tcp, world.now_ns + host->clock_offset_ns);
    size_t kept = 0;
    for (size_t i = 0; i < host->inbound_count; i++) {
        const struct packet *packet = &host->inbound[i];
        if (packet->due_ns <= world.now_ns)
            tcp_receive(host->tcp, host->peer->address, span_of(packet->bytes, packet->length));
        else if (kept++ != i)
            host->inbound[kept - 1] = *packet;
    }
    host->inbound_count = kept;
    for (size_t i = 0; i < PAIRS; i++)
        act(&users[i], users == world.clients);
    tcp_flush(host->tcp);
}

/* Sets the host's clock so that the flow's sequence numbers, or else its timestamps, soon wrap. */
static void start_host(struct host *host, struct host *peer, struct tcp_flow flow)
{
    struct tcp_options options = { .limits = TCP_DEFAULT_LIMITS };
    options.limits.half_open = below(4) == 0 ? 0 : PAIRS;
    options.limits.reassembly_bytes = below(8) == 0 ? 20000 : MIB;
    put_be64(options.secret, random_next(&world.random));
    host->link = (struct tcp_link){ reserve, send_over_link, owns_flow };
    host->peer = peer;
    host->tcp = tcp_create(&host->link, &options, 0);
    host->clock_offset_ns =
        below(2) == 0
            ? (uint64_t)(0 - tcp_initial_sequence(host->tcp, flow) - below(20000)) * 4096
            : (uint64_t)(0 - tcp_timestamp_offset(host->tcp, flow) - below(20)) * NS_PER_MS;
    tcp_advance(host->tcp, host->clock_offset_ns);
}

static void start_world(uint64_t seed)
{
    static const uint32_t loss_percents[] = { 0, 1, 5, 8 };
    static const uint32_t jitters_us[] = { 0, 0, 300, 5000 };
    memset(&world, 0, sizeof world);
    world.random.state = seed;
    world.loss_percent = loss_percents[below(COUNT_OF(loss_percents))];
    world.jitter_us = jitters_us[below(COUNT_OF(jitters_us))];
    world.hides_sack = below(4) == 0;
    world.hides_timestamps = below(4) == 0;
    world.hides_window_scale = below(3) == 0;

    struct host *client = &world.hosts[0];
    struct host *server = &world.hosts[1];
    client->address = 1;
    server->address = 2;
    start_host(client, server, (struct tcp_flow){ server->address, PORT, 20000 });
    start_host(server, client, (struct tcp_flow){ client->address, 20000, PORT });
    require(tcp_listen(server->tcp, PORT, (struct stream_acceptor){ accepted, NULL }));
    for (size_t i = 0; i < PAIRS; i++) {
        struct user *user = &world.clients[i];
        *user = (struct user){ .peer = &world.servers[i], .total_bytes = 1 + below(300000) };
        *user->peer = (struct user){ .peer = user, .total_bytes = below(i == 0 ? 900000 : 30000) };
        struct error error;
        user->stream = tcp_connect(client->tcp, (struct endpoint){ server->address, PORT },
                                   &HANDLER, user, &error);
        require(user->stream != NULL);
        user->client_port =
            CONTAINER_OF(user->stream, struct tcp_connection, stream)->flow.local_port;
    }
}

static bool has_connections(void)
{
    return tcp_read_counter(world.hosts[0].tcp, TCP_COUNT_CONNECTIONS) > 0 ||
           tcp_read_counter(world.hosts[1].tcp, TCP_COUNT_CONNECTIONS) > 0;
}

static void simulate(uint64_t seed)
{
    tally.seed = seed;
    start_world(seed);
    for (unsigned step = 0; has_connections(); step++) {
        require(step < STEPS_MAX);
        const bool is_quiet = world.hosts[0].inbound_count + world.hosts[1].inbound_count == 0;
        world.now_ns += (is_quiet ? 2000 : 100 + below(200)) * NS_PER_US;
        if (!is_quiet && below(5000) == 0)
            world.outage_end_ns = world.now_ns + below(1500) * NS_PER_MS;
        turn(&world.hosts[0], world.clients);
        turn(&world.hosts[1], world.servers);
    }
    for (size_t i = 0; i < PAIRS; i++)
        require(world.clients[i].is_done && world.servers[i].is_done);
    for (struct host *host = world.hosts; host < world.hosts + 2; host++) {
        assert_int_equal(host->tcp->reassembly_bytes, 0);
        assert_int_equal(host->tcp->half_open_count, 0);
        for (unsigned i = 0; i < TCP_COUNTERS; i++)
            tally.counters[i] += tcp_read_counter(host->tcp, i);
        tcp_destroy(host->tcp);
    }
}

TEST(every_byte_arrives_once_and_in_order_over_a_bad_link)
{
    const char *chosen = getenv("DORSAL_SEED");
    tally.is_running = true;
    if (chosen != NULL)
        simulate(strtoull(chosen, NULL, 10));
    for (uint64_t seed = 1; chosen == NULL && seed <= SEEDS; seed++)
        simulate(seed);
    tally.is_running = false;
    if (chosen != NULL)
        return;

    /* The runs must have met what they are there for. */
    assert_true(tally.sequence_wraps > 10 && tally.timestamp_wraps > 10 && tally.shut_windows > 10);
    const enum tcp_counter exercised[] = { TCP_COUNT_COOKIES_ACCEPTED, TCP_COUNT_REASSEMBLY_DROPS,
                                           TCP_COUNT_FAST_RECOVERIES, TCP_COUNT_TAIL_PROBES,
                                           TCP_COUNT_TIMEOUTS };
    for (size_t i = 0; i < COUNT_OF(exercised); i++)
        assert_true(tally.counters[exercised[i]] > 10);
}

static int name_failed_seed(void **state)
{
    (void)state;
    if (tally.is_running)
        print_error("failed with DORSAL_SEED=%" PRIu64 "\n", tally.seed);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(every_byte_arrives_once_and_in_order_over_a_bad_link,
                                  name_failed_seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
