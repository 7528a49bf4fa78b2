#include "rpc/client/io/event_loop.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

#define EVENTS_PER_TURN 64

static void post(struct executor *executor, struct task *task)
{
    mailbox_post(&CONTAINER_OF(executor, struct client_loop, executor)->mailbox, task);
}

bool client_loop_init(struct client_loop *loop)
{
    *loop = (struct client_loop){ .executor = { post }, .epoll_fd = epoll_create1(EPOLL_CLOEXEC) };
    if (loop->epoll_fd < 0)
        return false;

    /* mailbox_init would end the process if it got no descriptor. */
    loop->mailbox.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct epoll_event wake = { .events = EPOLLIN | EPOLLET };
    if (loop->mailbox.wake_fd >= 0 &&
        epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, loop->mailbox.wake_fd, &wake) == 0)
        return true;
    const int cause = errno;
    client_loop_destroy(loop);
    errno = cause;
    return false;
}

void client_loop_destroy(struct client_loop *loop)
{
    mailbox_destroy(&loop->mailbox);
    close(loop->epoll_fd);
    free(loop->timers);
}

static void put_timer(struct client_loop *loop, struct client_timer *timer, size_t place)
{
    loop->timers[place] = timer;
    timer->place = place;
}

/* Fills the heap's hole at place with the timer, which moves up or down to where it belongs. */
static void sift(struct client_loop *loop, struct client_timer *timer, size_t place)
{
    for (; place > 1 && loop->timers[place / 2]->due_ns > timer->due_ns; place /= 2)
        put_timer(loop, loop->timers[place / 2], place);
    for (size_t child; (child = 2 * place) <= loop->timer_count; place = child) {
        if (child < loop->timer_count &&
            loop->timers[child + 1]->due_ns < loop->timers[child]->due_ns)
            child++;
        if (loop->timers[child]->due_ns >= timer->due_ns)
            break;
        put_timer(loop, loop->timers[child], place);
    }
    put_timer(loop, timer, place);
}

void client_timer_set(struct client_loop *loop, struct client_timer *timer, uint64_t due_ns,
                      void (*fire)(struct client_timer *timer))
{
    timer->due_ns = due_ns;
    timer->fire = fire;
    if (timer->place == 0) {
        timer->place = ++loop->timer_count;
        if (loop->timer_count >= loop->timer_capacity) {
            loop->timer_capacity = 2 * loop->timer_count;
            loop->timers = memory_resize(loop->timers, loop->timer_capacity, sizeof *loop->timers);
        }
    }
    sift(loop, timer, timer->place);
}

void client_timer_cancel(struct client_loop *loop, struct client_timer *timer)
{
    if (timer->place == 0)
        return;
    struct client_timer *last = loop->timers[loop->timer_count--];
    if (last != timer)
        sift(loop, last, timer->place);
    timer->place = 0;
}

static void fire_due_timers(struct client_loop *loop)
{
    const uint64_t now_ns = clock_monotonic_ns();
    while (loop->timer_count > 0 && loop->timers[1]->due_ns <= now_ns) {
        struct client_timer *timer = loop->timers[1];
        client_timer_cancel(loop, timer);
        timer->fire(timer);
    }
}

static int sleep_ms(const struct client_loop *loop)
{
    if (loop->timer_count == 0)
        return -1;
    const uint64_t now_ns = clock_monotonic_ns();
    const uint64_t wait_ns = MAX(loop->timers[1]->due_ns, now_ns) - now_ns;
    return (int)MIN((wait_ns + NS_PER_MS - 1) / NS_PER_MS, INT_MAX);
}

void client_loop_turn(struct client_loop *loop)
{
    struct epoll_event events[EVENTS_PER_TURN];
    const bool may_sleep = mailbox_begin_sleep(&loop->mailbox);
    const int count =
        epoll_wait(loop->epoll_fd, events, EVENTS_PER_TURN, may_sleep ? sleep_ms(loop) : 0);
    mailbox_end_sleep(&loop->mailbox);

    /* The mailbox has no watcher. Each write to it is an edge, so it need not be read. */
    for (int i = 0; i < count; i++) {
        struct client_watcher *watcher = events[i].data.ptr;
        if (watcher != NULL)
            watcher->ready(watcher, events[i].events);
    }
    mailbox_run(&loop->mailbox);
    fire_due_timers(loop);
    while (task_queue_run(&loop->deferred))
        continue;
}

void client_loop_run(struct client_loop *loop)
{
    while (!loop->is_stopping || loop->helper_count > 0)
        client_loop_turn(loop);
}

int client_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
    sigset_t all;
    sigset_t callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    const int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return failure;
}
