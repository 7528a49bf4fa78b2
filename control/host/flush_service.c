#include "control/host/flush_service.h"

#include "base/clock.h"
#include "base/proto/admin.pb-c.h"
#include "control/host/services.h"
#include "regionstore/name_messages.h"

bool host_flush_families(struct host *host, struct region *region, struct families families,
                         struct error *error)
{
    for (size_t i = 0; i < families.count; i++)
        if (region_find_family(region, span_of_binary(families.names[i]), error) < 0)
            return false;
    return store_flush(host->store, region, error);
}

HANDLER(flush_region)
{
    struct host *host = context;
    const Pb__FlushRegionRequest *request = (const void *)message;
    struct region *region =
        host_retain_region(host, encoded_name_of_specifier(request->region), error);
    if (region == NULL)
        return NULL;
    const struct families families = { &request->family, request->has_family ? 1 : 0 };
    const bool is_flushed = host_flush_families(host, region, families, error);
    region_release(region);
    if (!is_flushed)
        return NULL;
    Pb__FlushRegionResponse *response = protobuf_new(&pb__flush_region_response__descriptor, arena);
    response->last_flush_time = (uint64_t)clock_wall_ms();
    response->has_flushed = response->flushed = true;
    return &response->base;
}

struct rpc_service region_flush_service(struct host *host, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "FlushRegion", &pb__flush_region_request__descriptor, flush_region },
    };
    return (struct rpc_service){ ADMIN_SERVICE_NAME, methods, COUNT_OF(methods), executor, host };
}
