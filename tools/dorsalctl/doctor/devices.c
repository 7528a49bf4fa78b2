#include "tools/dorsalctl/doctor/devices.h"

#include <net/if.h>
#include <stdio.h>

#define PCI_CLASS_NETWORK 0x02
#define PCI_VENDOR_MELLANOX 0x15b3

static bool is_nic(const struct examination *exam, const char *address)
{
    const int64_t class = host_number(&exam->host, PCI_DEVICES "/%s/class", address);
    return class >= 0 && class >> 16 == PCI_CLASS_NETWORK;
}

struct file_names list_nics(const struct examination *exam)
{
    const struct file_names all = host_list(&exam->host, PCI_DEVICES);
    struct file_names nics = { .names = all.names };
    for (size_t i = 0; i < all.count; i++)
        if (is_nic(exam, all.names[i]))
            nics.names[nics.count++] = all.names[i];
    return nics;
}

const char *driver_of(const struct examination *exam, const char *address)
{
    return host_link(&exam->host, PCI_DEVICES "/%s/driver", address);
}

struct file_names interfaces_of(const struct examination *exam, const char *address)
{
    const struct file_names children = host_list(&exam->host, PCI_DEVICES "/%s", address);
    for (size_t i = 0; i < children.count; i++)
        if (strncmp(children.names[i], "virtio", strlen("virtio")) == 0)
            return host_list(&exam->host, PCI_DEVICES "/%s/%s/net", address, children.names[i]);
    return host_list(&exam->host, PCI_DEVICES "/%s/net", address);
}

static bool goes_by(const struct examination *exam, const char *address, const char *name)
{
    const struct file_names interfaces = interfaces_of(exam, address);
    for (size_t i = 0; i < interfaces.count; i++)
        if (strcmp(interfaces.names[i], name) == 0)
            return true;
    return strcasecmp(address, name) == 0 || strcasecmp(address, TEXT(exam, "0000:%s", name)) == 0;
}

bool find_nic(const struct examination *exam, const char *name, struct device *device)
{
    const struct file_names nics = list_nics(exam);
    for (size_t i = 0; i < nics.count; i++) {
        const char *address = nics.names[i];
        if (!goes_by(exam, address, name))
            continue;
        const int64_t vendor = host_number(&exam->host, PCI_DEVICES "/%s/vendor", address);
        *device = (struct device){
            .use = vendor == PCI_VENDOR_MELLANOX ? USE_BIFURCATED : USE_VFIO,
            .name = address,
            .node = host_number(&exam->host, PCI_DEVICES "/%s/numa_node", address),
        };
        return true;
    }
    return false;
}

bool find_af_xdp_interface(const struct examination *exam, const char *name, struct device *device)
{
    if (strchr(name, '/') != NULL || !host_has(&exam->host, INTERFACES "/%s/flags", name))
        return false;
    *device = (struct device){
        .use = USE_AF_XDP,
        .name = name,
        .node = host_number(&exam->host, INTERFACES "/%s/device/numa_node", name),
    };
    return true;
}

int receive_queue_count(const struct examination *exam, const char *interface)
{
    int count = 0;
    while (host_has(&exam->host, INTERFACES "/%s/queues/rx-%d", interface, count))
        count++;
    return count;
}

static const char *use_by_routes(const struct examination *exam, const char *interface)
{
    const char *use = NULL;
    char name[IFNAMSIZ + 1];
    char field[16];
    char *lines = host_text(&exam->host, "/proc/net/route");
    for (const char *line; (line = strsep(&lines, "\n")) != NULL;) {
        if (sscanf(line, "%16s %15s", name, field) != 2 || strcmp(name, interface) != 0)
            continue;
        if (strcmp(field, "00000000") == 0)
            return "carries the default route";
        use = "has an IPv4 route";
    }
    /* Address, index, prefix length, scope, flags and name. Any that is up has a link-local one. */
    lines = host_text(&exam->host, "/proc/net/if_inet6");
    for (const char *line; use == NULL && (line = strsep(&lines, "\n")) != NULL;)
        if (sscanf(line, "%*s %*s %*s %15s %*s %16s", field, name) == 2 &&
            strcmp(name, interface) == 0 && strcmp(field, "00") == 0)
            use = "has an IPv6 address";
    return use;
}

const char *use_of_interface(const struct examination *exam, const char *interface)
{
    const char *use = use_by_routes(exam, interface);
    if (use != NULL)
        return TEXT(exam, "%s %s", interface, use);
    /* A bond, a bridge or a VLAN. */
    const struct file_names files = host_list(&exam->host, INTERFACES "/%s", interface);
    for (size_t i = 0; i < files.count; i++)
        if (strncmp(files.names[i], "upper_", strlen("upper_")) == 0)
            return TEXT(exam, "%s carries %s", interface, files.names[i] + strlen("upper_"));
    return NULL;
}

const char *use_of_nic(const struct examination *exam, const char *address)
{
    const struct file_names interfaces = interfaces_of(exam, address);
    const char *use = NULL;
    for (size_t i = 0; use == NULL && i < interfaces.count; i++)
        use = use_of_interface(exam, interfaces.names[i]);
    return use;
}
