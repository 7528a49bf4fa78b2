/* The calls that tell of the server and its regions. */
#include "base/proto/admin.pb-c.h"
#include "base/proto/master.pb-c.h"
#include "control/master/services.h"
#include "control/service.h"
#include "regionstore/name_messages.h"

/* The release of HBase that Dorsal stands in for. */
#define HBASE_VERSION "2.6.4-dorsal"

HANDLER(is_master_running)
{
    Pb__IsMasterRunningResponse *response =
        protobuf_new(&pb__is_master_running_response__descriptor, arena);
    response->is_master_running = true;
    return &response->base;
}

static const struct region **open_regions(const struct master *master, size_t *count,
                                          struct arena *arena)
{
    const struct region **regions =
        ARENA_NEW(arena, const struct region *, counter_read(&master->open_regions));
    *count = 0;
    for (size_t i = 0; i < master->tables.count; i++) {
        const struct table *table = master->tables.tables[i];
        for (size_t j = 0; table->is_enabled && j < table->region_count; j++)
            regions[(*count)++] = table->regions[j];
    }
    return regions;
}

static Pb__RegionLoad *region_load(const struct region *region, struct arena *arena)
{
    Pb__RegionLoad *load = protobuf_new(&pb__region_load__descriptor, arena);
    load->region_specifier = protobuf_new(&pb__region_specifier__descriptor, arena);
    load->region_specifier->type = PB__REGION_SPECIFIER__REGION_SPECIFIER_TYPE__REGION_NAME;
    load->region_specifier->value = binary_of_span(arena_copy(arena, region->info.name));
    load->has_stores = true;
    load->stores = region->schema->family_count;
    return load;
}

/* The memory budget stands in for Java's heap. */
static Pb__LiveServerInfo *live_server(const struct master *master, struct arena *arena)
{
    Pb__ServerLoad *load = protobuf_new(&pb__server_load__descriptor, arena);
    load->has_used_heap_mb = load->has_max_heap_mb = true;
    load->used_heap_mb = (uint32_t)(memory_budget_used(&master->budget) / MIB);
    load->max_heap_mb = (uint32_t)(master->budget.limit_bytes / MIB);
    const struct region **regions = open_regions(master, &load->n_region_loads, arena);
    load->region_loads = ARENA_NEW(arena, Pb__RegionLoad *, load->n_region_loads);
    for (size_t i = 0; i < load->n_region_loads; i++)
        load->region_loads[i] = region_load(regions[i], arena);

    Pb__LiveServerInfo *server = protobuf_new(&pb__live_server_info__descriptor, arena);
    server->server = identity_message(master->options.identity, arena);
    server->server_load = load;
    return server;
}

static Pb__TableRegionStatesCount *count_regions(const struct table *table, struct arena *arena)
{
    Pb__RegionStatesCount *count = protobuf_new(&pb__region_states_count__descriptor, arena);
    count->total_regions = (uint32_t)table->region_count;
    count->open_regions = table->is_enabled ? count->total_regions : 0;
    count->closed_regions = count->total_regions - count->open_regions;
    Pb__TableRegionStatesCount *entry =
        protobuf_new(&pb__table_region_states_count__descriptor, arena);
    entry->table_name = table_name_message(table->name, arena);
    entry->region_states_count = count;
    return entry;
}

/* A client may ask for only some parts. It is given them all. */
HANDLER(get_cluster_status)
{
    const struct master *master = context;
    Pb__ClusterStatus *status = protobuf_new(&pb__cluster_status__descriptor, arena);
    status->hbase_version = protobuf_new(&pb__hbase_version_file_content__descriptor, arena);
    status->hbase_version->version = HBASE_VERSION;
    status->cluster_id = protobuf_new(&pb__cluster_id__descriptor, arena);
    status->cluster_id->cluster_id = (char *)master->options.identity->cluster_id;
    status->master = identity_message(master->options.identity, arena);
    status->has_balancer_on = true;
    status->n_servers_name = status->n_live_servers = 1;
    status->servers_name = list_of_one(status->master, arena);
    status->live_servers = list_of_one(live_server(master, arena), arena);
    status->n_table_region_states_count = master->tables.count;
    status->table_region_states_count =
        ARENA_NEW(arena, Pb__TableRegionStatesCount *, master->tables.count);
    for (size_t i = 0; i < master->tables.count; i++)
        status->table_region_states_count[i] = count_regions(master->tables.tables[i], arena);

    Pb__GetClusterStatusResponse *response =
        protobuf_new(&pb__get_cluster_status_response__descriptor, arena);
    response->cluster_status = status;
    return &response->base;
}

HANDLER(get_online_region)
{
    Pb__GetOnlineRegionResponse *response =
        protobuf_new(&pb__get_online_region_response__descriptor, arena);
    const struct region **regions = open_regions(context, &response->n_region_info, arena);
    response->region_info = ARENA_NEW(arena, Pb__RegionInfo *, response->n_region_info);
    for (size_t i = 0; i < response->n_region_info; i++)
        response->region_info[i] = region_info_message(&regions[i]->info, arena);
    return &response->base;
}

struct rpc_service status_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "IsMasterRunning", &pb__is_master_running_request__descriptor, is_master_running },
        { "GetClusterStatus", &pb__get_cluster_status_request__descriptor, get_cluster_status },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 master };
}

struct rpc_service admin_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "GetOnlineRegion", &pb__get_online_region_request__descriptor, get_online_region },
    };
    return (struct rpc_service){ "AdminService", methods, COUNT_OF(methods), executor, master };
}
