/*
 * How to set a port up, decided from what its driver says of it. These functions
 * touch no device and need no EAL, so tests give them the descriptions of real NICs.
 */
#ifndef DORSAL_PORT_PLAN_H
#define DORSAL_PORT_PLAN_H

#include <rte_ethdev.h>

#include "dataplane/nic/steering.h"

/* What all the ports of the link have in common. */
struct link_plan {
    unsigned core_count;
    unsigned slot_count; /* Of the steering table. */
    bool finishes_tcp_checksums;
};

struct port_plan {
    uint16_t queue_count;
    uint16_t receive_descriptors;
    uint16_t send_descriptors;
    uint16_t burst;
    unsigned pool_mbufs; /* For each queue. */
    uint64_t receive_offloads;
    uint64_t send_offloads;
    uint8_t rss_key_bytes;   /* 0 for no RSS. */
    uint16_t rss_table_size; /* 0 if there is no table to set. */
    bool is_funnelled;       /* It has several queues, yet every frame may arrive on the first. */
    bool needs_mtu_call;     /* Its driver ignores the MTU of the configuration. */
    bool awaits_link;
};

#define PORT_POOL_CACHE_MBUFS 128

/* Begin with this, and add every port before planning any. */
struct link_plan link_plan_of(unsigned core_count);
void link_plan_add(struct link_plan *link, const struct rte_eth_dev_info *device);

/* The first port gives the link its Ethernet address. Returns why the port cannot serve, or NULL.
 */
const char *port_plan_make(const struct link_plan *link, const struct rte_eth_dev_info *device,
                           bool has_link_address, struct port_plan *plan);

/* The result points to a key that lasts for ever, since a port keeps that pointer. */
struct rte_eth_conf port_plan_configuration(const struct port_plan *plan);

/*
 * The RSS table that delivers each flow to its owner, given the core that polls the
 * port's first queue. The caller frees it.
 */
struct rte_eth_rss_reta_entry64 *port_plan_rss_table(const struct port_plan *plan,
                                                     const struct steering *steering,
                                                     unsigned first_core);

#endif
