#include "control/zookeeper/cluster_key.h"

#include "base/settings.h"
#include "rpc/client/cluster/quorum.h"

#define KEY_BYTES_MAX (4 * KIB)

/* A server is stricter than a client, since HBase must be able to read the same key. */
bool cluster_key_parse(const char *text, const char *default_parent, struct arena *arena,
                       struct cluster_key *key, struct error *error)
{
    if (strlen(text) > KEY_BYTES_MAX)
        return error_set(error, ERROR_IO, "a cluster key has at most %zu bytes", KEY_BYTES_MAX);
    struct client_quorum quorum;
    if (!client_quorum_parse(text, arena, &quorum, NULL) || !quorum.is_exact)
        return error_set(error, ERROR_IO, "'%s' is not HOST:PORT[,HOST:PORT...][:/parent]", text);
    key->servers = client_quorum_servers(&quorum, arena);
    key->parent = quorum.parent != NULL ? quorum.parent : default_parent;
    const char *fault = settings_znode_fault(key->parent);
    return fault == NULL ||
           error_set(error, ERROR_IO, "the parent znode is '%s', but %s", key->parent, fault);
}

const char *cluster_key_text(const struct cluster_key *key, struct arena *arena)
{
    return arena_format(arena, "%s:%s", key->servers, key->parent);
}
