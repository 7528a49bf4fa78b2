#include "tools/dorsal-bench/throttle.h"

#include "base/proto/quota.pb-c.h"
#include "base/proto/registry.pb-c.h"
#include "tools/dorsal-bench/table_plan.h"

static void acknowledged(struct client_errand *errand, const void *response, struct span cells)
{
    (void)response;
    (void)cells;
    errand->done(errand, NULL);
}

static void ask_master(struct client_errand *errand, const void *response, struct span cells)
{
    (void)cells;
    static const struct client_method method = { "MasterService", "SetQuota",
                                                 &pb__set_quota_response__descriptor };
    const struct options *options = CONTAINER_OF(errand, struct throttle_errand, errand)->options;
    const Pb__ServerName *master = ((const Pb__GetActiveMasterResponse *)response)->server_name;
    if (master == NULL) {
        client_errand_fail(errand, "%s knows no active master", errand->cluster->registry);
        return;
    }
    Pb__TimedQuota quota = PB__TIMED_QUOTA__INIT;
    quota.time_unit = PB__TIME_UNIT__SECONDS;
    quota.has_soft_limit = true;
    quota.soft_limit = options->limit;
    Pb__ThrottleRequest throttle = PB__THROTTLE_REQUEST__INIT;
    throttle.has_type = true;
    throttle.type = PB__THROTTLE_TYPE__REQUEST_NUMBER;
    throttle.timed_quota = &quota;

    Pb__SetQuotaRequest request = PB__SET_QUOTA_REQUEST__INIT;
    request.throttle = &throttle;
    if (options->command == COMMAND_LIMIT_USER)
        request.user_name = (char *)options->user;
    else if (options->command == COMMAND_LIMIT_TABLE)
        request.table_name = table_plan_name(options->table, &errand->arena);
    else
        request.region_server = "all";
    client_errand_ask(errand, client_errand_address(errand, master), &method, &request.base,
                      acknowledged);
}

void throttle_errand_start(struct throttle_errand *throttle, const struct client_cluster *cluster,
                           const struct options *options, client_errand_done *done)
{
    static const struct client_method method = { CLIENT_REGISTRY_SERVICE, "GetActiveMaster",
                                                 &pb__get_active_master_response__descriptor };
    *throttle = (struct throttle_errand){ { .cluster = cluster, .done = done }, options };
    const Pb__GetActiveMasterRequest request = PB__GET_ACTIVE_MASTER_REQUEST__INIT;
    client_errand_ask(&throttle->errand, cluster->registry, &method, &request.base, ask_master);
}
