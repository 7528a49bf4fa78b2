/*
 * The RPC server: HBase's protocol on any stream, with ClientService built in.
 * Each loop has its own connections, calls, scanners and counters. control/ adds
 * the other services before the loops run.
 */
#ifndef DORSAL_RPC_SERVER_H
#define DORSAL_RPC_SERVER_H

#include "base/error.h"
#include "base/protobuf.h"
#include "dataplane/loop.h"
#include "dataplane/transport.h"
#include "regionstore/region_map.h"
#include "rpc/metering/settings.h"
#include "rpc/scheduling/policy.h"

struct rpc_limits {
    size_t request_bytes_max;  /* hbase.ipc.max.request.size */
    size_t queued_bytes_max;   /* hbase.ipc.server.max.callqueue.size */
    size_t result_bytes_max;   /* hbase.server.scanner.max.result.size */
    size_t row_bytes_max;      /* hbase.table.max.rowsize */
    uint32_t scanner_lease_ms; /* hbase.client.scanner.timeout.period */
    uint32_t scanners_max;     /* dorsal.scanners.max, for each core */
    uint32_t stall_timeout_ms; /* dorsal.connection.stall.timeout.ms */
};

struct rpc_server_options {
    struct loop_group *loops;
    const struct region_map *regions;
    const struct endpoint_registry *endpoints; /* Outlives the server. */
    struct quotas *quotas;                     /* Likewise; or NULL. */
    struct rpc_limits limits;
    struct scheduler_settings scheduling;
    struct meter_settings metering;
    /* The packed GetConnectionRegistryResponse that answers the "Regist" preamble. Copied. */
    struct span connection_registry;
    /* Where cell blocks are compressed and decompressed: at least one, which the loops share. */
    struct executor *const *codec_threads;
    size_t codec_thread_count;
};

struct rpc_method {
    const char *name;
    const ProtobufCMessageDescriptor *request_type;
    /*
     * Returns the response, which lives in the arena or for ever; or NULL, with
     * the error. The request lives in the arena, which lasts as long as the call.
     */
    const ProtobufCMessage *(*handle)(void *context, const ProtobufCMessage *request,
                                      struct arena *arena, struct error *error);
};

struct rpc_service {
    const char *name;
    const struct rpc_method *methods;
    size_t method_count;
    struct executor *executor; /* Where the handlers run. They may block there. */
    void *context;
};

struct call;

/* Whoever applies the edits that AdminService.ReplicateWALEntry brings. */
struct rpc_sink {
    struct executor *executor;
    /* Runs there. It has the call until, then or later, it replies or fails as rpc/call.h says. */
    void (*take)(void *context, struct call *call);
    void *context;
};

struct rpc_server;

/* Before the loops run. */
struct rpc_server *rpc_server_create(const struct rpc_server_options *options);

/*
 * Before the loops run. The struct is copied, and what it points to outlives the
 * server. A name may be added twice, to give its methods different executors, and
 * ClientService may be given further methods.
 */
void rpc_server_add_service(struct rpc_server *server, const struct rpc_service *service);

/* Before the loops run. Without one, the method is not implemented. */
void rpc_server_set_sink(struct rpc_server *server, struct rpc_sink sink);

struct stream_acceptor rpc_server_acceptor(struct rpc_server *server);

/* Any thread. Reports each counter, summed over the cores. */
void rpc_server_sum_counters(const struct rpc_server *server,
                             void (*report)(void *context, const char *name, uint64_t value),
                             void *context);

/*
 * From a thread that is neither a loop nor a service's executor, while those
 * run. Refuses new connections, closes the rest, and waits for running calls.
 */
void rpc_server_drain(struct rpc_server *server);

/* After the loops have stopped, and either it was drained or they never ran. */
void rpc_server_destroy(struct rpc_server *server);

#endif
