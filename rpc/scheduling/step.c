#include "rpc/scheduling/step.h"

#include "rpc/scheduler.h"

void step_queue(struct step *step, const struct call *call, struct task *task)
{
    struct rpc_core *core = call_current_core(call);
    const struct connection *connection = call->connection;
    const enum queue_kind kind = scheduler_queue_of(call);
    const struct parties parties = parties_retain(
        core, connection->parties.user->party.name,
        connection->parties.client == NULL ? 0 : connection->parties.client->address);
    *step = (struct step){
        .ticket.is_step = true,
        .payer = { parties, &core->scheduler.queues[kind],
                   scheduler_lane(&core->scheduler, parties.user, kind) },
        .task = task,
    };
    scheduler_queue_ticket(core, parties.user, kind, &step->ticket);
}

uint64_t step_run(struct rpc_core *core, struct step *step, uint64_t now_ns)
{
    /* The task may queue the step again, or end the call that holds it. */
    const struct payer payer = step->payer;
    step->task->run(step->task);
    const uint64_t end_ns = clock_monotonic_ns();
    payer_charge(core, &payer, end_ns - now_ns);
    parties_release(core, payer.parties);
    return end_ns;
}
