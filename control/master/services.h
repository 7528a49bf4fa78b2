/* The RPC services of the built-in master. Each runs on the executor that it is given. */
#ifndef DORSAL_MASTER_SERVICES_H
#define DORSAL_MASTER_SERVICES_H

#include "control/host/services.h"
#include "control/master/master.h"

#define MASTER_SERVICE_NAME "MasterService"

/* A HANDLER that runs under the tables lock. Its response must not borrow from the tables. */
#define TABLES_HANDLER(name)                                                              \
    HANDLER(name##_locked);                                                               \
    HANDLER(name)                                                                         \
    {                                                                                     \
        master_lock_tables(context);                                                      \
        const ProtobufCMessage *response = name##_locked(context, message, arena, error); \
        master_unlock_tables(context);                                                    \
        return response;                                                                  \
    }                                                                                     \
    HANDLER(name##_locked)

/* A HANDLER whose true answer is its response as it starts: empty lists, and false. */
#define DEFAULT_ANSWER_HANDLER(name)                                    \
    HANDLER(name)                                                       \
    {                                                                   \
        return protobuf_new(&pb__##name##_response__descriptor, arena); \
    }

/* These wait for nothing. */
struct rpc_service listing_service(struct master *master, struct executor *executor);
struct rpc_service namespace_listing_service(struct master *master, struct executor *executor);
struct rpc_service status_service(struct master *master, struct executor *executor);

/* These reply once their work is done. */
struct rpc_service procedure_service(struct master *master, struct executor *executor);
struct rpc_service namespace_change_service(struct master *master, struct executor *executor);
struct rpc_service snapshot_service(struct master *master, struct executor *executor);
struct rpc_service operation_service(struct master *master, struct executor *executor);
struct rpc_service reshape_service(struct master *master, struct executor *executor);
struct rpc_service region_split_service(struct master *master, struct executor *executor);
struct rpc_service table_flush_service(struct master *master, struct executor *executor);

#endif
