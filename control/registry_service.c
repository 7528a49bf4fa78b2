#include "control/registry_service.h"

#include "base/proto/registry.pb-c.h"
#include "control/service.h"
#include "regionstore/name_messages.h"

static struct cluster_roles roles_of(struct registry *registry, struct arena *arena)
{
    return registry->find_roles(registry, arena);
}

HANDLER(get_cluster_id)
{
    const struct registry *registry = context;
    Pb__GetClusterIdResponse *response =
        protobuf_new(&pb__get_cluster_id_response__descriptor, arena);
    response->cluster_id = (char *)registry->identity->cluster_id;
    return &response->base;
}

HANDLER(get_active_master)
{
    Pb__GetActiveMasterResponse *response =
        protobuf_new(&pb__get_active_master_response__descriptor, arena);
    response->server_name = roles_of(context, arena).master;
    return &response->base;
}

HANDLER(get_masters)
{
    Pb__GetMastersResponseEntry *entry =
        protobuf_new(&pb__get_masters_response_entry__descriptor, arena);
    entry->server_name = roles_of(context, arena).master;
    entry->is_active = true;
    Pb__GetMastersResponse *response = protobuf_new(&pb__get_masters_response__descriptor, arena);
    response->n_master_servers = entry->server_name != NULL;
    response->master_servers = list_of_one(entry, arena);
    return &response->base;
}

HANDLER(get_meta_region_locations)
{
    const struct region_info meta = { .table = SPAN_LITERAL(META_TABLE_NAME),
                                      .id = META_REGION_ID };
    Pb__RegionLocation *location = protobuf_new(&pb__region_location__descriptor, arena);
    location->region_info = region_info_message(&meta, arena);
    location->server_name = roles_of(context, arena).meta_host;
    location->seq_num = -1; /* HBase's "none". */
    Pb__GetMetaRegionLocationsResponse *response =
        protobuf_new(&pb__get_meta_region_locations_response__descriptor, arena);
    response->n_meta_locations = location->server_name != NULL;
    response->meta_locations = list_of_one(location, arena);
    return &response->base;
}

HANDLER(get_bootstrap_nodes)
{
    const struct cluster_roles roles = roles_of(context, arena);
    Pb__GetBootstrapNodesResponse *response =
        protobuf_new(&pb__get_bootstrap_nodes_response__descriptor, arena);
    response->n_server_name = roles.server_count;
    response->server_name = roles.servers;
    return &response->base;
}

static struct cluster_roles take_every_role(struct registry *registry, struct arena *arena)
{
    Pb__ServerName *self = identity_message(registry->identity, arena);
    return (struct cluster_roles){ self, self, list_of_one(self, arena), 1 };
}

struct registry registry_of_single_node(const struct identity *identity)
{
    return (struct registry){ identity, take_every_role };
}

struct rpc_service registry_service(struct registry *registry, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "GetClusterId", &pb__get_cluster_id_request__descriptor, get_cluster_id },
        { "GetActiveMaster", &pb__get_active_master_request__descriptor, get_active_master },
        { "GetMasters", &pb__get_masters_request__descriptor, get_masters },
        { "GetMetaRegionLocations", &pb__get_meta_region_locations_request__descriptor,
          get_meta_region_locations },
        { "GetBootstrapNodes", &pb__get_bootstrap_nodes_request__descriptor, get_bootstrap_nodes },
    };
    return (struct rpc_service){ "ClientMetaService", methods, COUNT_OF(methods), executor,
                                 registry };
}

struct span registry_preamble_reply(const struct identity *identity, struct arena *arena)
{
    Pb__GetConnectionRegistryResponse response = PB__GET_CONNECTION_REGISTRY_RESPONSE__INIT;
    response.cluster_id = (char *)identity->cluster_id;
    return protobuf_pack(&response.base, arena);
}
