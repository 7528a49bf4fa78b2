#include "rpc/client/data/queue.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/memory.h"
#include "rpc/client/io/fault.h"

struct dorsal_queue {
    int fd;
    size_t call_count;

    /* The lock covers the descriptor too, so that it is readable just while due has tasks. */
    pthread_mutex_t lock;
    struct task_queue due;
};

struct dorsal_queue *dorsal_queue_open(struct dorsal_error *error)
{
    const int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fd < 0) {
        char text[128];
        client_error_format(error, DORSAL_ERROR_SYSTEM, "cannot open a queue: %s",
                            strerror_r(errno, text, sizeof text));
        return NULL;
    }
    struct dorsal_queue *queue = memory_alloc(1, sizeof *queue);
    queue->fd = fd;
    pthread_mutex_init(&queue->lock, NULL);
    return queue;
}

int dorsal_queue_descriptor(const struct dorsal_queue *queue)
{
    return queue->fd;
}

void client_queue_add_call(struct dorsal_queue *queue)
{
    queue->call_count++;
}

void client_queue_end_call(struct dorsal_queue *queue)
{
    queue->call_count--;
}

void client_queue_post(struct dorsal_queue *queue, struct task *task,
                       void (*run)(struct task *task))
{
    task->run = run;
    pthread_mutex_lock(&queue->lock);
    if (task_queue_is_empty(&queue->due))
        eventfd_write(queue->fd, 1);
    task_queue_push(&queue->due, task);
    pthread_mutex_unlock(&queue->lock);
}

size_t dorsal_queue_dispatch(struct dorsal_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    struct task_queue due = queue->due;
    queue->due = (struct task_queue){ 0 };
    eventfd_t posts;
    if (!task_queue_is_empty(&due))
        eventfd_read(queue->fd, &posts);
    pthread_mutex_unlock(&queue->lock);
    task_queue_run(&due);
    return queue->call_count;
}

void dorsal_queue_close(struct dorsal_queue *queue)
{
    if (queue == NULL)
        return;
    while (dorsal_queue_dispatch(queue) > 0)
        poll(&(struct pollfd){ .fd = queue->fd, .events = POLLIN }, 1, -1);
    pthread_mutex_destroy(&queue->lock);
    close(queue->fd);
    free(queue);
}
