/*
 * Streams over the EAL's ports, through Dorsal's own TCP. The ports together act
 * as the queues of one link, with one Ethernet address and one IP address.
 *
 * listen takes that address or 0.0.0.0, which it replaces, and cannot pick a port.
 */
#ifndef DORSAL_NIC_TRANSPORT_H
#define DORSAL_NIC_TRANSPORT_H

#include "dataplane/loop.h"
#include "dataplane/nic/nic_options.h"
#include "dataplane/nic/ports.h"
#include "dataplane/transport.h"

/* After eal_start and before the loops run. NULL if there is no port, or one cannot start. */
struct transport *nic_transport_create(struct loop_group *loops, const struct nic_options *options,
                                       struct error *error);

/* Any thread. Calls visit for each counter, with its sum over the cores. The names are static. */
void nic_transport_read_counters(const struct transport *transport,
                                 void (*visit)(void *context, const char *name, uint64_t value),
                                 void *context);

/* As ports_report. */
void nic_transport_read_ports(const struct transport *transport,
                              void (*visit)(void *context, const struct port_report *port),
                              void *context);

#endif
