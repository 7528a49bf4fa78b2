#include "base/clock.h"
#include "base/random.h"
#include "dataplane/nic/checksum.h"
#include "tests/dataplane/frames.h"
#include "tests/support/unit.h"

#define STACK_TEST(name) cmocka_unit_test_setup_teardown(name, start, end)
#define OTHER_MAC ((struct mac_address){ { 2, 0, 0, 0, 0, 3 } })
#define ECHO_REQUEST SPAN_LITERAL("\x08\0\0\0\x12\x34\0\x01odd")

static struct recording_device device;
static struct steering steering;
static struct ip_stack *stack;
static size_t taken_count;
static uint64_t now_ns;

static int start(void **state)
{
    (void)state;
    steering_init(&steering, 1, STEERING_SLOTS_MAX);
    stack = start_stack(&device, &steering, GATEWAY_IP, TCP_DEFAULT_LIMITS);
    taken_count = 0;
    now_ns = 0;
    return 0;
}

static int end(void **state)
{
    (void)state;
    ip_stack_destroy(stack);
    return 0;
}

static void pass_ms(uint64_t ms)
{
    now_ns += ms * NS_PER_MS;
    ip_stack_advance(stack, now_ns);
    tcp_flush(stack->tcp);
}

static int arrive_with(struct frame frame, unsigned flags)
{
    const int verdict = ip_stack_receive(stack, span_of(frame.bytes, frame.length), flags);
    pass_ms(0);
    return verdict;
}

static int arrive(struct frame frame)
{
    return arrive_with(frame, 0);
}

/* The oldest frame not yet looked at, whose checksums must be right. */
static const struct frame *expect(struct mac_address destination, uint16_t type)
{
    require(taken_count < device.sent_count);
    const struct frame *frame = &device.sent[taken_count++ % COUNT_OF(device.sent)];
    assert_true(mac_is_at(frame->bytes, destination) && mac_is_at(frame->bytes + 6, LOCAL_MAC));
    assert_int_equal(load_be16(frame->bytes + ETHERNET_TYPE_OFFSET), type);
    struct frame corrected = *frame;
    set_checksums(&corrected);
    assert_memory_equal(corrected.bytes, frame->bytes, frame->length);
    return frame;
}

#define expect_nothing() assert_int_equal(device.sent_count, taken_count)

static void expect_request_for(uint32_t target)
{
    const struct frame wanted = arp_frame(ARP_REQUEST, LOCAL_MAC, LOCAL_IP, target);
    assert_memory_equal(expect(MAC_BROADCAST, ETHERNET_TYPE_ARP)->bytes, wanted.bytes,
                        ETHERNET_FRAME_BYTES_MIN);
}

static void meet(uint32_t neighbour)
{
    arrive(arp_frame(ARP_REPLY, PEER_MAC, neighbour, LOCAL_IP));
}

static struct frame ping_from(uint32_t source)
{
    return ipv4_frame(source, IPPROTO_ICMP, ECHO_REQUEST);
}

static struct frame syn_from(uint16_t port)
{
    return tcp_frame(PEER_IP, &(struct tcp_segment){ .source_port = port, .flags = TCP_SYN });
}

static uint64_t counted(enum ip_counter counter)
{
    return counter_read(&stack->counters[counter]);
}

static void ignore_close(void *context, int error_number)
{
    (void)context;
    (void)error_number;
}

static struct stream *connect_to(uint32_t address, struct error *error)
{
    static const struct stream_handler handler = { .closed = ignore_close };
    return ip_stack_connect(stack, (struct endpoint){ address, 80 }, &handler, NULL, error);
}

TEST(the_checksum_equals_the_plain_one_at_any_length_and_alignment)
{
    struct random random = { 1 };
    uint8_t bytes[1600];
    for (unsigned fill = 0; fill < 3; fill++) {
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = fill == 0 ? 0 : fill == 1 ? 0xff : (uint8_t)random_next(&random);
        for (size_t length = 0; length <= 1500; length++) {
            const struct span some = span_of(bytes + random_below(&random, 8), length);
            assert_int_equal(checksum_sum(some), slow_checksum_sum(0, some));
        }
    }
}

TEST(a_request_for_our_address_is_answered_by_one_core_and_shown_to_all)
{
    const struct frame request = arp_frame(ARP_REQUEST, PEER_MAC, PEER_IP, LOCAL_IP);
    assert_int_equal(arrive_with(request, FRAME_FROM_OTHER_CORE), FRAME_DONE);
    expect_nothing();
    arrive(ping_from(PEER_IP));
    expect(PEER_MAC, ETHERNET_TYPE_IPV4);

    assert_int_equal(arrive(request), FRAME_FOR_ALL_CORES);
    const uint8_t *reply = expect(PEER_MAC, ETHERNET_TYPE_ARP)->bytes + IP_AT;
    assert_int_equal(load_be16(reply + 6), ARP_REPLY);
    assert_true(mac_is_at(reply + 8, LOCAL_MAC) && mac_is_at(reply + 18, PEER_MAC));
    assert_true(load_be32(reply + 14) == LOCAL_IP && load_be32(reply + 24) == PEER_IP);
}

TEST(arp_between_others_or_from_a_group_address_teaches_nothing)
{
    assert_int_equal(arrive(arp_frame(ARP_REQUEST, PEER_MAC, PEER_IP, GATEWAY_IP)), FRAME_DONE);
    assert_int_equal(arrive(arp_frame(ARP_REPLY, MAC_BROADCAST, PEER_IP, LOCAL_IP)), FRAME_DONE);
    arrive(ping_from(PEER_IP));
    expect_request_for(PEER_IP);
    expect_nothing();
}

TEST(a_first_syn_leaves_as_soon_as_the_neighbour_answers)
{
    struct error error;
    require(connect_to(PEER_IP, &error) != NULL);
    pass_ms(0);
    expect_request_for(PEER_IP);
    pass_ms(60);
    expect_request_for(PEER_IP);
    device.is_full = true;
    meet(PEER_IP);
    device.is_full = false;
    pass_ms(0);
    struct tcp_segment syn;
    require(segment_of(expect(PEER_MAC, ETHERNET_TYPE_IPV4), &syn));
    assert_int_equal(syn.flags, TCP_SYN);
    expect_nothing();
}

TEST(packets_for_a_silent_neighbour_are_bounded_in_bytes_and_time)
{
    for (unsigned i = 0; i < 10000; i++)
        arrive(ping_from(PEER_IP));
    assert_in_range(counted(IP_COUNT_UNREACHABLE), 1, 9000);
    expect_request_for(PEER_IP);
    pass_ms(1000);
    assert_int_equal(counted(IP_COUNT_UNREACHABLE), 10000);
    meet(PEER_IP);
    expect_nothing();
}

TEST(a_neighbour_that_announces_a_new_address_is_followed)
{
    meet(PEER_IP);
    assert_int_equal(arrive(arp_frame(ARP_REQUEST, OTHER_MAC, PEER_IP, PEER_IP)),
                     FRAME_FOR_ALL_CORES);
    arrive(ping_from(PEER_IP));
    expect(OTHER_MAC, ETHERNET_TYPE_IPV4);
}

TEST(an_old_neighbour_is_asked_again_while_traffic_goes_on)
{
    meet(PEER_IP);
    pass_ms(31000);
    arrive(ping_from(PEER_IP));
    expect(PEER_MAC, ETHERNET_TYPE_IPV4);
    expect_request_for(PEER_IP);
}

TEST(forged_sources_do_not_push_out_a_neighbour)
{
    stack->arp.options.netmask = 0xffff0000;
    meet(PEER_IP);
    pass_ms(60000);
    for (uint32_t i = 1; i <= 3 * ARP_WAYS; i++)
        arrive(ping_from(PEER_IP + i * ARP_SETS));
    taken_count = device.sent_count;
    arrive(ping_from(PEER_IP));
    expect(PEER_MAC, ETHERNET_TYPE_IPV4);
}

TEST(an_echo_request_comes_back_with_its_data)
{
    meet(PEER_IP);
    arrive(ping_from(PEER_IP));
    const uint8_t *reply = expect(PEER_MAC, ETHERNET_TYPE_IPV4)->bytes;
    assert_int_equal(load_be32(reply + IP_AT + 16), PEER_IP);
    assert_int_equal(load_be16(reply + IP_AT + 2), IPV4_HEADER_BYTES + ECHO_REQUEST.len);
    assert_int_equal(load_be16(reply + PAYLOAD_AT), 0);
    assert_memory_equal(reply + PAYLOAD_AT + 4, ECHO_REQUEST.ptr + 4, ECHO_REQUEST.len - 4);
}

TEST(an_echo_request_above_the_mtu_is_dropped)
{
    meet(PEER_IP);
    const uint8_t request[ETHERNET_MTU - IPV4_HEADER_BYTES + 1] = { 8 };
    arrive(ipv4_frame(PEER_IP, IPPROTO_ICMP, span_of(request, sizeof request)));
    expect_nothing();
}

TEST(a_far_host_is_reached_through_the_gateway_or_not_at_all)
{
    arrive(ping_from(FAR_IP));
    expect_request_for(GATEWAY_IP);
    meet(GATEWAY_IP);
    assert_int_equal(load_be32(expect(PEER_MAC, ETHERNET_TYPE_IPV4)->bytes + IP_AT + 16), FAR_IP);

    stack->arp.options.gateway = 0;
    arrive(ping_from(FAR_IP));
    expect_nothing();
    struct error error;
    assert_null(connect_to(FAR_IP, &error));
    assert_error(&error, ERROR_IO, "there is no gateway");
    assert_null(connect_to(LOCAL_IP, &error));
    assert_error(&error, ERROR_IO, "not another host");
}

TEST(ip_options_and_ethernet_padding_are_skipped)
{
    meet(PEER_IP);
    struct frame frame = ipv4_frame(PEER_IP, IPPROTO_ICMP, SPAN_LITERAL("\1\1\1\0\x08\0\0\0abcd"));
    frame.bytes[IP_AT]++;
    memset(frame.bytes + PAYLOAD_AT, 1, 4);
    set_checksums(&frame);
    frame.bytes[frame.length++] = 0x55;
    arrive(frame);
    assert_memory_equal(expect(PEER_MAC, ETHERNET_TYPE_IPV4)->bytes + PAYLOAD_AT + 4, "abcd", 5);
}

TEST(a_packet_that_is_cut_or_has_any_bit_flipped_gets_no_answer)
{
    meet(PEER_IP);
    const struct frame originals[] = { ping_from(PEER_IP), syn_from(1) };
    for (size_t i = 0; i < COUNT_OF(originals); i++) {
        for (size_t bit = 8 * IP_AT; bit < 8 * originals[i].length; bit++) {
            struct frame frame = originals[i];
            frame.bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
            arrive(frame);
        }
        for (struct frame frame = originals[i]; frame.length-- > 0;)
            arrive(frame);
        expect_nothing();
        arrive(originals[i]);
        expect(PEER_MAC, ETHERNET_TYPE_IPV4);
    }
}

TEST(fragments_and_packets_with_strange_addresses_are_dropped)
{
    meet(PEER_IP);
    const uint32_t sources[] = { 0, LOCAL_IP, 0xc00002ff, 0x7f000001, 0xe0000001, UINT32_MAX };
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        arrive(ping_from(sources[i]));
    const size_t changed_bytes[] = { 0, IP_AT + 19, IP_AT + 7 }; /* MAC, destination, offset */
    for (size_t i = 0; i < COUNT_OF(changed_bytes); i++) {
        struct frame frame = ping_from(PEER_IP);
        frame.bytes[changed_bytes[i]] += 4;
        set_checksums(&frame);
        arrive(frame);
    }
    expect_nothing();
    assert_int_equal(counted(IP_COUNT_IGNORED), COUNT_OF(sources) + 2);
    assert_int_equal(counted(IP_COUNT_FRAGMENTS), 1);
}

TEST(with_offload_the_device_is_trusted_and_given_the_pseudo_header)
{
    meet(PEER_IP);
    device.device.finishes_tcp_checksums = true;
    struct frame syn = syn_from(1);
    syn.bytes[PAYLOAD_AT + TCP_CHECKSUM_OFFSET]++;
    arrive_with(syn, FRAME_TCP_CHECKSUM_VERIFIED);
    require(device.sent_count == 1);
    uint8_t *reset = device.sent[0].bytes + PAYLOAD_AT;
    put_be16(reset + TCP_CHECKSUM_OFFSET,
             (uint16_t)~slow_checksum_sum(0, span_of(reset, TCP_HEADER_BYTES)));
    expect(PEER_MAC, ETHERNET_TYPE_IPV4);
}

TEST(a_segment_is_taken_only_on_its_flows_core)
{
    steering_init(&steering, 3, STEERING_SLOTS_MAX);
    meet(PEER_IP);
    for (uint16_t port = 1; port < 100; port++) {
        const unsigned owner =
            steering_core(&steering, LOCAL_IP, (struct tcp_flow){ PEER_IP, port, 0 });
        assert_int_equal(arrive(syn_from(port)), owner == 0 ? FRAME_DONE : (int)owner);
        if (owner == 0)
            expect(PEER_MAC, ETHERNET_TYPE_IPV4);
        expect_nothing();
    }
}

TEST(fragmentation_needed_reaches_the_flows_core_and_shrinks_its_segments)
{
    steering_init(&steering, 2, STEERING_SLOTS_MAX);
    meet(GATEWAY_IP);
    struct error error;
    struct stream *stream = connect_to(FAR_IP, &error);
    require(stream != NULL);
    memset(buffer_extend(stream_output(stream), 1460), 'x', 1460);
    pass_ms(0);
    struct tcp_segment syn;
    require(segment_of(expect(PEER_MAC, ETHERNET_TYPE_IPV4), &syn));
    arrive(tcp_frame(FAR_IP, &(struct tcp_segment){ .source_port = 80,
                                                    .destination_port = syn.source_port,
                                                    .flags = TCP_SYN | TCP_ACK,
                                                    .ack = syn.sequence + 1,
                                                    .window = 9000,
                                                    .mss = 1460 }));
    struct frame sent = *expect(PEER_MAC, ETHERNET_TYPE_IPV4);
    assert_int_equal(sent.length, ETHERNET_FRAME_BYTES_MAX);
    assert_int_equal(arrive(too_big_frame(&sent, 1200)), FRAME_DONE);
    assert_int_equal(expect(PEER_MAC, ETHERNET_TYPE_IPV4)->length, ETHERNET_HEADER_BYTES + 1200);

    struct tcp_flow other = { FAR_IP, 80, 0 };
    while (steering_core(&steering, LOCAL_IP, other) == 0)
        other.local_port++;
    put_be16(sent.bytes + PAYLOAD_AT, other.local_port);
    assert_int_equal(arrive(too_big_frame(&sent, 1000)), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STACK_TEST(the_checksum_equals_the_plain_one_at_any_length_and_alignment),
        STACK_TEST(a_request_for_our_address_is_answered_by_one_core_and_shown_to_all),
        STACK_TEST(arp_between_others_or_from_a_group_address_teaches_nothing),
        STACK_TEST(a_first_syn_leaves_as_soon_as_the_neighbour_answers),
        STACK_TEST(packets_for_a_silent_neighbour_are_bounded_in_bytes_and_time),
        STACK_TEST(a_neighbour_that_announces_a_new_address_is_followed),
        STACK_TEST(an_old_neighbour_is_asked_again_while_traffic_goes_on),
        STACK_TEST(forged_sources_do_not_push_out_a_neighbour),
        STACK_TEST(an_echo_request_comes_back_with_its_data),
        STACK_TEST(an_echo_request_above_the_mtu_is_dropped),
        STACK_TEST(a_far_host_is_reached_through_the_gateway_or_not_at_all),
        STACK_TEST(ip_options_and_ethernet_padding_are_skipped),
        STACK_TEST(a_packet_that_is_cut_or_has_any_bit_flipped_gets_no_answer),
        STACK_TEST(fragments_and_packets_with_strange_addresses_are_dropped),
        STACK_TEST(with_offload_the_device_is_trusted_and_given_the_pseudo_header),
        STACK_TEST(a_segment_is_taken_only_on_its_flows_core),
        STACK_TEST(fragmentation_needed_reaches_the_flows_core_and_shrinks_its_segments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
