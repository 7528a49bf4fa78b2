/* Where the DPDK ports sit on their IPv4 network. Addresses are in host byte order. */
#ifndef DORSAL_NIC_OPTIONS_H
#define DORSAL_NIC_OPTIONS_H

#include <stdint.h>

#include "base/error.h"

struct nic_options {
    uint32_t address;
    uint32_t netmask;
    uint32_t gateway; /* 0 for none. */
};

/* address is IP/PREFIX. gateway is an IP inside that subnet, or NULL. */
bool nic_options_parse(const char *address, const char *gateway, struct nic_options *options,
                       struct error *error);

static inline bool nic_options_is_on_link(const struct nic_options *options, uint32_t address)
{
    return ((address ^ options->address) & options->netmask) == 0;
}

/* False for the addresses that no single host has: broadcast, multicast, loopback and so on. */
bool nic_options_is_host(const struct nic_options *options, uint32_t address);

#endif
