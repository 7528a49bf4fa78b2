/* The calls that set quotas and switch them. Where quotas are not enabled, all is off. */
#include "control/master/services.h"
#include "control/master/switches.h"
#include "control/quota/quota_keeper.h"

HANDLER(set_quota)
{
    struct quota_keeper *keeper = context;
    if (keeper->quotas == NULL) {
        error_format(error, ERROR_DO_NOT_RETRY,
                     "java.lang.UnsupportedOperationException: quota support disabled");
        return NULL;
    }
    return quota_keeper_set(keeper, (const void *)message, error)
               ? protobuf_new(&pb__set_quota_response__descriptor, arena)
               : NULL;
}

static bool are_throttles_on(const struct quota_keeper *keeper)
{
    return keeper->quotas != NULL && switch_is_on(keeper->master, SWITCH_RPC_THROTTLE);
}

HANDLER(is_rpc_throttle_enabled)
{
    Pb__IsRpcThrottleEnabledResponse *response =
        protobuf_new(&pb__is_rpc_throttle_enabled_response__descriptor, arena);
    response->rpc_throttle_enabled = are_throttles_on(context);
    return &response->base;
}

HANDLER(switch_rpc_throttle)
{
    struct quota_keeper *keeper = context;
    const Pb__SwitchRpcThrottleRequest *request = (const void *)message;
    Pb__SwitchRpcThrottleResponse *response =
        protobuf_new(&pb__switch_rpc_throttle_response__descriptor, arena);
    response->previous_rpc_throttle_enabled = are_throttles_on(keeper);
    return keeper->quotas == NULL ||
                   quota_keeper_switch_throttles(keeper, request->rpc_throttle_enabled, error)
               ? &response->base
               : NULL;
}

HANDLER(switch_exceed_throttle_quota)
{
    struct quota_keeper *keeper = context;
    const Pb__SwitchExceedThrottleQuotaRequest *request = (const void *)message;
    bool was_on = false;
    if (keeper->quotas != NULL &&
        !quota_keeper_switch_exceed_mode(keeper, request->exceed_throttle_quota_enabled, &was_on,
                                         error))
        return NULL;
    Pb__SwitchExceedThrottleQuotaResponse *response =
        protobuf_new(&pb__switch_exceed_throttle_quota_response__descriptor, arena);
    response->previous_exceed_throttle_quota_enabled = was_on;
    return &response->base;
}

struct rpc_service quota_service(struct quota_keeper *keeper, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "SetQuota", &pb__set_quota_request__descriptor, set_quota },
        { "IsRpcThrottleEnabled", &pb__is_rpc_throttle_enabled_request__descriptor,
          is_rpc_throttle_enabled },
        { "SwitchRpcThrottle", &pb__switch_rpc_throttle_request__descriptor, switch_rpc_throttle },
        { "SwitchExceedThrottleQuota", &pb__switch_exceed_throttle_quota_request__descriptor,
          switch_exceed_throttle_quota },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 keeper };
}
