#include "dataplane/nic/nic_options.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>

#include "base/memory.h"

#define ADDRESS_BITS 32

bool nic_options_is_host(const struct nic_options *options, uint32_t address)
{
    const uint32_t first_byte = address >> 24;
    if (first_byte == 0 || first_byte == IN_LOOPBACKNET || first_byte >= 224)
        return false;
    /* A /31 or /32 sets no addresses aside for the network and for broadcast (RFC 3021). */
    const uint32_t host_mask = ~options->netmask;
    return host_mask <= 1 || !nic_options_is_on_link(options, address) ||
           ((address & host_mask) != 0 && (address & host_mask) != host_mask);
}

static bool parse_ip(struct span text, uint32_t *address)
{
    char *terminated = memory_copy(text);
    struct in_addr parsed = { 0 };
    const bool is_valid = inet_pton(AF_INET, terminated, &parsed) == 1;
    free(terminated);
    *address = ntohl(parsed.s_addr);
    return is_valid;
}

static bool parse_address(const char *text, struct nic_options *options, struct error *error)
{
    const char *slash = strchr(text, '/');
    if (slash == NULL || !parse_ip(span_of(text, (size_t)(slash - text)), &options->address))
        return error_set(error, ERROR_IO, "'%s' is not IP/PREFIX, such as 192.0.2.1/24", text);
    char *end;
    const unsigned long prefix = strtoul(slash + 1, &end, 10);
    if (!isdigit((unsigned char)slash[1]) || *end != '\0' || prefix < 1 || prefix > ADDRESS_BITS)
        return error_set(error, ERROR_IO, "the prefix of '%s' is not from 1 to 32", text);
    options->netmask = UINT32_MAX << (ADDRESS_BITS - prefix);
    if (!nic_options_is_host(options, options->address))
        return error_set(error, ERROR_IO, "'%s' is not the address of a host", text);
    return true;
}

bool nic_options_parse(const char *address, const char *gateway, struct nic_options *options,
                       struct error *error)
{
    *options = (struct nic_options){ 0 };
    if (!parse_address(address, options, error))
        return false;
    if (gateway == NULL)
        return true;
    if (!parse_ip(span_of_text(gateway), &options->gateway))
        return error_set(error, ERROR_IO, "the gateway '%s' is not an IPv4 address", gateway);
    if (!nic_options_is_on_link(options, options->gateway) ||
        !nic_options_is_host(options, options->gateway) || options->gateway == options->address)
        return error_set(error, ERROR_IO, "the gateway %s is not another host of %s", gateway,
                         address);
    return true;
}
