/*
 * The source side of replication: this server's peers, its queues of WALs for them, and the
 * threads that ship those. docs/replication.md has the behaviour. A node calls, in order:
 *
 *   without ZooKeeper   replication_check_unneeded, before the store opens
 *   with it             replication_open, before the store opens, and gives the store the
 *                       listener; replication_stop once the store has closed; and
 *                       replication_destroy once the session has been destroyed
 *
 * The shippers are started from the session's thread, so no caller's CPUs matter.
 */
#ifndef DORSAL_REPLICATION_H
#define DORSAL_REPLICATION_H

#include "control/identity.h"
#include "control/replication/settings.h"
#include "regionstore/root_directory.h"
#include "regionstore/wal/live_wal.h"

struct replication;
struct zookeeper_session;

/* What these point to outlives the replication. */
struct replication_options {
    struct zookeeper_session *session; /* Open. */
    const char *parent;
    const struct identity *identity; /* Complete, with its cluster id. */
    const struct root_directory *root;
    struct replication_settings settings;
    bool is_member; /* A stock master keeps the peers, and says who claims a queue. */
};

/* Fails if the directory has peers, which a start without ZooKeeper would leave behind. */
bool replication_check_unneeded(const struct root_directory *root, struct error *error);

/*
 * Reads the peers. A single node, which must have staked its claim to the parent, also claims
 * its predecessors' queues. A member must have reported for duty, or it could miss a new peer.
 */
struct replication *replication_open(const struct replication_options *options,
                                     struct error *error);

/* For the store. NULL has a zeroed one. */
struct wal_listener replication_wal_listener(struct replication *replication);

/* Ends the shippers and saves their positions. The queues stay, to be claimed. NULL is allowed. */
void replication_stop(struct replication *replication);
void replication_destroy(struct replication *replication);

/*
 * A member's RefreshPeerCallable and ClaimReplicationQueueCallable, given their serialized
 * parameters. They wait for ZooKeeper, on any thread that may, and can be repeated.
 */
bool replication_refresh_peer(struct replication *replication, struct span parameter,
                              struct error *error);
bool replication_claim_queue(struct replication *replication, struct span parameter,
                             struct error *error);

enum peer_state {
    PEER_ENABLED,
    PEER_DISABLED,
    PEER_UNSUPPORTED, /* Its WALs are queued and not shipped; last_error says why. */
};

/* Of this server's own queue for the peer and those that it has claimed, together. */
struct peer_report {
    const char *id;
    const char *cluster_key;
    enum peer_state state;
    uint64_t lag_ms;        /* The age of the oldest entry that waits; 0 if none does. */
    uint64_t queue_length;  /* In WALs, with the one that each group is writing. */
    uint64_t backlog_bytes; /* Of those WALs, still to be read or acknowledged. */
    uint64_t claimed_queues;

    /* Since the start. */
    uint64_t read_entries;
    uint64_t shipped_entries;
    uint64_t shipped_bytes;
    uint64_t shipped_batches;
    uint64_t failures;
    int64_t last_shipped_ms;      /* By the wall clock; 0 for never. */
    uint64_t last_shipped_age_ms; /* How old that batch's last entry was by then. */
    const char *last_error;       /* "" unless shipping is failing now. */
};

struct replication_report {
    struct peer_report *peers; /* In the order of their ids. */
    size_t count;
};

/* Any thread but an lcore; it waits for no I/O. In the arena. NULL has no peers. */
struct replication_report replication_report(struct replication *replication, struct arena *arena);

#endif
