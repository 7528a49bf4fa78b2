/* The calls that tell of the cluster, and wait for nothing. */
#include "base/proto/master.pb-c.h"
#include "base/proto/operation.pb-c.h"
#include "control/host/loads.h"
#include "control/host/region_size.h"
#include "control/host/table_name.h"
#include "control/master/services.h"
#include "control/master/switches.h"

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

static Pb__LiveServerInfo *live_server(const struct master *master, struct arena *arena)
{
    Pb__LiveServerInfo *server = protobuf_new(&pb__live_server_info__descriptor, arena);
    server->server = identity_message(master->host->options.identity, arena);
    server->server_load = load_of_server(master->host, arena);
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
    status->cluster_id->cluster_id = (char *)master->host->options.identity->cluster_id;
    status->master = identity_message(master->host->options.identity, arena);
    status->has_balancer_on = true;
    status->balancer_on = switch_is_on(master, SWITCH_BALANCER);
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

static const ProtobufCMessage *compaction_time(int64_t time_ms, struct arena *arena)
{
    Pb__MajorCompactionTimestampResponse *response =
        protobuf_new(&pb__major_compaction_timestamp_response__descriptor, arena);
    response->compaction_timestamp = time_ms;
    return &response->base;
}

/* As in HBase, it is the earliest of the regions' times, and 0 for what does not serve. */
TABLES_HANDLER(table_compaction_time)
{
    const struct master *master = context;
    struct span name;
    if (!table_name_read(((const Pb__MajorCompactionTimestampRequest *)message)->table_name, arena,
                         &name, error))
        return NULL;
    const struct table *table = table_set_find(&master->tables, name);
    if (table == NULL || !table->is_enabled)
        return compaction_time(0, arena);
    int64_t earliest_ms = INT64_MAX;
    for (size_t i = 0; i < table->region_count; i++) {
        const struct region_size size = region_size_of(master->host->store, table->regions[i]);
        earliest_ms = MIN(earliest_ms, size.major_compaction_ms);
    }
    return compaction_time(earliest_ms, arena);
}

TABLES_HANDLER(region_compaction_time)
{
    const struct master *master = context;
    const Pb__MajorCompactionTimestampForRegionRequest *request = (const void *)message;
    struct region *region =
        region_map_find(master->host->regions, encoded_name_of_specifier(request->region));
    return compaction_time(region == NULL || !region->is_serving
                               ? 0
                               : region_size_of(master->host->store, region).major_compaction_ms,
                           arena);
}

HANDLER(get_security_capabilities)
{
    static Pb__SecurityCapabilitiesResponse__Capability simple =
        PB__SECURITY_CAPABILITIES_RESPONSE__CAPABILITY__SIMPLE_AUTHENTICATION;
    Pb__SecurityCapabilitiesResponse *response =
        protobuf_new(&pb__security_capabilities_response__descriptor, arena);
    response->n_capabilities = 1;
    response->capabilities = &simple;
    return &response->base;
}

/* No server is dead, so none of them is cleared. */
HANDLER(clear_dead_servers)
{
    const Pb__ClearDeadServersRequest *request = (const void *)message;
    Pb__ClearDeadServersResponse *response =
        protobuf_new(&pb__clear_dead_servers_response__descriptor, arena);
    response->n_server_name = request->n_server_name;
    response->server_name = request->server_name;
    return &response->base;
}

/* A change gets its id when it is over, so no procedure is ever running, or holding a lock. */
DEFAULT_ANSWER_HANDLER(get_procedures)
DEFAULT_ANSWER_HANDLER(get_locks)
DEFAULT_ANSWER_HANDLER(abort_procedure)

/* The one server is always in service. */
DEFAULT_ANSWER_HANDLER(is_in_maintenance_mode)
DEFAULT_ANSWER_HANDLER(list_decommissioned_region_servers)

struct rpc_service status_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "IsMasterRunning", &pb__is_master_running_request__descriptor, is_master_running },
        { "IsMasterInMaintenanceMode", &pb__is_in_maintenance_mode_request__descriptor,
          is_in_maintenance_mode },
        { "GetClusterStatus", &pb__get_cluster_status_request__descriptor, get_cluster_status },
        { "getProcedureResult", &pb__get_procedure_result_request__descriptor,
          get_procedure_result },
        { "GetProcedures", &pb__get_procedures_request__descriptor, get_procedures },
        { "ListProcedures", &pb__get_procedures_request__descriptor, get_procedures },
        { "GetLocks", &pb__get_locks_request__descriptor, get_locks },
        { "AbortProcedure", &pb__abort_procedure_request__descriptor, abort_procedure },
        { "ListDecommissionedRegionServers",
          &pb__list_decommissioned_region_servers_request__descriptor,
          list_decommissioned_region_servers },
        { "ClearDeadServers", &pb__clear_dead_servers_request__descriptor, clear_dead_servers },
        { "getSecurityCapabilities", &pb__security_capabilities_request__descriptor,
          get_security_capabilities },
        { "getLastMajorCompactionTimestamp", &pb__major_compaction_timestamp_request__descriptor,
          table_compaction_time },
        { "getLastMajorCompactionTimestampForRegion",
          &pb__major_compaction_timestamp_for_region_request__descriptor, region_compaction_time },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 master };
}
