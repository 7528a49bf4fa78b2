/*
 * A node plays one of two roles: a single node with the built-in master, or a member of an HBase
 * cluster. Here is what the node (node.c) has for either role, and what it asks of them.
 */
#ifndef DORSAL_NODE_ROLE_H
#define DORSAL_NODE_ROLE_H

#include <signal.h>

#include "base/worker.h"
#include "control/host/host.h"
#include "control/listeners.h"
#include "control/registry_service.h"
#include "control/zookeeper/session.h"

#define CODEC_THREAD_COUNT 4

enum service_thread {
    THREAD_STATUS,
    THREAD_FLUSH,
    THREAD_BULK_LOAD,
    SERVICE_THREAD_COUNT,
};

struct node {
    const struct command_line *line;
    struct worker *control_thread;
    struct worker *service_threads[SERVICE_THREAD_COUNT];
    struct zookeeper_session *zookeeper; /* NULL without --zookeeper. */
    struct loop_group *loops;
    struct listeners listeners;
    struct identity identity;
    struct host *host;
    struct replication *replication; /* NULL without --zookeeper. */
    struct rpc_server *rpc;
    struct arena arena; /* The main thread's, until the loops run. */

    /* The role sets these when it prepares. The node closes the root. */
    struct root_directory *root;
    struct registry *registry;
    struct quotas *quotas; /* Or NULL. */

    /* The node's own. */
    struct node_role *role;
    uint64_t started_ns;
    unsigned cpu_count;
    sigset_t stop_signals;
    bool was_stopped_early;
    struct worker *codec_threads[CODEC_THREAD_COUNT];
    struct worker *supervisor;
    struct task supervision;
    struct endpoint_registry *endpoints;
    struct sink *sink;
};

/* The steps, in order. Unless they say otherwise they are on the main thread. */
struct node_role {
    /* The ports are bound and ZooKeeper has answered. It ends with node_open_host. */
    bool (*prepare)(struct node_role *role, struct error *error);
    /* Adds the role's services, just before the loops run. node_announce must follow some time. */
    void (*begin)(struct node_role *role);
    /* On the supervisor, while the loops run: with clients still connected (optional); without. */
    void (*will_stop)(struct node_role *role);
    void (*close_regions)(struct node_role *role);

    /* These two follow even a failed start. The session is destroyed between them. */
    void (*stop_threads)(struct node_role *role);
    void (*destroy)(struct node_role *role);
};

/* Before the EAL starts, since each starts its own threads. */
struct node_role *single_node_create(struct node *node);
struct node_role *member_create(struct node *node);

/* Opens the replication and creates the host, given the root and the identity's cluster id. */
bool node_open_host(struct node *node, struct error *error);

/* A pause within prepare. False if a signal has asked for a stop, and then prepare must fail. */
bool node_pause(struct node *node, unsigned pause_ms);

/* Any worker, once. Says that the node is ready; what it serves is for the log. */
void node_announce(struct node *node, const char *what);

/* Any thread. It begins an orderly stop, as SIGTERM does. */
void node_request_stop(const char *reason);

static inline struct executor *node_executor(const struct node *node, enum service_thread thread)
{
    return worker_executor(node->service_threads[thread]);
}

#endif
