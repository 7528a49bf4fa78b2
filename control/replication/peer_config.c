#include "control/replication/peer_config.h"

#include "base/printable.h"
#include "base/protobuf.h"

#define ID_BYTES_MAX 200
/* ZooKeeper drops the connection of a client that sends it a megabyte. */
#define CONFIG_BYTES_MAX (512 * KIB)
#define DEFAULT_ENDPOINT \
    "org.apache.hadoop.hbase.replication.regionserver.HBaseInterClusterReplicationEndpoint"
#define FILTERS_KEY "hbase.replication.source.custom.walentryfilters"

static const char *or_empty(const char *text)
{
    return text == NULL ? "" : text;
}

static struct printable shown(const char *text)
{
    return printable(span_of_text(or_empty(text)));
}

bool peer_id_check(const char *id, struct error *error)
{
    bool is_valid = id[0] != '\0' && strlen(id) <= ID_BYTES_MAX && strcmp(id, ".") != 0 &&
                    strcmp(id, "..") != 0;
    for (const char *c = id; is_valid && *c != '\0'; c++)
        is_valid = *c >= ' ' && *c <= '~' && *c != '-' && *c != '/';
    return is_valid || error_set(error, ERROR_DO_NOT_RETRY,
                                 "Found invalid peer name: %s; it takes 1 to %d printable ASCII "
                                 "characters, other than - and /",
                                 shown(id).text, ID_BYTES_MAX);
}

bool peer_config_parse_key(const Pb__ReplicationPeer *config, struct arena *arena,
                           struct cluster_key *key, struct error *error)
{
    const char *text = or_empty(config->clusterkey);
    struct error cause;
    return (strstr(text, ":/") != NULL && cluster_key_parse(text, "", arena, key, &cause)) ||
           error_set(error, ERROR_DO_NOT_RETRY,
                     "Invalid cluster key: %s; its form is HOST[,HOST...]:PORT:/parent",
                     shown(text).text);
}

static const Pb__NameStringPair *find_entry(const Pb__ReplicationPeer *config, const char *name)
{
    for (size_t i = 0; i < config->n_configuration; i++)
        if (strcmp(config->configuration[i]->name, name) == 0)
            return config->configuration[i];
    return NULL;
}

bool peer_config_check_support(const Pb__ReplicationPeer *config, struct error *error)
{
    const char *endpoint = or_empty(config->replicationendpointimpl);
    const Pb__NameStringPair *filters = find_entry(config, FILTERS_KEY);
    if (config->serial)
        return error_not_implemented(error, "Serial replication");
    if (endpoint[strspn(endpoint, " ")] != '\0' && strcmp(endpoint, DEFAULT_ENDPOINT) != 0)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "The replication endpoint %s is not implemented in Dorsal",
                         shown(endpoint).text);
    if (filters != NULL && filters->value[0] != '\0')
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "The WALEntryFilter %s is not implemented in Dorsal",
                         shown(filters->value).text);
    return true;
}

static bool check_overlap(const ProtobufCBinaryData *namespaces, size_t namespace_count,
                          Pb__TableCF *const *tables, size_t table_count, struct error *error)
{
    for (size_t i = 0; i < table_count; i++) {
        const Pb__TableName *name = tables[i]->table_name;
        if (name == NULL)
            return error_set(error, ERROR_DO_NOT_RETRY, "One of the peer's tables has no name");
        const struct span namespace = span_of_binary(name->namespace_);
        for (size_t j = 0; j < namespace_count; j++)
            if (span_equal(namespace, span_of_binary(namespaces[j])))
                return error_set(error, ERROR_DO_NOT_RETRY,
                                 "Table-cfs %s:%s is conflict with namespaces %s in peer config",
                                 printable(namespace).text,
                                 printable(span_of_binary(name->qualifier)).text,
                                 printable(namespace).text);
    }
    return true;
}

static bool check_lists(const Pb__ReplicationPeer *config, struct error *error)
{
    if (peer_config_replicates_all(config))
        return config->n_namespaces + config->n_table_cfs > 0
                   ? error_set(error, ERROR_DO_NOT_RETRY,
                               "Need clean namespaces or table-cfs config firstly when you want "
                               "replicate all cluster")
                   : check_overlap(config->exclude_namespaces, config->n_exclude_namespaces,
                                   config->exclude_table_cfs, config->n_exclude_table_cfs, error);
    return config->n_exclude_namespaces + config->n_exclude_table_cfs > 0
               ? error_set(error, ERROR_DO_NOT_RETRY,
                           "Need clean exclude-namespaces or exclude-table-cfs config firstly when "
                           "replicate_all flag is false")
               : check_overlap(config->namespaces, config->n_namespaces, config->table_cfs,
                               config->n_table_cfs, error);
}

static bool check_size(const Pb__ReplicationPeer *config, struct error *error)
{
    return protobuf_c_message_get_packed_size(&config->base) <= CONFIG_BYTES_MAX ||
           error_set(error, ERROR_DO_NOT_RETRY, "A peer's configuration has at most %zu bytes",
                     CONFIG_BYTES_MAX);
}

bool peer_config_check(const Pb__ReplicationPeer *config, struct error *error)
{
    struct arena arena = { 0 };
    struct cluster_key key;
    const bool is_valid = check_size(config, error) && peer_config_check_support(config, error) &&
                          peer_config_parse_key(config, &arena, &key, error) &&
                          check_lists(config, error);
    arena_release(&arena);
    return is_valid;
}

bool peer_config_merge(const char *id, const Pb__ReplicationPeer *former,
                       Pb__ReplicationPeer *update, struct arena *arena, struct error *error)
{
    if (strcmp(or_empty(former->clusterkey), or_empty(update->clusterkey)) != 0)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "Changing the cluster key on an existing peer is not allowed. Existing "
                         "key '%s' for peer %s does not match new key '%s'",
                         shown(former->clusterkey).text, id, shown(update->clusterkey).text);
    if (strcmp(or_empty(former->replicationendpointimpl),
               or_empty(update->replicationendpointimpl)) != 0)
        return error_set(error, ERROR_DO_NOT_RETRY,
                         "Changing the replication endpoint implementation class on an existing "
                         "peer is not allowed. Existing class '%s' for peer %s does not match new "
                         "class '%s'",
                         shown(former->replicationendpointimpl).text, id,
                         shown(update->replicationendpointimpl).text);
    Pb__NameStringPair **entries =
        ARENA_NEW(arena, Pb__NameStringPair *, former->n_configuration + update->n_configuration);
    size_t count = 0;
    for (size_t i = 0; i < former->n_configuration; i++)
        if (find_entry(update, former->configuration[i]->name) == NULL)
            entries[count++] = former->configuration[i];
    for (size_t i = 0; i < update->n_configuration; i++)
        entries[count++] = update->configuration[i];
    update->configuration = entries;
    update->n_configuration = count;
    return check_size(update, error);
}
