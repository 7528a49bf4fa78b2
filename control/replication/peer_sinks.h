/*
 * Where a peer's batches go. Its shippers share this, from their own threads. The peer's
 * ZooKeeper is asked only when there is something to ship: at first, after a failure, and
 * once what it said is a minute old.
 */
#ifndef DORSAL_PEER_SINKS_H
#define DORSAL_PEER_SINKS_H

#include <stdatomic.h>

#include "base/proto/replication.pb-c.h"
#include "control/replication/replication.h"
#include "regionstore/wal/wal_entry.h"

struct peer_sinks;

/* For one batch. */
struct route {
    uint8_t cluster_id[CLUSTER_ID_BYTES];
    const char **addresses; /* At least one, from a random start. */
    size_t count;
};

/* The options outlive it. */
struct peer_sinks *peer_sinks_create(const Pb__ReplicationPeer *config,
                                     const struct replication_options *options);
void peer_sinks_destroy(struct peer_sinks *sinks);

/* May wait, as peer_cluster_survey does. Fails if the peer has no server, or is this cluster. */
bool peer_sinks_route(struct peer_sinks *sinks, const atomic_bool *gives_up, struct arena *arena,
                      struct route *route, struct error *error);

void peer_sinks_note(struct peer_sinks *sinks, const char *address, bool has_succeeded);

#endif
