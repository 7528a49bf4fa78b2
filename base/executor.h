/*
 * "Run this on that thread." A task is embedded in the object that it works
 * on, so posting allocates nothing and cannot fail. Posting hands that object
 * over: what the sender wrote before is visible to the task.
 */
#ifndef DORSAL_EXECUTOR_H
#define DORSAL_EXECUTOR_H

#include <stdbool.h>
#include <stddef.h>

struct task {
    struct task *next; /* Belongs to whichever queue holds the task. */
    void (*run)(struct task *task);
};

struct executor {
    void (*post)(struct executor *executor, struct task *task);
};

/*
 * Any thread; never blocks and never runs the task itself. Tasks from one
 * thread run in the order in which it posted them.
 */
static inline void executor_post(struct executor *executor, struct task *task,
                                 void (*run)(struct task *task))
{
    task->run = run;
    executor->post(executor, task);
}

/* Runs the function on the executor's thread and waits for it. Never from an lcore. */
void executor_call(struct executor *executor, void (*function)(void *argument), void *argument);

/* First in, first out, for one thread. A zeroed queue is empty. */
struct task_queue {
    struct task *first;
    struct task *last;
};

static inline bool task_queue_is_empty(const struct task_queue *queue)
{
    return queue->first == NULL;
}

static inline void task_queue_push(struct task_queue *queue, struct task *task)
{
    task->next = NULL;
    if (queue->first == NULL)
        queue->first = task;
    else
        queue->last->next = task;
    queue->last = task;
}

static inline void task_queue_push_first(struct task_queue *queue, struct task *task)
{
    task->next = queue->first;
    if (queue->first == NULL)
        queue->last = task;
    queue->first = task;
}

/* NULL if the queue is empty. */
static inline struct task *task_queue_pop(struct task_queue *queue)
{
    struct task *task = queue->first;
    if (task != NULL)
        queue->first = task->next;
    return task;
}

/* Runs the tasks that are queued now, and leaves those that they add. False if there were none. */
static inline bool task_queue_run(struct task_queue *queue)
{
    struct task_queue due = *queue;
    if (task_queue_is_empty(&due))
        return false;
    *queue = (struct task_queue){ 0 };
    for (struct task *task; (task = task_queue_pop(&due)) != NULL;)
        task->run(task);
    return true;
}

#endif
