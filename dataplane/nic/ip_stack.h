/*
 * One core's network stack, from Ethernet frames up to streams: ARP, IPv4, ICMP
 * and a TCP. Like the TCP it does no I/O and reads no clock. It is for one
 * thread, whose turn is ip_stack_advance, ip_stack_receive for each frame, and
 * tcp_flush.
 */
#ifndef DORSAL_IP_STACK_H
#define DORSAL_IP_STACK_H

#include "dataplane/nic/arp.h"
#include "dataplane/nic/steering.h"
#include "dataplane/tcp/tcp.h"

#define IPV4_HEADER_BYTES 20
#define IPV4_PROTOCOL_OFFSET 9

enum ip_counter {
    IP_COUNT_IGNORED, /* For another host, or of another protocol. */
    IP_COUNT_MALFORMED,
    IP_COUNT_BAD_CHECKSUMS,
    IP_COUNT_FRAGMENTS,
    IP_COUNT_UNREACHABLE,
    IP_COUNTERS,
};

extern const char *const IP_COUNTER_NAMES[IP_COUNTERS];

/* Users read tcp and counters, the latter from any thread. */
struct ip_stack {
    struct tcp_link link;
    struct tcp *tcp;
    struct ethernet_device *device;
    const struct steering *steering;
    unsigned core;
    uint8_t *reserved_frame;
    struct counter counters[IP_COUNTERS];
    struct arp arp;
};

struct ip_stack_options {
    struct nic_options nic;
    struct tcp_options tcp;
    const struct steering *steering;
    unsigned core;
};

struct ip_stack *ip_stack_create(struct ethernet_device *device,
                                 const struct ip_stack_options *options, uint64_t now_ns);
void ip_stack_destroy(struct ip_stack *stack);

void ip_stack_advance(struct ip_stack *stack, uint64_t now_ns);

enum frame_flag {
    FRAME_TCP_CHECKSUM_VERIFIED = 1,
    FRAME_FROM_OTHER_CORE = 2,
};

#define FRAME_DONE (-1)
#define FRAME_FOR_ALL_CORES (-2) /* This one has had it; the others need a copy. */

/* Returns one of those two, or the core to which the frame must be handed. */
int ip_stack_receive(struct ip_stack *stack, struct span frame, unsigned flags);

/* As a transport's connect. */
struct stream *ip_stack_connect(struct ip_stack *stack, struct endpoint peer,
                                const struct stream_handler *handler, void *context,
                                struct error *error);

#endif
