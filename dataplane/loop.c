#include "dataplane/loop.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/block_pool.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/mailbox.h"
#include "base/memory.h"
#include "base/rcu.h"
#include "dataplane/call_ring.h"

#define EVENTS_PER_TURN_MAX 64
#define NAP_NS_MIN (20 * NS_PER_US)
#define NAP_NS_MAX NS_PER_MS
#define SLEEP_NS_MAX NS_PER_SECOND

/* A system call costs as much as a call, so a loop with a NIC rarely polls quiet descriptors. */
#define QUIET_DESCRIPTOR_PERIOD_NS (100 * NS_PER_US)
#define DESCRIPTORS_QUIET_AFTER_NS (10 * NS_PER_MS)

struct loop {
    /* Shared with the threads that post. */
    struct executor executor;
    struct loop_group *group;
    unsigned index;
    alignas(CACHE_LINE_BYTES) struct mailbox mailbox;

    alignas(CACHE_LINE_BYTES) uint64_t now_ns;
    int64_t wall_ms; /* 0 until someone asks. */
    uint64_t last_work_ns;
    uint64_t last_epoll_ns;
    uint64_t last_event_ns;
    uint64_t next_timer_ns;
    int epoll_fd;
    struct loop_watch wake_watch;
    struct task_queue own_tasks;
    struct task_queue turn_end_tasks;
    SLIST_HEAD(, loop_poller) pollers;
    SLIST_HEAD(, loop_timer) timers;
};

struct loop_group {
    unsigned size;
    uint64_t idle_spin_ns;
    struct loop_gate *gate; /* Or NULL. */
    atomic_bool is_stopping;
    struct loop *loops;
    struct call_ring *rings; /* size * size; see ring_between. */
};

static _Thread_local struct loop *running_loop;

static struct call_ring *ring_between(const struct loop_group *group, unsigned from, unsigned to)
{
    return &group->rings[to * group->size + from];
}

static void post(struct executor *executor, struct task *task)
{
    struct loop *to = CONTAINER_OF(executor, struct loop, executor);
    const struct loop *from = running_loop;
    if (from == to)
        task_queue_push(&to->own_tasks, task);
    else if (from != NULL && from->group == to->group)
        call_ring_stage(ring_between(to->group, from->index, to->index), task);
    else
        mailbox_post(&to->mailbox, task);
}

static void begin_turn(struct loop *loop)
{
    loop->now_ns = clock_monotonic_ns();
    loop->wall_ms = 0;
}

static void run_timers(struct loop *loop)
{
    if (loop->now_ns < loop->next_timer_ns)
        return;
    loop->next_timer_ns = loop->now_ns + SLEEP_NS_MAX;
    for (struct loop_timer *timer = SLIST_FIRST(&loop->timers); timer != NULL;
         timer = SLIST_NEXT(timer, link)) {
        if (loop->now_ns >= timer->due_ns) {
            timer->due_ns = loop->now_ns + timer->period_ns;
            timer->expired(timer);
        }
        loop->next_timer_ns = MIN(loop->next_timer_ns, timer->due_ns);
    }
}

static bool has_posted_tasks(struct loop *loop)
{
    for (unsigned from = 0; from < loop->group->size; from++)
        if (!call_ring_is_empty(ring_between(loop->group, from, loop->index)))
            return true;
    return !task_queue_is_empty(&loop->own_tasks) || !task_queue_is_empty(&loop->turn_end_tasks);
}

/* Sleeps until a descriptor is ready, a task is posted, a timer is due or a nap is over. */
static int sleep_for_events(struct loop *loop, struct epoll_event *events)
{
    uint64_t sleep_ns = loop->next_timer_ns - MIN(loop->now_ns, loop->next_timer_ns);
    if (!SLIST_EMPTY(&loop->pollers)) {
        const uint64_t nap_ns = (loop->now_ns - loop->last_work_ns) / 16;
        sleep_ns = MIN(sleep_ns, MIN(MAX(nap_ns, NAP_NS_MIN), NAP_NS_MAX));
    }
    if (!mailbox_begin_sleep(&loop->mailbox) || has_posted_tasks(loop) ||
        atomic_load(&loop->group->is_stopping))
        sleep_ns = 0;

    const struct timespec timeout = timespec_of_ns(sleep_ns);
    rcu_reader_offline();
    const int count = epoll_pwait2(loop->epoll_fd, events, EVENTS_PER_TURN_MAX, &timeout, NULL);
    if (count < 0 && errno != EINTR)
        log_fatal("cannot wait for events: %s", strerror(errno));
    rcu_reader_online();
    mailbox_end_sleep(&loop->mailbox);
    return count;
}

static int poll_for_events(struct loop *loop, struct epoll_event *events)
{
    if (!SLIST_EMPTY(&loop->pollers) &&
        loop->now_ns - loop->last_event_ns > DESCRIPTORS_QUIET_AFTER_NS &&
        loop->now_ns - loop->last_epoll_ns < QUIET_DESCRIPTOR_PERIOD_NS)
        return 0;
    loop->last_epoll_ns = loop->now_ns;
    return epoll_wait(loop->epoll_fd, events, EVENTS_PER_TURN_MAX, 0);
}

static bool run_input(struct loop *loop, const struct epoll_event *events, int event_count)
{
    bool worked = event_count > 0;
    if (worked)
        loop->last_event_ns = loop->now_ns;
    for (int i = 0; i < event_count; i++) {
        struct loop_watch *watch = events[i].data.ptr;
        watch->ready(watch, events[i].events);
    }
    for (struct loop_poller *poller = SLIST_FIRST(&loop->pollers); poller != NULL;
         poller = SLIST_NEXT(poller, link))
        worked |= poller->poll(poller);
    return worked;
}

/* Each source runs only the tasks that it had at the start, so they can share a wall time. */
static bool run_tasks(struct loop *loop)
{
    loop->wall_ms = 0;
    bool worked = mailbox_run(&loop->mailbox);
    for (unsigned from = 0; from < loop->group->size; from++) {
        loop->wall_ms = 0;
        worked |= call_ring_run(ring_between(loop->group, from, loop->index));
    }
    loop->wall_ms = 0;
    worked |= task_queue_run(&loop->own_tasks);
    return worked;
}

static bool run_output(struct loop *loop)
{
    bool worked = false;
    while (task_queue_run(&loop->turn_end_tasks))
        worked = true;
    for (struct loop_poller *poller = SLIST_FIRST(&loop->pollers); poller != NULL;
         poller = SLIST_NEXT(poller, link))
        poller->flush(poller);
    for (unsigned to = 0; to < loop->group->size; to++) {
        if (call_ring_publish(ring_between(loop->group, loop->index, to))) {
            mailbox_wake(&loop->group->loops[to].mailbox);
            worked = true;
        }
    }
    return worked;
}

static bool turn(struct loop *loop, bool may_sleep)
{
    struct epoll_event events[EVENTS_PER_TURN_MAX];
    const int event_count =
        may_sleep ? sleep_for_events(loop, events) : poll_for_events(loop, events);
    begin_turn(loop);
    run_timers(loop);
    bool worked = run_input(loop, events, event_count);
    worked |= run_tasks(loop);
    if (loop->group->gate != NULL)
        loop->group->gate->pass(loop->group->gate);
    worked |= run_output(loop);
    rcu_reader_quiescent();
    return worked;
}

void loop_run(struct loop *loop)
{
    running_loop = loop;
    rcu_reader_register();
    bool may_sleep = false;
    while (!atomic_load_explicit(&loop->group->is_stopping, memory_order_relaxed)) {
        if (turn(loop, may_sleep)) {
            loop->last_work_ns = loop->now_ns;
            may_sleep = false;
            continue;
        }
        may_sleep = loop->now_ns - loop->last_work_ns >= loop->group->idle_spin_ns;
        /* The WAL's writer, or another lcore, may be waiting for this CPU. */
        if (!may_sleep && loop->now_ns - loop->last_work_ns >= NAP_NS_MIN)
            sched_yield();
    }
    rcu_reader_unregister();
    block_pool_drain();
    running_loop = NULL;
}

static void clear_wake(struct loop_watch *watch, uint32_t epoll_events)
{
    (void)epoll_events;
    mailbox_clear_wake(&CONTAINER_OF(watch, struct loop, wake_watch)->mailbox);
}

static void init_loop(struct loop *loop, struct loop_group *group, unsigned index)
{
    loop->executor.post = post;
    loop->group = group;
    loop->index = index;
    loop->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (loop->epoll_fd < 0)
        log_fatal("cannot create an epoll descriptor: %s", strerror(errno));
    mailbox_init(&loop->mailbox);
    loop->wake_watch = (struct loop_watch){ .fd = loop->mailbox.wake_fd, .ready = clear_wake };
    loop_add_watch(loop, &loop->wake_watch, EPOLLIN);
    begin_turn(loop);
}

struct loop_group *loop_group_create(unsigned loop_count, uint64_t idle_spin_ns)
{
    struct loop_group *group = memory_alloc_lines(1, sizeof *group);
    group->size = loop_count;
    group->idle_spin_ns = idle_spin_ns;
    group->loops = memory_alloc_lines(loop_count, sizeof *group->loops);
    group->rings = memory_alloc_lines((size_t)loop_count * loop_count, sizeof *group->rings);
    for (unsigned i = 0; i < loop_count; i++)
        init_loop(&group->loops[i], group, i);
    return group;
}

void loop_group_set_gate(struct loop_group *group, struct loop_gate *gate)
{
    group->gate = gate;
}

void loop_group_stop(struct loop_group *group)
{
    atomic_store(&group->is_stopping, true);
    for (unsigned i = 0; i < group->size; i++)
        mailbox_wake(&group->loops[i].mailbox);
}

void loop_group_destroy(struct loop_group *group)
{
    for (unsigned i = 0; i < group->size; i++) {
        close(group->loops[i].epoll_fd);
        mailbox_destroy(&group->loops[i].mailbox);
    }
    free(group->rings);
    free(group->loops);
    free(group);
}

unsigned loop_group_size(const struct loop_group *group)
{
    return group->size;
}

struct loop *loop_group_get(const struct loop_group *group, unsigned index)
{
    return &group->loops[index];
}

unsigned loop_index(const struct loop *loop)
{
    return loop->index;
}

struct executor *loop_executor(struct loop *loop)
{
    return &loop->executor;
}

struct loop *loop_current(void)
{
    return running_loop;
}

uint64_t loop_now_ns(const struct loop *loop)
{
    return loop->now_ns;
}

int64_t loop_wall_ms(struct loop *loop)
{
    if (loop->wall_ms == 0)
        loop->wall_ms = clock_wall_ms();
    return loop->wall_ms;
}

void loop_at_turn_end(struct loop *loop, struct task *task, void (*run)(struct task *task))
{
    task->run = run;
    task_queue_push(&loop->turn_end_tasks, task);
}

static void control_watch(struct loop *loop, int operation, struct loop_watch *watch,
                          uint32_t epoll_events)
{
    struct epoll_event event = { .events = epoll_events, .data.ptr = watch };
    if (epoll_ctl(loop->epoll_fd, operation, watch->fd, &event) != 0)
        log_fatal("cannot watch a descriptor: %s", strerror(errno));
}

void loop_add_watch(struct loop *loop, struct loop_watch *watch, uint32_t epoll_events)
{
    control_watch(loop, EPOLL_CTL_ADD, watch, epoll_events);
}

void loop_change_watch(struct loop *loop, struct loop_watch *watch, uint32_t epoll_events)
{
    control_watch(loop, EPOLL_CTL_MOD, watch, epoll_events);
}

void loop_remove_watch(struct loop *loop, struct loop_watch *watch)
{
    control_watch(loop, EPOLL_CTL_DEL, watch, 0);
}

void loop_add_poller(struct loop *loop, struct loop_poller *poller)
{
    SLIST_INSERT_HEAD(&loop->pollers, poller, link);
}

void loop_add_timer(struct loop *loop, struct loop_timer *timer)
{
    timer->due_ns = loop->now_ns + timer->period_ns;
    loop->next_timer_ns = MIN(loop->next_timer_ns, timer->due_ns);
    SLIST_INSERT_HEAD(&loop->timers, timer, link);
}
