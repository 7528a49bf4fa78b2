/*
 * IPv4 (RFC 791):                             ICMP (RFC 792):
 *
 *   bytes  field                                bytes  field
 *   1, 1   version and header words, service    1, 1   type, code
 *   2      length                               2      checksum
 *   2, 2   identification, fragment             4      by type; the last two are the MTU
 *   1, 1   time to live, protocol                      in "fragmentation needed"
 *   2      header checksum                             echoed data, or the start
 *   4, 4   source, destination                         of the packet at fault
 *   0-40   options, which are skipped
 *
 * Nothing is sent in fragments, so the identification is always 0 (RFC 6864).
 */
#include "dataplane/nic/ip_stack.h"

#include <stdlib.h>

#include "base/memory.h"
#include "dataplane/nic/checksum.h"
#include "dataplane/tcp/segment.h"

#define IPV4_VERSION 4U
#define IPV4_DONT_FRAGMENT 0x4000U
#define IPV4_FRAGMENT_MASK 0x3fffU
#define IPV4_TIME_TO_LIVE 64U
#define IPV4_PAYLOAD_OFFSET (ETHERNET_HEADER_BYTES + IPV4_HEADER_BYTES)

#define ICMP_HEADER_BYTES 8
#define ICMP_QUOTED_BYTES 8
/* A type and a code. */
#define ICMP_ECHO_REPLY 0x0000
#define ICMP_FRAGMENTATION_NEEDED 0x0304
#define ICMP_ECHO_REQUEST 0x0800

const char *const IP_COUNTER_NAMES[IP_COUNTERS] = {
    [IP_COUNT_IGNORED] = "ip_ignored",
    [IP_COUNT_MALFORMED] = "ip_malformed",
    [IP_COUNT_BAD_CHECKSUMS] = "ip_bad_checksums",
    [IP_COUNT_FRAGMENTS] = "ip_fragments_dropped",
    [IP_COUNT_UNREACHABLE] = "ip_unreachable",
};

static int drop(struct ip_stack *stack, enum ip_counter reason)
{
    counter_add(&stack->counters[reason], 1);
    return FRAME_DONE;
}

static uint32_t local_address(const struct ip_stack *stack)
{
    return stack->arp.options.address;
}

/* 0 if there is no route. */
static uint32_t next_hop(const struct ip_stack *stack, uint32_t destination)
{
    const struct nic_options *options = &stack->arp.options;
    return nic_options_is_on_link(options, destination) ? destination : options->gateway;
}

static bool is_other_host(const struct ip_stack *stack, uint32_t address)
{
    return address != local_address(stack) && nic_options_is_host(&stack->arp.options, address);
}

static unsigned owner_of(const struct ip_stack *stack, struct tcp_flow flow)
{
    return steering_core(stack->steering, local_address(stack), flow);
}

static uint64_t pseudo_header_sum(const struct ip_stack *stack, uint32_t peer, size_t bytes)
{
    return (uint64_t)local_address(stack) + peer + IPPROTO_TCP + bytes;
}

/* Room for an IPv4 packet's payload. */
static uint8_t *reserve(struct tcp_link *link)
{
    struct ip_stack *stack = CONTAINER_OF(link, struct ip_stack, link);
    stack->reserved_frame = stack->device->reserve(stack->device);
    return stack->reserved_frame == NULL ? NULL : stack->reserved_frame + IPV4_PAYLOAD_OFFSET;
}

static void send_packet(struct ip_stack *stack, uint32_t destination, uint32_t protocol,
                        size_t payload_bytes)
{
    const uint32_t packet_bytes = (uint32_t)(IPV4_HEADER_BYTES + payload_bytes);
    const uint32_t first_word = IPV4_VERSION << 28 | IPV4_HEADER_BYTES / 4 << 24 | packet_bytes;
    const uint32_t third_word = IPV4_TIME_TO_LIVE << 24 | protocol << 16;
    const uint16_t checksum =
        (uint16_t)~checksum_fold((uint64_t)first_word + IPV4_DONT_FRAGMENT + third_word +
                                 local_address(stack) + destination);
    uint8_t *out = stack->reserved_frame + ETHERNET_HEADER_BYTES;
    out = put_be32(put_be32(put_be32(out, first_word), IPV4_DONT_FRAGMENT), third_word | checksum);
    put_be32(put_be32(out, local_address(stack)), destination);

    const uint32_t hop = next_hop(stack, destination);
    if (hop == 0 || !arp_send_ipv4(&stack->arp, stack->reserved_frame, hop, packet_bytes))
        drop(stack, IP_COUNT_UNREACHABLE);
}

static void send_segment(struct tcp_link *link, uint32_t peer, size_t bytes)
{
    struct ip_stack *stack = CONTAINER_OF(link, struct ip_stack, link);
    uint8_t *segment = stack->reserved_frame + IPV4_PAYLOAD_OFFSET;
    const uint64_t sum = pseudo_header_sum(stack, peer, bytes);
    put_be16(segment + TCP_CHECKSUM_OFFSET,
             stack->device->finishes_tcp_checksums
                 ? checksum_fold(sum)
                 : (uint16_t)~checksum_fold(sum + checksum_sum(span_of(segment, bytes))));
    send_packet(stack, peer, IPPROTO_TCP, bytes);
}

static bool owns_flow(struct tcp_link *link, struct tcp_flow flow)
{
    const struct ip_stack *stack = CONTAINER_OF(link, struct ip_stack, link);
    return owner_of(stack, flow) == stack->core;
}

static int receive_tcp(struct ip_stack *stack, uint32_t peer, struct span segment, unsigned flags)
{
    if (segment.len < TCP_HEADER_BYTES)
        return drop(stack, IP_COUNT_MALFORMED);
    if (stack->steering->core_count > 1) {
        const unsigned owner = owner_of(
            stack, (struct tcp_flow){ peer, load_be16(segment.ptr), load_be16(segment.ptr + 2) });
        if (owner != stack->core)
            return (int)owner;
    }
    if (!(flags & FRAME_TCP_CHECKSUM_VERIFIED) &&
        checksum_fold(pseudo_header_sum(stack, peer, segment.len) + checksum_sum(segment)) !=
            CHECKSUM_VALID)
        return drop(stack, IP_COUNT_BAD_CHECKSUMS);
    tcp_receive(stack->tcp, peer, segment);
    return FRAME_DONE;
}

/* 0 unless the bytes start with a whole IPv4 header. */
static size_t header_length(struct span packet)
{
    if (packet.len < IPV4_HEADER_BYTES || packet.ptr[0] >> 4 != IPV4_VERSION)
        return 0;
    const size_t bytes = (size_t)(packet.ptr[0] & 0xf) * 4;
    return bytes >= IPV4_HEADER_BYTES && bytes <= packet.len ? bytes : 0;
}

static int answer_echo(struct ip_stack *stack, uint32_t peer, struct span request)
{
    if (request.len > ETHERNET_MTU - IPV4_HEADER_BYTES)
        return drop(stack, IP_COUNT_MALFORMED);
    uint8_t *reply = reserve(&stack->link);
    if (reply != NULL) {
        span_put(put_be16(put_be16(reply, ICMP_ECHO_REPLY), 0), span_after(request, 4));
        put_be16(reply + 2, (uint16_t)~checksum_sum(span_of(reply, request.len)));
        send_packet(stack, peer, IPPROTO_ICMP, request.len);
    }
    return FRAME_DONE;
}

/* RFC 1191 */
static int limit_path(struct ip_stack *stack, struct span message)
{
    const struct span quoted = span_after(message, ICMP_HEADER_BYTES);
    const size_t header_bytes = header_length(quoted);
    if (header_bytes == 0 || quoted.len < header_bytes + ICMP_QUOTED_BYTES ||
        quoted.ptr[IPV4_PROTOCOL_OFFSET] != IPPROTO_TCP ||
        load_be32(quoted.ptr + 12) != local_address(stack))
        return drop(stack, IP_COUNT_MALFORMED);
    const uint8_t *segment = quoted.ptr + header_bytes;
    const struct tcp_flow flow = { .peer_address = load_be32(quoted.ptr + 16),
                                   .peer_port = load_be16(segment + 2),
                                   .local_port = load_be16(segment) };
    if (owner_of(stack, flow) != stack->core)
        return (int)owner_of(stack, flow);
    const uint32_t mtu = load_be16(message.ptr + 6);
    tcp_limit_path(stack->tcp, flow, load_be32(segment + 4), mtu - MIN(mtu, IPV4_HEADER_BYTES));
    return FRAME_DONE;
}

static int receive_icmp(struct ip_stack *stack, uint32_t peer, struct span message)
{
    if (message.len < ICMP_HEADER_BYTES)
        return drop(stack, IP_COUNT_MALFORMED);
    if (checksum_sum(message) != CHECKSUM_VALID)
        return drop(stack, IP_COUNT_BAD_CHECKSUMS);
    switch (load_be16(message.ptr)) {
    case ICMP_ECHO_REQUEST:
        return answer_echo(stack, peer, message);
    case ICMP_FRAGMENTATION_NEEDED:
        return limit_path(stack, message);
    default:
        return drop(stack, IP_COUNT_IGNORED);
    }
}

static int receive_ipv4(struct ip_stack *stack, struct span packet, unsigned flags)
{
    const size_t header_bytes = header_length(packet);
    if (header_bytes == 0)
        return drop(stack, IP_COUNT_MALFORMED);
    const size_t packet_bytes = load_be16(packet.ptr + 2);
    if (packet_bytes < header_bytes || packet_bytes > packet.len)
        return drop(stack, IP_COUNT_MALFORMED);
    if (checksum_sum(span_of(packet.ptr, header_bytes)) != CHECKSUM_VALID)
        return drop(stack, IP_COUNT_BAD_CHECKSUMS);
    const uint32_t peer = load_be32(packet.ptr + 12);
    if (load_be32(packet.ptr + 16) != local_address(stack) || !is_other_host(stack, peer))
        return drop(stack, IP_COUNT_IGNORED);
    if (load_be16(packet.ptr + 6) & IPV4_FRAGMENT_MASK)
        return drop(stack, IP_COUNT_FRAGMENTS);

    const struct span payload = span_of(packet.ptr + header_bytes, packet_bytes - header_bytes);
    switch (packet.ptr[IPV4_PROTOCOL_OFFSET]) {
    case IPPROTO_TCP:
        return receive_tcp(stack, peer, payload, flags);
    case IPPROTO_ICMP:
        return receive_icmp(stack, peer, payload);
    default:
        return drop(stack, IP_COUNT_IGNORED);
    }
}

int ip_stack_receive(struct ip_stack *stack, struct span frame, unsigned flags)
{
    if (frame.len < ETHERNET_HEADER_BYTES)
        return drop(stack, IP_COUNT_MALFORMED);
    const uint16_t type = load_be16(frame.ptr + ETHERNET_TYPE_OFFSET);
    const struct span payload = span_after(frame, ETHERNET_HEADER_BYTES);
    const bool is_to_us = mac_is_at(frame.ptr, stack->device->mac);
    if (type == ETHERNET_TYPE_IPV4 && is_to_us)
        return receive_ipv4(stack, payload, flags);
    if (type != ETHERNET_TYPE_ARP || !(is_to_us || mac_is_at(frame.ptr, MAC_BROADCAST)))
        return drop(stack, IP_COUNT_IGNORED);
    const bool is_first = !(flags & FRAME_FROM_OTHER_CORE);
    return arp_receive(&stack->arp, payload, is_first) && is_first ? FRAME_FOR_ALL_CORES
                                                                   : FRAME_DONE;
}

struct stream *ip_stack_connect(struct ip_stack *stack, struct endpoint peer,
                                const struct stream_handler *handler, void *context,
                                struct error *error)
{
    if (is_other_host(stack, peer.address) && next_hop(stack, peer.address) != 0)
        return tcp_connect(stack->tcp, peer, handler, context, error);
    error_format(error, ERROR_IO, "cannot connect to %s: %s", endpoint_text(peer).text,
                 is_other_host(stack, peer.address)
                     ? "it is outside the subnet, and there is no gateway"
                     : "it is not another host");
    return NULL;
}

void ip_stack_advance(struct ip_stack *stack, uint64_t now_ns)
{
    counter_add(&stack->counters[IP_COUNT_UNREACHABLE], arp_advance(&stack->arp, now_ns));
    tcp_advance(stack->tcp, now_ns);
}

struct ip_stack *ip_stack_create(struct ethernet_device *device,
                                 const struct ip_stack_options *options, uint64_t now_ns)
{
    struct ip_stack *stack = memory_alloc_lines(1, sizeof *stack);
    stack->link =
        (struct tcp_link){ .reserve = reserve, .send = send_segment, .owns_flow = owns_flow };
    stack->tcp = tcp_create(&stack->link, &options->tcp, now_ns);
    stack->device = device;
    stack->steering = options->steering;
    stack->core = options->core;
    arp_init(&stack->arp, device, &options->nic);
    ip_stack_advance(stack, now_ns);
    return stack;
}

void ip_stack_destroy(struct ip_stack *stack)
{
    tcp_destroy(stack->tcp);
    arp_destroy(&stack->arp);
    free(stack);
}
