#include "base/executor.h"

#include "base/latch.h"
#include "base/macros.h"

struct awaited_call {
    struct task task;
    void (*function)(void *argument);
    void *argument;
    struct latch done;
};

static void run_awaited_call(struct task *task)
{
    struct awaited_call *call = CONTAINER_OF(task, struct awaited_call, task);
    call->function(call->argument);
    latch_open(&call->done);
}

void executor_call(struct executor *executor, void (*function)(void *argument), void *argument)
{
    struct awaited_call call = { .function = function, .argument = argument };
    latch_init(&call.done);
    executor_post(executor, &call.task, run_awaited_call);
    latch_await(&call.done);
}
