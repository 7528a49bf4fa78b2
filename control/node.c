#include "control/node.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <urcu/urcu-qsbr.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/worker.h"
#include "control/listeners.h"
#include "control/lookup/lookup_server.h"
#include "control/machine.h"
#include "control/master/services.h"
#include "control/master/upkeep.h"
#include "control/quota/quota_keeper.h"
#include "control/registry_service.h"
#include "control/stats/stats.h"
#include "control/zookeeper/publisher.h"
#include "rpc/endpoint/registry.h"

#define DEFAULT_IDLE_SPIN_US 1000
#define CODEC_THREAD_COUNT 4

enum service_thread_role {
    THREAD_STATUS,
    THREAD_RESHAPE,
    THREAD_FLUSH,
    THREAD_BULK_LOAD,
    SERVICE_THREAD_COUNT,
};

struct service_thread {
    struct worker *worker;
    struct executor *master_thread;
    struct task wait;
};

struct node {
    const struct command_line *line;
    uint64_t started_ns;
    unsigned cpu_count;
    sigset_t stop_signals;
    struct worker *control_thread;
    struct worker *master_thread;
    struct service_thread service_threads[SERVICE_THREAD_COUNT];
    struct worker *codec_threads[CODEC_THREAD_COUNT];
    struct worker *supervisor;
    atomic_bool is_announced;
    struct task supervision;
    struct task announcement;

    struct loop_group *loops;
    struct listeners listeners;
    struct root_directory *root;
    struct identity identity;
    struct host *host;
    struct master *master;
    struct quota_keeper quota_keeper;
    struct endpoint_registry *endpoints;
    struct rpc_server *rpc;
    struct znodes *znodes;
    struct lookup_server *lookups;
    struct zookeeper_session *zookeeper; /* These two are NULL without --zookeeper. */
    struct publisher *publisher;
    struct arena arena;
};

static void keep_up(void *context)
{
    const struct node *node = context;
    if (node->is_announced)
        upkeep_run(node->master);
}

static void refresh_quotas(void *context)
{
    struct node *node = context;
    if (node->is_announced && !node->host->is_stopping)
        quota_keeper_refresh(&node->quota_keeper);
}

static struct executor *service_executor(const struct node *node, enum service_thread_role role)
{
    return worker_executor(node->service_threads[role].worker);
}

static void do_nothing(void *argument)
{
    (void)argument;
}

/* A thread takes its creator's signal mask and CPUs, and the EAL is about to pin this one. */
static void start_threads(struct node *node)
{
    sigemptyset(&node->stop_signals);
    sigaddset(&node->stop_signals, SIGTERM);
    sigaddset(&node->stop_signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &node->stop_signals, NULL);

    node->control_thread = worker_start(&(struct worker_options){ .name = "control" });
    node->master_thread = worker_start(&(struct worker_options){
        "master", refresh_quotas, node, (uint32_t)node->line->settings.quotas.refresh_period_ms });
    const struct worker_options services[SERVICE_THREAD_COUNT] = {
        [THREAD_STATUS] = { .name = "status" },
        [THREAD_RESHAPE] = { "reshape", keep_up, node, UPKEEP_PERIOD_MS },
        [THREAD_FLUSH] = { .name = "flush-call" },
        [THREAD_BULK_LOAD] = { .name = "bulk-load" },
    };
    for (size_t i = 0; i < SERVICE_THREAD_COUNT; i++) {
        node->service_threads[i].worker = worker_start(&services[i]);
        node->service_threads[i].master_thread = worker_executor(node->master_thread);
    }
    for (size_t i = 0; i < CODEC_THREAD_COUNT; i++)
        node->codec_threads[i] = worker_start(&(struct worker_options){ .name = "cell-codec" });
    const struct cluster_key *key = &node->line->zookeeper;
    if (key->servers != NULL) {
        node->zookeeper =
            zookeeper_session_create(key->servers, (int)node->line->settings.session_timeout_ms);
        node->publisher = publisher_create(node->zookeeper, key->parent, &node->identity);
    }
    node->supervisor = worker_start(&(struct worker_options){ .name = "supervisor" });
    /* liburcu would otherwise start its thread from whichever first retires an object. */
    urcu_qsbr_get_default_call_rcu_data();
}

static uint64_t idle_spin_ns(const struct node *node)
{
    int64_t spin_us = node->line->settings.idle_spin_us;
    /* Where lcores share a CPU, one that spins keeps another from its work. */
    if (spin_us == SETTING_AUTOMATIC)
        spin_us = eal_lcore_count() <= node->cpu_count ? DEFAULT_IDLE_SPIN_US : 0;
    return spin_us < 0 ? LOOP_SPIN_FOREVER : (uint64_t)spin_us * NS_PER_US;
}

static void choose_identity(struct node *node)
{
    const struct endpoint reachable_at = node->listeners.reachable_at;
    const char *address = arena_format(&node->arena, "%s", address_text(reachable_at.address).text);
    const char *hostname = node->line->settings.hostname;
    node->identity = (struct identity){
        .host = hostname != NULL ? hostname : address,
        .port = reachable_at.port,
        .start_code = clock_wall_ms(),
    };
}

struct recovery {
    struct node *node;
    struct error *error;
};

/* On the master's thread, so that the store's threads are not pinned to an lcore's CPU. */
static void recover(void *argument)
{
    const struct recovery *recovery = argument;
    struct node *node = recovery->node;
    const unsigned core_count = loop_group_size(node->loops);
    struct executor **owners = ARENA_NEW(&node->arena, struct executor *, core_count);
    for (unsigned i = 0; i < core_count; i++)
        owners[i] = loop_executor(loop_group_get(node->loops, i));

    const struct host_options options = {
        .root = node->root,
        .identity = &node->identity,
        .owners = owners,
        .owner_count = core_count,
        .tuning = node->line->tuning,
    };
    node->host = host_create(&options);
    node->master = master_recover(node->host, recovery->error);
    if (node->master != NULL)
        quota_keeper_init(&node->quota_keeper, node->master, &node->line->settings.quotas);
}

static struct rpc_limits rpc_limits_of(const struct settings *settings)
{
    return (struct rpc_limits){
        .request_bytes_max = (size_t)settings->request_bytes_max,
        .queued_bytes_max = (size_t)settings->queued_bytes_max,
        .result_bytes_max = (size_t)settings->result_bytes_max,
        .row_bytes_max = (size_t)settings->row_bytes_max,
        .scanner_lease_ms = (uint32_t)settings->scanner_lease_ms,
        .scanners_max = (uint32_t)settings->scanners_max,
        .stall_timeout_ms = (uint32_t)settings->stall_timeout_ms,
    };
}

static void create_servers(struct node *node)
{
    const struct settings *settings = &node->line->settings;
    struct executor *control = worker_executor(node->control_thread);
    struct executor *status = service_executor(node, THREAD_STATUS);
    struct executor *flush = service_executor(node, THREAD_FLUSH);
    struct executor *codec_threads[CODEC_THREAD_COUNT];
    for (size_t i = 0; i < CODEC_THREAD_COUNT; i++)
        codec_threads[i] = worker_executor(node->codec_threads[i]);
    node->rpc = rpc_server_create(&(struct rpc_server_options){
        .loops = node->loops,
        .regions = node->host->regions,
        .endpoints = node->endpoints,
        .quotas = node->quota_keeper.quotas,
        .limits = rpc_limits_of(settings),
        .scheduling = node->line->tuning.scheduling,
        .metering = node->line->tuning.metering,
        .connection_registry = registry_preamble_reply(&node->identity, &node->arena),
        .codec_threads = codec_threads,
        .codec_thread_count = CODEC_THREAD_COUNT,
    });
    const struct rpc_service services[] = {
        registry_service(&node->identity, control),
        procedure_service(node->master, worker_executor(node->master_thread)),
        namespace_change_service(node->master, worker_executor(node->master_thread)),
        snapshot_service(node->master, worker_executor(node->master_thread)),
        operation_service(node->master, worker_executor(node->master_thread)),
        quota_service(&node->quota_keeper, worker_executor(node->master_thread)),
        region_split_service(node->master, service_executor(node, THREAD_RESHAPE)),
        reshape_service(node->master, service_executor(node, THREAD_RESHAPE)),
        listing_service(node->master, status),
        namespace_listing_service(node->master, status),
        status_service(node->master, status),
        admin_service(node->host, status),
        table_flush_service(node->master, flush),
        region_flush_service(node->host, flush),
        bulk_load_service(node->host, service_executor(node, THREAD_BULK_LOAD)),
    };
    for (size_t i = 0; i < COUNT_OF(services); i++)
        rpc_server_add_service(node->rpc, &services[i]);
    node->listeners.rpc = rpc_server_acceptor(node->rpc);

    node->znodes =
        znodes_create(settings->znode_parent, &node->identity, &node->master->table_states);
    node->lookups = lookup_server_create(node->loops, node->znodes);
    node->listeners.lookups = lookup_server_acceptor(node->lookups);
    if (node->publisher != NULL)
        publisher_mirror_tables(node->publisher, &node->master->table_states);

    stats_offer(&(struct stats_sources){ .control = control,
                                         .rpc = node->rpc,
                                         .host = node->host,
                                         .nic = node->listeners.nic,
                                         .quotas = node->quota_keeper.quotas,
                                         .lcore_count = loop_group_size(node->loops),
                                         .started_ns = node->started_ns });
}

/* All that can refuse the start without writing comes before the first write. */
static bool assemble(struct node *node, struct error *error)
{
    node->loops = loop_group_create(eal_lcore_count(), idle_spin_ns(node));
    node->endpoints = endpoint_registry_create(node->line->settings.endpoint_paths, error);
    if (node->endpoints == NULL ||
        !listeners_open(&node->listeners, node->line, node->loops, error) ||
        (node->line->serves_http && !stats_serve_http(node->line->http, error)))
        return false;
    choose_identity(node);
    if (node->publisher != NULL && !(zookeeper_session_open(node->zookeeper, error) &&
                                     publisher_check(node->publisher, error)))
        return false;
    node->root = root_directory_open(posix_file_system(), node->line->data_path, error);
    if (node->root == NULL)
        return false;
    node->identity.cluster_id = node->root->cluster_id;
    if (node->publisher != NULL && !publisher_start(node->publisher, error))
        return false;
    executor_call(worker_executor(node->master_thread), recover, &(struct recovery){ node, error });
    if (node->master == NULL)
        return false;
    create_servers(node);
    return true;
}

static void disassemble(struct node *node)
{
    listeners_close(&node->listeners);
    if (node->master != NULL) {
        lookup_server_destroy(node->lookups);
        znodes_destroy(node->znodes);
        rpc_server_destroy(node->rpc);
        quota_keeper_release(&node->quota_keeper);
        master_destroy(node->master);
    }
    if (node->host != NULL)
        host_destroy(node->host);
    if (node->root != NULL)
        root_directory_close(node->root);
    endpoint_registry_destroy(node->endpoints);
    loop_group_destroy(node->loops);
    arena_release(&node->arena);
}

static void announce(struct task *task)
{
    struct node *node = CONTAINER_OF(task, struct node, announcement);
    struct error error;
    if (!master_announce(node->master, &error))
        log_fatal("%s", error.message);
    quota_keeper_start(&node->quota_keeper);
    table_states_await_mirror(&node->master->table_states);

    const struct settings *settings = &node->line->settings;
    for (size_t i = 0; i < settings->ignored_key_count; i++)
        log_warning("the setting %s has no effect in Dorsal", settings->ignored_keys[i]);
    log_info("Dorsal " DORSAL_VERSION " serves %s; lcores: %u, tables: %zu, memory budget: %zu MiB",
             node->root->path, loop_group_size(node->loops), node->master->tables.count - 1,
             (size_t)node->line->tuning.store.memory_budget_bytes / MIB);
    stats_begin_snapshots();
    printf("dorsald ready on %s:%u\n", node->identity.host, node->identity.port);
    fflush(stdout);
    node->is_announced = true;
}

static void await_announcement(struct task *task)
{
    executor_call(CONTAINER_OF(task, struct service_thread, wait)->master_thread, do_nothing, NULL);
}

static void close_master(void *master)
{
    master_close(master);
}

static void supervise(struct task *task)
{
    struct node *node = CONTAINER_OF(task, struct node, supervision);
    int signal_number = 0;
    sigwait(&node->stop_signals, &signal_number);
    log_info("stopping on SIG%s", sigabbrev_np(signal_number));
    node->host->is_stopping = true;
    stats_withdraw();
    rpc_server_drain(node->rpc);
    executor_call(service_executor(node, THREAD_RESHAPE), do_nothing, NULL);
    executor_call(worker_executor(node->master_thread), close_master, node->master);
    loop_group_stop(node->loops);
}

static void stop_threads(struct node *node)
{
    worker_stop(node->supervisor);
    for (size_t i = 0; i < SERVICE_THREAD_COUNT; i++)
        worker_stop(node->service_threads[i].worker);
    for (size_t i = 0; i < CODEC_THREAD_COUNT; i++)
        worker_stop(node->codec_threads[i]);
    worker_stop(node->master_thread);
    worker_stop(node->control_thread);
    if (node->publisher != NULL) {
        zookeeper_session_destroy(node->zookeeper);
        publisher_destroy(node->publisher);
    }
}

bool node_run(struct eal_arguments eal, const struct command_line *line, struct error *error)
{
    struct node node = { .line = line,
                         .started_ns = clock_monotonic_ns(),
                         .cpu_count = machine_cpu_count() };
    start_threads(&node);
    stats_start();
    const bool has_eal = eal_start(eal, error);
    const bool is_assembled = has_eal && assemble(&node, error);
    if (is_assembled) {
        /* Posted before any loop runs, so that every call to the master queues behind it. */
        executor_post(worker_executor(node.master_thread), &node.announcement, announce);
        for (unsigned i = 0; i < SERVICE_THREAD_COUNT; i++)
            executor_post(service_executor(&node, i), &node.service_threads[i].wait,
                          await_announcement);
        executor_post(worker_executor(node.supervisor), &node.supervision, supervise);
        eal_run(node.loops);
    }
    stats_stop();
    stop_threads(&node);
    if (has_eal) {
        disassemble(&node);
        eal_stop();
    }
    return is_assembled;
}
