/* The built-in master's calls about replication peers. */
#ifndef DORSAL_PEER_SERVICE_H
#define DORSAL_PEER_SERVICE_H

#include "control/replication/replication.h"
#include "rpc/server.h"

struct master;

/* It outlives the service. */
struct peer_service_context {
    struct master *master;
    struct replication *replication; /* NULL without ZooKeeper, and the calls are refused. */
};

/* The calls may wait many seconds for a ZooKeeper, so give them a thread of their own. */
struct rpc_service peer_service(struct peer_service_context *context, struct executor *executor);

/* The switch that forbids changes of peers, for the thread that sets the master's others. */
struct rpc_service peer_switch_service(struct peer_service_context *context,
                                       struct executor *executor);

#endif
