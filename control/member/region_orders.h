/* Opening and closing regions for the master, and telling it of each transition. */
#ifndef DORSAL_MEMBER_REGION_ORDERS_H
#define DORSAL_MEMBER_REGION_ORDERS_H

#include "control/member/member.h"

/* Any thread. They copy the order to a crew, unless it has come before. */
void region_orders_open(struct member *member, const Pb__OpenRegionRequest *request);
void region_orders_close(struct member *member, const Pb__CloseRegionRequest *request);

/* The call that reports a transition. It lives in the arena, and borrows the transition. */
struct master_call transition_report(const struct identity *identity,
                                     Pb__RegionStateTransition *transition, struct arena *arena);

#endif
