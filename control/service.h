/* Shorthand for the handlers of RPC services. */
#ifndef DORSAL_SERVICE_H
#define DORSAL_SERVICE_H

#include "rpc/server.h"

#define MAYBE_UNUSED __attribute__((unused))

/* Starts the definition of an rpc_method's handler. */
#define HANDLER(name)                                                                 \
    static const ProtobufCMessage *name(MAYBE_UNUSED void *context,                   \
                                        MAYBE_UNUSED const ProtobufCMessage *message, \
                                        struct arena *arena, MAYBE_UNUSED struct error *error)

/* The value of a repeated field that holds one message. */
static inline void *list_of_one(void *message, struct arena *arena)
{
    void **list = ARENA_NEW(arena, void *, 1);
    list[0] = message;
    return list;
}

#endif
