/* The RegionServer's AdminService, as far as it waits for nothing. */
#include "base/proto/admin.pb-c.h"
#include "control/host/loads.h"
#include "control/host/services.h"
#include "control/host/table_name.h"

HANDLER(get_server_info)
{
    const struct host *host = context;
    Pb__GetServerInfoResponse *response =
        protobuf_new(&pb__get_server_info_response__descriptor, arena);
    response->server_info = protobuf_new(&pb__server_info__descriptor, arena);
    response->server_info->server_name = identity_message(host->options.identity, arena);
    return &response->base;
}

HANDLER(get_online_region)
{
    Pb__GetOnlineRegionResponse *response =
        protobuf_new(&pb__get_online_region_response__descriptor, arena);
    host_lock(context);
    struct region **regions = host_list_regions(context, &response->n_region_info, arena);
    response->region_info = ARENA_NEW(arena, Pb__RegionInfo *, response->n_region_info);
    for (size_t i = 0; i < response->n_region_info; i++)
        response->region_info[i] = region_info_message(&regions[i]->info, arena);
    host_unlock(context);
    return &response->base;
}

HANDLER(get_region_load)
{
    struct host *host = context;
    const Pb__TableName *only = ((const Pb__GetRegionLoadRequest *)message)->table_name;
    struct span table = { 0 };
    if (only != NULL && !table_name_read(only, arena, &table, error))
        return NULL;
    size_t count;
    host_lock(host);
    struct region **regions = host_list_regions(host, &count, arena);
    Pb__GetRegionLoadResponse *response =
        protobuf_new(&pb__get_region_load_response__descriptor, arena);
    response->region_loads = ARENA_NEW(arena, Pb__RegionLoad *, count);
    for (size_t i = 0; i < count; i++)
        if (only == NULL || span_equal(regions[i]->info.table, table))
            response->region_loads[response->n_region_loads++] =
                load_of_region(host->store, regions[i], arena);
    host_unlock(host);
    return &response->base;
}

HANDLER(get_region_info)
{
    static const Pb__GetRegionInfoResponse__CompactionState states[] = {
        [COMPACTION_NONE] = PB__GET_REGION_INFO_RESPONSE__COMPACTION_STATE__NONE,
        [COMPACTION_MINOR] = PB__GET_REGION_INFO_RESPONSE__COMPACTION_STATE__MINOR,
        [COMPACTION_MAJOR] = PB__GET_REGION_INFO_RESPONSE__COMPACTION_STATE__MAJOR,
        [COMPACTION_MAJOR_AND_MINOR] =
            PB__GET_REGION_INFO_RESPONSE__COMPACTION_STATE__MAJOR_AND_MINOR,
    };
    struct host *host = context;
    const Pb__GetRegionInfoRequest *request = (const void *)message;
    struct region *region =
        host_retain_region(host, encoded_name_of_specifier(request->region), error);
    if (region == NULL)
        return NULL;
    Pb__GetRegionInfoResponse *response =
        protobuf_new(&pb__get_region_info_response__descriptor, arena);
    response->region_info = region_info_message(&region->info, arena);
    response->has_compaction_state = true;
    response->compaction_state = states[store_compaction_state(host->store, region)];
    region_release(region);
    return &response->base;
}

/* As in HBase, the reply comes once the compaction is queued. */
HANDLER(compact_region)
{
    struct host *host = context;
    const Pb__CompactRegionRequest *request = (const void *)message;
    struct region *region =
        host_retain_region(host, encoded_name_of_specifier(request->region), error);
    if (region == NULL)
        return NULL;
    const int family = request->has_family
                           ? region_find_family(region, span_of_binary(request->family), error)
                           : EVERY_FAMILY;
    const bool is_valid = !request->has_family || family >= 0;
    if (is_valid)
        store_request_compaction(host->store, region, family, request->major);
    region_release(region);
    return is_valid ? protobuf_new(&pb__compact_region_response__descriptor, arena) : NULL;
}

struct rpc_service admin_service(struct host *host, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "GetServerInfo", &pb__get_server_info_request__descriptor, get_server_info },
        { "GetOnlineRegion", &pb__get_online_region_request__descriptor, get_online_region },
        { "GetRegionLoad", &pb__get_region_load_request__descriptor, get_region_load },
        { "GetRegionInfo", &pb__get_region_info_request__descriptor, get_region_info },
        { "CompactRegion", &pb__compact_region_request__descriptor, compact_region },
    };
    return (struct rpc_service){ ADMIN_SERVICE_NAME, methods, COUNT_OF(methods), executor, host };
}
