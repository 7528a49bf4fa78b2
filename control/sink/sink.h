/*
 * The replication sink: it applies what other clusters ship with ReplicateWALEntry. Any server gets
 * edits for any region, so the sink is a client of its own cluster, and runs on that client's
 * thread. It reaches its own server without the network, and the others over kernel sockets.
 */
#ifndef DORSAL_SINK_H
#define DORSAL_SINK_H

#include "control/identity.h"
#include "control/zookeeper/cluster_key.h"
#include "rpc/server.h"

struct sink;

struct sink_options {
    struct rpc_server *rpc;
    struct loop_group *loops;
    const struct identity *identity;   /* Read only once the loops run. */
    const struct cluster_key *cluster; /* Of a member; NULL if this is the only server. */
    struct executor *unpinned;         /* Any worker. The sink's thread gets its CPUs. */
    uint32_t retries;                  /* replication.sink.client.retries.number */
    uint32_t timeout_ms;               /* replication.sink.client.ops.timeout */
};

/* Before the loops run, and not on the worker that the options name. It registers with the server.
 */
struct sink *sink_create(const struct sink_options *options, struct error *error);

/* Before rpc_server_drain, from the same thread. Fails the batches under way, and all later ones.
 */
void sink_stop(struct sink *sink);

/* After the loops have stopped, and before they and the server are destroyed. NULL is allowed. */
void sink_destroy(struct sink *sink);

struct sink_report {
    uint64_t applied_batches;
    uint64_t applied_entries;
    uint64_t applied_cells;
    uint64_t applied_bytes; /* Of those cells. */
    uint64_t failed_batches;
    uint64_t open_batches;
    int64_t last_applied_ms; /* By the wall clock; 0 for never. */
    /* From the last entry's write at its source until it was applied. */
    uint64_t last_applied_age_ms;
};

/* Any thread. */
struct sink_report sink_report(const struct sink *sink);

#endif
