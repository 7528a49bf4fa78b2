#include "base/endpoint.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

static bool parse_port(const char *text, uint16_t *port)
{
    char *end;
    const unsigned long number = strtoul(text, &end, 10);
    *port = (uint16_t)number;
    return text[0] >= '0' && text[0] <= '9' && *end == '\0' && number <= UINT16_MAX;
}

bool endpoint_parse(const char *text, struct endpoint *endpoint, struct error *error)
{
    const char *colon = strrchr(text, ':');
    uint16_t port;
    if (colon == NULL || colon == text || !parse_port(colon + 1, &port))
        return error_set(error, ERROR_IO, "'%s' is not HOST:PORT with a port up to 65535", text);

    char *host = memory_copy(span_of(text, (size_t)(colon - text)));
    const struct addrinfo wanted = { .ai_family = AF_INET, .ai_socktype = SOCK_STREAM };
    struct addrinfo *found;
    const int failure = getaddrinfo(host, NULL, &wanted, &found);
    free(host);
    if (failure != 0)
        return error_set(error, ERROR_IO, "no IPv4 address for '%s': %s", text,
                         gai_strerror(failure));
    *endpoint = endpoint_from_socket_address((const struct sockaddr_in *)found->ai_addr);
    endpoint->port = port;
    freeaddrinfo(found);
    return true;
}

struct endpoint_text endpoint_text(struct endpoint endpoint)
{
    struct endpoint_text out;
    const uint32_t address = endpoint.address;
    snprintf(out.text, sizeof out.text, "%u.%u.%u.%u:%u", address >> 24, address >> 16 & 0xff,
             address >> 8 & 0xff, address & 0xff, endpoint.port);
    return out;
}

struct endpoint_text address_text(uint32_t address)
{
    struct endpoint_text out;
    inet_ntop(AF_INET, &(struct in_addr){ htonl(address) }, out.text, sizeof out.text);
    return out;
}

struct sockaddr_in endpoint_to_socket_address(struct endpoint endpoint)
{
    return (struct sockaddr_in){ .sin_family = AF_INET,
                                 .sin_port = htons(endpoint.port),
                                 .sin_addr.s_addr = htonl(endpoint.address) };
}

struct endpoint endpoint_from_socket_address(const struct sockaddr_in *address)
{
    return (struct endpoint){ ntohl(address->sin_addr.s_addr), ntohs(address->sin_port) };
}
