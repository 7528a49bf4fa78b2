/* Frames from a neighbour, and an IP stack on a device that keeps what it is given. */
#ifndef DORSAL_TEST_FRAMES_H
#define DORSAL_TEST_FRAMES_H

#include "dataplane/nic/ip_stack.h"
#include "dataplane/tcp/segment.h"

#define LOCAL_IP 0xc0000201   /* 192.0.2.1/24 */
#define PEER_IP 0xc0000202    /* 192.0.2.2 */
#define GATEWAY_IP 0xc00002fe /* 192.0.2.254 */
#define FAR_IP 0xc6336407     /* 198.51.100.7 */
#define LOCAL_MAC ((struct mac_address){ { 2, 0, 0, 0, 0, 1 } })
#define PEER_MAC ((struct mac_address){ { 2, 0, 0, 0, 0, 2 } })

#define IP_AT ETHERNET_HEADER_BYTES
#define PAYLOAD_AT (ETHERNET_HEADER_BYTES + IPV4_HEADER_BYTES)
#define ARP_REQUEST 1
#define ARP_REPLY 2

struct frame {
    size_t length;
    uint8_t bytes[2048];
};

/* The plain way to add up a checksum, against which the fast one is held. */
uint16_t slow_checksum_sum(uint32_t sum, struct span bytes);

struct frame arp_frame(uint16_t operation, struct mac_address mac, uint32_t sender,
                       uint32_t target);
struct frame ipv4_frame(uint32_t source, uint8_t protocol, struct span payload);
struct frame tcp_frame(uint32_t source, const struct tcp_segment *segment);

/* "Fragmentation needed" from the gateway, about a TCP frame that the stack sent. */
struct frame too_big_frame(const struct frame *sent, uint16_t mtu);

/* Makes the IPv4 header's checksum right, and TCP's or ICMP's, as far as the lengths allow. */
void set_checksums(struct frame *frame);

/* False unless the frame holds a TCP segment, which then borrows from it. */
bool segment_of(const struct frame *frame, struct tcp_segment *segment);

struct recording_device {
    struct ethernet_device device;
    bool is_full;
    size_t sent_count;
    struct frame room;
    struct frame sent[16]; /* The nth frame is at n modulo the size. */
};

/* A stack at LOCAL_IP, as the first core of that steering. */
struct ip_stack *start_stack(struct recording_device *device, const struct steering *steering,
                             uint32_t gateway, struct tcp_limits limits);

#endif
