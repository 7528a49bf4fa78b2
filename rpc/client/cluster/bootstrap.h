/* Asks ZooKeeper or the RPC registry where hbase:meta or the master is: each node in turn, once. */
#ifndef DORSAL_CLIENT_BOOTSTRAP_H
#define DORSAL_CLIENT_BOOTSTRAP_H

#include "rpc/client/cluster/zookeeper_read.h"
#include "rpc/client/io/links.h"

struct client_registry {
    char (*nodes)[CLIENT_ADDRESS_BYTES];
    size_t node_count;
    size_t next_node; /* It stays at one that answers. */

    /* NULL for the RPC registry. */
    char *meta_path;
    char *master_path;
};

/* Any thread. Release the registry either way. */
bool client_registry_parse(struct client_registry *registry, const struct dorsal_options *options,
                           struct dorsal_error *error);
void client_registry_release(struct client_registry *registry);

/* Any thread. Whether they name the same nodes, in any order, and the same znodes. */
bool client_registry_equal(const struct client_registry *a, const struct client_registry *b);

/* The caller sets the fields up to seeks_master. A zeroed one is idle. */
struct client_bootstrap {
    /* Gets the server's address, or the last node's fault. */
    void (*done)(struct client_bootstrap *bootstrap, const char *address,
                 const struct client_fault *fault);
    struct client_registry *registry;
    struct client_links *links;
    uint32_t timeout_ms;
    bool seeks_master;

    size_t node;
    size_t tried_count;
    struct client_exchange exchange;
    struct client_znode_read read;
};

/* done is called later, unless it is cancelled. */
void client_bootstrap_start(struct client_bootstrap *bootstrap);
void client_bootstrap_cancel(struct client_bootstrap *bootstrap);

#endif
