#include "rpc/client/cluster/bootstrap.h"

#include <stdlib.h>

#include "base/proto/cluster.pb-c.h"
#include "base/proto/registry.pb-c.h"
#include "base/protobuf.h"
#include "rpc/client/cluster/quorum.h"
#include "rpc/client/services.h"

#define DEFAULT_BOOTSTRAP "127.0.0.1:16020"

static int compare_nodes(const void *a, const void *b)
{
    return strcmp(a, b);
}

bool client_registry_parse(struct client_registry *registry, const struct dorsal_options *options,
                           struct dorsal_error *error)
{
    *registry = (struct client_registry){ 0 };
    if (options->zookeeper != NULL && options->bootstrap != NULL)
        return client_invalid(error, "give either ZooKeeper or bootstrap servers, not both");

    struct arena arena = { 0 };
    struct client_quorum quorum;
    const bool is_valid =
        options->zookeeper != NULL
            ? client_quorum_parse(options->zookeeper, &arena, &quorum, error)
            : client_quorum_parse_servers(options->bootstrap != NULL ? options->bootstrap
                                                                     : DEFAULT_BOOTSTRAP,
                                          &arena, &quorum, error);
    if (is_valid) {
        registry->node_count = quorum.node_count;
        registry->nodes =
            memory_copy(span_of(quorum.nodes, quorum.node_count * sizeof *quorum.nodes));
        qsort(registry->nodes, registry->node_count, sizeof *registry->nodes, compare_nodes);
    }
    if (is_valid && options->zookeeper != NULL) {
        const char *znode = quorum.parent != NULL ? quorum.parent : CLIENT_DEFAULT_PARENT;
        const char *slash = znode[strlen(znode) - 1] == '/' ? "" : "/";
        registry->meta_path = memory_format("%s%smeta-region-server", znode, slash);
        registry->master_path = memory_format("%s%smaster", znode, slash);
    }
    arena_release(&arena);
    return is_valid;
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
