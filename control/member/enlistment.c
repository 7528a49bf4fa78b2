#include "control/member/enlistment.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "control/member/root_match.h"
#include "control/znode_data.h"

#define POLL_MS 200

/*
 * A master forgets a server only when it sees its znode go. It looks at the znodes a moment after
 * each change, so it would miss one that came and went at once.
 */
#define ZNODE_LIFE_MS_MIN 1500

struct enlistment {
    struct member *member;
    struct node *node;
    struct master_link *link;
    struct error *error;
    struct dorsal_error obstacle; /* The last that was logged. */
    struct arena arena;           /* Of one attempt. */
};

enum outcome {
    ENLISTED,
    NOT_YET,
    REFUSED,
};

static enum outcome wait_because(struct enlistment *enlistment, const struct dorsal_error *obstacle)
{
    if (strcmp(obstacle->message, enlistment->obstacle.message) != 0)
        log_info("waiting for a master: %s", obstacle->message);
    enlistment->obstacle = *obstacle;
    return NOT_YET;
}

/* A call that changes nothing, and that a master answers as soon as it takes registrations. */
static bool is_master_up(struct enlistment *enlistment, struct dorsal_error *obstacle)
{
    int64_t ignored;
    return master_link_ask_flushed_id(enlistment->link, SPAN_LITERAL(META_ENCODED_NAME), &ignored,
                                      obstacle);
}

static bool open_root(struct enlistment *enlistment, const char *cluster_id)
{
    struct node *node = enlistment->node;
    struct error cause;
    if (node->root == NULL)
        node->root = root_directory_open_shared(posix_file_system(), node->line->data_path, &cause);
    if (node->root == NULL)
        return error_set(
            enlistment->error, ERROR_IO,
            "--data must be the cluster's root directory, which cannot be on hdfs://: %s",
            cause.message);
    node->identity.cluster_id = node->root->cluster_id;
    return strcmp(node->root->cluster_id, cluster_id) == 0 ||
           error_set(enlistment->error, ERROR_IO,
                     "%s is the root directory of another cluster: its hbase.id is %s, and the "
                     "cluster in ZooKeeper is %s",
                     node->root->path, node->root->cluster_id, cluster_id);
}

/* A master that keeps WALs elsewhere would not find this server's, and would lose their edits. */
static bool check_masters_wals(struct enlistment *enlistment, const Pb__ServerName *master)
{
    const struct root_directory *root = enlistment->node->root;
    const char *path = arena_format(&enlistment->arena, "%s/MasterData/WALs/%s", root->path,
                                    server_name_text(master, &enlistment->arena));
    struct file_status status;
    return root->fs->stat(root->fs, path, &status, enlistment->error) &&
           (status.kind == FILE_DIRECTORY ||
            error_set(enlistment->error, ERROR_IO,
                      "the master does not write to %s: either --data is only a copy of its root "
                      "directory, or it has an hbase.wal.dir, which is not implemented in Dorsal",
                      path));
}

static const char *setting_of(const Pb__RegionServerStartupResponse *answer, const char *key)
{
    for (size_t i = 0; i < answer->n_map_entries; i++)
        if (strcmp(answer->map_entries[i]->name, key) == 0)
            return answer->map_entries[i]->value;
    return "";
}

/* The master's orders name WALs by its own path. */
static bool check_masters_root(const struct enlistment *enlistment,
                               const Pb__RegionServerStartupResponse *answer)
{
    const char *uri = setting_of(answer, "hbase.rootdir");
    const char *file_system = setting_of(answer, "fs.defaultFS");
    const char *path;
    if (uri[0] == '/' && file_system[0] != '\0' && settings_root_fault(file_system, &path) != NULL)
        uri = file_system;
    return root_match(enlistment->node->root, uri, enlistment->error);
}

static bool is_loopback(const char *host, struct arena *arena)
{
    struct endpoint endpoint;
    struct error ignored;
    return endpoint_parse(arena_format(arena, "%s:0", host), &endpoint, &ignored) &&
           endpoint.address >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* Loopback is the default of --listen, and is right only for a cluster on one machine. */
static void warn_if_out_of_reach(struct enlistment *enlistment, const Pb__ServerName *master)
{
    const char *host = enlistment->node->identity.host;
    if (is_loopback(host, &enlistment->arena) &&
        !is_loopback(master->host_name, &enlistment->arena))
        log_warning(
            "this server has registered as %s, which no other machine can reach; see --listen",
            host);
}

static bool acquire_lease(struct enlistment *enlistment)
{
    struct node *node = enlistment->node;
    const char *path =
        arena_format(&node->arena, "%s/" SERVERS_ZNODE "/%s", node->line->zookeeper.parent,
                     identity_server_name(&node->identity, &node->arena));
    const struct span data =
        znode_data_of_server(node->line->settings.member_version, &node->arena);
    for (bool is_first = true;
         !lease_acquire(&enlistment->member->lease, node->zookeeper, path, data, enlistment->error);
         is_first = false) {
        if (is_first)
            log_warning("%s; trying again", enlistment->error->message);
        if (!node_pause(node, POLL_MS))
            return false;
    }
    return true;
}

static enum outcome report_for_duty(struct enlistment *enlistment)
{
    const struct identity *identity = &enlistment->node->identity;
    Pb__RegionServerStartupRequest request = PB__REGION_SERVER_STARTUP_REQUEST__INIT;
    request.port = identity->port;
    request.server_start_code = (uint64_t)identity->start_code;
    request.server_current_time = (uint64_t)clock_wall_ms();
    request.use_this_hostname_instead = (char *)identity->host;
    const struct master_call call = { "RegionServerStartup", &request.base,
                                      &pb__region_server_startup_response__descriptor };
    struct dorsal_error failure;
    const Pb__RegionServerStartupResponse *answer =
        master_link_try(enlistment->link, call, &enlistment->arena, &failure);
    if (answer == NULL) {
        if (!master_threw(&failure, "ClockOutOfSyncException") &&
            !master_threw(&failure, "DecommissionedHostRejectedException"))
            return wait_because(enlistment, &failure);
        error_format(enlistment->error, ERROR_IO, "the master refuses this server: %s",
                     failure.message);
        return REFUSED;
    }
    if (!acquire_lease(enlistment))
        return REFUSED;
    if (check_masters_root(enlistment, answer))
        return ENLISTED;
    enlistment_abandon();
    return REFUSED;
}

static enum outcome attempt(struct enlistment *enlistment)
{
    struct cluster_view *view = &enlistment->member->view;
    const unsigned master_changes = view->master_changes;
    struct dorsal_error obstacle;
    if (!is_master_up(enlistment, &obstacle))
        return wait_because(enlistment, &obstacle);
    const char *cluster_id = cluster_view_id(view, &enlistment->arena);
    const Pb__ServerName *master = cluster_view_master(view, &enlistment->arena);
    if (!view->is_running || cluster_id == NULL || master == NULL ||
        view->master_changes != master_changes)
        return NOT_YET;
    if (!open_root(enlistment, cluster_id) || !check_masters_wals(enlistment, master))
        return REFUSED;
    const enum outcome outcome = report_for_duty(enlistment);
    if (outcome == ENLISTED)
        warn_if_out_of_reach(enlistment, master);
    return outcome;
}

bool enlist(struct member *member, struct master_link *link, struct error *error)
{
    struct enlistment enlistment = {
        .member = member, .node = member->node, .link = link, .error = error
    };
    enum outcome outcome;
    do {
        outcome = attempt(&enlistment);
        arena_release(&enlistment.arena);
    } while (outcome == NOT_YET && node_pause(member->node, POLL_MS));
    return outcome == ENLISTED;
}

void enlistment_abandon(void)
{
    usleep(ZNODE_LIFE_MS_MIN * 1000);
}
