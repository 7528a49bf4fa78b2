/*
 * One of a core's queues. Each user has a lane in it, and the lanes take turns by
 * CPU time. Within a lane, calls come in the queue's order: fifo, deadline or
 * codel. It is handed the time, and is for its core's thread.
 */
#ifndef DORSAL_RPC_CALL_QUEUE_H
#define DORSAL_RPC_CALL_QUEUE_H

#include "base/executor.h"
#include "rpc/scheduling/policy.h"
#include "rpc/scheduling/rota.h"

#define QUANTUM_NS (100 * NS_PER_US)

/* A call's place. */
struct ticket {
    TAILQ_ENTRY(ticket) link;
    uint64_t received_ns; /* The caller's to set. */
    uint64_t due_ns;
    bool may_be_long; /* The caller's too, as is the next. */
    bool is_step;     /* See step.h. */
};

TAILQ_HEAD(ticket_list, ticket);

enum lane_list {
    LIST_NEW,
    LIST_DELAYED,  /* New too, but put off by the deadline order. */
    LIST_REJOINED, /* Admitted earlier, and so never refused, dropped or taken last first. */
    LANE_LISTS,
};

struct lane {
    struct rota_member turn;
    struct ticket_list lists[LANE_LISTS]; /* Each by due_ns. */
    uint32_t length;                      /* Of the first two. */
    uint32_t rejoined_count;
    uint32_t rejoined_to_go_first;
    uint64_t call_ns; /* What each of its latest calls took. */

    bool is_overloaded; /* Codel's. */
    uint64_t least_delay_ns;
    uint64_t interval_end_ns;

    struct task_queue awaiting_load; /* See parking.h. */
    STAILQ_ENTRY(lane) awaiting_link;
};

struct call_queue {
    struct rota_member turn; /* Among the core's queues. */
    struct queue_policy policy;
    const struct scheduler_settings *settings;
    struct rota lanes;
    uint32_t length; /* Of new calls. */
    uint32_t rejoined_count;
    uint32_t lanes_with_new_calls;
    bool is_lifo;
    uint64_t counts[QUEUE_COUNTS];

    uint32_t loading_count; /* See parking.h. */
    uint32_t awaiting_load_count;
    STAILQ_HEAD(, lane) lanes_awaiting_load;
};

/* Both are zeroed beforehand, and do not move afterwards. The settings outlive the queue. */
void call_queue_init(struct call_queue *queue, const struct scheduler_settings *settings,
                     enum queue_kind kind);
void lane_init(struct lane *lane);

/* Before an empty lane is freed. */
void lane_forget(struct lane *lane);

/*
 * Adds a new call; scanner_calls is how many its scanner has had, or 0. If the queue is
 * full, it returns the call that must be refused: this one, or, if its lane has less
 * than an even share, the newest of the longest lane. Otherwise NULL.
 */
struct ticket *call_queue_admit(struct call_queue *queue, struct lane *lane, struct ticket *ticket,
                                uint64_t scanner_calls);

void call_queue_rejoin(struct call_queue *queue, struct lane *lane, struct ticket *ticket,
                       uint64_t now_ns);

static inline bool call_queue_is_empty(const struct call_queue *queue)
{
    return queue->length + queue->rejoined_count == 0;
}

/* The next call of a queue that is not empty. Codel may say that it is to be dropped. */
struct ticket *call_queue_take(struct call_queue *queue, uint64_t now_ns, bool *is_dropped);

#endif
