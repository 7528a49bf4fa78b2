#include "base/worker.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/mailbox.h"
#include "base/memory.h"
#include "base/thread.h"

struct worker {
    struct executor executor;
    struct mailbox mailbox;
    struct worker_options options;
    pthread_t thread;
    struct task stop_task;
    bool is_stopping;
    uint64_t next_tick_ns;
};

/* Returns how long the worker may sleep, as poll takes it. */
static int tick_if_due(struct worker *worker)
{
    if (worker->options.tick == NULL)
        return -1;
    const uint64_t now_ns = clock_monotonic_ns();
    if (now_ns < worker->next_tick_ns)
        return (int)((worker->next_tick_ns - now_ns) / NS_PER_MS) + 1;
    worker->next_tick_ns = now_ns + worker->options.period_ms * NS_PER_MS;
    worker->options.tick(worker->options.context);
    return 0;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct pollfd wake = { .fd = worker->mailbox.wake_fd, .events = POLLIN };
    while (!worker->is_stopping) {
        const int timeout_ms = tick_if_due(worker);
        if (mailbox_begin_sleep(&worker->mailbox) && poll(&wake, 1, timeout_ms) > 0)
            mailbox_clear_wake(&worker->mailbox);
        mailbox_end_sleep(&worker->mailbox);
        mailbox_run(&worker->mailbox);
    }
    return NULL;
}

static void post(struct executor *executor, struct task *task)
{
    mailbox_post(&CONTAINER_OF(executor, struct worker, executor)->mailbox, task);
}

struct worker *worker_start(const struct worker_options *options)
{
    struct worker *worker = memory_alloc_lines(1, sizeof *worker);
    worker->executor.post = post;
    worker->options = *options;
    worker->next_tick_ns = clock_monotonic_ns() + options->period_ms * NS_PER_MS;
    mailbox_init(&worker->mailbox);
    worker->thread = thread_start(options->name, work, worker);
    return worker;
}

struct executor *worker_executor(struct worker *worker)
{
    return &worker->executor;
}

static void stop(struct task *task)
{
    CONTAINER_OF(task, struct worker, stop_task)->is_stopping = true;
}

void worker_stop(struct worker *worker)
{
    executor_post(&worker->executor, &worker->stop_task, stop);
    pthread_join(worker->thread, NULL);
    mailbox_destroy(&worker->mailbox);
    free(worker);
}
