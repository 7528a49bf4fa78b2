/*
 * The role of a node that is its own master. Its threads, beside the node's:
 *
 *   master   recovery and schema changes
 *   reshape  splits, merges and the janitor
 *   peers    changes of the replication peers
 */
#include <stdlib.h>

#include "base/log.h"
#include "control/lookup/lookup_server.h"
#include "control/master/services.h"
#include "control/master/upkeep.h"
#include "control/node_role.h"
#include "control/quota/quota_keeper.h"
#include "control/replication/peer_service.h"
#include "control/zookeeper/publisher.h"

/* Holds another thread up until the master's has run what was posted to it before. */
struct announcement_wait {
    struct task task;
    struct executor *master_thread;
};

struct single_node {
    struct node_role role;
    struct node *node;
    struct worker *master_thread;
    struct worker *reshape_thread;
    struct worker *peers_thread;
    atomic_bool is_announced;
    struct task announcement;
    struct announcement_wait waits[SERVICE_THREAD_COUNT + 2];

    struct registry registry;
    struct master *master;
    struct quota_keeper quota_keeper;
    struct peer_service_context peers;
    struct znodes *znodes;
    struct lookup_server *lookups;
    struct publisher *publisher; /* NULL without --zookeeper. */
};

static struct single_node *single_of(struct node_role *role)
{
    return CONTAINER_OF(role, struct single_node, role);
}

static void keep_up(void *context)
{
    const struct single_node *single = context;
    if (single->is_announced)
        upkeep_run(single->master);
}

static void refresh_quotas(void *context)
{
    struct single_node *single = context;
    if (single->is_announced && !single->node->host->is_stopping)
        quota_keeper_refresh(&single->quota_keeper);
}

static void do_nothing(void *argument)
{
    (void)argument;
}

struct recovery {
    struct single_node *single;
    struct error *error;
};

/* On the master's thread, so that the WAL's threads are not pinned to an lcore's CPU. */
static void recover(void *argument)
{
    const struct recovery *recovery = argument;
    struct single_node *single = recovery->single;
    const struct node *node = single->node;
    single->master = master_recover(node->host, recovery->error);
    if (single->master != NULL)
        quota_keeper_init(&single->quota_keeper, single->master, &node->line->settings.quotas);
}

static bool prepare(struct node_role *role, struct error *error)
{
    struct single_node *single = single_of(role);
    struct node *node = single->node;
    if (single->publisher != NULL && !publisher_check(single->publisher, error))
        return false;
    node->root = root_directory_open(posix_file_system(), node->line->data_path, error);
    if (node->root == NULL)
        return false;
    node->identity.cluster_id = node->root->cluster_id;
    if ((single->publisher != NULL && !publisher_start(single->publisher, error)) ||
        !node_open_host(node, error))
        return false;
    executor_call(worker_executor(single->master_thread), recover,
                  &(struct recovery){ single, error });
    node->registry = &single->registry;
    node->quotas = single->quota_keeper.quotas;
    return single->master != NULL;
}

static void add_services(struct single_node *single)
{
    const struct node *node = single->node;
    struct master *master = single->master;
    struct executor *master_thread = worker_executor(single->master_thread);
    struct executor *reshape = worker_executor(single->reshape_thread);
    struct executor *status = node_executor(node, THREAD_STATUS);
    single->peers = (struct peer_service_context){ master, node->replication };
    const struct rpc_service services[] = {
        procedure_service(master, master_thread),
        namespace_change_service(master, master_thread),
        snapshot_service(master, master_thread),
        operation_service(master, master_thread),
        quota_service(&single->quota_keeper, master_thread),
        peer_switch_service(&single->peers, master_thread),
        peer_service(&single->peers, worker_executor(single->peers_thread)),
        region_split_service(master, reshape),
        reshape_service(master, reshape),
        listing_service(master, status),
        namespace_listing_service(master, status),
        status_service(master, status),
        table_flush_service(master, node_executor(node, THREAD_FLUSH)),
    };
    for (size_t i = 0; i < COUNT_OF(services); i++)
        rpc_server_add_service(node->rpc, &services[i]);
}

static void offer_znodes(struct single_node *single)
{
    struct node *node = single->node;
    struct table_states *states = &single->master->table_states;
    single->znodes = znodes_create(node->line->settings.znode_parent, &node->identity, states);
    single->lookups = lookup_server_create(node->loops, single->znodes);
    node->listeners.lookups = lookup_server_acceptor(single->lookups);
    if (single->publisher != NULL)
        publisher_mirror_tables(single->publisher, states);
}

static void announce(struct task *task)
{
    struct single_node *single = CONTAINER_OF(task, struct single_node, announcement);
    struct error error;
    if (!master_announce(single->master, &error))
        log_fatal("%s", error.message);
    quota_keeper_start(&single->quota_keeper);
    table_states_await_mirror(&single->master->table_states);
    struct arena arena = { 0 };
    node_announce(single->node,
                  arena_format(&arena, "tables: %zu", single->master->tables.count - 1));
    arena_release(&arena);
    single->is_announced = true;
}

static void await_announcement(struct task *task)
{
    executor_call(CONTAINER_OF(task, struct announcement_wait, task)->master_thread, do_nothing,
                  NULL);
}

static void begin(struct node_role *role)
{
    struct single_node *single = single_of(role);
    add_services(single);
    offer_znodes(single);
    /* Posted before any loop runs, so that every call to the master queues behind it. */
    struct executor *master_thread = worker_executor(single->master_thread);
    executor_post(master_thread, &single->announcement, announce);
    struct worker *const own_threads[] = { single->reshape_thread, single->peers_thread };
    for (unsigned i = 0; i < COUNT_OF(single->waits); i++) {
        single->waits[i].master_thread = master_thread;
        executor_post(i < SERVICE_THREAD_COUNT
                          ? node_executor(single->node, i)
                          : worker_executor(own_threads[i - SERVICE_THREAD_COUNT]),
                      &single->waits[i].task, await_announcement);
    }
}

static void close_master(void *master)
{
    master_close(master);
}

static void close_regions(struct node_role *role)
{
    const struct single_node *single = single_of(role);
    executor_call(worker_executor(single->reshape_thread), do_nothing, NULL);
    executor_call(worker_executor(single->master_thread), close_master, single->master);
}

static void stop_threads(struct node_role *role)
{
    const struct single_node *single = single_of(role);
    worker_stop(single->peers_thread);
    worker_stop(single->reshape_thread);
    worker_stop(single->master_thread);
}

static void destroy(struct node_role *role)
{
    struct single_node *single = single_of(role);
    if (single->publisher != NULL)
        publisher_destroy(single->publisher);
    if (single->master != NULL) {
        lookup_server_destroy(single->lookups);
        znodes_destroy(single->znodes);
        quota_keeper_release(&single->quota_keeper);
        master_destroy(single->master);
    }
    free(single);
}

struct node_role *single_node_create(struct node *node)
{
    struct single_node *single = memory_alloc(1, sizeof *single);
    single->role = (struct node_role){ .prepare = prepare,
                                       .begin = begin,
                                       .close_regions = close_regions,
                                       .stop_threads = stop_threads,
                                       .destroy = destroy };
    single->node = node;
    single->registry = registry_of_single_node(&node->identity);
    single->master_thread = worker_start(
        &(struct worker_options){ "master", refresh_quotas, single,
                                  (uint32_t)node->line->settings.quotas.refresh_period_ms });
    single->reshape_thread =
        worker_start(&(struct worker_options){ "reshape", keep_up, single, UPKEEP_PERIOD_MS });
    single->peers_thread = worker_start(&(struct worker_options){ .name = "peers" });
    if (node->zookeeper != NULL)
        single->publisher =
            publisher_create(node->zookeeper, node->line->zookeeper.parent, &node->identity);
    return &single->role;
}
