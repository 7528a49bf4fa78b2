/*
 * The master moves system tables to a server of a higher version as soon as it sees its znode. A
 * stock server makes that before its first report, without which it is no destination, so the
 * regions mostly come straight back, and the master never tries again.
 *
 * So for two minutes after a server or a master has come or gone, a member asks now and then that
 * each system region which it has be moved to itself. Where its version may have them, the master
 * does nothing. Otherwise it picks a server that may, if one is ready.
 */
#ifndef DORSAL_MEMBER_SYSTEM_REGIONS_H
#define DORSAL_MEMBER_SYSTEM_REGIONS_H

#include "control/member/member.h"

/* For the system reporter's thread, at every tick. It waits for the moves. */
void system_regions_offer_if_due(struct member *member);

#endif
