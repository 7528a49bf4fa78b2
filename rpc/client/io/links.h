/*
 * One connection to each service of each server, opened on demand, and the calls on them. An
 * exchange is one attempt: it ends with a reply, an exception, a lost connection or a timeout.
 */
#ifndef DORSAL_CLIENT_LINKS_H
#define DORSAL_CLIENT_LINKS_H

#include <sys/queue.h>

#include "rpc/client/connection.h"
#include "rpc/client/io/fault.h"

/* Callers refuse arguments above the first, which leaves room for what a request adds to them. */
#define CLIENT_ARGUMENT_BYTES_MAX (255 * MIB)
#define CLIENT_REQUEST_BYTES_MAX (CLIENT_FRAME_BYTES_MAX - KIB)

struct client_link;

/* For a client within a server: a way to that server that needs no network. */
struct client_shortcut {
    /* A connected, non-blocking socket; or -1 to connect to the address as usual. */
    int (*open)(struct client_shortcut *shortcut, const char *address);
};

struct client_links {
    struct client_loop *loop;
    struct client_identity identity;
    struct client_shortcut *shortcut; /* Or NULL. */
    LIST_HEAD(, client_link) all;
};

/* Embedded in the caller's state. A zeroed one is idle. */
struct client_exchange {
    /*
     * Gets either a reply or a fault, which last until it returns, and may start the exchange
     * again. It is never called from within the function that starts it.
     */
    void (*done)(struct client_exchange *exchange, const struct client_reply *reply,
                 const struct client_fault *fault);
    struct client_link *link; /* NULL while idle. */
    struct client_call call;
    struct client_timer timer;
    uint32_t timeout_ms;
};

struct client_target {
    const char *address;
    const char *service; /* A literal. */
    const char *method;
    uint32_t timeout_ms;
    uint32_t priority;
};

void client_exchange_start(struct client_links *links, struct client_exchange *exchange,
                           struct client_target target, const ProtobufCMessage *request);

/* The same for a hand-written codec. Returns the room for the request and its cell block. */
uint8_t *client_exchange_begin(struct client_links *links, struct client_exchange *exchange,
                               struct client_target target, size_t request_bytes,
                               size_t cell_bytes);

/* It is then idle, and done is not called. An idle exchange is allowed. */
void client_exchange_cancel(struct client_exchange *exchange);

/* Fails the exchanges that are left, whose done must start no other. */
void client_links_close(struct client_links *links);

#endif
