/*
 * Calls that wait for a block. Of one queue's, only as many as it has handlers are
 * with the loaders at once, and the rest wait in their lanes, which take turns. So
 * neither a user nor a class can bury the others' reads under its own.
 *
 * In its lane, a call that holds blocks goes first. A read needs a block of every file before
 * it can let go of any, so in strict turns all waiting reads would hold all of theirs at once.
 */
#ifndef DORSAL_RPC_PARKING_H
#define DORSAL_RPC_PARKING_H

#include "rpc/call.h"

/* On the connection's core, once call->fetcher has kept its plan. The call then rejoins. */
void parking_enter(struct call *call);

#endif
