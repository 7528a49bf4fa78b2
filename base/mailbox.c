/*
 * A sender publishes its work and then reads the flag; the receiver sets the
 * flag and then looks for work. Both are sequentially consistent, so at least
 * one of them sees the other and no wake-up is lost.
 */
#include "base/mailbox.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"

void mailbox_init(struct mailbox *mailbox)
{
    *mailbox = (struct mailbox){ .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
    if (mailbox->wake_fd < 0)
        log_fatal("cannot create an eventfd: %s", strerror(errno));
}

void mailbox_destroy(struct mailbox *mailbox)
{
    close(mailbox->wake_fd);
}

void mailbox_post(struct mailbox *mailbox, struct task *task)
{
    task->next = atomic_load_explicit(&mailbox->newest, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&mailbox->newest, &task->next, task))
        continue;
    mailbox_wake(mailbox);
}

void mailbox_wake(struct mailbox *mailbox)
{
    if (atomic_load(&mailbox->receiver_sleeps) && atomic_exchange(&mailbox->receiver_sleeps, false))
        eventfd_write(mailbox->wake_fd, 1);
}

bool mailbox_run(struct mailbox *mailbox)
{
    if (atomic_load_explicit(&mailbox->newest, memory_order_relaxed) == NULL)
        return false;

    struct task_queue oldest_first = { 0 };
    struct task *task = atomic_exchange(&mailbox->newest, NULL);
    while (task != NULL) {
        struct task *older = task->next;
        task->next = oldest_first.first;
        oldest_first.first = task;
        task = older;
    }
    return task_queue_run(&oldest_first);
}

bool mailbox_begin_sleep(struct mailbox *mailbox)
{
    atomic_store(&mailbox->receiver_sleeps, true);
    return atomic_load(&mailbox->newest) == NULL;
}

void mailbox_end_sleep(struct mailbox *mailbox)
{
    atomic_store(&mailbox->receiver_sleeps, false);
}

void mailbox_clear_wake(struct mailbox *mailbox)
{
    eventfd_t wakes;
    eventfd_read(mailbox->wake_fd, &wakes);
}
