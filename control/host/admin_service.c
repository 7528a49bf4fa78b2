/* The RegionServer's AdminService, as far as it waits for little or nothing. */
#include "base/printable.h"
#include "base/proto/admin.pb-c.h"
#include "control/host/loads.h"
#include "control/host/region_size.h"
#include "control/host/services.h"
#include "control/host/table_name.h"
#include "regionstore/store_controls.h"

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
                load_of_region(host, regions[i], arena);
    host_unlock(host);
    return &response->base;
}

/* As in HBase, a region whose files give no row is flushed first. */
static bool add_split_row(struct host *host, struct region *region,
                          Pb__GetRegionInfoResponse *response, struct arena *arena,
                          struct error *error)
{
    if (table_name_is_masters_own(region->info.table) ||
        split_policy_of(&host->options.tuning, region->schema) == SPLIT_POLICY_DISABLED)
        return true;
    struct span row;
    if (!region_middle_row(host->store, region, arena, &row, error) ||
        (row.len == 0 && !(store_flush(host->store, region, error) &&
                           region_middle_row(host->store, region, arena, &row, error))))
        return false;
    response->has_best_split_row = row.len > 0;
    response->best_split_row = binary_of_span(row);
    return true;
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
    response->has_splittable = response->has_mergeable = true;
    response->splittable = response->mergeable =
        !region_size_of(host->store, region).has_borrowed_files;
    const bool is_answered = !request->best_split_row || !response->splittable ||
                             add_split_row(host, region, response, arena, error);
    region_release(region);
    return is_answered ? &response->base : NULL;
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

HANDLER(compaction_switch)
{
    const struct host *host = context;
    Pb__CompactionSwitchResponse *response =
        protobuf_new(&pb__compaction_switch_response__descriptor, arena);
    response->prev_state = store_switch_compactions(
        host->store, ((const Pb__CompactionSwitchRequest *)message)->enabled);
    return &response->base;
}

/* There is one queue, and either of HBase's names stands for it. */
HANDLER(clear_compaction_queues)
{
    const struct host *host = context;
    const Pb__ClearCompactionQueuesRequest *request = (const void *)message;
    for (size_t i = 0; i < request->n_queue_name; i++) {
        const char *name = request->queue_name[i];
        if (strcmp(name, "long") != 0 && strcmp(name, "short") != 0) {
            error_format(error, ERROR_DO_NOT_RETRY, "Unknown queue name %s",
                         printable(span_of_text(name)).text);
            return NULL;
        }
    }
    if (request->n_queue_name > 0)
        store_clear_compaction_queue(host->store);
    return protobuf_new(&pb__clear_compaction_queues_response__descriptor, arena);
}

static bool list_store_files(const struct host *host, struct region *region,
                             const Pb__GetStoreFileRequest *request,
                             Pb__GetStoreFileResponse *response, struct arena *arena,
                             struct error *error)
{
    bool is_named[FAMILIES_MAX] = { false };
    for (size_t i = 0; i < request->n_family; i++) {
        const int family = region_find_family(region, span_of_binary(request->family[i]), error);
        if (family < 0)
            return false;
        is_named[family] = true;
    }
    const struct region_directory directory = host_directory_of(host, region);
    struct store_files files = store_list_files(host->store, region);
    response->store_file = ARENA_NEW(arena, char *, files.count);
    for (size_t i = 0; i < files.count; i++) {
        const struct store_file *file = files.files[i];
        if (request->n_family == 0 || is_named[file->family])
            response->store_file[response->n_store_file++] =
                arena_format(arena, "file:%s/%s",
                             region_family_path(&directory, file->family, arena), file->name);
    }
    store_files_release(&files);
    return true;
}

HANDLER(get_store_file)
{
    const Pb__GetStoreFileRequest *request = (const void *)message;
    struct region *region =
        host_retain_region(context, encoded_name_of_specifier(request->region), error);
    if (region == NULL)
        return NULL;
    Pb__GetStoreFileResponse *response =
        protobuf_new(&pb__get_store_file_response__descriptor, arena);
    const bool is_listed = list_store_files(context, region, request, response, arena, error);
    region_release(region);
    return is_listed ? &response->base : NULL;
}

struct rpc_service admin_service(struct host *host, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "GetServerInfo", &pb__get_server_info_request__descriptor, get_server_info },
        { "GetOnlineRegion", &pb__get_online_region_request__descriptor, get_online_region },
        { "GetRegionLoad", &pb__get_region_load_request__descriptor, get_region_load },
        { "GetRegionInfo", &pb__get_region_info_request__descriptor, get_region_info },
        { "CompactRegion", &pb__compact_region_request__descriptor, compact_region },
        { "CompactionSwitch", &pb__compaction_switch_request__descriptor, compaction_switch },
        { "ClearCompactionQueues", &pb__clear_compaction_queues_request__descriptor,
          clear_compaction_queues },
        { "GetStoreFile", &pb__get_store_file_request__descriptor, get_store_file },
    };
    return (struct rpc_service){ ADMIN_SERVICE_NAME, methods, COUNT_OF(methods), executor, host };
}
