/* The calls of AdminService that make sense only where HBase's master assigns the regions. */
#include "base/printable.h"
#include "base/proto/admin.pb-c.h"
#include "control/host/assignment.h"
#include "control/host/services.h"
#include "regionstore/name_messages.h"

/* A hint before a move. The open that follows reads all that it needs. */
HANDLER(warmup_region)
{
    return protobuf_new(&pb__warmup_region_response__descriptor, arena);
}

/* The master sends this for a region that it believes to be elsewhere, and wants no report. */
HANDLER(close_region)
{
    struct host *host = ((const struct member_admin *)context)->host;
    const Pb__CloseRegionRequest *request = (const void *)message;
    if (request->has_serverstartcode &&
        request->serverstartcode != (uint64_t)host->options.identity->start_code) {
        error_format(error, ERROR_DO_NOT_RETRY,
                     "This RPC was intended for a different server with another startCode, this "
                     "server is: %s",
                     host->server_name);
        return NULL;
    }
    const struct span name = encoded_name_of_specifier(request->region);
    struct region *region = host_retain_region(host, name, error);
    if (region == NULL)
        return NULL;
    region_release(region);
    Pb__CloseRegionResponse *response = protobuf_new(&pb__close_region_response__descriptor, arena);
    response->closed = true;
    return host_close_region(host, name, request->destination_server, error) ? &response->base
                                                                             : NULL;
}

HANDLER(stop_server)
{
    const struct member_admin *admin = context;
    const Pb__StopServerRequest *request = (const void *)message;
    admin->stop(admin->context, printable(span_of_text(request->reason)).text);
    return protobuf_new(&pb__stop_server_response__descriptor, arena);
}

struct rpc_service member_admin_service(struct member_admin *admin, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "WarmupRegion", &pb__warmup_region_request__descriptor, warmup_region },
        { "CloseRegion", &pb__close_region_request__descriptor, close_region },
        { "StopServer", &pb__stop_server_request__descriptor, stop_server },
    };
    return (struct rpc_service){ ADMIN_SERVICE_NAME, methods, COUNT_OF(methods), executor, admin };
}
