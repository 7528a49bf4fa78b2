/*
 * One loop's share of the ports: it moves frames between its queues and its IP
 * stack. With fewer queues than loops, a loop without one sends through another.
 * A frame goes to another loop as a task, which lives in its mbuf.
 */
#ifndef DORSAL_NIC_CORE_H
#define DORSAL_NIC_CORE_H

#include <stdalign.h>

#include "dataplane/loop.h"
#include "dataplane/nic/ip_stack.h"
#include "dataplane/nic/ports.h"

#define NIC_STAGED_FRAMES_MAX 2048

enum nic_counter {
    NIC_COUNT_RECEIVED,
    NIC_COUNT_SENT,
    NIC_COUNT_SEND_DROPS,
    NIC_COUNT_HANDED_OVER,
    NIC_COUNTERS,
};

extern const char *const NIC_COUNTER_NAMES[NIC_COUNTERS];

/* The private area of each mbuf. */
struct nic_handover {
    struct task task;
    struct nic_core *from;
    struct nic_core *to;
};

/* Other threads use only the first four fields, and read the counters. */
struct nic_core {
    struct loop *loop;
    struct ip_stack *stack;

    /* Frames of this core's that its sender has taken, and frames that this core's port has not. */
    alignas(CACHE_LINE_BYTES) struct counter relayed_frames;
    alignas(CACHE_LINE_BYTES) _Atomic unsigned backlog_frames;

    alignas(CACHE_LINE_BYTES) struct loop_poller poller;
    struct ethernet_device device;
    const struct ports *ports;
    struct nic_core *all; /* One for each loop. */
    unsigned index;
    const struct port_queue *send_queue;
    struct nic_core *sender; /* The core that polls that queue. */
    struct rte_mbuf *reserved;
    uint64_t frames_given_to_sender;
    unsigned frames_this_turn;
    bool has_more_to_send;
    uint64_t stalled_since_ns;
    struct counter counters[NIC_COUNTERS];
    unsigned staged_count;
    struct rte_mbuf *staged[NIC_STAGED_FRAMES_MAX];
};

/* Before the loops run. all is zeroed, and this starts the loop's element of it. */
void nic_core_init(struct nic_core *all, struct loop *loop, const struct ports *ports,
                   const struct nic_options *options);

/* After the loops have stopped. Resets the connections. */
void nic_core_destroy(struct nic_core *core);

#endif
