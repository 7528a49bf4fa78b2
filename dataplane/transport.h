/*
 * A transport makes streams on the loops of one group: over kernel sockets
 * (socket_transport.h) or over DPDK ports (nic/nic_transport.h).
 */
#ifndef DORSAL_TRANSPORT_H
#define DORSAL_TRANSPORT_H

#include "dataplane/stream.h"

struct stream_acceptor {
    /* On the new stream's loop. It sets a handler, or closes the stream. */
    void (*accepted)(void *context, struct stream *stream);
    void *context;
};

struct transport {
    /*
     * Before the loops run. Connections to *local are accepted on every loop.
     * Where the transport can pick a free port, port 0 asks it to, and is replaced.
     */
    bool (*listen)(struct transport *transport, struct endpoint *local,
                   struct stream_acceptor acceptor, struct error *error);

    /*
     * On that loop. The stream takes output at once, and a connection that cannot
     * be made is reported to the closed handler. NULL if none can be started.
     */
    struct stream *(*connect)(struct transport *transport, struct loop *loop, struct endpoint peer,
                              const struct stream_handler *handler, void *context,
                              struct error *error);

    /* After the loops have stopped. Drops every connection, and reports each as closed. */
    void (*destroy)(struct transport *transport);
};

#endif
