/*
 * What ZooKeeper says of the cluster that this server joins: its id, its master, where meta is,
 * and its RegionServers. The session's thread keeps it current, and any thread may ask.
 */
#ifndef DORSAL_MEMBER_CLUSTER_VIEW_H
#define DORSAL_MEMBER_CLUSTER_VIEW_H

#include <pthread.h>
#include <stdatomic.h>

#include "control/registry_service.h"
#include "control/zookeeper/session.h"

struct cluster_view {
    struct registry registry;
    struct zookeeper_duty duty; /* For its owner to add to the session. */
    const char *parent;
    atomic_bool is_running;     /* A master has started the cluster, and none has shut it down. */
    atomic_uint master_changes; /* Grows when a master comes or goes. */
    atomic_uint server_changes; /* Likewise for a RegionServer. */
    uint64_t servers_hash;      /* The session thread's. */

    pthread_mutex_t lock;
    struct arena arena;
    const char *cluster_id;
    struct cluster_roles roles;
};

/* What it is given outlives it. */
void cluster_view_init(struct cluster_view *view, const char *parent,
                       const struct identity *identity);

/* After the session has been destroyed. */
void cluster_view_release(struct cluster_view *view);

/* Both copy into the arena, and give NULL while there is none. */
const char *cluster_view_id(struct cluster_view *view, struct arena *arena);
Pb__ServerName *cluster_view_master(struct cluster_view *view, struct arena *arena);

#endif
