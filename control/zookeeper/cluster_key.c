#include "control/zookeeper/cluster_key.h"

#include <stdlib.h>

#include "base/settings.h"

#define KEY_BYTES_MAX (4 * KIB)
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

static bool is_port(const char *text)
{
    const unsigned long port = strtoul(text, NULL, 10);
    return text[strspn(text, "0123456789")] == '\0' && port > 0 && port <= UINT16_MAX;
}

/* NULL if the list is malformed. */
static const char *spell_out_ports(char *list, struct arena *arena)
{
    const char *last_colon = strrchr(list, ':');
    if (last_colon == NULL || !is_port(last_colon + 1))
        return NULL;
    const char *servers = NULL;
    for (char *rest = list; rest != NULL;) {
        char *port = strsep(&rest, ",");
        const char *host = strsep(&port, ":");
        if (host[0] == '\0' || host[strspn(host, HOST_CHARACTERS)] != '\0' ||
            (port != NULL && !is_port(port)))
            return NULL;
        servers =
            arena_format(arena, "%s%s%s:%s", servers == NULL ? "" : servers,
                         servers == NULL ? "" : ",", host, port != NULL ? port : last_colon + 1);
    }
    return servers;
}

bool cluster_key_parse(const char *text, const char *default_parent, struct arena *arena,
                       struct cluster_key *key, struct error *error)
{
    if (strlen(text) > KEY_BYTES_MAX)
        return error_set(error, ERROR_IO, "a cluster key has at most %zu bytes", KEY_BYTES_MAX);
    char *list = arena_format(arena, "%s", text);
    char *before_parent = strstr(list, ":/");
    key->parent = default_parent;
    if (before_parent != NULL) {
        *before_parent = '\0';
        key->parent = before_parent + 1;
    }
    key->servers = spell_out_ports(list, arena);
    if (key->servers == NULL)
        return error_set(error, ERROR_IO, "'%s' is not HOST:PORT[,HOST:PORT...][:/parent]", text);
    const char *fault = settings_znode_fault(key->parent);
    return fault == NULL ||
           error_set(error, ERROR_IO, "the parent znode is '%s', but %s", key->parent, fault);
}
