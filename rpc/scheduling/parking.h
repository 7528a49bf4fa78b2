/*
 * Calls that wait for a block. Of one queue's, only as many as it has handlers are
 * with the loaders at once, and the rest wait in their lanes, which take turns. So
 * neither a user nor a class can bury the others' reads under its own.
 */
#ifndef DORSAL_RPC_PARKING_H
#define DORSAL_RPC_PARKING_H

#include "rpc/call.h"

/* On the connection's core, once call->fetcher has kept its plan. The call then rejoins. */
void parking_enter(struct call *call);

#endif
