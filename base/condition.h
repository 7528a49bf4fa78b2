/* Waiting for a condition variable until a time of clock_monotonic_ns. Never on an lcore. */
#ifndef DORSAL_CONDITION_H
#define DORSAL_CONDITION_H

#include <pthread.h>
#include <stdbool.h>

#include "base/clock.h"

#define NO_DEADLINE UINT64_MAX

/* pthread_cond_wait, but false once the deadline has passed. */
static inline bool condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock,
                                  uint64_t deadline_ns)
{
    if (deadline_ns == NO_DEADLINE)
        return pthread_cond_wait(condition, lock) == 0;
    const struct timespec deadline = timespec_of_ns(deadline_ns);
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline) == 0;
}

#endif
