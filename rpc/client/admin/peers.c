/*
 * Replication peers. A master's exceptions do not tell a missing peer, or one that exists, from any
 * other refusal, so each change looks at the list first.
 */
#include <stdlib.h>

#include "base/proto/replication.pb-c.h"
#include "rpc/client/admin/ask.h"
#include "rpc/client/cluster/quorum.h"

static const Pb__ListReplicationPeersResponse *fetch_peers(struct client_admin *admin)
{
    Pb__ListReplicationPeersRequest request = PB__LIST_REPLICATION_PEERS_REQUEST__INIT;
    return client_ask_master(admin, "ListReplicationPeers", &request.base,
                             &pb__list_replication_peers_response__descriptor);
}

/* *found is NULL if there is no such peer. */
static bool look_up(struct client_admin *admin, const char *id,
                    Pb__ReplicationPeerDescription **found)
{
    const Pb__ListReplicationPeersResponse *peers =
        client_check_name(admin, id, "a peer") ? fetch_peers(admin) : NULL;
    *found = NULL;
    for (size_t i = 0; peers != NULL && i < peers->n_peer_desc; i++)
        if (strcmp(peers->peer_desc[i]->id, id) == 0)
            *found = peers->peer_desc[i];
    return peers != NULL;
}

static Pb__ReplicationPeerDescription *find_peer(struct client_admin *admin, const char *id)
{
    Pb__ReplicationPeerDescription *found;
    if (look_up(admin, id, &found) && found == NULL)
        client_error_format(admin->error, DORSAL_ERROR_NOT_FOUND, "peer %s does not exist", id);
    return found;
}

static ProtobufCBinaryData *binaries_of(struct client_admin *admin, const char *const *names,
                                        size_t count, const char *what)
{
    ProtobufCBinaryData *binaries = ARENA_NEW(&admin->arena, ProtobufCBinaryData, count);
    for (size_t i = 0; i < count; i++) {
        if (!client_check_name(admin, names[i], what))
            return NULL;
        binaries[i] = binary_of_span(span_of_text(names[i]));
    }
    return binaries;
}

static Pb__TableCF **table_messages(struct client_admin *admin, const struct dorsal_peer *peer)
{
    Pb__TableCF **messages = ARENA_NEW(&admin->arena, Pb__TableCF *, peer->table_count);
    for (size_t i = 0; i < peer->table_count; i++) {
        const struct dorsal_peer_table *table = &peer->tables[i];
        messages[i] = protobuf_new(&pb__table_cf__descriptor, &admin->arena);
        messages[i]->n_families = table->family_count;
        messages[i]->families =
            binaries_of(admin, table->families, table->family_count, "a family");
        messages[i]->table_name = client_table_name(admin, table->name);
        if (messages[i]->families == NULL || messages[i]->table_name == NULL)
            return NULL;
    }
    return messages;
}

/* Sets all that dorsal_update_peer replaces. */
static bool fill_config(struct client_admin *admin, const struct dorsal_peer *peer,
                        Pb__ReplicationPeer *config)
{
    if (peer->bandwidth > INT64_MAX)
        return client_invalid(admin->error, "a peer's bandwidth is below 2^63");
    config->has_bandwidth = config->has_replicate_all = true;
    config->bandwidth = (int64_t)peer->bandwidth;
    config->replicate_all = !peer->is_selective;
    config->namespaces = config->exclude_namespaces =
        binaries_of(admin, peer->namespaces, peer->namespace_count, "a namespace");
    config->table_cfs = config->exclude_table_cfs = table_messages(admin, peer);
    config->n_namespaces = peer->is_selective ? peer->namespace_count : 0;
    config->n_table_cfs = peer->is_selective ? peer->table_count : 0;
    config->n_exclude_namespaces = peer->namespace_count - config->n_namespaces;
    config->n_exclude_table_cfs = peer->table_count - config->n_table_cfs;
    return config->namespaces != NULL && config->table_cfs != NULL;
}

/* In the one form that every master takes. NULL if it is no key. */
static char *spell_out_key(struct client_admin *admin, const char *key)
{
    struct client_quorum quorum;
    if (!client_quorum_parse(key != NULL ? key : "", &admin->arena, &quorum, admin->error))
        return NULL;
    return arena_format(&admin->arena, "%s:%s", client_quorum_servers(&quorum, &admin->arena),
                        quorum.parent != NULL ? quorum.parent : CLIENT_DEFAULT_PARENT);
}

static bool add(struct client_admin *admin, const struct dorsal_peer *peer)
{
    if (peer->id != NULL && strchr(peer->id, '-') != NULL)
        return client_invalid(admin->error, "a peer's id has no hyphen, but '%s' does", peer->id);
    Pb__ReplicationPeer config = PB__REPLICATION_PEER__INIT;
    config.clusterkey = spell_out_key(admin, peer->cluster_key);
    Pb__ReplicationPeerDescription *existing;
    if (config.clusterkey == NULL || !fill_config(admin, peer, &config) ||
        !look_up(admin, peer->id, &existing))
        return false;
    if (existing != NULL)
        return client_fail(admin->error, DORSAL_ERROR_EXISTS, "peer %s already exists", peer->id);

    Pb__ReplicationState state = PB__REPLICATION_STATE__INIT;
    state.state = peer->is_disabled ? PB__REPLICATION_STATE__STATE__DISABLED
                                    : PB__REPLICATION_STATE__STATE__ENABLED;
    Pb__AddReplicationPeerRequest request = PB__ADD_REPLICATION_PEER_REQUEST__INIT;
    request.peer_id = (char *)peer->id;
    request.peer_config = &config;
    request.peer_state = &state;
    return client_run_procedure(admin, "AddReplicationPeer", &request.base,
                                &pb__add_replication_peer_response__descriptor);
}

bool dorsal_add_peer(struct dorsal *connection, const struct dorsal_peer *peer,
                     struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    return client_admin_end(&admin, add(&admin, peer));
}

bool dorsal_update_peer(struct dorsal *connection, const struct dorsal_peer *peer,
                        struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    const Pb__ReplicationPeerDescription *found = find_peer(&admin, peer->id);
    if (found == NULL || !fill_config(&admin, peer, found->config))
        return client_admin_end(&admin, false);
    Pb__UpdateReplicationPeerConfigRequest request =
        PB__UPDATE_REPLICATION_PEER_CONFIG_REQUEST__INIT;
    request.peer_id = found->id;
    request.peer_config = found->config;
    return client_admin_end(
        &admin, client_run_procedure(&admin, "UpdateReplicationPeerConfig", &request.base,
                                     &pb__update_replication_peer_config_response__descriptor));
}

static bool is_disabled(const Pb__ReplicationPeerDescription *peer)
{
    return peer->state->state == PB__REPLICATION_STATE__STATE__DISABLED;
}

bool dorsal_enable_peer(struct dorsal *connection, const char *id, struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    const Pb__ReplicationPeerDescription *found = find_peer(&admin, id);
    Pb__EnableReplicationPeerRequest request = PB__ENABLE_REPLICATION_PEER_REQUEST__INIT;
    request.peer_id = (char *)id;
    return client_admin_end(
        &admin,
        found != NULL && (!is_disabled(found) ||
                          client_run_procedure(&admin, "EnableReplicationPeer", &request.base,
                                               &pb__enable_replication_peer_response__descriptor)));
}

bool dorsal_disable_peer(struct dorsal *connection, const char *id, struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    const Pb__ReplicationPeerDescription *found = find_peer(&admin, id);
    Pb__DisableReplicationPeerRequest request = PB__DISABLE_REPLICATION_PEER_REQUEST__INIT;
    request.peer_id = (char *)id;
    return client_admin_end(
        &admin, found != NULL &&
                    (is_disabled(found) ||
                     client_run_procedure(&admin, "DisableReplicationPeer", &request.base,
                                          &pb__disable_replication_peer_response__descriptor)));
}

bool dorsal_remove_peer(struct dorsal *connection, const char *id, struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    Pb__RemoveReplicationPeerRequest request = PB__REMOVE_REPLICATION_PEER_REQUEST__INIT;
    request.peer_id = (char *)id;
    return client_admin_end(
        &admin, find_peer(&admin, id) != NULL &&
                    client_run_procedure(&admin, "RemoveReplicationPeer", &request.base,
                                         &pb__remove_replication_peer_response__descriptor));
}

static const char *const *texts_of(struct client_admin *admin, const ProtobufCBinaryData *binaries,
                                   size_t count)
{
    const char **texts = ARENA_NEW(&admin->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        texts[i] = client_text_of(admin, binaries[i]);
    return texts;
}

static struct dorsal_peer peer_of(struct client_admin *admin,
                                  const Pb__ReplicationPeerDescription *description)
{
    const Pb__ReplicationPeer *config = description->config;
    const bool is_selective = config->has_replicate_all && !config->replicate_all;
    struct dorsal_peer peer = {
        .id = description->id,
        .cluster_key = config->clusterkey != NULL ? config->clusterkey : "",
        .is_disabled = is_disabled(description),
        .is_selective = is_selective,
        .namespace_count = is_selective ? config->n_namespaces : config->n_exclude_namespaces,
        .table_count = is_selective ? config->n_table_cfs : config->n_exclude_table_cfs,
        .bandwidth = (uint64_t)MAX(config->bandwidth, 0),
    };
    peer.namespaces =
        texts_of(admin, is_selective ? config->namespaces : config->exclude_namespaces,
                 peer.namespace_count);
    Pb__TableCF *const *listed = is_selective ? config->table_cfs : config->exclude_table_cfs;
    struct dorsal_peer_table *tables =
        ARENA_NEW(&admin->arena, struct dorsal_peer_table, peer.table_count);
    for (size_t i = 0; i < peer.table_count; i++)
        tables[i] = (struct dorsal_peer_table){
            .name = listed[i]->table_name == NULL ? ""
                                                  : client_table_text(admin, listed[i]->table_name),
            .families = texts_of(admin, listed[i]->families, listed[i]->n_families),
            .family_count = listed[i]->n_families,
        };
    peer.tables = tables;
    return peer;
}

struct dorsal_peer *dorsal_describe_peer(struct dorsal *connection, const char *id,
                                         struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    const Pb__ReplicationPeerDescription *found = find_peer(&admin, id);
    const struct dorsal_peer peer =
        found != NULL ? peer_of(&admin, found) : (struct dorsal_peer){ 0 };
    return client_admin_result(&admin, found != NULL, &peer, sizeof peer);
}

static int compare_peers(const void *a, const void *b)
{
    return strcmp(((const struct dorsal_peer *)a)->id, ((const struct dorsal_peer *)b)->id);
}

struct dorsal_peers *dorsal_list_peers(struct dorsal *connection, struct dorsal_error *error)
{
    struct client_admin admin = { .connection = connection, .error = error };
    const Pb__ListReplicationPeersResponse *found = fetch_peers(&admin);
    const size_t count = found == NULL ? 0 : found->n_peer_desc;
    struct dorsal_peer *items = ARENA_NEW(&admin.arena, struct dorsal_peer, count);
    for (size_t i = 0; i < count; i++)
        items[i] = peer_of(&admin, found->peer_desc[i]);
    qsort(items, count, sizeof *items, compare_peers);
    return client_admin_result(&admin, found != NULL, &(struct dorsal_peers){ items, count },
                               sizeof(struct dorsal_peers));
}
