/* An IPv4 address and a TCP port, both in host byte order. */
#ifndef DORSAL_ENDPOINT_H
#define DORSAL_ENDPOINT_H

#include <netinet/in.h>
#include <stdint.h>

#include "base/error.h"

struct endpoint {
    uint32_t address;
    uint16_t port;
};

struct endpoint_text {
    char text[sizeof "255.255.255.255:65535"];
};

/* HOST:PORT. Resolving a name may block. */
bool endpoint_parse(const char *text, struct endpoint *endpoint, struct error *error);

/* For use within one expression: printf("%s", endpoint_text(peer).text). */
struct endpoint_text endpoint_text(struct endpoint endpoint);

/* Likewise, without a port. */
struct endpoint_text address_text(uint32_t address);

struct sockaddr_in endpoint_to_socket_address(struct endpoint endpoint);
struct endpoint endpoint_from_socket_address(const struct sockaddr_in *address);

#endif
