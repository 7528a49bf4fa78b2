/* What a process's connections to one cluster share, and the handles that lead to it. */
#ifndef DORSAL_CLIENT_CLUSTER_H
#define DORSAL_CLIENT_CLUSTER_H

#include "rpc/client/cluster/locator.h"

#define CLIENT_TABLE_NAME_BYTES 512

struct client_shared_cluster {
    /* Constant, or atomic. */
    char *user;
    uint64_t nonce_group;
    _Atomic uint64_t last_nonce;
    pthread_t thread;

    /* The event loop's. */
    struct client_loop loop;
    struct client_registry registry;
    struct client_links links;
    struct client_locators locators;
    struct client_timer linger_timer;

    /* Under the lock of the process's list of clusters. */
    LIST_ENTRY(client_shared_cluster) siblings;
    size_t connection_count;
    uint64_t linger_until_ns;
    struct task linger_task;
    bool is_linger_task_posted;

    struct task stop_task;
    bool frees_itself;
};

/* Constant once open. */
struct dorsal {
    struct client_shared_cluster *cluster;
    struct client_policy policy;
    uint32_t linger_ms;
};

struct dorsal_table {
    const struct dorsal *connection;
    char name[CLIENT_TABLE_NAME_BYTES]; /* As in hbase:meta: without the default namespace. */
};

/* Any thread. Runs the task on the cluster's event loop. */
static inline void client_post(const struct dorsal *connection, struct task *task,
                               void (*run)(struct task *task))
{
    executor_post(&connection->cluster->loop.executor, task, run);
}

/* Any thread. Never 0. */
static inline uint64_t client_new_nonce(struct client_shared_cluster *cluster)
{
    return atomic_fetch_add_explicit(&cluster->last_nonce, 1, memory_order_relaxed) + 1;
}

/* dorsal_connect. With a shortcut, which outlives the connection, cells also keep their tags. */
struct dorsal *client_connect_within_server(const struct dorsal_options *options,
                                            struct client_shortcut *shortcut,
                                            struct dorsal_error *error);

/* dorsal_table_open, in the caller's memory. */
bool client_table_init(struct dorsal_table *table, const struct dorsal *connection,
                       const char *name, struct dorsal_error *error);

#endif
