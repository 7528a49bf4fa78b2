/*
 * A member's ephemeral znode, and the lease that rests on it. The master gives a server's regions
 * away once that znode has gone, which ZooKeeper does no sooner than a session's timeout after it
 * last heard from the server. So each time that ZooKeeper confirms the znode, the regions are
 * this server's for a while, counted from before it asked.
 *
 * The loops send replies only within the lease. When it lapses they wait: until it is renewed, or
 * until the process ends because the session or the znode is found to have gone.
 */
#ifndef DORSAL_MEMBER_LEASE_H
#define DORSAL_MEMBER_LEASE_H

#include <stdatomic.h>

#include "base/span.h"
#include "control/zookeeper/session.h"
#include "dataplane/loop.h"

struct znode_lease {
    struct loop_gate gate; /* For the loops. */
    struct zookeeper_session *session;
    struct zookeeper_duty vigil;
    struct zookeeper_duty renewal;
    const char *path;
    struct span data;

    _Atomic uint64_t end_ns; /* On CLOCK_BOOTTIME, which also counts a machine's sleep. */
    _Atomic uint64_t renewal_due_ns;
    atomic_bool is_awaited;
    atomic_bool has_lapsed;
    atomic_bool is_waived;
};

/*
 * Makes the znode, and the session vital. The struct is zeroed; it and what it is given outlive
 * the session.
 */
bool lease_acquire(struct znode_lease *lease, struct zookeeper_session *session, const char *path,
                   struct span data, struct error *error);

/* Any worker. It fails if ZooKeeper cannot be reached. */
bool lease_renew(struct znode_lease *lease, struct error *error);

/* Renews it if that is due. For one worker, about ten times a second. */
void lease_tend(struct znode_lease *lease);

/* Any thread. From now on a lapse ends the process, since it would hold up a stop for ever. */
void lease_stop_waiting(struct znode_lease *lease);

/* Any thread, once no client is left. The loops then turn without it. */
void lease_waive(struct znode_lease *lease);

#endif
