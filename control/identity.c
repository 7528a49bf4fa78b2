#include "control/identity.h"

#include <inttypes.h>

const char *identity_server_name(const struct identity *identity, struct arena *arena)
{
    return arena_format(arena, "%s,%u,%" PRId64, identity->host, identity->port,
                        identity->start_code);
}

Pb__ServerName *identity_message(const struct identity *identity, struct arena *arena)
{
    Pb__ServerName *message = protobuf_new(&pb__server_name__descriptor, arena);
    message->host_name = (char *)identity->host;
    message->has_port = message->has_start_code = true;
    message->port = identity->port;
    message->start_code = (uint64_t)identity->start_code;
    return message;
}
