/*
 * What this server has to ship: peers have queues, a queue has a lane for each WAL group, and a
 * lane has logs, which one shipper works through in order. ZooKeeper follows this (ledger.h).
 *
 * The replication's lock guards all of it, but for the fields marked constant. Only the ledger
 * frees anything, and it frees nothing that a shipper is using.
 */
#ifndef DORSAL_REPLICATION_QUEUES_H
#define DORSAL_REPLICATION_QUEUES_H

#include <sys/queue.h>

#include "control/replication/bell.h"
#include "control/replication/replication.h"
#include "control/replication/znodes.h"

struct queued_log {
    TAILQ_ENTRY(queued_log) link;
    char *name;             /* Constant. */
    struct live_wal *live;  /* Constant, and retained. NULL if another server wrote it. */
    uint64_t claimed_bytes; /* Its length in that case. */
    uint64_t position;      /* The peer has all before it. */
    bool is_shipped;

    bool is_recorded;
    uint64_t recorded_position;
};

struct lane {
    TAILQ_ENTRY(lane) link;
    struct queue *queue; /* Constant. */
    char *group;         /* Constant. */
    TAILQ_HEAD(, queued_log) logs;
    struct bell bell;
    struct shipper *shipper; /* NULL until its turn has come. */
    bool has_shipper_ended;

    int64_t waiting_since_ms; /* When the oldest entry that waits was written, or 0. */
    struct error trouble;     /* Its message is empty while all is well. */
    int64_t troubled_since_ms;
};

struct queue {
    TAILQ_ENTRY(queue) link;
    struct peer *peer; /* Constant. */
    char *id;          /* Constant. */
    bool is_claimed;   /* Constant. */
    uint64_t first_log_ms;
    TAILQ_HEAD(, lane) lanes;
};

struct peer {
    TAILQ_ENTRY(peer) link;
    char *id;                 /* Constant. */
    struct peer_sinks *sinks; /* Constant, with a lock of its own. */
    char *cluster_key;        /* Constant. */
    struct span config;       /* A packed ReplicationPeer, which it owns. */
    struct error refusal;     /* Why it is unsupported; otherwise the message is empty. */
    bool is_enabled;
    bool is_removed;             /* It stays in the list until it has been cleared away. */
    _Atomic uint64_t generation; /* Counts the changes of the four above. */
    /* The claimed ones, with the oldest first, and last this server's own. */
    TAILQ_HEAD(queue_list, queue) queues;

    uint64_t recorded_generation;
    uint64_t next_batch_ns; /* The earliest that its bandwidth allows. */
    struct peer_report totals;
};

/* A file that this server has not finished. */
struct open_log {
    TAILQ_ENTRY(open_log) link;
    struct live_wal *live;
    uint64_t awaited_change; /* It is admitted once that is recorded; 0 afterwards. */
};

struct replication {
    struct replication_options options; /* Constant. */
    char *server_name;                  /* Constant. */
    struct zookeeper_duty duty;

    /* The session's thread's. */
    bool is_claim_in_doubt;  /* ZooKeeper may have given this server logs that it does not know. */
    bool is_parent_in_doubt; /* It may have been lost, or emptied, since it was last written. */

    pthread_mutex_t lock; /* Never held across I/O. */
    TAILQ_HEAD(, peer) peers;
    TAILQ_HEAD(, open_log) open_logs;
    bool is_stopping;

    pthread_cond_t has_progressed; /* A change was recorded, or a shipper ended. */
    uint64_t last_change;
    uint64_t recorded_change;
};

static inline void replication_lock(struct replication *replication)
{
    pthread_mutex_lock(&replication->lock);
}

static inline void replication_unlock(struct replication *replication)
{
    pthread_mutex_unlock(&replication->lock);
}

/* All of what follows needs the lock. */

/* NULL if there is none, or it is removed. */
struct peer *peers_find(struct replication *replication, struct span id);

/* Adds, changes or removes the peer. A new one's queue starts with the open logs. */
void peers_put(struct replication *replication, const char *id, const struct stored_peer *stored);

/* A copy, in the arena. NULL is a peer that does not exist. */
struct stored_peer peer_describe(const struct peer *peer, struct arena *arena);

static inline struct queue *peer_own_queue(struct peer *peer)
{
    return TAILQ_LAST(&peer->queues, queue_list);
}

/* Adds the file to the peer's own queue. */
void peer_enqueue(struct peer *peer, struct live_wal *live);

/* Adds a log that ZooKeeper has in a claimed queue, unless it is known. The oldest come first. */
void peer_adopt(struct peer *peer, const char *queue_id, struct stored_log stored, uint64_t bytes);

/* NULL if all are shipped. */
struct queued_log *lane_next_log(const struct lane *lane);

/* These take it out of its list, and free it with all below it. No shipper may be left. */
void log_discard(struct lane *lane, struct queued_log *log);
void queue_discard(struct queue *queue);
void peer_discard(struct replication *replication, struct peer *peer);

/* The item may be freed in the loop's body. */
#define FOR_EACH(type, item, list)                               \
    for (struct type * (item) = TAILQ_FIRST(list), *next_##item; \
         (item) != NULL && (next_##item = TAILQ_NEXT(item, link), true); (item) = next_##item)

#define FOR_EACH_LANE(item, peer)                \
    FOR_EACH (queue, its_queue, &(peer)->queues) \
        FOR_EACH (lane, item, &its_queue->lanes)

#endif
