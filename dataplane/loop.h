/*
 * The loop that every lcore runs. One turn:
 *
 *   1. read the clock, and run the timers that are due
 *   2. poll descriptors and pollers: bytes arrive and become calls
 *   3. run the tasks that other threads, and this one, have posted
 *   4. run the end-of-turn tasks, then flush pollers: replies leave together
 *   5. publish the tasks for other cores, and report an RCU quiescent state
 *
 * A loop that finds nothing to do spins for a while, and then sleeps.
 *
 * Unless a function says otherwise it is for the loop's own thread, or for the
 * starting thread before the loop runs.
 */
#ifndef DORSAL_LOOP_H
#define DORSAL_LOOP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#include "base/executor.h"

struct loop;

/* The loops of one process, with a call ring for each ordered pair of them. */
struct loop_group;

#define LOOP_SPIN_FOREVER UINT64_MAX

/* idle_spin_ns is how long a loop with nothing to do keeps polling before it sleeps. */
struct loop_group *loop_group_create(unsigned loop_count, uint64_t idle_spin_ns);

/* Every loop must have returned from loop_run. */
void loop_group_destroy(struct loop_group *group);

/*
 * What every loop passes in each turn, between steps 3 and 4. Nothing that the turn has
 * received is answered until pass returns, so it may hold the replies back, or end the process.
 */
struct loop_gate {
    void (*pass)(struct loop_gate *gate);
};

/* Before the loops run. The gate lasts for as long as they do. */
void loop_group_set_gate(struct loop_group *group, struct loop_gate *gate);

/* These five are for any thread. */
unsigned loop_group_size(const struct loop_group *group);
struct loop *loop_group_get(const struct loop_group *group, unsigned index);
unsigned loop_index(const struct loop *loop);
/* Makes every loop_run return after its current turn. */
void loop_group_stop(struct loop_group *group);
/* Tasks from another loop travel by call ring, and those from other threads by mailbox. */
struct executor *loop_executor(struct loop *loop);

/* Turns until the group is stopped. The thread is an RCU reader meanwhile. */
void loop_run(struct loop *loop);

/* The loop that the calling thread is running, or NULL. */
struct loop *loop_current(void);

/* The monotonic clock as it was at the start of the turn. */
uint64_t loop_now_ns(const struct loop *loop);

/* No earlier than when the running task was posted, so no call is dated before it was sent. */
int64_t loop_wall_ms(struct loop *loop);

/* Runs the task in step 4 of this turn, even if it is added during that step. */
void loop_at_turn_end(struct loop *loop, struct task *task, void (*run)(struct task *task));

/* A descriptor that the loop watches, level-triggered. */
struct loop_watch {
    int fd;
    void (*ready)(struct loop_watch *watch, uint32_t epoll_events);
};

/*
 * epoll_events may be 0. A watch may still be called in the turn in which it is
 * removed, so free it no sooner than at the turn's end.
 */
void loop_add_watch(struct loop *loop, struct loop_watch *watch, uint32_t epoll_events);
void loop_change_watch(struct loop *loop, struct loop_watch *watch, uint32_t epoll_events);
void loop_remove_watch(struct loop *loop, struct loop_watch *watch);

/*
 * A source of work that cannot wake the loop, such as a NIC queue. A loop with
 * a poller sleeps in naps that grow to a millisecond.
 */
struct loop_poller {
    bool (*poll)(struct loop_poller *poller); /* True if there was work. */
    void (*flush)(struct loop_poller *poller);
    SLIST_ENTRY(loop_poller) link;
};

/* For the life of the loop. */
void loop_add_poller(struct loop *loop, struct loop_poller *poller);

/* Housekeeping at a fixed period. A loop has only a few. */
struct loop_timer {
    void (*expired)(struct loop_timer *timer);
    uint64_t period_ns;
    uint64_t due_ns;
    SLIST_ENTRY(loop_timer) link;
};

/* For the life of the loop. The caller sets expired and period_ns. */
void loop_add_timer(struct loop *loop, struct loop_timer *timer);

#endif
