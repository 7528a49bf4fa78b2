/* The calls with which an operator steers the master's chores, and places regions. */
#include "base/printable.h"
#include "base/proto/operation.pb-c.h"
#include "control/master/janitor.h"
#include "control/master/services.h"
#include "control/master/switches.h"

/* The balancer. One server is always in balance, so it finds no move to make. */

HANDLER(is_balancer_enabled)
{
    Pb__IsBalancerEnabledResponse *response =
        protobuf_new(&pb__is_balancer_enabled_response__descriptor, arena);
    response->enabled = switch_is_on(context, SWITCH_BALANCER);
    return &response->base;
}

HANDLER(set_balancer_running)
{
    const Pb__SetBalancerRunningRequest *request = (const void *)message;
    Pb__SetBalancerRunningResponse *response =
        protobuf_new(&pb__set_balancer_running_response__descriptor, arena);
    response->has_prev_balance_value = true;
    response->prev_balance_value = switch_is_on(context, SWITCH_BALANCER);
    return switch_set(context, SWITCH_BALANCER, request->on, error) ? &response->base : NULL;
}

HANDLER(balance)
{
    Pb__BalanceResponse *response = protobuf_new(&pb__balance_response__descriptor, arena);
    response->balancer_ran =
        ((const Pb__BalanceRequest *)message)->dry_run || switch_is_on(context, SWITCH_BALANCER);
    return &response->base;
}

TABLES_HANDLER(move_region)
{
    const struct master *master = context;
    const Pb__MoveRegionRequest *request = (const void *)message;
    const struct span name = span_of_binary(request->region->value);
    const Pb__ServerName *target = request->dest_server_name;
    const struct identity *own = master->host->options.identity;
    if (region_map_find(master->host->regions, name) == NULL)
        error_format(error, ERROR_UNKNOWN_REGION, "%s", printable(name).text);
    else if (target != NULL &&
             (strcmp(target->host_name, own->host) != 0 || target->port != own->port))
        error_format(error, ERROR_DO_NOT_RETRY, "MoveRegion: %s is the only server",
                     master->host->server_name);
    else
        return protobuf_new(&pb__move_region_response__descriptor, arena);
    return NULL;
}

/* Splits and merges. */

static enum master_switch switch_of(Pb__MasterSwitchType type)
{
    return type == PB__MASTER_SWITCH_TYPE__MERGE ? SWITCH_MERGES : SWITCH_SPLITS;
}

HANDLER(is_split_or_merge_enabled)
{
    Pb__IsSplitOrMergeEnabledResponse *response =
        protobuf_new(&pb__is_split_or_merge_enabled_response__descriptor, arena);
    response->enabled = switch_is_on(
        context, switch_of(((const Pb__IsSplitOrMergeEnabledRequest *)message)->switch_type));
    return &response->base;
}

HANDLER(set_split_or_merge_enabled)
{
    const Pb__SetSplitOrMergeEnabledRequest *request = (const void *)message;
    Pb__SetSplitOrMergeEnabledResponse *response =
        protobuf_new(&pb__set_split_or_merge_enabled_response__descriptor, arena);
    response->n_prev_value = request->n_switch_types;
    response->prev_value = ARENA_NEW(arena, protobuf_c_boolean, request->n_switch_types);
    for (size_t i = 0; i < request->n_switch_types; i++) {
        const enum master_switch which = switch_of(request->switch_types[i]);
        response->prev_value[i] = switch_is_on(context, which);
        if (!switch_set(context, which, request->enabled, error))
            return NULL;
    }
    return &response->base;
}

/* The normalizer, which Dorsal lacks, is off and never runs. */

DEFAULT_ANSWER_HANDLER(is_normalizer_enabled)
DEFAULT_ANSWER_HANDLER(normalize)

HANDLER(set_normalizer_running)
{
    if (!((const Pb__SetNormalizerRunningRequest *)message)->on)
        return protobuf_new(&pb__set_normalizer_running_response__descriptor, arena);
    (void)error_not_implemented(error, "The region normalizer");
    return NULL;
}

/* Cleaning up. */

HANDLER(is_snapshot_cleanup_enabled)
{
    Pb__IsSnapshotCleanupEnabledResponse *response =
        protobuf_new(&pb__is_snapshot_cleanup_enabled_response__descriptor, arena);
    response->enabled = switch_is_on(context, SWITCH_SNAPSHOT_CLEANUP);
    return &response->base;
}

HANDLER(set_snapshot_cleanup)
{
    const Pb__SetSnapshotCleanupRequest *request = (const void *)message;
    Pb__SetSnapshotCleanupResponse *response =
        protobuf_new(&pb__set_snapshot_cleanup_response__descriptor, arena);
    response->prev_snapshot_cleanup = switch_is_on(context, SWITCH_SNAPSHOT_CLEANUP);
    return switch_set(context, SWITCH_SNAPSHOT_CLEANUP, request->enabled, error) ? &response->base
                                                                                 : NULL;
}

HANDLER(is_catalog_janitor_enabled)
{
    Pb__IsCatalogJanitorEnabledResponse *response =
        protobuf_new(&pb__is_catalog_janitor_enabled_response__descriptor, arena);
    response->value = switch_is_on(context, SWITCH_JANITOR);
    return &response->base;
}

HANDLER(enable_catalog_janitor)
{
    const Pb__EnableCatalogJanitorRequest *request = (const void *)message;
    Pb__EnableCatalogJanitorResponse *response =
        protobuf_new(&pb__enable_catalog_janitor_response__descriptor, arena);
    response->has_prev_value = true;
    response->prev_value = switch_is_on(context, SWITCH_JANITOR);
    return switch_set(context, SWITCH_JANITOR, request->enable, error) ? &response->base : NULL;
}

HANDLER(run_catalog_scan)
{
    struct master *master = context;
    size_t retired_count = 0;
    bool is_swept = true;
    master_begin_change(master);
    for (size_t i = 0; is_swept && i < master->tables.count; i++) {
        struct table *table = master->tables.tables[i];
        retired_count += table_count_parents(table);
        is_swept = janitor_sweep(master, table, error);
        retired_count -= table_count_parents(table);
    }
    master_end_change(master);
    Pb__RunCatalogScanResponse *response =
        protobuf_new(&pb__run_catalog_scan_response__descriptor, arena);
    response->has_scan_result = true;
    response->scan_result = (int32_t)retired_count;
    return is_swept ? &response->base : NULL;
}

/* It cannot be switched off. */
HANDLER(is_cleaner_chore_enabled)
{
    Pb__IsCleanerChoreEnabledResponse *response =
        protobuf_new(&pb__is_cleaner_chore_enabled_response__descriptor, arena);
    response->value = true;
    return &response->base;
}

HANDLER(run_cleaner_chore)
{
    const struct master *master = context;
    if (!store_clean_archives(master->host->store, error))
        return NULL;
    Pb__RunCleanerChoreResponse *response =
        protobuf_new(&pb__run_cleaner_chore_response__descriptor, arena);
    response->cleaner_chore_ran = true;
    return &response->base;
}

struct rpc_service operation_service(struct master *master, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "IsBalancerEnabled", &pb__is_balancer_enabled_request__descriptor, is_balancer_enabled },
        { "SetBalancerRunning", &pb__set_balancer_running_request__descriptor,
          set_balancer_running },
        { "Balance", &pb__balance_request__descriptor, balance },
        { "MoveRegion", &pb__move_region_request__descriptor, move_region },
        { "IsSplitOrMergeEnabled", &pb__is_split_or_merge_enabled_request__descriptor,
          is_split_or_merge_enabled },
        { "SetSplitOrMergeEnabled", &pb__set_split_or_merge_enabled_request__descriptor,
          set_split_or_merge_enabled },
        { "IsNormalizerEnabled", &pb__is_normalizer_enabled_request__descriptor,
          is_normalizer_enabled },
        { "SetNormalizerRunning", &pb__set_normalizer_running_request__descriptor,
          set_normalizer_running },
        { "Normalize", &pb__normalize_request__descriptor, normalize },
        { "IsSnapshotCleanupEnabled", &pb__is_snapshot_cleanup_enabled_request__descriptor,
          is_snapshot_cleanup_enabled },
        { "SwitchSnapshotCleanup", &pb__set_snapshot_cleanup_request__descriptor,
          set_snapshot_cleanup },
        { "IsCatalogJanitorEnabled", &pb__is_catalog_janitor_enabled_request__descriptor,
          is_catalog_janitor_enabled },
        { "EnableCatalogJanitor", &pb__enable_catalog_janitor_request__descriptor,
          enable_catalog_janitor },
        { "RunCatalogScan", &pb__run_catalog_scan_request__descriptor, run_catalog_scan },
        { "IsCleanerChoreEnabled", &pb__is_cleaner_chore_enabled_request__descriptor,
          is_cleaner_chore_enabled },
        { "RunCleanerChore", &pb__run_cleaner_chore_request__descriptor, run_cleaner_chore },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 master };
}
