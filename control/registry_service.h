/* ClientMetaService, by which RpcConnectionRegistry and MasterRegistry find the servers. */
#ifndef DORSAL_REGISTRY_SERVICE_H
#define DORSAL_REGISTRY_SERVICE_H

#include "control/identity.h"
#include "rpc/server.h"

struct cluster_roles {
    Pb__ServerName *master; /* Either is NULL while there is none. */
    Pb__ServerName *meta_host;
    Pb__ServerName **servers; /* Some or all of the RegionServers. */
    size_t server_count;
};

struct registry {
    const struct identity *identity;
    /* Any thread; never blocks. The result lives in the arena. */
    struct cluster_roles (*find_roles)(struct registry *registry, struct arena *arena);
};

struct registry registry_of_single_node(const struct identity *identity);

/* The registry outlives the RPC server. The handlers never block. */
struct rpc_service registry_service(struct registry *registry, struct executor *executor);

/* For rpc_server_options.connection_registry. The bytes live in the arena. */
struct span registry_preamble_reply(const struct identity *identity, struct arena *arena);

#endif
