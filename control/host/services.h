/* The RPC services of any RegionServer. Each runs on the executor that it is given. */
#ifndef DORSAL_HOST_SERVICES_H
#define DORSAL_HOST_SERVICES_H

#include "control/host/host.h"
#include "control/service.h"

#define ADMIN_SERVICE_NAME "AdminService"

/* The calls of AdminService that wait for little or nothing. */
struct rpc_service admin_service(struct host *host, struct executor *executor);

/* These reply once their work is done. */
struct rpc_service region_flush_service(struct host *host, struct executor *executor);
struct rpc_service bulk_load_service(struct host *host, struct executor *executor);

struct member_admin {
    struct host *host;
    /* On the service's executor. It begins an orderly stop and returns; reason is borrowed. */
    void (*stop)(void *context, const char *reason);
    void *context;
};

/* What only a member answers: WarmupRegion, CloseRegion, which waits, and StopServer. */
struct rpc_service member_admin_service(struct member_admin *admin, struct executor *executor);

#endif
