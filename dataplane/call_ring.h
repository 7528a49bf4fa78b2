/*
 * A call ring carries tasks, nearly all of them calls, from one core to one
 * other, so it needs no lock. The producer stages tasks as its turn goes on and
 * publishes them together. What does not fit waits in order on the producer's
 * side: the calls themselves are bounded, so that queue is too.
 */
#ifndef DORSAL_CALL_RING_H
#define DORSAL_CALL_RING_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

#include "base/executor.h"
#include "base/macros.h"

#define CALL_RING_SLOTS 512

/* A zeroed ring is empty and ready. */
struct call_ring {
    alignas(CACHE_LINE_BYTES) struct task_queue staged;
    alignas(CACHE_LINE_BYTES) _Atomic uint32_t published;
    alignas(CACHE_LINE_BYTES) _Atomic uint32_t consumed;
    alignas(CACHE_LINE_BYTES) struct task *slots[CALL_RING_SLOTS];
};

/* Producer only. */
static inline void call_ring_stage(struct call_ring *ring, struct task *task)
{
    task_queue_push(&ring->staged, task);
}

/* Producer only. False if nothing was staged; true means "wake the consumer, and call again". */
bool call_ring_publish(struct call_ring *ring);

/* Consumer only. Runs the published tasks, oldest first. False if there were none. */
bool call_ring_run(struct call_ring *ring);

/* Consumer only. */
bool call_ring_is_empty(struct call_ring *ring);

#endif
