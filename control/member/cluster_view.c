#include "control/member/cluster_view.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/printable.h"
#include "base/proto/cluster.pb-c.h"
#include "control/znode_data.h"
#include "control/zookeeper/znode_access.h"
#include "regionstore/row_key.h"

#define BOOTSTRAP_NODES_MAX 10 /* As many as HBase tells a client of. */

static Pb__ServerName *copy_name(const Pb__ServerName *name, struct arena *arena)
{
    if (name == NULL)
        return NULL;
    const struct identity identity = { .host = arena_format(arena, "%s", name->host_name),
                                       .port = (uint16_t)name->port,
                                       .start_code = (int64_t)name->start_code };
    return identity_message(&identity, arena);
}

static bool are_same_server(const Pb__ServerName *a, const Pb__ServerName *b)
{
    if (a == NULL || b == NULL)
        return a == b;
    return a->start_code == b->start_code && a->port == b->port &&
           strcmp(a->host_name, b->host_name) == 0;
}

struct reading {
    struct znode_access access;
    const char *parent;
    uint64_t servers_hash; /* Of their names, in any order. */
};

static const char *watch(struct reading *reading, const char *name)
{
    const char *path = arena_format(&reading->access.arena, "%s/%s", reading->parent, name);
    return znode_watch(&reading->access, path) ? path : NULL;
}

static bool read_watched(struct reading *reading, const char *name, struct znode_content *content)
{
    const char *path = watch(reading, name);
    return path != NULL && znode_read(&reading->access, path, ZNODE_PLAIN, content);
}

/* Each server offers a different few, so that clients spread over all of them. */
static bool read_servers(struct reading *reading, const struct identity *self,
                         struct cluster_roles *roles)
{
    struct arena *arena = &reading->access.arena;
    const char *path = watch(reading, SERVERS_ZNODE);
    struct name_list servers;
    if (path == NULL || !znode_list_watched(&reading->access, path, &servers))
        return false;
    for (size_t i = 0; i < servers.count; i++)
        reading->servers_hash += row_hash(span_of_text(servers.names[i]));
    roles->servers = ARENA_NEW(arena, Pb__ServerName *, BOOTSTRAP_NODES_MAX);
    for (size_t i = 0; i < MIN(servers.count, BOOTSTRAP_NODES_MAX); i++) {
        Pb__ServerName *name =
            server_name_parse(servers.names[((size_t)self->start_code + i) % servers.count], arena);
        if (name != NULL)
            roles->servers[roles->server_count++] = name;
    }
    return true;
}

static void note_master(struct cluster_view *view, const Pb__ServerName *master)
{
    if (master == NULL)
        log_warning("the cluster has no active master");
    else
        log_info("the active master is %s,%u,%" PRIu64,
                 printable(span_of_text(master->host_name)).text, master->port, master->start_code);
    view->master_changes++;
}

static bool refresh(struct zookeeper_duty *duty, zhandle_t *handle, bool is_in_doubt,
                    struct error *error)
{
    struct cluster_view *view = CONTAINER_OF(duty, struct cluster_view, duty);
    if (!is_in_doubt)
        return true;
    struct reading reading = { { .handle = handle, .error = error }, view->parent, 0 };
    struct arena *arena = &reading.access.arena;
    struct znode_content running, id_znode, master_znode, meta_znode;
    struct cluster_roles roles = { 0 };
    if (!read_watched(&reading, RUNNING_ZNODE, &running) ||
        !read_watched(&reading, CLUSTER_ID_ZNODE, &id_znode) ||
        !read_watched(&reading, MASTER_ZNODE, &master_znode) ||
        !read_watched(&reading, META_ZNODE, &meta_znode) ||
        !read_servers(&reading, view->registry.identity, &roles)) {
        arena_release(arena);
        return false;
    }
    const Pb__ClusterId *id = znode_data_unpack(&pb__cluster_id__descriptor, id_znode.data, arena);
    const Pb__Master *master = znode_data_unpack(&pb__master__descriptor, master_znode.data, arena);
    const Pb__MetaRegionServer *meta =
        znode_data_unpack(&pb__meta_region_server__descriptor, meta_znode.data, arena);
    roles.master = master != NULL ? master->master : NULL;
    roles.meta_host = meta != NULL ? meta->server : NULL;
    const bool has_master_changed = !are_same_server(roles.master, view->roles.master);

    pthread_mutex_lock(&view->lock);
    arena_release(&view->arena);
    view->arena = *arena;
    view->cluster_id = id != NULL ? id->cluster_id : NULL;
    view->roles = roles;
    pthread_mutex_unlock(&view->lock);
    view->is_running = running.exists;
    view->server_changes += reading.servers_hash != view->servers_hash;
    view->servers_hash = reading.servers_hash;
    if (has_master_changed)
        note_master(view, roles.master);
    return true;
}

static struct cluster_roles find_roles(struct registry *registry, struct arena *arena)
{
    struct cluster_view *view = CONTAINER_OF(registry, struct cluster_view, registry);
    pthread_mutex_lock(&view->lock);
    const struct cluster_roles roles = {
        .master = copy_name(view->roles.master, arena),
        .meta_host = copy_name(view->roles.meta_host, arena),
        .servers = ARENA_NEW(arena, Pb__ServerName *, view->roles.server_count),
        .server_count = view->roles.server_count,
    };
    for (size_t i = 0; i < roles.server_count; i++)
        roles.servers[i] = copy_name(view->roles.servers[i], arena);
    pthread_mutex_unlock(&view->lock);
    return roles;
}

void cluster_view_init(struct cluster_view *view, const char *parent,
                       const struct identity *identity)
{
    *view = (struct cluster_view){ .registry = { identity, find_roles },
                                   .duty.run = refresh,
                                   .parent = parent,
                                   .lock = PTHREAD_MUTEX_INITIALIZER };
}

void cluster_view_release(struct cluster_view *view)
{
    arena_release(&view->arena);
}

const char *cluster_view_id(struct cluster_view *view, struct arena *arena)
{
    pthread_mutex_lock(&view->lock);
    const char *id = view->cluster_id != NULL ? arena_format(arena, "%s", view->cluster_id) : NULL;
    pthread_mutex_unlock(&view->lock);
    return id;
}

Pb__ServerName *cluster_view_master(struct cluster_view *view, struct arena *arena)
{
    return find_roles(&view->registry, arena).master;
}
