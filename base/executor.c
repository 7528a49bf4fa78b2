#include "base/executor.h"

#include <semaphore.h>

#include "base/macros.h"

struct awaited_call {
    struct task task;
    void (*function)(void *argument);
    void *argument;
    sem_t done;
};

static void run_awaited_call(struct task *task)
{
    struct awaited_call *call = CONTAINER_OF(task, struct awaited_call, task);
    call->function(call->argument);
    sem_post(&call->done);
}

void executor_call(struct executor *executor, void (*function)(void *argument), void *argument)
{
    struct awaited_call call = { .function = function, .argument = argument };
    sem_init(&call.done, 0, 0);
    executor_post(executor, &call.task, run_awaited_call);
    while (sem_wait(&call.done) != 0)
        continue; /* A signal interrupted the wait. */
    sem_destroy(&call.done);
}
