/*
 * Blocking calls to any service of a given server, for a worker thread. A caller keeps a connection
 * to each service of each address that it has called, and opens it again once it is lost. A call is
 * one attempt: whether to repeat it is for whoever makes it.
 *
 * It has no thread of its own, and one user at a time. Never use it on an lcore.
 */
#ifndef DORSAL_CLIENT_CALLER_H
#define DORSAL_CLIENT_CALLER_H

#include "base/arena.h"
#include "rpc/client/io/links.h"

struct client_caller;

struct client_request {
    struct client_target target; /* Its timeout_ms covers connecting too, and must not be 0. */
    const ProtobufCMessage *message;
    struct span packed_message; /* Used if message is NULL. */
    struct span cells;          /* The cell block, or empty. */
    const ProtobufCMessageDescriptor *response_type;
};

/* The identity is copied. NULL if the process has no descriptors to spare. */
struct client_caller *client_caller_open(const struct client_identity *identity,
                                         struct error *error);

/*
 * Returns the response, in the arena, or NULL. Then fault->error.message says why, and
 * fault->error.exception is the Java class that the server named, or is empty if none answered.
 */
void *client_caller_call(struct client_caller *caller, const struct client_request *request,
                         struct arena *arena, struct client_fault *fault);

/* Any thread. The call that is under way fails at once, and so does every later one. */
void client_caller_interrupt(struct client_caller *caller);

/* No call or interrupt may be under way. It waits for a host name that is still being resolved. */
void client_caller_close(struct client_caller *caller);

#endif
