/* Reads one znode in a ZooKeeper session of its own, which it then closes. It sets no watch. */
#ifndef DORSAL_CLIENT_ZOOKEEPER_READ_H
#define DORSAL_CLIENT_ZOOKEEPER_READ_H

#include "rpc/client/io/fault.h"

/* A zeroed one is idle. */
struct client_znode_read {
    /* data is what HBase stored, less its prefix. It and the fault last until done returns. */
    void (*done)(struct client_znode_read *read, struct span data,
                 const struct client_fault *fault);
    struct client_loop *loop;
    const char *address;
    const char *path;
    struct client_socket_owner owner;
    struct client_socket *stream;
    struct client_timer timer;
    bool has_session;
};

/* The address and the path outlive the read. done is called later, unless it is cancelled. */
void client_znode_read_start(struct client_znode_read *read, struct client_loop *loop,
                             const char *address, const char *path, uint32_t timeout_ms);

/* An idle read is allowed. */
void client_znode_read_cancel(struct client_znode_read *read);

#endif
