/* A single node's own changes of its peers. One worker makes them all, and these wait. */
#ifndef DORSAL_PEER_CHANGES_H
#define DORSAL_PEER_CHANGES_H

#include "control/replication/queues.h"

/* A copy, in the arena. */
struct stored_peer peer_look_up(struct replication *replication, const char *id,
                                struct arena *arena);

/*
 * Adds, changes or removes the peer, and returns once ZooKeeper has that. A failure leaves the
 * peer as it was, unless ZooKeeper took the change and this server dies before it can undo that.
 */
bool peer_change(struct replication *replication, const char *id, const struct stored_peer *wanted,
                 struct error *error);

#endif
