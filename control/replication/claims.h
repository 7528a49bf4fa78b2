/* Taking over dead servers' queues. These are for the session's thread, without the lock. */
#ifndef DORSAL_REPLICATION_CLAIMS_H
#define DORSAL_REPLICATION_CLAIMS_H

#include "control/replication/queues.h"

/* Does nothing if the queue's peer is unknown, or another server has taken the queue. */
bool claims_take(struct replication *replication, struct replication_znodes *znodes,
                 struct queue_path dead);

/* For a single node, to which every other server under its parent is a predecessor. */
bool claims_take_all(struct replication *replication, struct replication_znodes *znodes);

/* If a claim has failed, which it may have done after it took effect, ships what it gained. */
bool claims_settle(struct replication *replication, struct replication_znodes *znodes);

#endif
