/* How a server becomes a member. For the main thread, within the role's prepare. */
#ifndef DORSAL_MEMBER_ENLISTMENT_H
#define DORSAL_MEMBER_ENLISTMENT_H

#include "control/member/member.h"

/*
 * Waits for a master, for as long as that takes. Then it opens the node's root, registers, and
 * acquires the lease. It writes nothing in the root, and refuses one that is not the cluster's.
 */
bool enlist(struct member *member, struct master_link *link, struct error *error);

/* After a failure that follows enlist, and before the session ends. */
void enlistment_abandon(void);

#endif
