/* The calls that tell of the server and its regions, and wait for nothing. */
#include "base/proto/admin.pb-c.h"
#include "base/proto/master.pb-c.h"
#include "control/master/region_size.h"
#include "control/master/services.h"
#include "control/master/table_name.h"
#include "control/service.h"
#include "regionstore/name_messages.h"

/* The release of HBase that Dorsal stands in for. */
#define HBASE_VERSION "2.6.4-dorsal"

/* Dorsal's ids are times. A stock master's, which a client may still poll, count from 1. */
#define PROCEDURE_ID_MIN UINT64_C(1000000000)

HANDLER(get_procedure_result)
{
    const struct master *master = context;
    const uint64_t id = ((const Pb__GetProcedureResultRequest *)message)->proc_id;
    Pb__GetProcedureResultResponse *response =
        protobuf_new(&pb__get_procedure_result_response__descriptor, arena);
    response->state = id >= PROCEDURE_ID_MIN && id <= (uint64_t)master->catalog.last_edit_ms
                          ? PB__GET_PROCEDURE_RESULT_RESPONSE__STATE__FINISHED
                          : PB__GET_PROCEDURE_RESULT_RESPONSE__STATE__NOT_FOUND;
    return &response->base;
}

HANDLER(is_master_running)
{
    Pb__IsMasterRunningResponse *response =
        protobuf_new(&pb__is_master_running_response__descriptor, arena);
    response->is_master_running = true;
    return &response->base;
}

static struct region **open_regions(const struct master *master, size_t *count, struct arena *arena)
{
    struct region **regions =
        ARENA_NEW(arena, struct region *, counter_read(&master->open_regions));
    *count = 0;
    for (size_t i = 0; i < master->tables.count; i++) {
        const struct table *table = master->tables.tables[i];
        for (size_t j = 0; table->is_enabled && j < table->region_count; j++)
            regions[(*count)++] = table->regions[j];
    }
    return regions;
}

static Pb__RegionLoad *region_load(struct store *store, struct region *region, struct arena *arena)
{
    Pb__RegionLoad *load = protobuf_new(&pb__region_load__descriptor, arena);
    load->region_specifier = protobuf_new(&pb__region_specifier__descriptor, arena);
    load->region_specifier->type = PB__REGION_SPECIFIER__REGION_SPECIFIER_TYPE__REGION_NAME;
    load->region_specifier->value = binary_of_span(arena_copy(arena, region->info.name));
    load->has_stores = load->has_storefiles = load->has_storefile_size_mb = true;
    load->stores = region->schema->family_count;
    const struct region_size size = region_size_of(store, region);
    load->storefiles = (uint32_t)size.file_count;
    load->storefile_size_mb = (uint32_t)(size.bytes / MIB);
    return load;
}

static void add_memory_in_use(void *bytes, const char *counter, uint64_t value)
{
    if (strcmp(counter, "memstore_bytes") == 0 || strcmp(counter, "cache_bytes") == 0)
        *(uint64_t *)bytes += value;
}

/* The memory budget stands in for Java's heap. */
static Pb__LiveServerInfo *live_server(const struct master *master, struct arena *arena)
{
    Pb__ServerLoad *load = protobuf_new(&pb__server_load__descriptor, arena);
    load->has_used_heap_mb = load->has_max_heap_mb = true;
    uint64_t used_bytes = 0;
    store_report(master->store, add_memory_in_use, &used_bytes);
    load->used_heap_mb = (uint32_t)(used_bytes / MIB);
    load->max_heap_mb =
        (uint32_t)((uint64_t)master->options.tuning.store.memory_budget_bytes / MIB);
    struct region **regions = open_regions(master, &load->n_region_loads, arena);
    load->region_loads = ARENA_NEW(arena, Pb__RegionLoad *, load->n_region_loads);
    for (size_t i = 0; i < load->n_region_loads; i++)
        load->region_loads[i] = region_load(master->store, regions[i], arena);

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
TABLES_HANDLER(get_cluster_status)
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

TABLES_HANDLER(get_online_region)
{
    Pb__GetOnlineRegionResponse *response =
        protobuf_new(&pb__get_online_region_response__descriptor, arena);
    struct region **regions = open_regions(context, &response->n_region_info, arena);
    response->region_info = ARENA_NEW(arena, Pb__RegionInfo *, response->n_region_info);
    for (size_t i = 0; i < response->n_region_info; i++)
        response->region_info[i] = region_info_message(&regions[i]->info, arena);
    return &response->base;
}

TABLES_HANDLER(get_region_load)
{
    const struct master *master = context;
    const Pb__TableName *only = ((const Pb__GetRegionLoadRequest *)message)->table_name;
    struct span table = { 0 };
    if (only != NULL && !table_name_read(only, arena, &table, error))
        return NULL;
    size_t count;
    struct region **regions = open_regions(master, &count, arena);
    Pb__GetRegionLoadResponse *response =
        protobuf_new(&pb__get_region_load_response__descriptor, arena);
    response->region_loads = ARENA_NEW(arena, Pb__RegionLoad *, count);
    for (size_t i = 0; i < count; i++)
        if (only == NULL || span_equal(regions[i]->info.table, table))
            response->region_loads[response->n_region_loads++] =
                region_load(master->store, regions[i], arena);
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
    struct master *master = context;
    const Pb__GetRegionInfoRequest *request = (const void *)message;
    struct region *region =
        master_retain_region(master, encoded_name_of_specifier(request->region), error);
    if (region == NULL)
        return NULL;
    Pb__GetRegionInfoResponse *response =
        protobuf_new(&pb__get_region_info_response__descriptor, arena);
    response->region_info = region_info_message(&region->info, arena);
    response->has_compaction_state = true;
    response->compaction_state = states[store_compaction_state(master->store, region)];
    region_release(region);
    return &response->base;
}

/* As in HBase, the reply comes once the compaction is queued. */
HANDLER(compact_region)
{
    struct master *master = context;
    const Pb__CompactRegionRequest *request = (const void *)message;
    struct region *region =
        master_retain_region(master, encoded_name_of_specifier(request->region), error);
    if (region == NULL)
        return NULL;
    const int family = request->has_family
                           ? region_find_family(region, span_of_binary(request->family), error)
                           : EVERY_FAMILY;
    const bool is_valid = !request->has_family || family >= 0;
    if (is_valid)
        store_request_compaction(master->store, region, family, request->major);
    region_release(region);
    return is_valid ? protobuf_new(&pb__compact_region_response__descriptor, arena) : NULL;
}

struct rpc_service status_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "IsMasterRunning", &pb__is_master_running_request__descriptor, is_master_running },
        { "GetClusterStatus", &pb__get_cluster_status_request__descriptor, get_cluster_status },
        { "getProcedureResult", &pb__get_procedure_result_request__descriptor,
          get_procedure_result },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 master };
}

struct rpc_service admin_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "GetOnlineRegion", &pb__get_online_region_request__descriptor, get_online_region },
        { "GetRegionLoad", &pb__get_region_load_request__descriptor, get_region_load },
        { "GetRegionInfo", &pb__get_region_info_request__descriptor, get_region_info },
        { "CompactRegion", &pb__compact_region_request__descriptor, compact_region },
    };
    return (struct rpc_service){ ADMIN_SERVICE_NAME, methods, COUNT_OF(methods), executor, master };
}
