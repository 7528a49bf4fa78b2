#include "control/replication/peer_cluster.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/proto/cluster.pb-c.h"
#include "control/znode_data.h"
#include "control/zookeeper/znode_access.h"

#define SESSION_TIMEOUT_MS 10000
#define CONNECT_NS_MAX (5 * NS_PER_SECOND)
#define CONNECT_POLL_US 1000

static void note_state(zhandle_t *handle, int type, int state, const char *path, void *context)
{
    (void)handle, (void)path;
    if (type == ZOO_SESSION_EVENT)
        atomic_store((atomic_bool *)context, state == ZOO_CONNECTED_STATE);
}

static bool await_connection(const atomic_bool *is_connected, const atomic_bool *gives_up)
{
    const uint64_t start_ns = clock_monotonic_ns();
    for (uint64_t waited_ns = 0; !*is_connected && !*gives_up && waited_ns < CONNECT_NS_MAX;
         waited_ns = clock_monotonic_ns() - start_ns)
        usleep((useconds_t)(CONNECT_POLL_US + waited_ns / NS_PER_US / 32));
    return *is_connected;
}

static bool read_cluster(struct znode_access *access, const char *parent, struct arena *arena,
                         struct peer_cluster *cluster)
{
    struct znode_content id;
    struct name_list servers;
    if (!znode_read(access, arena_format(arena, "%s/" CLUSTER_ID_ZNODE, parent), ZNODE_PLAIN,
                    &id) ||
        !znode_list(access, arena_format(arena, "%s/" SERVERS_ZNODE, parent), &servers))
        return false;
    const Pb__ClusterId *message = znode_data_unpack(&pb__cluster_id__descriptor, id.data, arena);
    *cluster = (struct peer_cluster){ .id = message == NULL ? NULL : message->cluster_id,
                                      .addresses = ARENA_NEW(arena, const char *, servers.count) };
    for (size_t i = 0; i < servers.count; i++) {
        const Pb__ServerName *name = server_name_parse(servers.names[i], arena);
        if (name != NULL)
            cluster->addresses[cluster->address_count++] =
                arena_format(arena, "%s:%u", name->host_name, name->port);
    }
    return true;
}

bool peer_cluster_survey(const struct cluster_key *key, const atomic_bool *gives_up,
                         struct arena *arena, struct peer_cluster *cluster, struct error *error)
{
    atomic_bool is_connected = false;
    struct znode_access access = {
        .handle =
            zookeeper_init(key->servers, note_state, SESSION_TIMEOUT_MS, NULL, &is_connected, 0),
        .error = error,
    };
    if (access.handle == NULL)
        return error_set(error, ERROR_IO, "cannot resolve the address of the peer's ZooKeeper, %s",
                         key->servers);
    const bool is_read =
        await_connection(&is_connected, gives_up)
            ? read_cluster(&access, key->parent, arena, cluster)
            : error_set(error, ERROR_IO, "the peer's ZooKeeper at %s does not answer",
                        key->servers);
    zookeeper_close(access.handle);
    arena_release(&access.arena);
    return is_read;
}
