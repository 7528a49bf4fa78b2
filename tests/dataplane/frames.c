#include "tests/dataplane/frames.h"

uint16_t slow_checksum_sum(uint32_t sum, struct span bytes)
{
    for (size_t i = 0; i < bytes.len; i++)
        sum += i % 2 == 0 ? (uint32_t)bytes.ptr[i] << 8 : bytes.ptr[i];
    while (sum > UINT16_MAX)
        sum = (sum >> 16) + (sum & UINT16_MAX);
    return (uint16_t)sum;
}

struct frame arp_frame(uint16_t operation, struct mac_address mac, uint32_t sender, uint32_t target)
{
    struct frame frame = { .length = ETHERNET_HEADER_BYTES + 28 };
    uint8_t *out = put_mac(frame.bytes, operation == ARP_REQUEST ? MAC_BROADCAST : LOCAL_MAC);
    out = put_be16(put_mac(out, mac), ETHERNET_TYPE_ARP);
    out = put_be16(put_be16(put_be32(out, 0x00010800), 0x0604), operation);
    put_be32(put_be32(put_mac(out, mac), sender) + sizeof mac, target);
    return frame;
}

struct frame ipv4_frame(uint32_t source, uint8_t protocol, struct span payload)
{
    struct frame frame = { .length = PAYLOAD_AT + payload.len };
    uint8_t *out = put_be16(put_mac(put_mac(frame.bytes, LOCAL_MAC), PEER_MAC), ETHERNET_TYPE_IPV4);
    out = put_be32(put_be16(put_be16(out, 0x4500), (uint16_t)(IPV4_HEADER_BYTES + payload.len)), 0);
    out = put_be32(out, 64U << 24 | (uint32_t)protocol << 16);
    span_put(put_be32(put_be32(out, source), LOCAL_IP), payload);
    set_checksums(&frame);
    return frame;
}

struct frame tcp_frame(uint32_t source, const struct tcp_segment *segment)
{
    struct frame scratch;
    return ipv4_frame(source, IPPROTO_TCP,
                      span_of(scratch.bytes, tcp_segment_write(scratch.bytes, segment)));
}

struct frame too_big_frame(const struct frame *sent, uint16_t mtu)
{
    uint8_t message[8 + IPV4_HEADER_BYTES + 8] = { 3, 4 };
    memcpy(put_be16(message + 6, mtu), sent->bytes + IP_AT, IPV4_HEADER_BYTES + 8);
    return ipv4_frame(GATEWAY_IP, IPPROTO_ICMP, span_of(message, sizeof message));
}

static void set_checksum(uint8_t *field, uint32_t sum, struct span covered)
{
    put_be16(field, 0);
    put_be16(field, (uint16_t)~slow_checksum_sum(sum, covered));
}

void set_checksums(struct frame *frame)
{
    uint8_t *header = frame->bytes + IP_AT;
    const size_t header_bytes = (size_t)(header[0] & 0xf) * 4;
    const size_t packet_bytes = load_be16(header + 2);
    if (load_be16(frame->bytes + ETHERNET_TYPE_OFFSET) != ETHERNET_TYPE_IPV4)
        return;
    set_checksum(header + 10, 0, span_of(header, header_bytes));
    if (packet_bytes < header_bytes || IP_AT + packet_bytes > frame->length)
        return;
    const struct span payload = span_of(header + header_bytes, packet_bytes - header_bytes);
    if (header[IPV4_PROTOCOL_OFFSET] == IPPROTO_ICMP && payload.len >= 4)
        set_checksum(header + header_bytes + 2, 0, payload);
    if (header[IPV4_PROTOCOL_OFFSET] == IPPROTO_TCP && payload.len >= TCP_HEADER_BYTES)
        set_checksum(
            header + header_bytes + TCP_CHECKSUM_OFFSET,
            slow_checksum_sum(IPPROTO_TCP + (uint32_t)payload.len, span_of(header + 12, 8)),
            payload);
}

bool segment_of(const struct frame *frame, struct tcp_segment *segment)
{
    const size_t packet_bytes = load_be16(frame->bytes + IP_AT + 2);
    return load_be16(frame->bytes + ETHERNET_TYPE_OFFSET) == ETHERNET_TYPE_IPV4 &&
           frame->bytes[IP_AT + IPV4_PROTOCOL_OFFSET] == IPPROTO_TCP &&
           tcp_segment_parse(span_of(frame->bytes + PAYLOAD_AT, packet_bytes - IPV4_HEADER_BYTES),
                             segment);
}

static uint8_t *reserve(struct ethernet_device *base)
{
    struct recording_device *device = CONTAINER_OF(base, struct recording_device, device);
    return device->is_full ? NULL : device->room.bytes;
}

static void record(struct ethernet_device *base, size_t bytes)
{
    struct recording_device *device = CONTAINER_OF(base, struct recording_device, device);
    assert(bytes >= ETHERNET_FRAME_BYTES_MIN && bytes <= ETHERNET_FRAME_BYTES_MAX);
    device->room.length = bytes;
    device->sent[device->sent_count++ % COUNT_OF(device->sent)] = device->room;
}

struct ip_stack *start_stack(struct recording_device *device, const struct steering *steering,
                             uint32_t gateway, struct tcp_limits limits)
{
    *device = (struct recording_device){
        .device = { .reserve = reserve, .send = record, .mac = LOCAL_MAC },
    };
    const struct ip_stack_options options = {
        .nic = { .address = LOCAL_IP, .netmask = 0xffffff00, .gateway = gateway },
        .tcp.limits = limits,
        .steering = steering,
    };
    return ip_stack_create(&device->device, &options, 0);
}
