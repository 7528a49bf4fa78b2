/*
 * A step is a piece of a call's work that runs apart from the call, such as a slice
 * of a long write on its region's owner. It waits in that core's queues, and is
 * charged there, as the call itself would be. It is never refused.
 */
#ifndef DORSAL_RPC_STEP_H
#define DORSAL_RPC_STEP_H

#include "rpc/scheduling/payer.h"

struct step {
    struct ticket ticket;
    struct payer payer;
    struct task *task;
};

/* Any lcore, while the call rests. The task's run is set, and it will run on this core. */
void step_queue(struct step *step, const struct call *call, struct task *task);

/* For the scheduler. It is given the time, and returns the time at its end. */
uint64_t step_run(struct rpc_core *core, struct step *step, uint64_t now_ns);

#endif
