#include "control/replication/ledger.h"

#include "base/clock.h"
#include "base/condition.h"
#include "base/log.h"
#include "control/replication/claims.h"
#include "control/replication/names.h"
#include "control/replication/shipper.h"
#include "control/znode_data.h"

enum step_kind {
    STEP_WRITE_PEER,
    STEP_WRITE_LOG,
    STEP_REMOVE_LOG,
    STEP_REMOVE_QUEUE,
};

/* Planned under the lock, taken without it, and booked under it again. */
struct step {
    struct step *next;
    enum step_kind kind;
    struct peer *peer;
    struct stored_peer stored;
    uint64_t generation;
    struct queue *queue;
    struct lane *lane;
    struct queued_log *log;
    uint64_t position;
};

struct plan {
    struct arena *arena;
    struct step *first;
    struct step **end;
};

static void add_step(struct plan *plan, struct step step)
{
    *plan->end = ARENA_NEW(plan->arena, struct step, 1);
    **plan->end = step;
    plan->end = &(*plan->end)->next;
}

static void plan_queue(struct plan *plan, struct queue *queue)
{
    bool is_done = queue->is_claimed;
    FOR_EACH (lane, lane, &queue->lanes) {
        is_done &= lane->shipper == NULL;
        FOR_EACH (queued_log, log, &lane->logs) {
            is_done &= log->is_shipped;
            if (log->is_shipped || !log->is_recorded || log->recorded_position != log->position)
                add_step(plan, (struct step){
                                   .kind = log->is_shipped ? STEP_REMOVE_LOG : STEP_WRITE_LOG,
                                   .queue = queue,
                                   .lane = lane,
                                   .log = log,
                                   .position = log->position,
                               });
        }
    }
    if (is_done)
        add_step(plan, (struct step){ .kind = STEP_REMOVE_QUEUE, .queue = queue });
}

/* The peer comes last, so that no crash leaves it with only a part of its queues. */
static void plan_peer(struct plan *plan, struct peer *peer)
{
    if (!peer->is_removed)
        FOR_EACH (queue, queue, &peer->queues)
            plan_queue(plan, queue);
    if (peer->recorded_generation != peer->generation)
        add_step(plan, (struct step){ .kind = STEP_WRITE_PEER,
                                      .peer = peer,
                                      .stored = peer_describe(peer, plan->arena),
                                      .generation = peer->generation });
}

static bool remove_queues_under(struct replication_znodes *znodes, const char *server,
                                const char *peer_id)
{
    struct name_list queues;
    bool is_well = queue_znodes_list(znodes, (struct queue_path){ .server = server }, &queues);
    for (size_t i = 0; is_well && i < queues.count; i++)
        is_well = !span_equal(queue_id_peer(queues.names[i]), span_of_text(peer_id)) ||
                  queue_znodes_remove(znodes, (struct queue_path){ server, queues.names[i] });
    return is_well;
}

/* A stock master keeps a member's peers, and removes dead servers' queues. */
static bool write_peer(const struct replication *replication, struct replication_znodes *znodes,
                       const struct step *step)
{
    const char *id = step->peer->id;
    if (replication->options.is_member)
        return step->stored.exists || remove_queues_under(znodes, replication->server_name, id);
    struct name_list servers = { 0 };
    bool is_well =
        peer_znodes_write(znodes, id, &step->stored) &&
        (step->stored.exists || queue_znodes_list(znodes, (struct queue_path){ 0 }, &servers));
    for (size_t i = 0; is_well && i < servers.count; i++)
        is_well = remove_queues_under(znodes, servers.names[i], id) &&
                  queue_znodes_remove_server_if_empty(znodes, servers.names[i]);
    return is_well;
}

static bool take_step(const struct replication *replication, struct replication_znodes *znodes,
                      const struct step *step)
{
    if (step->kind == STEP_WRITE_PEER)
        return write_peer(replication, znodes, step);
    const struct queue_path path = { replication->server_name, step->queue->id };
    if (step->kind == STEP_REMOVE_QUEUE)
        return queue_znodes_remove(znodes, path);
    if (step->kind == STEP_REMOVE_LOG)
        return queue_znodes_remove_log(znodes, path, step->log->name);
    return queue_znodes_write_log(znodes, path,
                                  (struct stored_log){ step->log->name, step->position });
}

static void book_step(const struct step *step)
{
    switch (step->kind) {
    case STEP_WRITE_PEER:
        step->peer->recorded_generation = step->generation;
        break;
    case STEP_WRITE_LOG:
        step->log->is_recorded = true;
        step->log->recorded_position = step->position;
        break;
    case STEP_REMOVE_LOG:
        log_discard(step->lane, step->log);
        break;
    case STEP_REMOVE_QUEUE:
        log_info("the claimed queue %s is shipped to its end", step->queue->id);
        queue_discard(step->queue);
        break;
    }
}

bool ledger_reap_shippers(struct peer *peer)
{
    bool is_any_left = false;
    FOR_EACH_LANE (lane, peer) {
        if (lane->has_shipper_ended) {
            shipper_destroy(lane->shipper);
            lane->shipper = NULL;
            lane->has_shipper_ended = false;
        }
        is_any_left |= lane->shipper != NULL;
    }
    return is_any_left;
}

/*
 * A single node's queues hold the same regions, so they are shipped one after another. A member's
 * own regions should not wait for a dead server's.
 */
static void start_shippers(struct replication *replication, struct peer *peer)
{
    FOR_EACH (queue, queue, &peer->queues) {
        FOR_EACH (lane, lane, &queue->lanes)
            if (lane->shipper == NULL && lane_next_log(lane) != NULL)
                lane->shipper = shipper_start(replication, lane);
        if (!replication->options.is_member)
            return;
    }
}

static void tend_shippers(struct replication *replication)
{
    FOR_EACH (peer, peer, &replication->peers) {
        const bool has_shippers = ledger_reap_shippers(peer);
        if (!peer->is_removed && !replication->is_stopping)
            start_shippers(replication, peer);
        else if (peer->is_removed && !has_shippers && peer->recorded_generation == peer->generation)
            peer_discard(replication, peer);
    }
}

static void book_changes(struct replication *replication, uint64_t last_change)
{
    replication->recorded_change = last_change;
    FOR_EACH (open_log, open, &replication->open_logs) {
        if (open->awaited_change != 0 && open->awaited_change <= last_change) {
            open->awaited_change = 0;
            live_wal_admit(open->live);
        }
    }
    pthread_cond_broadcast(&replication->has_progressed);
}

bool ledger_check_parent(const struct replication *replication, struct replication_znodes *znodes)
{
    const char *path = arena_format(&znodes->access.arena, "%s/" SERVERS_ZNODE "/%s",
                                    znodes->parent, replication->server_name);
    struct znode_content registration;
    if (!znode_read(&znodes->access, path, ZNODE_PLAIN, &registration))
        return false;
    return registration.is_ours ||
           error_set(znodes->access.error, ERROR_IO,
                     "cannot keep the replication queues while %s is not this server's",
                     znodes->parent);
}

/* A single node outlives its sessions, and its ZooKeeper may come back without its data. */
static bool doubt_everything(struct replication *replication, struct replication_znodes *znodes)
{
    if (!ledger_check_parent(replication, znodes))
        return false;
    replication->is_parent_in_doubt = false;
    replication_lock(replication);
    FOR_EACH (peer, peer, &replication->peers) {
        if (!peer->is_removed)
            peer->recorded_generation = 0;
        FOR_EACH_LANE (lane, peer)
            FOR_EACH (queued_log, log, &lane->logs)
                log->is_recorded = false;
    }
    replication_unlock(replication);
    return true;
}

static bool record(struct replication *replication, struct replication_znodes *znodes)
{
    struct plan plan = { .arena = &znodes->access.arena, .end = &plan.first };
    replication_lock(replication);
    const uint64_t last_change = replication->last_change;
    FOR_EACH (peer, peer, &replication->peers) {
        ledger_reap_shippers(peer);
        plan_peer(&plan, peer);
    }
    replication_unlock(replication);

    const struct step *untaken = plan.first;
    while (untaken != NULL && take_step(replication, znodes, untaken))
        untaken = untaken->next;

    replication_lock(replication);
    for (const struct step *step = plan.first; step != untaken; step = step->next)
        book_step(step);
    if (untaken == NULL)
        book_changes(replication, last_change);
    tend_shippers(replication);
    replication_unlock(replication);
    return untaken == NULL;
}

static bool has_peers(struct replication *replication)
{
    replication_lock(replication);
    const bool has_any = !TAILQ_EMPTY(&replication->peers);
    replication_unlock(replication);
    return has_any;
}

bool ledger_run(struct zookeeper_duty *duty, zhandle_t *handle, bool is_in_doubt,
                struct error *error)
{
    struct replication *replication = CONTAINER_OF(duty, struct replication, duty);
    struct replication_znodes znodes = { { .handle = handle, .error = error },
                                         replication->options.parent };
    replication->is_parent_in_doubt |= is_in_doubt && !replication->options.is_member;
    const bool doubts = replication->is_parent_in_doubt && has_peers(replication);
    const bool is_recorded = (!doubts || doubt_everything(replication, &znodes)) &&
                             claims_settle(replication, &znodes) && record(replication, &znodes);
    arena_release(&znodes.access.arena);
    return is_recorded;
}

uint64_t ledger_note_change(struct replication *replication)
{
    zookeeper_session_wake(replication->options.session);
    return ++replication->last_change;
}

bool ledger_await(struct replication *replication, uint64_t wait_ns, struct error *error)
{
    const uint64_t change = ledger_note_change(replication);
    const uint64_t deadline_ns = clock_monotonic_ns() + wait_ns;
    while (replication->recorded_change < change &&
           condition_wait(&replication->has_progressed, &replication->lock, deadline_ns))
        continue;
    return replication->recorded_change >= change ||
           error_set(error, ERROR_IO, "ZooKeeper has not taken the change in time");
}

struct errand {
    struct zookeeper_duty duty;
    struct replication *replication;
    ledger_errand *function;
    const void *argument;
};

static bool run_errand(struct zookeeper_duty *duty, zhandle_t *handle, bool is_in_doubt,
                       struct error *error)
{
    (void)is_in_doubt;
    const struct errand *errand = CONTAINER_OF(duty, struct errand, duty);
    struct replication_znodes znodes = { { .handle = handle, .error = error },
                                         errand->replication->options.parent };
    const bool has_succeeded = errand->function(errand->replication, &znodes, errand->argument);
    arena_release(&znodes.access.arena);
    return has_succeeded;
}

bool ledger_send_errand(struct replication *replication, ledger_errand *function,
                        const void *argument, struct error *error)
{
    struct errand errand = { { .run = run_errand }, replication, function, argument };
    return zookeeper_session_run(replication->options.session, &errand.duty, error);
}
