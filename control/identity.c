#include "control/identity.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

const char *host_in_lower_case(const char *host, struct arena *arena)
{
    char *lower = ARENA_NEW(arena, char, strlen(host) + 1);
    for (size_t i = 0; host[i] != '\0'; i++)
        lower[i] = (char)tolower((unsigned char)host[i]);
    return lower;
}

const char *identity_server_name(const struct identity *identity, struct arena *arena)
{
    return server_name_text(identity_message(identity, arena), arena);
}

const char *server_name_text(const Pb__ServerName *name, struct arena *arena)
{
    return arena_format(arena, "%s,%u,%" PRIu64, host_in_lower_case(name->host_name, arena),
                        name->port, name->start_code);
}

Pb__ServerName *server_name_parse(char *text, struct arena *arena)
{
    const char *host = strsep(&text, ",");
    const char *port = strsep(&text, ",");
    if (text == NULL)
        return NULL;
    const struct identity identity = { .host = host,
                                       .port = (uint16_t)strtoul(port, NULL, 10),
                                       .start_code = strtoll(text, NULL, 10) };
    return identity_message(&identity, arena);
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
