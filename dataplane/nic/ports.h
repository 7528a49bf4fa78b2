/*
 * The EAL's ports, started and seen as one list of queues. Core c polls the
 * queues whose place in the list is c modulo the number of cores. Opening and
 * closing are for the main thread, while no loop runs.
 */
#ifndef DORSAL_PORTS_H
#define DORSAL_PORTS_H

#include "dataplane/nic/ethernet.h"
#include "dataplane/nic/steering.h"

#define PORT_BURST_MAX 64

struct port_queue {
    uint16_t port;
    uint16_t index;
    uint16_t burst; /* How many frames to take in a turn. */
    struct rte_mempool *pool;
};

struct ports {
    struct mac_address mac;
    bool finishes_tcp_checksums;
    struct steering steering;
    unsigned queue_count;
    struct port_queue *queues;
};

/*
 * ports is zeroed. Each mbuf gets private_bytes for the caller. Waits a while for the links to
 * come up. Close after a failure too.
 */
bool ports_open(struct ports *ports, unsigned core_count, size_t private_bytes,
                struct error *error);

struct port_report {
    const char *name;
    bool is_up;
    unsigned queue_count;
    uint64_t received_frames;
    uint64_t sent_frames;
    uint64_t received_bytes;
    uint64_t sent_bytes;
    uint64_t missed_frames; /* The port dropped them, since a receive queue was full. */
    uint64_t receive_errors;
    uint64_t send_errors;
    uint64_t buffer_shortages;
};

/* One thread at a time, while they are open. The counters are the drivers' own. */
void ports_report(const struct ports *ports,
                  void (*visit)(void *context, const struct port_report *port), void *context);

void ports_close(struct ports *ports);

#endif
