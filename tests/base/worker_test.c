#include "base/worker.h"

#include <poll.h>
#include <pthread.h>

#include "base/mailbox.h"
#include "tests/support/eventually.h"

#define SENDERS 4
#define NOTES_PER_SENDER 20000

struct note {
    struct task task;
    struct sender *sender;
};

struct sender {
    struct executor *executor;
    struct note notes[NOTES_PER_SENDER];
    size_t received_in_order; /* The receiver's. */
};

static void receive_note(struct task *task)
{
    const struct note *note = CONTAINER_OF(task, struct note, task);
    note->sender->received_in_order +=
        note == &note->sender->notes[note->sender->received_in_order];
}

static void *send_notes(void *argument)
{
    struct sender *sender = argument;
    for (size_t i = 0; i < NOTES_PER_SENDER; i++) {
        sender->notes[i].sender = sender;
        executor_post(sender->executor, &sender->notes[i].task, receive_note);
    }
    return NULL;
}

TEST(each_senders_tasks_run_in_order_before_the_worker_stops)
{
    static struct sender senders[SENDERS];
    pthread_t threads[SENDERS];
    struct worker *worker = worker_start(&(struct worker_options){ .name = "test" });
    for (size_t i = 0; i < SENDERS; i++) {
        senders[i].executor = worker_executor(worker);
        require(pthread_create(&threads[i], NULL, send_notes, &senders[i]) == 0);
    }
    for (size_t i = 0; i < SENDERS; i++)
        pthread_join(threads[i], NULL);
    worker_stop(worker);
    for (size_t i = 0; i < SENDERS; i++)
        assert_int_equal(senders[i].received_in_order, NOTES_PER_SENDER);
}

static void increment(void *number)
{
    ++*(int *)number;
}

/* Each call races with the worker's falling asleep, and a lost wake-up would hang. */
TEST(a_call_wakes_the_worker_and_returns_after_its_function)
{
    struct worker *worker = worker_start(&(struct worker_options){ .name = "test" });
    for (int number = 0, expected = 1; expected <= 5000; expected++) {
        executor_call(worker_executor(worker), increment, &number);
        assert_int_equal(number, expected);
    }
    worker_stop(worker);
}

static void tick(void *ticks)
{
    atomic_fetch_add((atomic_int *)ticks, 1);
}

TEST(an_idle_worker_keeps_ticking)
{
    atomic_int ticks = 0;
    struct worker *worker = worker_start(&(struct worker_options){
        .name = "test", .tick = tick, .context = &ticks, .period_ms = 1 });
    assert_eventually(ticks >= 3);
    worker_stop(worker);
}

static void do_nothing(struct task *task)
{
    (void)task;
}

static bool is_woken(const struct mailbox *mailbox)
{
    return poll(&(struct pollfd){ .fd = mailbox->wake_fd, .events = POLLIN }, 1, 0) == 1;
}

TEST(a_mailbox_wakes_only_a_sleeping_receiver)
{
    struct mailbox mailbox;
    struct task task = { .run = do_nothing };
    mailbox_init(&mailbox);
    mailbox_post(&mailbox, &task);
    assert_false(is_woken(&mailbox));
    assert_false(mailbox_begin_sleep(&mailbox));
    mailbox_end_sleep(&mailbox);
    assert_true(mailbox_run(&mailbox));
    assert_false(mailbox_run(&mailbox));

    assert_true(mailbox_begin_sleep(&mailbox));
    mailbox_post(&mailbox, &task);
    assert_true(is_woken(&mailbox));
    mailbox_clear_wake(&mailbox);
    assert_false(is_woken(&mailbox));
    mailbox_destroy(&mailbox);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_senders_tasks_run_in_order_before_the_worker_stops),
        cmocka_unit_test(a_call_wakes_the_worker_and_returns_after_its_function),
        cmocka_unit_test(an_idle_worker_keeps_ticking),
        cmocka_unit_test(a_mailbox_wakes_only_a_sleeping_receiver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
