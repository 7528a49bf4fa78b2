/*
 * Connections from a server to itself, each a pair of Unix sockets. They need neither an address
 * that the kernel can reach, which a DPDK port may lack, nor a host name that resolves here.
 */
#ifndef DORSAL_SELF_LINK_H
#define DORSAL_SELF_LINK_H

#include "control/identity.h"
#include "dataplane/socket_stream.h"
#include "dataplane/transport.h"
#include "rpc/client/io/links.h"

/* Its owner sets the fields up to is_only_server. */
struct self_link {
    struct stream_acceptor acceptor;
    const struct identity *identity;
    bool is_only_server; /* Then every address leads here. */

    struct client_shortcut shortcut; /* For the client's thread. */
    bool is_shut;                    /* Likewise. It is set before the loops stop. */
    struct socket_streams *streams;  /* Of the last loop. */
};

/* Before the loops run. */
void self_link_init(struct self_link *link, struct loop_group *loops);

/* After they have stopped. */
void self_link_release(struct self_link *link);

#endif
