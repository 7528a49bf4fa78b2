/*
 * Runs a burst. The rows of its light calls are prefetched in stages first, so that
 * their cache misses overlap. Each call's user and queue are then charged its time.
 */
#ifndef DORSAL_RPC_BURST_H
#define DORSAL_RPC_BURST_H

#include "rpc/call.h"

/* A larger request is not decoded until it runs, so that calls that stall hold little. */
#define LIGHT_FRAME_BYTES_MAX (4 * KIB)

static inline bool burst_is_closed(const struct burst *burst)
{
    return burst->count == BURST_CALLS_MAX || burst->step != NULL ||
           (burst->count > 0 && !burst->calls[burst->count - 1]->is_light);
}

/* On the calls' core. It is given the time, and returns the time at its end. */
uint64_t burst_run(struct rpc_core *core, struct call *const *calls, uint32_t count,
                   uint64_t now_ns);

#endif
