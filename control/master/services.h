/* The RPC services of the built-in master. The executor is the master's thread. */
#ifndef DORSAL_MASTER_SERVICES_H
#define DORSAL_MASTER_SERVICES_H

#include "control/master/master.h"
#include "rpc/server.h"

#define MASTER_SERVICE_NAME "MasterService"

/* Three parts of MasterService. */
struct rpc_service procedure_service(struct master *master, struct executor *executor);
struct rpc_service listing_service(struct master *master, struct executor *executor);
struct rpc_service status_service(struct master *master, struct executor *executor);

/* The RegionServer's AdminService. */
struct rpc_service admin_service(struct master *master, struct executor *executor);

#endif
