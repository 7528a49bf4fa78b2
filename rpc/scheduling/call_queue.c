#include "rpc/scheduling/call_queue.h"

#include <math.h>

void call_queue_init(struct call_queue *queue, const struct scheduler_settings *settings,
                     enum queue_kind kind)
{
    queue->policy = queue_policy_of(settings, kind);
    queue->settings = settings;
    rota_init(&queue->lanes);
    STAILQ_INIT(&queue->lanes_awaiting_load);
}

void lane_init(struct lane *lane)
{
    lane->turn.quantum_ns = QUANTUM_NS;
    for (enum lane_list list = 0; list < LANE_LISTS; list++)
        TAILQ_INIT(&lane->lists[list]);
}

void lane_forget(struct lane *lane)
{
    rota_leave(&lane->turn);
}

static void remove_new(struct call_queue *queue, struct lane *lane, enum lane_list list,
                       struct ticket *ticket)
{
    TAILQ_REMOVE(&lane->lists[list], ticket, link);
    queue->length--;
    queue->lanes_with_new_calls -= --lane->length == 0;
}

static struct lane *longest_of(struct lane *longest, const struct rota_list *lanes)
{
    struct rota_member *each;
    TAILQ_FOREACH (each, lanes, link)
        if (CONTAINER_OF(each, struct lane, turn)->length > longest->length)
            longest = CONTAINER_OF(each, struct lane, turn);
    return longest;
}

static struct ticket *evict_in_favour_of(struct call_queue *queue, struct lane *lane)
{
    struct lane *longest =
        longest_of(longest_of(lane, &queue->lanes.newcomers), &queue->lanes.regulars);
    const enum lane_list list = TAILQ_EMPTY(&longest->lists[LIST_NEW]) ? LIST_DELAYED : LIST_NEW;
    struct ticket *newest = TAILQ_LAST(&longest->lists[list], ticket_list);
    remove_new(queue, longest, list, newest);
    return newest;
}

static uint64_t delay_ns_of(const struct call_queue *queue, uint64_t scanner_calls)
{
    if (queue->policy.order != ORDER_DEADLINE || scanner_calls == 0)
        return 0;
    const double delay_ms = round(sqrt((double)scanner_calls * queue->settings->scan_delay_weight));
    return (uint64_t)fmin(delay_ms, (double)queue->settings->scan_delay_ms_max) * NS_PER_MS;
}

static void insert_in_order(struct ticket_list *list, struct ticket *ticket)
{
    struct ticket *before = TAILQ_LAST(list, ticket_list);
    while (before != NULL && before->due_ns > ticket->due_ns)
        before = TAILQ_PREV(before, ticket_list, link);
    if (before == NULL)
        TAILQ_INSERT_HEAD(list, ticket, link);
    else
        TAILQ_INSERT_AFTER(list, before, ticket, link);
}

struct ticket *call_queue_admit(struct call_queue *queue, struct lane *lane, struct ticket *ticket,
                                uint64_t scanner_calls)
{
    struct ticket *evicted = NULL;
    if (queue->length >= queue->policy.length_max) {
        queue->counts[QUEUE_COUNT_SHED]++;
        const uint32_t sharer_count = queue->lanes_with_new_calls + (lane->length == 0);
        if (lane->length >= queue->policy.length_max / sharer_count)
            return ticket;
        evicted = evict_in_favour_of(queue, lane);
    }
    const uint64_t delay_ns = delay_ns_of(queue, scanner_calls);
    ticket->due_ns = ticket->received_ns + delay_ns;
    if (delay_ns > 0)
        insert_in_order(&lane->lists[LIST_DELAYED], ticket);
    else
        TAILQ_INSERT_TAIL(&lane->lists[LIST_NEW], ticket, link);
    queue->length++;
    queue->lanes_with_new_calls += lane->length++ == 0;
    queue->counts[QUEUE_COUNT_CALLS]++;
    rota_join(&queue->lanes, &lane->turn);
    return evicted;
}

void call_queue_rejoin(struct call_queue *queue, struct lane *lane, struct ticket *ticket,
                       uint64_t now_ns)
{
    ticket->due_ns = now_ns;
    TAILQ_INSERT_TAIL(&lane->lists[LIST_REJOINED], ticket, link);
    queue->rejoined_count++;
    lane->rejoined_count++;
    rota_join(&queue->lanes, &lane->turn);
}

static bool has_calls(const struct rota_member *member)
{
    const struct lane *lane = CONTAINER_OF(member, struct lane, turn);
    return lane->length > 0 || !TAILQ_EMPTY(&lane->lists[LIST_REJOINED]);
}

static bool takes_newest(struct call_queue *queue)
{
    const bool was_lifo = queue->is_lifo;
    queue->is_lifo =
        queue->policy.order == ORDER_CODEL &&
        queue->length > queue->settings->codel_lifo_threshold * queue->policy.length_max;
    queue->counts[QUEUE_COUNT_LIFO_SWITCHES] += queue->is_lifo && !was_lifo;
    return queue->is_lifo;
}

/* Once no call of a whole interval has come within the target, those past twice it are dropped. */
static bool codel_drops(const struct scheduler_settings *settings, struct lane *lane,
                        uint64_t delay_ns, uint64_t now_ns)
{
    const uint64_t target_ns = (uint64_t)settings->codel_target_ms * NS_PER_MS;
    if (now_ns > lane->interval_end_ns) {
        lane->interval_end_ns = now_ns + (uint64_t)settings->codel_interval_ms * NS_PER_MS;
        lane->is_overloaded = lane->least_delay_ns > target_ns;
        lane->least_delay_ns = delay_ns;
        return false;
    }
    lane->least_delay_ns = MIN(lane->least_delay_ns, delay_ns);
    return lane->is_overloaded && delay_ns > 2 * target_ns;
}

struct ticket *call_queue_take(struct call_queue *queue, uint64_t now_ns, bool *is_dropped)
{
    struct lane *lane = CONTAINER_OF(rota_next(&queue->lanes, has_calls), struct lane, turn);
    enum lane_list list = LIST_NEW;
    struct ticket *ticket = takes_newest(queue) ? TAILQ_LAST(&lane->lists[list], ticket_list)
                                                : TAILQ_FIRST(&lane->lists[list]);
    for (enum lane_list other = LIST_DELAYED; other < LANE_LISTS; other++) {
        struct ticket *first = TAILQ_FIRST(&lane->lists[other]);
        const bool goes_first = other == LIST_REJOINED && lane->rejoined_to_go_first > 0;
        if (first != NULL && (ticket == NULL || goes_first || first->due_ns < ticket->due_ns)) {
            ticket = first;
            list = other;
        }
    }
    *is_dropped = false;
    if (list == LIST_REJOINED) {
        TAILQ_REMOVE(&lane->lists[list], ticket, link);
        queue->rejoined_count--;
        lane->rejoined_count--;
        lane->rejoined_to_go_first -= lane->rejoined_to_go_first > 0;
        return ticket;
    }
    remove_new(queue, lane, list, ticket);
    /* Or each slice would wait for a whole queue of first slices, and few calls would end. */
    if (ticket->may_be_long)
        lane->rejoined_to_go_first = lane->rejoined_count / queue->policy.handlers;
    *is_dropped = queue->policy.order == ORDER_CODEL &&
                  codel_drops(queue->settings, lane, now_ns - ticket->received_ns, now_ns);
    queue->counts[QUEUE_COUNT_DROPPED] += *is_dropped;
    return ticket;
}
