/*
 * Each core runs its calls in order of arrival, a burst at a time, so that the
 * cache misses of a burst overlap. A long call works in slices, and rejoins the
 * queue after each.
 *
 * The scheduler also bounds the replies that are held for one connection. While
 * too much is unsent, the connection's calls stall. While too much is half built,
 * all stall but one, the leader, which runs to its end.
 *
 * Except for yielding and parking, everything here is for the connection's core.
 */
#ifndef DORSAL_RPC_SCHEDULER_H
#define DORSAL_RPC_SCHEDULER_H

#include "regionstore/cache/block_fetcher.h"
#include "regionstore/query.h"
#include "rpc/call.h"

/* As regionstore/query.h counts it. */
#define SLICE_EFFORT 4096

void scheduler_enqueue(struct call *call);

/* Any lcore that has the call. It rejoins its core's queue, and then resumes on the executor. */
void scheduler_yield(struct call *call, struct executor *executor,
                     void (*resume)(struct call *call));

/* As a yield to the current core, but only once the fetcher's planned block has been loaded. */
void scheduler_park(struct call *call, struct block_fetcher *fetcher,
                    void (*resume)(struct call *call));

/* The call is ending. */
void scheduler_forget(struct call *call);

/* Queues the connection's stalled calls again if they may now run. */
void scheduler_retry_stalled(struct connection *connection);

#endif
