#include "rpc/client/cluster/bootstrap.h"

#include <stdlib.h>

#include "base/printable.h"
#include "base/proto/cluster.pb-c.h"
#include "base/proto/registry.pb-c.h"
#include "base/protobuf.h"
#include "rpc/client/errand.h"

#define DEFAULT_BOOTSTRAP "127.0.0.1:16020"
#define DEFAULT_ZOOKEEPER_PORT ":2181"
#define DEFAULT_ZNODE "/hbase"

static int compare_nodes(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* With its colon. As in HBase's a,b,c:2181, a host without a port takes the last one's. */
static struct span last_port(const char *list, const char *end)
{
    for (const char *at = end; at > list && at[-1] != ',' && at[-1] != ']'; at--)
        if (at[-1] == ':')
            return span_of(at - 1, 1 + strspn(at, "0123456789"));
    return SPAN_LITERAL(DEFAULT_ZOOKEEPER_PORT);
}

static bool add_node(struct client_registry *registry, struct span text, struct span default_port,
                     struct dorsal_error *error)
{
    while (text.len > 0 && text.ptr[0] == ' ')
        text = span_after(text, 1);
    while (text.len > 0 && text.ptr[text.len - 1] == ' ')
        text.len--;
    const bool has_port =
        text.len == 0 || (memchr(text.ptr, ':', text.len) != NULL && text.ptr[text.len - 1] != ']');
    char *whole =
        memory_format("%.*s%.*s", (int)MIN(text.len, CLIENT_ADDRESS_BYTES), (const char *)text.ptr,
                      has_port ? 0 : (int)default_port.len, (const char *)default_port.ptr);
    registry->nodes =
        memory_resize(registry->nodes, registry->node_count + 1, sizeof *registry->nodes);
    const bool is_valid =
        client_address_set(registry->nodes[registry->node_count++], span_of_text(whole));
    free(whole);
    return is_valid || client_invalid(error, "'%s' is not HOST:PORT with a port from 1 to 65535",
                                      printable(text).text);
}

bool client_registry_parse(struct client_registry *registry, const struct dorsal_options *options,
                           struct dorsal_error *error)
{
    *registry = (struct client_registry){ 0 };
    if (options->zookeeper != NULL && options->bootstrap != NULL)
        return client_invalid(error, "give either ZooKeeper or bootstrap servers, not both");

    const char *list = options->bootstrap != NULL ? options->bootstrap : DEFAULT_BOOTSTRAP;
    const char *end = list + strlen(list);
    struct span default_port = SPAN_LITERAL("");
    if (options->zookeeper != NULL) {
        list = options->zookeeper;
        end = strchrnul(list, '/');
        const char *znode = *end == '/' ? end : DEFAULT_ZNODE;
        const char *slash = znode[strlen(znode) - 1] == '/' ? "" : "/";
        registry->meta_path = memory_format("%s%smeta-region-server", znode, slash);
        registry->master_path = memory_format("%s%smaster", znode, slash);
        /* HBase writes a cluster's key as HOSTS:PORT:/ZNODE. */
        if (*end == '/' && end > list && end[-1] == ':')
            end--;
        default_port = last_port(list, end);
    }
    for (const char *comma; list <= end; list = comma + 1) {
        comma = MIN(strchrnul(list, ','), end);
        if (!add_node(registry, span_of(list, (size_t)(comma - list)), default_port, error))
            return false;
    }
    qsort(registry->nodes, registry->node_count, sizeof *registry->nodes, compare_nodes);
    return true;
}

void client_registry_release(struct client_registry *registry)
{
    free(registry->nodes);
    free(registry->meta_path);
    free(registry->master_path);
}

bool client_registry_equal(const struct client_registry *a, const struct client_registry *b)
{
    if (a->node_count != b->node_count || (a->meta_path == NULL) != (b->meta_path == NULL))
        return false;
    for (size_t i = 0; i < a->node_count; i++)
        if (strcmp(a->nodes[i], b->nodes[i]) != 0)
            return false;
    return a->meta_path == NULL || strcmp(a->meta_path, b->meta_path) == 0;
}

static void ask_node(struct client_bootstrap *bootstrap);

static void try_next_node(struct client_bootstrap *bootstrap, const struct client_fault *fault)
{
    struct client_registry *registry = bootstrap->registry;
    bootstrap->node = registry->next_node = (bootstrap->node + 1) % registry->node_count;
    if (++bootstrap->tried_count < registry->node_count)
        ask_node(bootstrap);
    else
        bootstrap->done(bootstrap, NULL, fault);
}

static void conclude(struct client_bootstrap *bootstrap, const Pb__ServerName *server,
                     struct arena *arena)
{
    char address[CLIENT_ADDRESS_BYTES];
    const bool is_found =
        server != NULL &&
        client_address_set(
            address, span_of_text(arena_format(arena, "%s:%u", server->host_name, server->port)));
    arena_release(arena);
    if (is_found) {
        bootstrap->done(bootstrap, address, NULL);
        return;
    }
    const char *node = bootstrap->registry->nodes[bootstrap->node];
    struct client_fault fault;
    client_fault_format(&fault, DORSAL_ERROR_UNAVAILABLE, node, "%s knows no %s", node,
                        bootstrap->seeks_master ? "active master" : "server for hbase:meta");
    try_next_node(bootstrap, &fault);
}

static const Pb__ServerName *server_in_znode(struct span data, bool seeks_master,
                                             struct arena *arena)
{
    if (seeks_master) {
        const Pb__Master *found = protobuf_unpack_with_magic(&pb__master__descriptor, data, arena);
        return found == NULL ? NULL : found->master;
    }
    const Pb__MetaRegionServer *found =
        protobuf_unpack_with_magic(&pb__meta_region_server__descriptor, data, arena);
    return found == NULL ? NULL : found->server;
}

static const Pb__ServerName *server_in_reply(struct span message, bool seeks_master,
                                             struct arena *arena)
{
    if (seeks_master) {
        const Pb__GetActiveMasterResponse *found =
            protobuf_unpack(&pb__get_active_master_response__descriptor, message, arena);
        return found == NULL ? NULL : found->server_name;
    }
    const Pb__GetMetaRegionLocationsResponse *found =
        protobuf_unpack(&pb__get_meta_region_locations_response__descriptor, message, arena);
    for (size_t i = 0; found != NULL && i < found->n_meta_locations; i++)
        if (found->meta_locations[i]->region_info->replica_id == 0)
            return found->meta_locations[i]->server_name;
    return NULL;
}

static void read_znode(struct client_znode_read *read, struct span data,
                       const struct client_fault *fault)
{
    struct client_bootstrap *bootstrap = CONTAINER_OF(read, struct client_bootstrap, read);
    struct arena arena = { 0 };
    if (fault != NULL)
        try_next_node(bootstrap, fault);
    else
        conclude(bootstrap, server_in_znode(data, bootstrap->seeks_master, &arena), &arena);
}

static void read_reply(struct client_exchange *exchange, const struct client_reply *reply,
                       const struct client_fault *fault)
{
    struct client_bootstrap *bootstrap = CONTAINER_OF(exchange, struct client_bootstrap, exchange);
    struct arena arena = { 0 };
    if (fault != NULL)
        try_next_node(bootstrap, fault);
    else
        conclude(bootstrap, server_in_reply(reply->message, bootstrap->seeks_master, &arena),
                 &arena);
}

static void ask_node(struct client_bootstrap *bootstrap)
{
    const struct client_registry *registry = bootstrap->registry;
    const char *node = registry->nodes[bootstrap->node];
    if (registry->meta_path != NULL) {
        client_znode_read_start(&bootstrap->read, bootstrap->links->loop, node,
                                bootstrap->seeks_master ? registry->master_path
                                                        : registry->meta_path,
                                bootstrap->timeout_ms);
        return;
    }
    const struct client_target target = { node, CLIENT_REGISTRY_SERVICE,
                                          bootstrap->seeks_master ? "GetActiveMaster"
                                                                  : "GetMetaRegionLocations",
                                          bootstrap->timeout_ms, CLIENT_PRIORITY_OF_META };
    client_exchange_begin(bootstrap->links, &bootstrap->exchange, target, 0,
                          0); /* Both are empty. */
}

void client_bootstrap_start(struct client_bootstrap *bootstrap)
{
    bootstrap->read.done = read_znode;
    bootstrap->exchange.done = read_reply;
    bootstrap->node = bootstrap->registry->next_node;
    bootstrap->tried_count = 0;
    ask_node(bootstrap);
}

void client_bootstrap_cancel(struct client_bootstrap *bootstrap)
{
    client_znode_read_cancel(&bootstrap->read);
    client_exchange_cancel(&bootstrap->exchange);
}
