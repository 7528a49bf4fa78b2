/*
 * A mailbox carries tasks from any number of threads to one, with no lock. It
 * also holds the receiver's "I am asleep" flag, so that a sender pays for a
 * system call only when the receiver needs waking.
 */
#ifndef DORSAL_MAILBOX_H
#define DORSAL_MAILBOX_H

#include <stdatomic.h>

#include "base/executor.h"

struct mailbox {
    _Atomic(struct task *) newest;
    atomic_bool receiver_sleeps;
    int wake_fd; /* An eventfd that becomes readable to wake the receiver. */
};

void mailbox_init(struct mailbox *mailbox);
void mailbox_destroy(struct mailbox *mailbox);

/* Any thread. */
void mailbox_post(struct mailbox *mailbox, struct task *task);

/* Any thread, after it has published work for the receiver by some other way. */
void mailbox_wake(struct mailbox *mailbox);

/* Receiver only. Runs the tasks posted so far, oldest first. False if there were none. */
bool mailbox_run(struct mailbox *mailbox);

/*
 * Receiver only, around a wait for wake_fd. Begin returns false if tasks are
 * already there. Other sources of work must be checked after it, not before.
 */
bool mailbox_begin_sleep(struct mailbox *mailbox);
void mailbox_end_sleep(struct mailbox *mailbox);

/* Receiver only, when wake_fd is readable. */
void mailbox_clear_wake(struct mailbox *mailbox);

#endif
