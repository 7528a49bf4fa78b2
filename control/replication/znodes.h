/*
 * HBase's znodes under <parent>/replication, for duties of the session. All of these wait, and
 * may be repeated after a failure.
 *
 *   peers/<id>                  ReplicationPeer
 *   peers/<id>/peer-state       ReplicationState
 *   rs/<server>/<queue>/<WAL>   empty, or ReplicationHLogPosition
 */
#ifndef DORSAL_REPLICATION_ZNODES_H
#define DORSAL_REPLICATION_ZNODES_H

#include "control/zookeeper/znode_access.h"

struct replication_znodes {
    struct znode_access access;
    const char *parent;
};

struct stored_peer {
    bool exists;
    bool is_enabled;
    struct span config; /* A packed ReplicationPeer. */
};

struct stored_log {
    const char *name;
    uint64_t position;
};

/* What is read lives in the access's arena. */
bool peer_znodes_list(struct replication_znodes *znodes, struct name_list *ids);
bool peer_znodes_read(struct replication_znodes *znodes, const char *id, struct stored_peer *peer);

/* Removes the peer if it is not to exist. */
bool peer_znodes_write(struct replication_znodes *znodes, const char *id,
                       const struct stored_peer *peer);

/* A path may end early: with no queue it is the server's, and with no server their parent. */
struct queue_path {
    const char *server;
    const char *queue;
};

bool queue_znodes_list(struct replication_znodes *znodes, struct queue_path path,
                       struct name_list *children);

/* The oldest first. */
bool queue_znodes_read(struct replication_znodes *znodes, struct queue_path path,
                       struct stored_log **logs, size_t *count);

bool queue_znodes_write_log(struct replication_znodes *znodes, struct queue_path path,
                            struct stored_log log);
bool queue_znodes_remove_log(struct replication_znodes *znodes, struct queue_path path,
                             const char *name);

/* With its logs. */
bool queue_znodes_remove(struct replication_znodes *znodes, struct queue_path path);

bool queue_znodes_remove_server_if_empty(struct replication_znodes *znodes, const char *server);

/*
 * Moves a queue in one transaction or, if ZooKeeper would refuse one so big, in several, with the
 * oldest logs first. Each log is in exactly one place at any time. It is no failure if someone
 * else was quicker.
 */
bool queue_znodes_move(struct replication_znodes *znodes, struct queue_path from,
                       struct queue_path to);

#endif
