/* Asking a peer's ZooKeeper who the peer is, in a session that lasts only for that. */
#ifndef DORSAL_PEER_CLUSTER_H
#define DORSAL_PEER_CLUSTER_H

#include <stdatomic.h>

#include "control/zookeeper/cluster_key.h"

struct peer_cluster {
    const char *id;         /* NULL if no cluster has started there yet. */
    const char **addresses; /* HOST:PORT of its live RegionServers. */
    size_t address_count;
};

/* Waits, but for a connection no longer than *gives_up is false. The result is in the arena. */
bool peer_cluster_survey(const struct cluster_key *key, const atomic_bool *gives_up,
                         struct arena *arena, struct peer_cluster *cluster, struct error *error);

#endif
