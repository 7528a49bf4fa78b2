/*
 *   bytes  field
 *   6      hardware type, protocol type and the lengths of their addresses
 *   2      operation
 *   6, 4   the sender's addresses
 *   6, 4   the target's addresses
 */
#include "dataplane/nic/arp.h"

#include "base/clock.h"

#define ARP_PACKET_BYTES 28
#define ARP_FOR_IPV4 SPAN_LITERAL("\x00\x01\x08\x00\x06\x04")
#define ARP_REQUEST 1
#define ARP_REPLY 2

#define RETRY_NS (50 * NS_PER_MS)
#define REFRESH_AFTER_NS (30 * NS_PER_SECOND)
#define REFRESH_RETRY_NS NS_PER_SECOND
#define HOLD_NS NS_PER_SECOND
#define HELD_BYTES_MAX (256 * KIB)

/* In the held buffer, each is followed by its packet. */
struct held_packet {
    uint64_t expiry_ns;
    uint32_t next_hop;
    uint32_t bytes;
};

static struct neighbour *find(struct arp *arp, uint32_t address)
{
    struct neighbour *set = arp->neighbours[address % ARP_SETS];
    for (size_t way = 0; way < ARP_WAYS; way++)
        if (set[way].address == address)
            return &set[way];
    return NULL;
}

/* Unanswered entries go first, so that forged sources cannot push out real neighbours. */
static struct neighbour *find_or_add(struct arp *arp, uint32_t address)
{
    struct neighbour *found = find(arp, address);
    if (found != NULL)
        return found;
    struct neighbour *set = arp->neighbours[address % ARP_SETS];
    struct neighbour *victim = set;
    for (struct neighbour *each = set + 1; each < set + ARP_WAYS; each++) {
        if (each->is_resolved == victim->is_resolved
                ? each->next_request_ns < victim->next_request_ns
                : victim->is_resolved)
            victim = each;
    }
    *victim = (struct neighbour){ .address = address };
    return victim;
}

static void send_packet(struct arp *arp, uint16_t operation, struct mac_address destination,
                        uint32_t target)
{
    uint8_t *frame = arp->device->reserve(arp->device);
    if (frame == NULL)
        return;
    uint8_t *out = put_be16(span_put(frame + ETHERNET_HEADER_BYTES, ARP_FOR_IPV4), operation);
    out = put_be32(put_mac(out, arp->device->mac), arp->options.address);
    put_be32(put_mac(out, operation == ARP_REPLY ? destination : (struct mac_address){ 0 }),
             target);
    ethernet_send(arp->device, frame, destination, ETHERNET_TYPE_ARP, ARP_PACKET_BYTES);
}

static void ask_if_due(struct arp *arp, struct neighbour *neighbour)
{
    if (arp->now_ns < neighbour->next_request_ns)
        return;
    neighbour->next_request_ns =
        arp->now_ns + (neighbour->is_resolved ? REFRESH_RETRY_NS : RETRY_NS);
    send_packet(arp, ARP_REQUEST, MAC_BROADCAST, neighbour->address);
}

static void hold(struct arp *arp, struct held_packet header, const uint8_t *packet)
{
    buffer_append(&arp->held, span_of(&header, sizeof header));
    buffer_append(&arp->held, span_of(packet, header.bytes));
}

bool arp_send_ipv4(struct arp *arp, uint8_t *frame, uint32_t next_hop, size_t packet_bytes)
{
    struct neighbour *neighbour = find_or_add(arp, next_hop);
    const bool has_room = buffer_length(&arp->held) < HELD_BYTES_MAX;
    if (neighbour->is_resolved)
        ethernet_send(arp->device, frame, neighbour->mac, ETHERNET_TYPE_IPV4, packet_bytes);
    else if (has_room)
        hold(arp, (struct held_packet){ arp->now_ns + HOLD_NS, next_hop, (uint32_t)packet_bytes },
             frame + ETHERNET_HEADER_BYTES);
    ask_if_due(arp, neighbour);
    return neighbour->is_resolved || has_room;
}

static void release_or_hold(struct arp *arp, struct held_packet header, struct span packet)
{
    struct neighbour *neighbour = find_or_add(arp, header.next_hop);
    uint8_t *frame = neighbour->is_resolved ? arp->device->reserve(arp->device) : NULL;
    if (frame != NULL) {
        span_put(frame + ETHERNET_HEADER_BYTES, packet);
        ethernet_send(arp->device, frame, neighbour->mac, ETHERNET_TYPE_IPV4, packet.len);
        return;
    }
    hold(arp, header, packet.ptr);
    ask_if_due(arp, neighbour);
    if (neighbour->is_resolved)
        arp->next_review_ns = arp->now_ns;
}

unsigned arp_advance(struct arp *arp, uint64_t now_ns)
{
    arp->now_ns = now_ns;
    if (buffer_length(&arp->held) == 0 || now_ns < arp->next_review_ns)
        return 0;
    arp->next_review_ns = now_ns + RETRY_NS;
    struct buffer reviewed = arp->held;
    arp->held = (struct buffer){ 0 };
    unsigned dropped = 0;
    for (struct span rest = buffer_span(&reviewed); rest.len > 0;) {
        struct held_packet header;
        memcpy(&header, rest.ptr, sizeof header);
        if (now_ns < header.expiry_ns)
            release_or_hold(arp, header, span_of(rest.ptr + sizeof header, header.bytes));
        else
            dropped++;
        rest = span_after(rest, sizeof header + header.bytes);
    }
    buffer_release(&reviewed);
    return dropped;
}

bool arp_receive(struct arp *arp, struct span packet, bool may_answer)
{
    if (packet.len < ARP_PACKET_BYTES || !span_starts_with(packet, ARP_FOR_IPV4))
        return false;
    const uint16_t operation = load_be16(packet.ptr + 6);
    const struct mac_address sender_mac = load_mac(packet.ptr + 8);
    const uint32_t sender = load_be32(packet.ptr + 14);
    const uint32_t target = load_be32(packet.ptr + 24);
    const bool is_group_mac = (sender_mac.bytes[0] & 1) != 0;
    if (is_group_mac || sender == arp->options.address)
        return false;
    const bool is_for_us = target == arp->options.address;
    if (is_for_us && may_answer && operation == ARP_REQUEST)
        send_packet(arp, ARP_REPLY, sender_mac, sender);

    if (!nic_options_is_on_link(&arp->options, sender) ||
        !nic_options_is_host(&arp->options, sender))
        return false;
    struct neighbour *neighbour = is_for_us ? find_or_add(arp, sender) : find(arp, sender);
    if (neighbour != NULL) {
        if (!neighbour->is_resolved)
            arp->next_review_ns = arp->now_ns;
        *neighbour = (struct neighbour){ sender, sender_mac, true, arp->now_ns + REFRESH_AFTER_NS };
    }
    return is_for_us || sender == target;
}

void arp_announce(struct arp *arp)
{
    send_packet(arp, ARP_REQUEST, MAC_BROADCAST, arp->options.address);
}

void arp_init(struct arp *arp, struct ethernet_device *device, const struct nic_options *options)
{
    arp->device = device;
    arp->options = *options;
}

void arp_destroy(struct arp *arp)
{
    buffer_release(&arp->held);
}
