/*
 * What the client needs of a network: byte streams and a timer. The client does
 * no I/O and reads no clock itself. A transport, and all that uses it, belongs
 * to one thread.
 */
#ifndef DORSAL_CLIENT_TRANSPORT_H
#define DORSAL_CLIENT_TRANSPORT_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/executor.h"

struct client_connection;

/* None of these calls back into the client before it returns. */
struct client_transport {
    /*
     * Starts a stream to HOST:PORT, which takes output at once. What becomes of it
     * goes to client_connection_receive and client_connection_lose. NULL on failure.
     */
    void *(*open)(struct client_transport *transport, const char *address,
                  struct client_connection *connection, struct error *error);

    /* The queue to append to; the transport sends what it finds there. */
    struct buffer *(*output)(void *stream);

    /* Called once for every stream, lost or not. Nothing is reported afterwards. */
    void (*close)(void *stream);

    /* Runs the task once, no sooner than that. */
    void (*schedule)(struct client_transport *transport, struct task *task, uint32_t delay_ms);
};

#endif
