/*
 * An errand is a job of several calls, one after another, that starts at the
 * RPC registry: finding a table's regions, or creating a table. Such jobs are
 * rare and visit several servers, so each call has a connection of its own.
 * An errand belongs to its transport's thread.
 */
#ifndef DORSAL_CLIENT_ERRAND_H
#define DORSAL_CLIENT_ERRAND_H

#include "base/arena.h"
#include "rpc/client/connection.h"
#include "rpc/client/services.h"

/* Where to start. It outlives its errands. */
struct client_cluster {
    struct client_transport *transport;
    const char *registry; /* HOST:PORT of any master or RegionServer. */
    uint32_t timeout_ms;
};

struct client_errand;

/* Ends the errand; failure is NULL on success. It may come before the starting function returns. */
typedef void client_errand_done(struct client_errand *errand, const struct error *failure);

/* response and cells last as long as the errand. */
typedef void client_errand_step(struct client_errand *errand, const void *response,
                                struct span cells);

struct client_errand {
    const struct client_cluster *cluster;
    client_errand_done *done;
    struct arena arena;
    struct client_connection *connection;
    struct client_call call;
    const ProtobufCMessageDescriptor *response_type;
    client_errand_step *next;
};

struct client_method {
    const char *service;
    const char *name;
    const ProtobufCMessageDescriptor *response_type;
};

/* Makes one call. Its reply goes to next, and any failure to the errand's done. */
void client_errand_ask(struct client_errand *errand, const char *address,
                       const struct client_method *method, const ProtobufCMessage *request,
                       client_errand_step *next);

/* Ends the errand with that message. */
PRINTF_LIKE(2) void client_errand_fail(struct client_errand *errand, const char *format, ...);

/* HOST:PORT, in the errand's arena. */
const char *client_errand_address(struct client_errand *errand, const Pb__ServerName *server);

/* Frees what it holds, results included, and abandons its call. A zeroed errand is allowed. */
void client_errand_release(struct client_errand *errand);

#endif
