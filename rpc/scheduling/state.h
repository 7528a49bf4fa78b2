/* One core's scheduler, for that core's thread. scheduler.h says what it does. */
#ifndef DORSAL_RPC_SCHEDULER_STATE_H
#define DORSAL_RPC_SCHEDULER_STATE_H

#include "rpc/scheduling/call_queue.h"

#define BURST_CALLS_MAX 32

/* Calls that run one after another: light ones, and perhaps one other, or a step, at the end. */
struct burst {
    uint32_t count;
    struct step *step;
    struct call *calls[BURST_CALLS_MAX];
};

struct scheduler {
    bool is_scheduled;
    bool is_fair;
    bool is_contested; /* Of late, more than one user has had calls. */
    uint32_t queued_count;
    struct task task;
    struct rota turns;            /* Of the queues. */
    const struct user *last_user; /* Only compared. */
    uint64_t contested_until_ns;
    uint64_t next_offer_ns;
    struct burst next_burst; /* Between turns, the fast path, or a slice put off. */
    struct call_queue queues[QUEUE_KINDS];
    struct lane common_lanes[QUEUE_KINDS]; /* Everybody's, unless it is fair. */
};

#endif
