#include "control/member/orders.h"

#include <inttypes.h>

#include "control/host/services.h"
#include "control/member/region_orders.h"
#include "control/member/remote_procedures.h"

static bool check_start_code(const struct member *member, bool is_given, uint64_t start_code,
                             struct error *error)
{
    return !is_given || start_code == (uint64_t)member->node->identity.start_code ||
           error_set(error, ERROR_DO_NOT_RETRY,
                     "This RPC was intended for a different server with startCode: %" PRIu64
                     ", this server is: %s",
                     start_code, member->node->host->server_name);
}

/*
 * A deposed master may not know it yet. Masters' clocks may differ, so times are compared only
 * while ZooKeeper names the same one.
 */
static bool check_active_time(struct member *member, int64_t active_time, struct error *error)
{
    const unsigned master_changes = member->view.master_changes;
    if (member->ordering_master_changes != master_changes) {
        member->ordering_master_changes = master_changes;
        member->newest_active_time = 0;
    }
    if (active_time > 0 && active_time < member->newest_active_time)
        return error_set(error, ERROR_IO,
                         "the order is from a master that became active at %" PRId64
                         ", and another has since, at %" PRId64,
                         active_time, member->newest_active_time);
    member->newest_active_time = MAX(member->newest_active_time, active_time);
    return true;
}

static bool check_orders(struct member *member, const Pb__ExecuteProceduresRequest *request,
                         struct error *error)
{
    for (size_t i = 0; i < request->n_open_region; i++) {
        const Pb__OpenRegionRequest *open = request->open_region[i];
        if (!check_start_code(member, open->has_serverstartcode, open->serverstartcode, error) ||
            !check_active_time(member, open->initiating_master_active_time, error))
            return false;
    }
    for (size_t i = 0; i < request->n_close_region; i++) {
        const Pb__CloseRegionRequest *close = request->close_region[i];
        if (!check_start_code(member, close->has_serverstartcode, close->serverstartcode, error) ||
            !check_active_time(member, close->initiating_master_active_time, error))
            return false;
    }
    for (size_t i = 0; i < request->n_proc; i++)
        if (!check_active_time(member, request->proc[i]->initiating_master_active_time, error))
            return false;
    return true;
}

HANDLER(execute_procedures)
{
    struct member *member = context;
    const Pb__ExecuteProceduresRequest *request = (const void *)message;
    if (!check_orders(member, request, error))
        return NULL;
    for (size_t i = 0; i < request->n_open_region; i++)
        region_orders_open(member, request->open_region[i]);
    for (size_t i = 0; i < request->n_close_region; i++)
        region_orders_close(member, request->close_region[i]);
    for (size_t i = 0; i < request->n_proc; i++)
        remote_procedure_submit(member, request->proc[i]);
    return protobuf_new(&pb__execute_procedures_response__descriptor, arena);
}

struct rpc_service order_service(struct member *member, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "ExecuteProcedures", &pb__execute_procedures_request__descriptor, execute_procedures },
    };
    return (struct rpc_service){ ADMIN_SERVICE_NAME, methods, COUNT_OF(methods), executor, member };
}
