/*
 * One core's neighbours (RFC 826). Each core has a table of its own, and is shown
 * a copy of every ARP packet that matters, so the tables need no lock. Packets
 * for a neighbour that has not answered yet are held until it does.
 */
#ifndef DORSAL_ARP_H
#define DORSAL_ARP_H

#include "base/buffer.h"
#include "dataplane/nic/ethernet.h"
#include "dataplane/nic/nic_options.h"

#define ARP_SETS 1024
#define ARP_WAYS 4

struct neighbour {
    uint32_t address; /* 0 in a free entry. */
    struct mac_address mac;
    bool is_resolved;
    uint64_t next_request_ns; /* Traffic from then on makes us ask again. */
};

struct arp {
    struct ethernet_device *device;
    struct nic_options options;
    uint64_t now_ns;
    struct buffer held;
    uint64_t next_review_ns;
    struct neighbour neighbours[ARP_SETS][ARP_WAYS];
};

/* arp is zeroed. */
void arp_init(struct arp *arp, struct ethernet_device *device, const struct nic_options *options);
void arp_destroy(struct arp *arp);

/* Tells the link where our address is now. */
void arp_announce(struct arp *arp);

/* Sets the time, and sends or drops held packets. Returns how many it dropped. */
unsigned arp_advance(struct arp *arp, uint64_t now_ns);

/* True if the other cores should learn from the packet too. They are not to answer it. */
bool arp_receive(struct arp *arp, struct span packet, bool may_answer);

/* As ethernet_send, for an IPv4 packet. False if it had to be dropped. */
bool arp_send_ipv4(struct arp *arp, uint8_t *frame, uint32_t next_hop, size_t packet_bytes);

#endif
