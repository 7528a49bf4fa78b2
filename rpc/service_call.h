/* Calls to the services that control/ has added. Each runs on its service's executor. */
#ifndef DORSAL_RPC_SERVICE_CALL_H
#define DORSAL_RPC_SERVICE_CALL_H

#include "rpc/call.h"

/* Binds the call to that method of its connection's service. NULL if there is none. */
const struct call_type *service_call_find(struct call *call, struct span method);

#endif
