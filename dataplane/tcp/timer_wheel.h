/*
 * A wheel of timers with a slot for each millisecond or so. A timer can only be
 * brought forward: one that is no longer needed so soon fires anyway, and its
 * owner sets it again. Pushing a deadline back, as every ACK does, is thus free.
 */
#ifndef DORSAL_TCP_TIMER_WHEEL_H
#define DORSAL_TCP_TIMER_WHEEL_H

#include <stdint.h>
#include <sys/queue.h>

#define TIMER_NEVER UINT64_MAX
#define TIMER_WHEEL_SLOTS 4096

struct wheel_timer {
    uint64_t due_ns; /* TIMER_NEVER while it is not set, and to begin with. */
    LIST_ENTRY(wheel_timer) link;
};

/* A zeroed wheel is empty and ready. */
struct timer_wheel {
    uint64_t tick; /* The latest that has been run. */
    LIST_HEAD(timer_list, wheel_timer) slots[TIMER_WHEEL_SLOTS];
};

void timer_wheel_bring_forward(struct timer_wheel *wheel, struct wheel_timer *timer,
                               uint64_t due_ns);

/* Makes the timer fire within a tick after due_ns, unless it is set to fire sooner. */
static inline void timer_wheel_set(struct timer_wheel *wheel, struct wheel_timer *timer,
                                   uint64_t due_ns)
{
    if (due_ns < timer->due_ns)
        timer_wheel_bring_forward(wheel, timer, due_ns);
}

void timer_wheel_cancel(struct wheel_timer *timer);

/* Calls expired, which may set and cancel any timer, for each that is due. */
void timer_wheel_run(struct timer_wheel *wheel, uint64_t now_ns,
                     void (*expired)(struct wheel_timer *timer));

#endif
