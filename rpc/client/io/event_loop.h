/*
 * libdorsal's thread: one epoll loop with timers. Other threads may only post tasks to it; all
 * else here, and in whatever is built on it, belongs to that thread.
 */
#ifndef DORSAL_CLIENT_EVENT_LOOP_H
#define DORSAL_CLIENT_EVENT_LOOP_H

#include <pthread.h>
#include <stdint.h>

#include "base/mailbox.h"

/* A zeroed timer is idle. */
struct client_timer {
    uint64_t due_ns;
    size_t place; /* In the heap, from 1; 0 while idle. */
    void (*fire)(struct client_timer *timer);
};

/* Events may still come after its descriptor is closed, until the deferred tasks have run. */
struct client_watcher {
    void (*ready)(struct client_watcher *watcher, uint32_t events);
};

struct client_loop {
    struct executor executor;
    struct mailbox mailbox;
    int epoll_fd;
    struct task_queue deferred; /* They run when this turn's events have been handled. */
    struct client_timer **timers;
    size_t timer_count;
    size_t timer_capacity;
    size_t helper_count; /* Threads that have yet to post their task. */
    bool is_stopping;
};

/* False, with errno set, if the process has no descriptors to spare. */
bool client_loop_init(struct client_loop *loop);
void client_loop_destroy(struct client_loop *loop);

/* Waits for work, and does it: events, then posted tasks, timers and deferred tasks. */
void client_loop_turn(struct client_loop *loop);

/* Returns once is_stopping is set, and no helper or deferred task is left. */
void client_loop_run(struct client_loop *loop);

/* On the monotonic clock. It moves a timer that is already set. */
void client_timer_set(struct client_loop *loop, struct client_timer *timer, uint64_t due_ns,
                      void (*fire)(struct client_timer *timer));

/* An idle timer is allowed. */
void client_timer_cancel(struct client_loop *loop, struct client_timer *timer);

/* Starts a thread that takes none of the host's signals. Returns 0, or an error number. */
int client_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);

#endif
