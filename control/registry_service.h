/* ClientMetaService, by which RpcConnectionRegistry and MasterRegistry find the server. */
#ifndef DORSAL_REGISTRY_SERVICE_H
#define DORSAL_REGISTRY_SERVICE_H

#include "control/identity.h"
#include "rpc/server.h"

/* The identity outlives the RPC server. The handlers never block. */
struct rpc_service registry_service(struct identity *identity, struct executor *executor);

/* For rpc_server_options.connection_registry. The bytes live in the arena. */
struct span registry_preamble_reply(const struct identity *identity, struct arena *arena);

#endif
