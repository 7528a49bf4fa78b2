#include "rpc/scheduler.h"

#include <sched.h>

#include "rpc/scheduling/burst.h"
#include "rpc/scheduling/parking.h"
#include "rpc/scheduling/reply_room.h"
#include "rpc/scheduling/step.h"

/*
 * After this long, the loop gets to send replies and read input before the queues go on.
 * Long turns save system calls; short ones keep one user's calls from waiting on another's.
 */
#define RUN_NS_MAX (500 * NS_PER_US)
#define CONTESTED_RUN_NS_MAX QUANTUM_NS
#define CONTEST_MEMORY_NS (100 * NS_PER_MS)

#define BRIEF_ABSENCE_NS_MAX NS_PER_MS
#define GRUDGE_FACTOR 10

/* How long connections rest after a call is shed, unless the queues empty sooner. */
#define REST_NS (20 * NS_PER_MS)

void scheduler_init(struct scheduler *scheduler, const struct scheduler_settings *settings)
{
    scheduler->is_fair = settings->is_fair;
    rota_init(&scheduler->turns);
    uint32_t most_handlers = 1;
    for (enum queue_kind kind = 0; kind < QUEUE_KINDS; kind++) {
        call_queue_init(&scheduler->queues[kind], settings, kind);
        lane_init(&scheduler->common_lanes[kind]);
        most_handlers = MAX(most_handlers, scheduler->queues[kind].policy.handlers);
    }
    for (struct call_queue *queue = scheduler->queues; queue < scheduler->queues + QUEUE_KINDS;
         queue++)
        queue->turn.quantum_ns =
            (int64_t)MAX(QUANTUM_NS * queue->policy.handlers / most_handlers, NS_PER_US);
}

static void run_queues(struct task *task);

static void schedule(struct rpc_core *core)
{
    struct scheduler *scheduler = &core->scheduler;
    if (!scheduler->is_scheduled) {
        scheduler->is_scheduled = true;
        executor_post(core->executor, &scheduler->task, run_queues);
    }
}

static void schedule_for(struct rpc_core *core, const struct user *user)
{
    struct scheduler *scheduler = &core->scheduler;
    if (user != scheduler->last_user && scheduler->last_user != NULL && scheduler->is_fair)
        scheduler->contested_until_ns = loop_now_ns(core->loop) + CONTEST_MEMORY_NS;
    scheduler->last_user = user;
    schedule(core);
}

static bool takes_fast_path(struct scheduler *scheduler, struct call *call)
{
    struct burst *burst = &scheduler->next_burst;
    const struct queue_policy *policy = &call->queue->policy;
    if (scheduler->queued_count > 0 || !policy->has_fast_path || burst->count >= policy->handlers ||
        burst_is_closed(burst))
        return false;
    burst->calls[burst->count++] = call;
    call->queue->counts[QUEUE_COUNT_CALLS]++;
    call->queue->counts[QUEUE_COUNT_FAST_PATH]++;
    return true;
}

static void shed(struct call *call)
{
    static const struct error general = {
        ERROR_CALL_QUEUE_TOO_BIG,
        "Call queue is full, is hbase.ipc.server.max.callqueue.length too small?"
    };
    static const struct error priority = {
        ERROR_CALL_QUEUE_TOO_BIG,
        "Call queue is full, is hbase.ipc.server.priority.max.callqueue.length too small?"
    };
    static const struct error replication = {
        ERROR_CALL_QUEUE_TOO_BIG,
        "Call queue is full, is hbase.ipc.server.replication.max.callqueue.length too small?"
    };
    struct rpc_core *core = call->connection->core;
    const enum queue_kind kind = scheduler_queue_of(call);
    core_count(core, COUNT_CALLS_SHED, 1);
    connection_rest(call->connection);
    call_refuse(call, kind == QUEUE_PRIORITY      ? &priority
                      : kind == QUEUE_REPLICATION ? &replication
                                                  : &general);
}

void scheduler_admit(struct call *call, struct placement placement)
{
    struct rpc_core *core = call->connection->core;
    struct scheduler *scheduler = &core->scheduler;
    call->queue = &scheduler->queues[placement.queue];
    call->lane = scheduler_lane(scheduler, call->connection->parties.user, placement.queue);
    call->is_light = call->type->prepare != NULL && call->frame_bytes <= LIGHT_FRAME_BYTES_MAX;
    call->ticket.may_be_long = !call->is_light;
    schedule_for(core, call->connection->parties.user);
    if (takes_fast_path(scheduler, call))
        return;
    struct ticket *refused =
        call_queue_admit(call->queue, call->lane, &call->ticket, placement.scanner_calls);
    rota_join(&scheduler->turns, &call->queue->turn);
    if (refused == NULL)
        scheduler->queued_count++;
    else
        shed(CONTAINER_OF(refused, struct call, ticket));
}

void scheduler_queue_ticket(struct rpc_core *core, struct user *user, enum queue_kind kind,
                            struct ticket *ticket)
{
    struct scheduler *scheduler = &core->scheduler;
    struct call_queue *queue = &scheduler->queues[kind];
    call_queue_rejoin(queue, scheduler_lane(scheduler, user, kind), ticket,
                      loop_now_ns(core->loop));
    rota_join(&scheduler->turns, &queue->turn);
    scheduler->queued_count++;
    schedule_for(core, user);
}

void scheduler_requeue(struct call *call)
{
    scheduler_queue_ticket(call->connection->core, call->connection->parties.user,
                           scheduler_queue_of(call), &call->ticket);
}

void scheduler_rejoin(struct call *call)
{
    reply_room_count(call);
    scheduler_requeue(call);
    reply_room_retry_stalled(call->connection);
}

static void arrive_home(struct task *task)
{
    struct call *call = CONTAINER_OF(task, struct call, task);
    if (call->fetcher != NULL)
        parking_enter(call);
    else
        scheduler_rejoin(call);
}

static void go_home(struct call *call)
{
    core_run(call->connection->core, &call->task, arrive_home);
}

void scheduler_yield(struct call *call, struct executor *executor,
                     void (*resume)(struct call *call))
{
    call->resume = resume;
    call->resume_on = executor;
    call->fetcher = NULL;
    call->is_light = false;
    go_home(call);
}

void scheduler_park(struct call *call, struct block_fetcher *fetcher,
                    void (*resume)(struct call *call))
{
    call->resume = resume;
    call->resume_on = loop_executor(loop_current());
    call->fetcher = fetcher;
    block_fetcher_keep_plan(fetcher);
    go_home(call);
}

static bool has_calls(const struct rota_member *member)
{
    return !call_queue_is_empty(CONTAINER_OF(member, struct call_queue, turn));
}

/*
 * Takes up to that many calls from the queues, and says how many. Codel may drop some of them.
 * Even a light call can take a whole slice, so it stops at what is likely to take run_ns.
 */
static uint32_t fill_burst(struct scheduler *scheduler, struct burst *burst, uint32_t count_max,
                           uint64_t run_ns, uint64_t now_ns)
{
    static const struct error dropped = { ERROR_CALL_DROPPED,
                                          "Call dropped, server is overloaded, please retry." };
    uint32_t count = 0;
    uint64_t likely_ns = 0;
    for (; count < MIN(count_max, BURST_CALLS_MAX) && likely_ns < run_ns && !burst_is_closed(burst);
         count++) {
        struct call_queue *queue =
            CONTAINER_OF(rota_next(&scheduler->turns, has_calls), struct call_queue, turn);
        bool is_dropped;
        struct ticket *ticket = call_queue_take(queue, now_ns, &is_dropped);
        scheduler->queued_count--;
        if (ticket->is_step) {
            burst->step = CONTAINER_OF(ticket, struct step, ticket);
        } else if (is_dropped) {
            call_refuse(CONTAINER_OF(ticket, struct call, ticket), &dropped);
        } else {
            struct call *call = CONTAINER_OF(ticket, struct call, ticket);
            burst->calls[burst->count++] = call;
            likely_ns += call->lane->call_ns;
        }
    }
    return count;
}

/* Whether it has light calls, and then a slice of long work. */
static bool has_trailing_slice(const struct burst *burst)
{
    if (burst->step != NULL)
        return burst->count > 0;
    return burst->count > 1 && !burst->calls[burst->count - 1]->is_light &&
           burst->calls[burst->count - 1]->resume != NULL;
}

/* Empties the burst, but perhaps for its trailing slice. Returns the time at the end. */
static uint64_t run_burst(struct rpc_core *core, struct burst *burst, bool leaves_slice,
                          uint64_t now_ns)
{
    const uint32_t left_count = leaves_slice && burst->step == NULL;
    const uint32_t count = burst->count - left_count;
    now_ns = count > 0 ? burst_run(core, burst->calls, count, now_ns) : clock_monotonic_ns();
    burst->count = left_count;
    if (left_count > 0)
        burst->calls[0] = burst->calls[count];
    if (burst->step != NULL && !leaves_slice) {
        now_ns = step_run(core, burst->step, now_ns);
        burst->step = NULL;
    }
    return now_ns;
}

/*
 * A thread that shares the CPU, such as the WAL's, then does its work in short pieces too.
 * One that keeps the CPU for long is not offered it again soon, or it would take nearly all.
 */
static void offer_cpu(struct scheduler *scheduler, uint64_t now_ns)
{
    if (now_ns < scheduler->next_offer_ns)
        return;
    sched_yield();
    const uint64_t lost_ns = clock_monotonic_ns() - now_ns;
    if (lost_ns > BRIEF_ABSENCE_NS_MAX)
        scheduler->next_offer_ns = now_ns + GRUDGE_FACTOR * lost_ns;
}

static void run_queues(struct task *task)
{
    struct rpc_core *core = CONTAINER_OF(task, struct rpc_core, scheduler.task);
    struct scheduler *scheduler = &core->scheduler;
    uint64_t now_ns = clock_monotonic_ns();
    const bool is_contested = scheduler->is_contested = now_ns < scheduler->contested_until_ns;
    const uint64_t run_ns = is_contested ? CONTESTED_RUN_NS_MAX : RUN_NS_MAX;
    const uint64_t stop_ns = now_ns + run_ns;
    /* No more than are queued now, so that input is read between the slices of a lone call. */
    uint32_t due_count = scheduler->queued_count;
    struct burst *burst = &scheduler->next_burst;
    do {
        due_count -= fill_burst(scheduler, burst, due_count, run_ns, now_ns);
        /* The light calls' replies leave first, and the slice begins the next turn. */
        const bool ends_turn = is_contested && has_trailing_slice(burst);
        now_ns = run_burst(core, burst, ends_turn, now_ns);
        if (ends_turn)
            break;
    } while (due_count > 0 && now_ns < stop_ns);
    if (!LIST_EMPTY(&core->resting_connections) &&
        (scheduler->queued_count == 0 || now_ns >= core->resting_since_ns + REST_NS))
        connections_wake(core);
    if (is_contested && scheduler->queued_count > 0 && !burst_is_closed(burst))
        offer_cpu(scheduler, now_ns);
    scheduler->is_scheduled = false;
    if (scheduler->queued_count > 0 || burst_is_closed(burst))
        schedule(core);
}
