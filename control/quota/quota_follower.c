#include "control/quota/quota_follower.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/proto/master.pb-c.h"
#include "base/worker.h"
#include "control/host/host.h"
#include "control/host/table_name.h"
#include "control/quota/quota_cells.h"
#include "control/quota/quota_settings.h"
#include "control/zookeeper/znode_access.h"
#include "rpc/client/admin/ask.h"

#define SWITCH_ZNODE "rpc-throttle"
#define RETRY_PERIOD_MS 1000
#define UNSETTLED_PERIOD_MS 10000
/* A stop waits for a read that is under way. */
#define READ_TIMEOUT_MS 5000

struct quota_follower {
    struct quota_follower_options options;
    struct quotas *quotas;
    struct worker *worker; /* NULL without quotas, and after the stop. */
    atomic_bool is_following;
    struct task first_turn;
    struct zookeeper_duty switch_duty;

    /* The worker's. */
    struct dorsal *cluster;
    bool watches_switch;
    bool has_failed;
    uint64_t next_refresh_ns;
    bool follows_roster; /* Some limit is divided by the regions that are here. */
    uint64_t roster_changes;

    pthread_mutex_t publishing_lock;
    bool is_switched_on;
};

static void set_switch(struct quota_follower *follower, bool is_on)
{
    pthread_mutex_lock(&follower->publishing_lock);
    follower->is_switched_on = is_on;
    quotas_switch(follower->quotas, is_on);
    pthread_mutex_unlock(&follower->publishing_lock);
}

/* The znode ends in a Java boolean. Until the switch is first used there is none. */
static bool read_switch(struct zookeeper_duty *duty, zhandle_t *handle, bool is_in_doubt,
                        struct error *error)
{
    struct quota_follower *follower = CONTAINER_OF(duty, struct quota_follower, switch_duty);
    if (!is_in_doubt)
        return true;
    struct znode_access access = { .handle = handle, .error = error };
    const char *path =
        arena_format(&access.arena, "%s/" SWITCH_ZNODE, follower->options.cluster->parent);
    struct znode_content content;
    const bool is_read = znode_read(&access, path, ZNODE_WATCHED, &content);
    if (is_read)
        set_switch(follower, !content.exists || content.data.len == 0 ||
                                 content.data.ptr[content.data.len - 1] != 0);
    arena_release(&access.arena);
    return is_read;
}

struct refresh {
    struct quota_follower *follower;
    struct client_admin admin;
    const Pb__ClusterStatus *status; /* Asked for only if some quota is the cluster's. */
    bool follows_roster;
    bool is_unsettled; /* Regions are in transition, so the master's counts are about to change. */
    bool has_failed;
    struct error *error;
};

static void fail_as_client(struct refresh *refresh)
{
    refresh->has_failed = true;
    error_format(refresh->error, ERROR_IO, "%.500s", refresh->admin.error->message);
}

static bool ask_for_status(struct refresh *refresh)
{
    if (refresh->status != NULL || refresh->has_failed)
        return !refresh->has_failed;
    Pb__Option options[] = { PB__OPTION__SERVERS_NAME, PB__OPTION__TABLE_TO_REGIONS_COUNT };
    Pb__GetClusterStatusRequest request = PB__GET_CLUSTER_STATUS_REQUEST__INIT;
    request.options = options;
    request.n_options = COUNT_OF(options);
    const Pb__GetClusterStatusResponse *response =
        client_ask_master(&refresh->admin, "GetClusterStatus", &request.base,
                          &pb__get_cluster_status_response__descriptor);
    if (response == NULL)
        fail_as_client(refresh);
    else
        refresh->status = response->cluster_status;
    return response != NULL;
}

static double share_of(void *context, struct span table)
{
    struct refresh *refresh = context;
    if (!ask_for_status(refresh))
        return 1;
    const Pb__ClusterStatus *status = refresh->status;
    if (table.len == 0)
        return 1 / (double)MAX(status->n_servers_name, 1);
    refresh->follows_roster = true;
    for (size_t i = 0; i < status->n_table_region_states_count; i++) {
        const Pb__TableRegionStatesCount *entry = status->table_region_states_count[i];
        if (!span_equal(table_name_of_message(entry->table_name, &refresh->admin.arena), table))
            continue;
        const Pb__RegionStatesCount *counts = entry->region_states_count;
        refresh->is_unsettled |= counts->regions_in_transition > 0;
        return (double)host_count_regions(refresh->follower->options.host, table) /
               MAX(counts->open_regions, 1);
    }
    return 1;
}

static bool add_row(struct quota_reading *reading, const struct dorsal_row *row,
                    struct error *error)
{
    for (size_t i = 0; i < row->cell_count; i++) {
        const struct cell cell = { .row = span_of_bytes(row->key),
                                   .family = span_of_bytes(row->cells[i].family),
                                   .qualifier = span_of_bytes(row->cells[i].qualifier),
                                   .value = span_of_bytes(row->cells[i].value) };
        if (!quota_reading_add(reading, &cell, error))
            return false;
    }
    return true;
}

/* Until the master has created the table, there are no quotas. */
static struct quota_cells read_cells(struct refresh *refresh)
{
    struct dorsal_error *fault = refresh->admin.error;
    const struct dorsal_column family = { .family = dorsal_text(QUOTA_FAMILY),
                                          .is_whole_family = true };
    const struct dorsal_scan scan = { .query = { .columns = &family, .column_count = 1 } };
    struct dorsal_table *table =
        dorsal_table_open(refresh->admin.connection, QUOTA_TABLE_NAME, fault);
    struct dorsal_scanner *scanner = dorsal_scanner_open(table, &scan, fault);
    struct quota_reading reading = { .arena = &refresh->admin.arena };
    const struct dorsal_row *row = NULL;
    bool is_read = scanner != NULL;
    while (is_read && !refresh->has_failed &&
           (is_read = dorsal_scanner_next(scanner, &row, fault)) && row != NULL)
        refresh->has_failed = !add_row(&reading, row, refresh->error);
    if (!is_read && fault->kind != DORSAL_ERROR_NOT_FOUND)
        fail_as_client(refresh);
    dorsal_scanner_close(scanner);
    dorsal_table_close(table);
    return quota_reading_end(&reading);
}

static bool connect_to_cluster(struct refresh *refresh)
{
    struct quota_follower *follower = refresh->follower;
    const struct dorsal_options options = {
        .zookeeper = cluster_key_text(follower->options.cluster, &refresh->admin.arena),
        .rpc_timeout_ms = READ_TIMEOUT_MS,
        .operation_timeout_ms = READ_TIMEOUT_MS,
        .linger_ms = DORSAL_NONE,
    };
    if (follower->cluster == NULL)
        follower->cluster = dorsal_connect(&options, refresh->admin.error);
    refresh->admin.connection = follower->cluster;
    if (follower->cluster == NULL)
        fail_as_client(refresh);
    return follower->cluster != NULL;
}

static void read_and_publish(struct refresh *refresh)
{
    struct quota_follower *follower = refresh->follower;
    const struct quota_cells cells = read_cells(refresh);
    const struct quota_rules rules = quota_cells_rules(
        &cells, &(struct quota_share){ share_of, refresh }, &refresh->admin.arena);
    if (refresh->has_failed)
        return;
    pthread_mutex_lock(&follower->publishing_lock);
    quotas_publish(follower->quotas, rules, follower->is_switched_on);
    pthread_mutex_unlock(&follower->publishing_lock);
}

/* On the worker. */
static void refresh_quotas(void *argument)
{
    struct refresh *refresh = argument;
    struct quota_follower *follower = refresh->follower;
    struct dorsal_error fault;
    refresh->admin.error = &fault;
    follower->roster_changes = counter_read(&follower->options.host->roster_changes);
    if (!follower->watches_switch)
        follower->watches_switch = zookeeper_session_add(follower->options.zookeeper,
                                                         &follower->switch_duty, refresh->error);
    refresh->has_failed = !follower->watches_switch;
    if (!refresh->has_failed && connect_to_cluster(refresh))
        read_and_publish(refresh);
    client_admin_end(&refresh->admin, true);
    refresh->admin.error = NULL;

    if (refresh->has_failed && !follower->has_failed)
        log_warning("cannot read the quotas for now, so they stay as they were: %s",
                    refresh->error->message);
    follower->has_failed = refresh->has_failed;
    follower->follows_roster = refresh->follows_roster;
    int64_t pause_ms = refresh->has_failed ? 0 : follower->options.settings->refresh_period_ms;
    if (refresh->is_unsettled)
        pause_ms = MIN(pause_ms, UNSETTLED_PERIOD_MS);
    follower->next_refresh_ns = clock_monotonic_ns() + (uint64_t)pause_ms * NS_PER_MS;
}

static void refresh_if_due(void *context)
{
    struct quota_follower *follower = context;
    const struct host *host = follower->options.host;
    const bool is_due = clock_monotonic_ns() >= follower->next_refresh_ns ||
                        (follower->follows_roster &&
                         follower->roster_changes != counter_read(&host->roster_changes));
    struct error error;
    if (follower->is_following && !host->is_stopping && is_due)
        refresh_quotas(&(struct refresh){ .follower = follower, .error = &error });
}

struct quota_follower *quota_follower_create(const struct quota_follower_options *options)
{
    struct quota_follower *follower = memory_alloc(1, sizeof *follower);
    follower->options = *options;
    follower->quotas = quotas_of_settings(options->settings, options->host->options.owner_count);
    follower->switch_duty.run = read_switch;
    pthread_mutex_init(&follower->publishing_lock, NULL);
    if (follower->quotas != NULL)
        follower->worker = worker_start(
            &(struct worker_options){ "quotas", refresh_if_due, follower, RETRY_PERIOD_MS });
    return follower;
}

struct quotas *quota_follower_quotas(const struct quota_follower *follower)
{
    return follower->quotas;
}

static void take_first_turn(struct task *task)
{
    refresh_if_due(CONTAINER_OF(task, struct quota_follower, first_turn));
}

void quota_follower_start(struct quota_follower *follower)
{
    follower->is_following = true;
    if (follower->worker != NULL)
        executor_post(worker_executor(follower->worker), &follower->first_turn, take_first_turn);
}

void quota_follower_stop(struct quota_follower *follower)
{
    follower->is_following = false;
    if (follower->worker != NULL)
        worker_stop(follower->worker);
    dorsal_close(follower->cluster);
    follower->worker = NULL;
    follower->cluster = NULL;
}

void quota_follower_destroy(struct quota_follower *follower)
{
    quota_follower_stop(follower);
    quotas_destroy(follower->quotas);
    pthread_mutex_destroy(&follower->publishing_lock);
    free(follower);
}

/* The master waits for every server, so one without quotas answers too, as in HBase. */
static bool is_enabled(const struct quota_follower *follower)
{
    if (follower->quotas == NULL)
        log_warning(
            "the cluster has quotas, but this server lacks hbase.quota.enabled and enforces none");
    return follower->quotas != NULL;
}

bool quota_follower_reload(struct quota_follower *follower, struct span parameter,
                           struct error *error)
{
    (void)parameter;
    struct refresh refresh = { .follower = follower, .error = error };
    if (is_enabled(follower))
        executor_call(worker_executor(follower->worker), refresh_quotas, &refresh);
    return !refresh.has_failed;
}

bool quota_follower_switch(struct quota_follower *follower, struct span parameter,
                           struct error *error)
{
    struct arena arena = { 0 };
    const Pb__SwitchRpcThrottleRemoteStateData *order =
        protobuf_unpack(&pb__switch_rpc_throttle_remote_state_data__descriptor, parameter, &arena);
    const bool is_valid = order != NULL;
    if (is_valid && is_enabled(follower))
        set_switch(follower, order->rpc_throttle_enabled);
    arena_release(&arena);
    return is_valid ||
           error_set(error, ERROR_DO_NOT_RETRY, "The order to switch throttles is malformed");
}
