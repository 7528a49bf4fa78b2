/* How an asynchronous call gets back to its caller's thread. */
#ifndef DORSAL_CLIENT_QUEUE_H
#define DORSAL_CLIENT_QUEUE_H

#include "base/executor.h"
#include "rpc/client/dorsal.h"

/* On the queue's thread: a call has started, or its last callback has returned. */
void client_queue_add_call(struct dorsal_queue *queue);
void client_queue_end_call(struct dorsal_queue *queue);

/* Any thread. dorsal_queue_dispatch runs the task. */
void client_queue_post(struct dorsal_queue *queue, struct task *task,
                       void (*run)(struct task *task));

#endif
