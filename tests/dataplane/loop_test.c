#include "dataplane/loop.h"

#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/rcu.h"
#include "dataplane/call_ring.h"
#include "tests/dataplane/running_loops.h"
#include "tests/support/eventually.h"

#define LOOP_COUNT 4
#define NOTES_PER_PAIR (4 * CALL_RING_SLOTS)

static struct running_loops loops;
static atomic_int events;

static struct loop *loop_at(unsigned index)
{
    return loop_group_get(loops.group, index);
}

/* They do not spin, so each idle moment is a sleep from which they must be woken. */
static void create_loops(unsigned count)
{
    events = 0;
    loops.group = loop_group_create(count, 0);
}

static void finish(void)
{
    running_loops_stop(&loops);
    loop_group_destroy(loops.group);
}

static struct pair {
    struct note {
        struct task task;
        struct pair *pair;
    } notes[NOTES_PER_PAIR];
    pthread_t receiver;
    size_t received;
} pairs[LOOP_COUNT][LOOP_COUNT];

static void receive_note(struct task *task)
{
    const struct note *note = CONTAINER_OF(task, struct note, task);
    struct pair *pair = note->pair;
    pair->received +=
        note == &pair->notes[pair->received] && pthread_equal(pthread_self(), pair->receiver);
    atomic_fetch_add_explicit(&events, 1, memory_order_relaxed);
}

static void send_to_all(void *loop)
{
    for (unsigned to = 0; to < LOOP_COUNT; to++) {
        struct pair *pair = &pairs[loop_index(loop)][to];
        pair->receiver = loops.threads[to];
        for (size_t i = 0; i < NOTES_PER_PAIR; i++) {
            pair->notes[i].pair = pair;
            executor_post(loop_executor(loop_at(to)), &pair->notes[i].task, receive_note);
        }
    }
}

TEST(bursts_between_all_loops_arrive_in_order_on_the_right_thread)
{
    create_loops(LOOP_COUNT);
    running_loops_start(&loops, loops.group);
    for (unsigned from = 0; from < LOOP_COUNT; from++)
        executor_call(loop_executor(loop_at(from)), send_to_all, loop_at(from));
    assert_eventually(events == LOOP_COUNT * LOOP_COUNT * NOTES_PER_PAIR);
    finish();
    for (unsigned i = 0; i < LOOP_COUNT * LOOP_COUNT; i++)
        assert_int_equal(pairs[i / LOOP_COUNT][i % LOOP_COUNT].received, NOTES_PER_PAIR);
}

#define HOPS 20000

static void hop(struct task *task)
{
    const int hops = atomic_fetch_add_explicit(&events, 1, memory_order_relaxed) + 1;
    if (hops < HOPS)
        executor_post(loop_executor(loop_at((unsigned)hops % LOOP_COUNT)), task, hop);
}

TEST(a_task_passed_round_wakes_each_loop)
{
    struct task task;
    create_loops(LOOP_COUNT);
    running_loops_start(&loops, loops.group);
    executor_post(loop_executor(loop_at(0)), &task, hop);
    assert_eventually(events == HOPS);
    finish();
}

static int64_t posted_ms;

static void read_wall_clock(struct task *task)
{
    (void)task;
    events = loop_wall_ms(loop_current()) >= posted_ms ? 1 : -1;
}

static void post_late_in_the_turn(struct task *task)
{
    const int64_t earlier_ms = loop_wall_ms(loop_current());
    while (posted_ms <= earlier_ms)
        posted_ms = clock_wall_ms();
    executor_post(loop_executor(loop_current()), task, read_wall_clock);
}

TEST(a_task_sees_no_wall_time_from_before_it_was_posted)
{
    struct task task;
    create_loops(1);
    running_loops_start(&loops, loops.group);
    executor_post(loop_executor(loop_at(0)), &task, post_late_in_the_turn);
    assert_eventually(events != 0);
    finish();
    assert_int_equal(events, 1);
}

/* The steps of one turn, a letter each. */
static char steps[16];

static void step(char letter)
{
    steps[strlen(steps)] = letter;
}

static void on_timer(struct loop_timer *timer)
{
    (void)timer;
    step('t');
}

static void on_watch(struct loop_watch *watch, uint32_t epoll_events)
{
    (void)watch;
    step(epoll_events == EPOLLIN ? 'w' : '?');
}

static bool on_poll(struct loop_poller *poller)
{
    (void)poller;
    step('p');
    return false;
}

static void on_turn_end(struct task *task)
{
    if (strchr(steps, 'e') == NULL)
        loop_at_turn_end(loop_at(0), task, on_turn_end);
    step('e');
}

static void on_task(struct task *task)
{
    step('k');
    loop_at_turn_end(loop_at(0), task, on_turn_end);
}

static void on_flush(struct loop_poller *poller)
{
    (void)poller;
    step('f');
    loop_group_stop(loops.group);
}

TEST(a_turn_runs_timers_input_tasks_and_then_output)
{
    struct loop_timer timer = { .expired = on_timer };
    struct loop_watch watch = { .fd = eventfd(1, 0), .ready = on_watch };
    struct loop_poller poller = { .poll = on_poll, .flush = on_flush };
    struct task task;
    create_loops(1);
    loop_add_timer(loop_at(0), &timer);
    loop_add_watch(loop_at(0), &watch, EPOLLIN);
    loop_add_poller(loop_at(0), &poller);
    executor_post(loop_executor(loop_at(0)), &task, on_task);
    loop_run(loop_at(0));
    assert_string_equal(steps, "twpkeef");
    close(watch.fd);
    loop_group_destroy(loops.group);
}

static void count_expiry(struct loop_timer *timer)
{
    (void)timer;
    events++;
}

TEST(a_timer_keeps_firing_on_a_sleeping_loop)
{
    struct loop_timer timer = { .expired = count_expiry, .period_ns = NS_PER_MS };
    create_loops(1);
    loop_add_timer(loop_at(0), &timer);
    running_loops_start(&loops, loops.group);
    assert_eventually(events >= 100);
    finish();
}

static void count_reclaim(struct rcu_retired *retired)
{
    (void)retired;
    events++;
}

static void retire_and_hold(void *retired)
{
    rcu_retire(retired, count_reclaim);
    usleep(50000);
    events += events == 0 ? 10 : 0;
}

TEST(a_grace_period_waits_for_a_turn_and_not_for_sleepers)
{
    struct rcu_retired retired;
    create_loops(LOOP_COUNT);
    running_loops_start(&loops, loops.group);
    executor_call(loop_executor(loop_at(1)), retire_and_hold, &retired);
    rcu_await_reclaimed();
    assert_int_equal(events, 11);
    finish();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bursts_between_all_loops_arrive_in_order_on_the_right_thread),
        cmocka_unit_test(a_task_passed_round_wakes_each_loop),
        cmocka_unit_test(a_task_sees_no_wall_time_from_before_it_was_posted),
        cmocka_unit_test(a_turn_runs_timers_input_tasks_and_then_output),
        cmocka_unit_test(a_timer_keeps_firing_on_a_sleeping_loop),
        cmocka_unit_test(a_grace_period_waits_for_a_turn_and_not_for_sleepers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
