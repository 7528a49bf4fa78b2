/*
 * Each core sorts its calls into queues by HBase's priority function. The queues,
 * and the users within each, take turns by CPU time. Calls run a burst at a time; a
 * long one works in slices, and rejoins its queue after each. Those that find every
 * queue empty take the fast path: they make up the next burst as they arrive.
 *
 * Except for yielding and parking, everything here is for the connection's core.
 */
#ifndef DORSAL_RPC_SCHEDULER_H
#define DORSAL_RPC_SCHEDULER_H

#include "regionstore/cache/block_fetcher.h"
#include "regionstore/query.h"
#include "rpc/scheduling/priority.h"

/* As regionstore/query.h counts it. */
#define SLICE_EFFORT_MAX 4096

/* Any lcore that has the call. A slice is shorter while users share that core. */
static inline int64_t scheduler_slice_effort(const struct call *call)
{
    return call_current_core(call)->scheduler.is_contested ? SLICE_EFFORT_MAX / 4
                                                           : SLICE_EFFORT_MAX;
}

/* Before the loops run. The settings outlive the scheduler, which is zeroed beforehand. */
void scheduler_init(struct scheduler *scheduler, const struct scheduler_settings *settings);

static inline struct lane *scheduler_lane(struct scheduler *scheduler, struct user *user,
                                          enum queue_kind kind)
{
    return scheduler->is_fair ? &user->lanes[kind] : &scheduler->common_lanes[kind];
}

static inline enum queue_kind scheduler_queue_of(const struct call *call)
{
    return (enum queue_kind)(call->queue - call->connection->core->scheduler.queues);
}

/* Takes a new call. If its queue is full, it or another is refused. */
void scheduler_admit(struct call *call, struct placement placement);

/* Queues a call that was admitted before. */
void scheduler_requeue(struct call *call);

/* The same for one that has paused, and may have built part of its reply. */
void scheduler_rejoin(struct call *call);

/* For step.h: queues a ticket on any core, from that core. */
void scheduler_queue_ticket(struct rpc_core *core, struct user *user, enum queue_kind kind,
                            struct ticket *ticket);

/* Any lcore that has the call. It rejoins its queue, and then resumes on the executor. */
void scheduler_yield(struct call *call, struct executor *executor,
                     void (*resume)(struct call *call));

/* As a yield to the current core, but only once the fetcher's planned block has been loaded. */
void scheduler_park(struct call *call, struct block_fetcher *fetcher,
                    void (*resume)(struct call *call));

#endif
