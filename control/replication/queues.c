#include "control/replication/queues.h"

#include <stdlib.h>

#include "base/log.h"
#include "control/replication/names.h"
#include "control/replication/peer_config.h"
#include "control/replication/peer_sinks.h"
#include "control/replication/shipper.h"
#include "regionstore/wal/wal_names.h"

struct peer *peers_find(struct replication *replication, struct span id)
{
    FOR_EACH (peer, peer, &replication->peers)
        if (!peer->is_removed && span_equal(span_of_text(peer->id), id))
            return peer;
    return NULL;
}

static struct queue *create_queue(struct peer *peer, const char *id)
{
    struct queue *queue = memory_alloc(1, sizeof *queue);
    queue->peer = peer;
    queue->id = memory_copy(span_of_text(id));
    queue->is_claimed = queue_id_is_claimed(id);
    TAILQ_INIT(&queue->lanes);
    return queue;
}

static struct lane *lane_for(struct queue *queue, const char *log_name)
{
    const struct span group = log_name_group(log_name);
    FOR_EACH (lane, lane, &queue->lanes)
        if (span_equal(span_of_text(lane->group), group))
            return lane;
    struct lane *lane = memory_alloc(1, sizeof *lane);
    *lane = (struct lane){ .queue = queue, .group = memory_copy(group), .bell = BELL_INIT };
    TAILQ_INIT(&lane->logs);
    TAILQ_INSERT_TAIL(&queue->lanes, lane, link);
    return lane;
}

static struct queued_log *append_log(struct lane *lane, const char *name)
{
    struct queued_log *log = memory_alloc(1, sizeof *log);
    log->name = memory_copy(span_of_text(name));
    TAILQ_INSERT_TAIL(&lane->logs, log, link);
    bell_ring(&lane->bell, BELL_GROWTH);
    return log;
}

void peer_enqueue(struct peer *peer, struct live_wal *live)
{
    const char *name = live_wal_name(live);
    live_wal_retain(live);
    append_log(lane_for(peer_own_queue(peer), name), name)->live = live;
}

static struct queue *claimed_queue(struct peer *peer, const char *id, uint64_t first_log_ms)
{
    FOR_EACH (queue, queue, &peer->queues)
        if (strcmp(queue->id, id) == 0)
            return queue;
    struct queue *later = TAILQ_FIRST(&peer->queues);
    while (later->is_claimed && later->first_log_ms <= first_log_ms)
        later = TAILQ_NEXT(later, link);
    struct queue *queue = create_queue(peer, id);
    queue->first_log_ms = first_log_ms;
    TAILQ_INSERT_BEFORE(later, queue, link);
    return queue;
}

void peer_adopt(struct peer *peer, const char *queue_id, struct stored_log stored, uint64_t bytes)
{
    struct lane *lane =
        lane_for(claimed_queue(peer, queue_id, wal_name_time_ms(stored.name)), stored.name);
    FOR_EACH (queued_log, log, &lane->logs)
        if (strcmp(log->name, stored.name) == 0)
            return;
    struct queued_log *log = append_log(lane, stored.name);
    log->claimed_bytes = bytes;
    log->position = log->recorded_position = stored.position;
    log->is_recorded = true;
}

static struct peer *create_peer(struct replication *replication, const char *id,
                                const Pb__ReplicationPeer *config)
{
    struct peer *peer = memory_alloc(1, sizeof *peer);
    peer->id = memory_copy(span_of_text(id));
    peer->cluster_key = memory_format("%s", config->clusterkey == NULL ? "" : config->clusterkey);
    peer->sinks = peer_sinks_create(config, &replication->options);
    struct queue *own = create_queue(peer, id);
    TAILQ_INIT(&peer->queues);
    TAILQ_INSERT_TAIL(&peer->queues, own, link);
    FOR_EACH (open_log, open, &replication->open_logs)
        peer_enqueue(peer, open->live);
    TAILQ_INSERT_TAIL(&replication->peers, peer, link);
    return peer;
}

static struct peer *configure(struct replication *replication, struct peer *peer, const char *id,
                              const struct stored_peer *stored)
{
    struct arena arena = { 0 };
    const Pb__ReplicationPeer *config =
        protobuf_unpack(&pb__replication_peer__descriptor, stored->config, &arena);
    if (peer == NULL)
        peer = create_peer(replication, id, config);
    free((void *)peer->config.ptr);
    peer->config = span_of(memory_copy(stored->config), stored->config.len);
    peer->is_enabled = stored->is_enabled;
    peer->next_batch_ns = 0;
    peer->refusal.message[0] = '\0';
    if (peer_config_check_support(config, &peer->refusal))
        log_info("the peer %s (%s) is %s", id, peer->cluster_key,
                 peer->is_enabled ? "enabled" : "disabled");
    else
        log_error("the WALs of the peer %s are queued and not shipped: %s", id,
                  peer->refusal.message);
    arena_release(&arena);
    return peer;
}

void peers_put(struct replication *replication, const char *id, const struct stored_peer *stored)
{
    struct peer *peer = peers_find(replication, span_of_text(id));
    if (stored->exists) {
        peer = configure(replication, peer, id, stored);
    } else if (peer != NULL) {
        peer->is_removed = true;
        log_info("the peer %s is removed, with its queues", id);
    } else {
        return;
    }
    peer->generation++;
    FOR_EACH_LANE (lane, peer) {
        if (peer->is_removed && lane->shipper != NULL)
            shipper_interrupt(lane->shipper);
        bell_ring(&lane->bell, BELL_ORDERS);
    }
}

struct stored_peer peer_describe(const struct peer *peer, struct arena *arena)
{
    if (peer == NULL || peer->is_removed)
        return (struct stored_peer){ 0 };
    return (struct stored_peer){ true, peer->is_enabled, arena_copy(arena, peer->config) };
}

struct queued_log *lane_next_log(const struct lane *lane)
{
    FOR_EACH (queued_log, log, &lane->logs)
        if (!log->is_shipped)
            return log;
    return NULL;
}

void log_discard(struct lane *lane, struct queued_log *log)
{
    TAILQ_REMOVE(&lane->logs, log, link);
    if (log->live != NULL)
        live_wal_release(log->live);
    free(log->name);
    free(log);
}

void queue_discard(struct queue *queue)
{
    TAILQ_REMOVE(&queue->peer->queues, queue, link);
    FOR_EACH (lane, lane, &queue->lanes) {
        FOR_EACH (queued_log, log, &lane->logs)
            log_discard(lane, log);
        free(lane->group);
        free(lane);
    }
    free(queue->id);
    free(queue);
}

void peer_discard(struct replication *replication, struct peer *peer)
{
    TAILQ_REMOVE(&replication->peers, peer, link);
    FOR_EACH (queue, queue, &peer->queues)
        queue_discard(queue);
    peer_sinks_destroy(peer->sinks);
    free((void *)peer->config.ptr);
    free(peer->cluster_key);
    free(peer->id);
    free(peer);
}
