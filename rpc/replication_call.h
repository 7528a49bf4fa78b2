/*
 * AdminService.ReplicateWALEntry, as far as the server's sink.
 *
 * Such a call stays open until the sink's own calls are answered, here or on a server whose sink
 * may be waiting for this one. So once it runs, its bytes leave admission.h's account, where they
 * could shut those calls out, for one of their own. That holds a quarter as much, or any one call.
 */
#ifndef DORSAL_RPC_REPLICATION_CALL_H
#define DORSAL_RPC_REPLICATION_CALL_H

#include "rpc/call.h"

extern const struct call_type replication_call_type;

/* NULL for any other method, or if the server has no sink. */
const struct call_type *replication_call_find(const struct call *call, struct span method);

/* As a call that is charged apart ends. */
void replication_call_refund(const struct call *call);

#endif
