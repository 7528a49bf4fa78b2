#include "control/replication/peer_service.h"

#include "base/printable.h"
#include "control/host/name_pattern.h"
#include "control/master/procedure.h"
#include "control/master/switches.h"
#include "control/replication/peer_changes.h"
#include "control/replication/peer_cluster.h"
#include "control/replication/peer_config.h"

static bool check_zookeeper(const struct peer_service_context *context, struct error *error)
{
    return context->replication != NULL ||
           error_set(error, ERROR_DO_NOT_RETRY,
                     "Replication to a peer needs ZooKeeper: start dorsald with --zookeeper");
}

static bool check_changes_allowed(const struct peer_service_context *context, struct error *error)
{
    return check_zookeeper(context, error) &&
           (switch_is_on(context->master, SWITCH_PEER_CHANGES) ||
            error_set(error, ERROR_DO_NOT_RETRY, "Replication peer modification disabled"));
}

static bool find(const struct peer_service_context *context, const char *id, struct arena *arena,
                 struct stored_peer *peer, struct error *error)
{
    if (!check_zookeeper(context, error))
        return false;
    *peer = peer_look_up(context->replication, id, arena);
    return peer->exists ||
           error_set(error, ERROR_PEER_NOT_FOUND, "%s", printable(span_of_text(id)).text);
}

static Pb__ReplicationPeer *config_of(const struct stored_peer *peer, struct arena *arena)
{
    return protobuf_unpack(&pb__replication_peer__descriptor, peer->config, arena);
}

/* A HANDLER whose body, which follows, says what the peer is to be. */
#define CHANGE_HANDLER(name, Type)                                                                \
    static bool name##_plan(const struct peer_service_context *service,                           \
                            const Pb__##Type##Request *request, struct arena *arena,              \
                            struct stored_peer *peer, struct error *error);                       \
    HANDLER(name)                                                                                 \
    {                                                                                             \
        const struct peer_service_context *service = context;                                     \
        const Pb__##Type##Request *request = (const void *)message;                               \
        struct stored_peer peer;                                                                  \
        if (!check_changes_allowed(service, error) ||                                             \
            !name##_plan(service, request, arena, &peer, error) ||                                \
            !peer_change(service->replication, request->peer_id, &peer, error))                   \
            return NULL;                                                                          \
        Pb__##Type##Response *response = protobuf_new(&pb__##name##_response__descriptor, arena); \
        response->has_proc_id = true;                                                             \
        response->proc_id = procedure_remember(service->master, (struct nonce){ 0 });             \
        return &response->base;                                                                   \
    }                                                                                             \
    static bool name##_plan(const struct peer_service_context *service,                           \
                            const Pb__##Type##Request *request, struct arena *arena,              \
                            struct stored_peer *peer, struct error *error)

static bool check_other_cluster(const struct replication *replication,
                                const Pb__ReplicationPeer *config, struct arena *arena,
                                struct error *error)
{
    struct cluster_key key;
    struct peer_cluster cluster;
    struct error cause;
    const atomic_bool gives_up = false;
    if (!peer_config_parse_key(config, arena, &key, error))
        return false;
    if (!peer_cluster_survey(&key, &gives_up, arena, &cluster, &cause))
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "Can't get peerClusterId for clusterKey=%.200s: %.250s",
                         config->clusterkey, cause.message);
    return cluster.id == NULL ||
           strcmp(cluster.id, replication->options.identity->cluster_id) != 0 ||
           error_set(error, ERROR_DO_NOT_RETRY,
                     "Invalid cluster key: %.200s, should not replicate to itself for "
                     "HBaseInterClusterReplicationEndpoint",
                     config->clusterkey);
}

CHANGE_HANDLER(add_replication_peer, AddReplicationPeer)
{
    if (!peer_id_check(request->peer_id, error) || !peer_config_check(request->peer_config, error))
        return false;
    if (peer_look_up(service->replication, request->peer_id, arena).exists)
        return error_set(error, ERROR_DO_NOT_RETRY, "Replication peer %s already exists",
                         request->peer_id);
    *peer = (struct stored_peer){
        .exists = true,
        .is_enabled = request->peer_state->state == PB__REPLICATION_STATE__STATE__ENABLED,
        .config = protobuf_pack(&request->peer_config->base, arena),
    };
    return check_other_cluster(service->replication, request->peer_config, arena, error);
}

CHANGE_HANDLER(remove_replication_peer, RemoveReplicationPeer)
{
    const bool is_found = find(service, request->peer_id, arena, peer, error);
    peer->exists = false;
    return is_found;
}

static bool plan_state(const struct peer_service_context *service, const char *id, bool is_enabled,
                       struct arena *arena, struct stored_peer *peer, struct error *error)
{
    if (!find(service, id, arena, peer, error))
        return false;
    if (peer->is_enabled == is_enabled)
        return error_set(error, ERROR_DO_NOT_RETRY, "Replication peer %s has already been %s", id,
                         is_enabled ? "enabled" : "disabled");
    peer->is_enabled = is_enabled;
    return true;
}

CHANGE_HANDLER(enable_replication_peer, EnableReplicationPeer)
{
    return plan_state(service, request->peer_id, true, arena, peer, error);
}

CHANGE_HANDLER(disable_replication_peer, DisableReplicationPeer)
{
    return plan_state(service, request->peer_id, false, arena, peer, error);
}

CHANGE_HANDLER(update_replication_peer_config, UpdateReplicationPeerConfig)
{
    Pb__ReplicationPeer update = *request->peer_config;
    if (!peer_config_check(&update, error) ||
        !find(service, request->peer_id, arena, peer, error) ||
        !peer_config_merge(request->peer_id, config_of(peer, arena), &update, arena, error))
        return false;
    peer->config = protobuf_pack(&update.base, arena);
    return true;
}

HANDLER(get_config)
{
    const Pb__GetReplicationPeerConfigRequest *request = (const void *)message;
    struct stored_peer peer;
    if (!find(context, request->peer_id, arena, &peer, error))
        return NULL;
    Pb__GetReplicationPeerConfigResponse *response =
        protobuf_new(&pb__get_replication_peer_config_response__descriptor, arena);
    response->peer_id = request->peer_id;
    response->peer_config = config_of(&peer, arena);
    return &response->base;
}

HANDLER(is_enabled)
{
    const Pb__GetReplicationPeerStateRequest *request = (const void *)message;
    struct stored_peer peer;
    if (!find(context, request->peer_id, arena, &peer, error))
        return NULL;
    Pb__GetReplicationPeerStateResponse *response =
        protobuf_new(&pb__get_replication_peer_state_response__descriptor, arena);
    response->is_enabled = peer.is_enabled;
    return &response->base;
}

static Pb__ReplicationPeerDescription *describe(struct replication *replication, const char *id,
                                                struct arena *arena)
{
    const struct stored_peer peer = peer_look_up(replication, id, arena);
    Pb__ReplicationPeerDescription *description =
        protobuf_new(&pb__replication_peer_description__descriptor, arena);
    description->id = (char *)id;
    description->config = config_of(&peer, arena);
    description->state = protobuf_new(&pb__replication_state__descriptor, arena);
    description->state->state = peer.is_enabled ? PB__REPLICATION_STATE__STATE__ENABLED
                                                : PB__REPLICATION_STATE__STATE__DISABLED;
    return description;
}

HANDLER(list)
{
    struct replication *replication = ((struct peer_service_context *)context)->replication;
    const char *expression = ((const Pb__ListReplicationPeersRequest *)message)->regex;
    struct name_pattern *pattern = NULL;
    if (!check_zookeeper(context, error) ||
        (expression != NULL && (pattern = name_pattern_compile(expression, error)) == NULL))
        return NULL;
    const struct replication_report report = replication_report(replication, arena);
    Pb__ListReplicationPeersResponse *response =
        protobuf_new(&pb__list_replication_peers_response__descriptor, arena);
    response->peer_desc = ARENA_NEW(arena, Pb__ReplicationPeerDescription *, report.count);
    bool is_well = true;
    for (size_t i = 0; is_well && i < report.count; i++) {
        const char *id = report.peers[i].id;
        bool matches = true;
        is_well = pattern == NULL || name_pattern_test(pattern, span_of_text(id), &matches, error);
        if (matches)
            response->peer_desc[response->n_peer_desc++] = describe(replication, id, arena);
    }
    if (pattern != NULL)
        name_pattern_free(pattern);
    return is_well ? &response->base : NULL;
}

/* A change is over before the next call on this thread begins. */
DEFAULT_ANSWER_HANDLER(get_replication_peer_modification_procedures)

struct rpc_service peer_service(struct peer_service_context *context, struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "AddReplicationPeer", &pb__add_replication_peer_request__descriptor,
          add_replication_peer },
        { "RemoveReplicationPeer", &pb__remove_replication_peer_request__descriptor,
          remove_replication_peer },
        { "EnableReplicationPeer", &pb__enable_replication_peer_request__descriptor,
          enable_replication_peer },
        { "DisableReplicationPeer", &pb__disable_replication_peer_request__descriptor,
          disable_replication_peer },
        { "UpdateReplicationPeerConfig", &pb__update_replication_peer_config_request__descriptor,
          update_replication_peer_config },
        { "GetReplicationPeerConfig", &pb__get_replication_peer_config_request__descriptor,
          get_config },
        { "IsReplicationPeerEnabled", &pb__get_replication_peer_state_request__descriptor,
          is_enabled },
        { "ListReplicationPeers", &pb__list_replication_peers_request__descriptor, list },
        { "GetReplicationPeerModificationProcedures",
          &pb__get_replication_peer_modification_procedures_request__descriptor,
          get_replication_peer_modification_procedures },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 context };
}

HANDLER(are_changes_allowed)
{
    const struct peer_service_context *service = context;
    if (!check_zookeeper(service, error))
        return NULL;
    Pb__IsReplicationPeerModificationEnabledResponse *response =
        protobuf_new(&pb__is_replication_peer_modification_enabled_response__descriptor, arena);
    response->enabled = switch_is_on(service->master, SWITCH_PEER_CHANGES);
    return &response->base;
}

HANDLER(allow_changes)
{
    const struct peer_service_context *service = context;
    const Pb__ReplicationPeerModificationSwitchRequest *request = (const void *)message;
    Pb__ReplicationPeerModificationSwitchResponse *response =
        protobuf_new(&pb__replication_peer_modification_switch_response__descriptor, arena);
    response->previous_value = switch_is_on(service->master, SWITCH_PEER_CHANGES);
    return check_zookeeper(service, error) &&
                   switch_set(service->master, SWITCH_PEER_CHANGES, request->on, error)
               ? &response->base
               : NULL;
}

struct rpc_service peer_switch_service(struct peer_service_context *context,
                                       struct executor *executor)
{
    static const struct rpc_method methods[] = {
        { "IsReplicationPeerModificationEnabled",
          &pb__is_replication_peer_modification_enabled_request__descriptor, are_changes_allowed },
        { "ReplicationPeerModificationSwitch",
          &pb__replication_peer_modification_switch_request__descriptor, allow_changes },
    };
    return (struct rpc_service){ MASTER_SERVICE_NAME, methods, COUNT_OF(methods), executor,
                                 context };
}
