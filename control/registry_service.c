#include "control/registry_service.h"

#include "base/proto/registry.pb-c.h"
#include "control/service.h"
#include "regionstore/name_messages.h"

HANDLER(get_cluster_id)
{
    const struct identity *identity = context;
    Pb__GetClusterIdResponse *response =
        protobuf_new(&pb__get_cluster_id_response__descriptor, arena);
    response->cluster_id = (char *)identity->cluster_id;
    return &response->base;
}

HANDLER(get_active_master)
{
    Pb__GetActiveMasterResponse *response =
        protobuf_new(&pb__get_active_master_response__descriptor, arena);
    response->server_name = identity_message(context, arena);
    return &response->base;
}

HANDLER(get_masters)
{
    Pb__GetMastersResponseEntry *entry =
        protobuf_new(&pb__get_masters_response_entry__descriptor, arena);
    entry->server_name = identity_message(context, arena);
    entry->is_active = true;
    Pb__GetMastersResponse *response = protobuf_new(&pb__get_masters_response__descriptor, arena);
    response->n_master_servers = 1;
    response->master_servers = list_of_one(entry, arena);
    return &response->base;
}

HANDLER(get_meta_region_locations)
{
    const struct region_info meta = { .table = SPAN_LITERAL(META_TABLE_NAME),
                                      .id = META_REGION_ID };
    Pb__RegionLocation *location = protobuf_new(&pb__region_location__descriptor, arena);
    location->region_info = region_info_message(&meta, arena);
    location->server_name = identity_message(context, arena);
    location->seq_num = -1; /* HBase's "none". */
    Pb__GetMetaRegionLocationsResponse *response =
        protobuf_new(&pb__get_meta_region_locations_response__descriptor, arena);
    response->n_meta_locations = 1;
    response->meta_locations = list_of_one(location, arena);
    return &response->base;
}

HANDLER(get_bootstrap_nodes)
{
    Pb__GetBootstrapNodesResponse *response =
        protobuf_new(&pb__get_bootstrap_nodes_response__descriptor, arena);
    response->n_server_name = 1;
    response->server_name = list_of_one(identity_message(context, arena), arena);
    return &response->base;
}

struct rpc_service registry_service(struct identity *identity, struct executor *executor)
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
                                 identity };
}

struct span registry_preamble_reply(const struct identity *identity, struct arena *arena)
{
    Pb__GetConnectionRegistryResponse response = PB__GET_CONNECTION_REGISTRY_RESPONSE__INIT;
    response.cluster_id = (char *)identity->cluster_id;
    return protobuf_pack(&response.base, arena);
}
