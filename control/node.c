#include "control/node.h"

#include <stdio.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>
#include <urcu/urcu-qsbr.h>

#include "base/clock.h"
#include "base/log.h"
#include "control/host/services.h"
#include "control/machine.h"
#include "control/node_role.h"
#include "control/replication/replication.h"
#include "control/sink/sink.h"
#include "control/stats/stats.h"
#include "rpc/endpoint/registry.h"

#define DEFAULT_IDLE_SPIN_US 1000

/* A thread takes its creator's signal mask and CPUs, and the EAL is about to pin this one. */
static void start_threads(struct node *node)
{
    sigemptyset(&node->stop_signals);
    sigaddset(&node->stop_signals, SIGTERM);
    sigaddset(&node->stop_signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &node->stop_signals, NULL);

    node->control_thread = worker_start(&(struct worker_options){ .name = "control" });
    static const char *const names[SERVICE_THREAD_COUNT] = {
        [THREAD_STATUS] = "status",
        [THREAD_FLUSH] = "flush-call",
        [THREAD_BULK_LOAD] = "bulk-load",
    };
    for (size_t i = 0; i < SERVICE_THREAD_COUNT; i++)
        node->service_threads[i] = worker_start(&(struct worker_options){ .name = names[i] });
    for (size_t i = 0; i < CODEC_THREAD_COUNT; i++)
        node->codec_threads[i] = worker_start(&(struct worker_options){ .name = "cell-codec" });
    const struct command_line *line = node->line;
    if (line->zookeeper.servers != NULL)
        node->zookeeper = zookeeper_session_create(line->zookeeper.servers,
                                                   (int)line->settings.session_timeout_ms);
    node->role = line->joins ? member_create(node) : single_node_create(node);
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
        .host = hostname != NULL ? host_in_lower_case(hostname, &node->arena) : address,
        .port = reachable_at.port,
        .start_code = clock_wall_ms(),
    };
}

static void create_host(void *argument)
{
    struct node *node = argument;
    const unsigned core_count = loop_group_size(node->loops);
    struct executor **owners = ARENA_NEW(&node->arena, struct executor *, core_count);
    for (unsigned i = 0; i < core_count; i++)
        owners[i] = loop_executor(loop_group_get(node->loops, i));
    node->host = host_create(&(struct host_options){
        .root = node->root,
        .identity = &node->identity,
        .owners = owners,
        .owner_count = core_count,
        .tuning = node->line->tuning,
        .is_member = node->line->joins,
        .wal_listener = replication_wal_listener(node->replication),
    });
}

static bool open_replication(struct node *node, struct error *error)
{
    if (node->zookeeper == NULL)
        return replication_check_unneeded(node->root, error);
    const struct replication_options options = {
        .session = node->zookeeper,
        .parent = node->line->zookeeper.parent,
        .identity = &node->identity,
        .root = node->root,
        .settings = node->line->tuning.replication,
        .is_member = node->line->joins,
    };
    node->replication = replication_open(&options, error);
    return node->replication != NULL;
}

bool node_open_host(struct node *node, struct error *error)
{
    if (!open_replication(node, error))
        return false;
    /* On a worker, so that the store's threads are not pinned to an lcore's CPU. */
    executor_call(worker_executor(node->supervisor), create_host, node);
    return true;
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

static void create_rpc_server(struct node *node)
{
    struct executor *codec_threads[CODEC_THREAD_COUNT];
    for (size_t i = 0; i < CODEC_THREAD_COUNT; i++)
        codec_threads[i] = worker_executor(node->codec_threads[i]);
    node->rpc = rpc_server_create(&(struct rpc_server_options){
        .loops = node->loops,
        .regions = node->host->regions,
        .endpoints = node->endpoints,
        .quotas = node->quotas,
        .limits = rpc_limits_of(&node->line->settings),
        .scheduling = node->line->tuning.scheduling,
        .metering = node->line->tuning.metering,
        .connection_registry = registry_preamble_reply(&node->identity, &node->arena),
        .codec_threads = codec_threads,
        .codec_thread_count = CODEC_THREAD_COUNT,
    });
    const struct rpc_service services[] = {
        registry_service(node->registry, worker_executor(node->control_thread)),
        admin_service(node->host, node_executor(node, THREAD_STATUS)),
        region_flush_service(node->host, node_executor(node, THREAD_FLUSH)),
        bulk_load_service(node->host, node_executor(node, THREAD_BULK_LOAD)),
    };
    for (size_t i = 0; i < COUNT_OF(services); i++)
        rpc_server_add_service(node->rpc, &services[i]);
    node->listeners.rpc = rpc_server_acceptor(node->rpc);
}

/* The store is open by now, so a failure cannot be undone. */
static void create_sink(struct node *node)
{
    const struct command_line *line = node->line;
    const struct sink_options options = {
        .rpc = node->rpc,
        .loops = node->loops,
        .identity = &node->identity,
        .cluster = line->joins ? &line->zookeeper : NULL,
        .unpinned = worker_executor(node->control_thread),
        .retries = (uint32_t)line->settings.sink_retries,
        .timeout_ms = (uint32_t)line->settings.sink_timeout_ms,
    };
    struct error error;
    node->sink = sink_create(&options, &error);
    if (node->sink == NULL)
        log_fatal("%s", error.message);
}

static void offer_stats(const struct node *node)
{
    stats_offer(&(struct stats_sources){ .control = worker_executor(node->control_thread),
                                         .rpc = node->rpc,
                                         .host = node->host,
                                         .nic = node->listeners.nic,
                                         .quotas = node->quotas,
                                         .replication = node->replication,
                                         .sink = node->sink,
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
    if ((node->zookeeper != NULL && !zookeeper_session_open(node->zookeeper, error)) ||
        !node->role->prepare(node->role, error))
        return false;
    create_rpc_server(node);
    create_sink(node);
    offer_stats(node);
    return true;
}

static void disassemble(struct node *node)
{
    listeners_close(&node->listeners);
    sink_destroy(node->sink);
    if (node->rpc != NULL)
        rpc_server_destroy(node->rpc);
    node->role->destroy(node->role);
    if (node->host != NULL)
        host_destroy(node->host);
    replication_destroy(node->replication);
    if (node->root != NULL)
        root_directory_close(node->root);
    if (node->loops != NULL) {
        endpoint_registry_destroy(node->endpoints);
        loop_group_destroy(node->loops);
    }
    arena_release(&node->arena);
}

void node_announce(struct node *node, const char *what)
{
    const struct settings *settings = &node->line->settings;
    for (size_t i = 0; i < settings->ignored_key_count; i++)
        log_warning("the setting %s has no effect in Dorsal", settings->ignored_keys[i]);
    log_info("Dorsal " DORSAL_VERSION " serves %s; lcores: %u, %s, memory budget: %zu MiB",
             node->root->path, loop_group_size(node->loops), what,
             (size_t)node->line->tuning.store.memory_budget_bytes / MIB);
    stats_begin_snapshots();
    printf("dorsald ready on %s:%u\n", node->identity.host, node->identity.port);
    fflush(stdout);
    sd_notifyf(0, "READY=1\nSTATUS=Serving on %s:%u", node->identity.host, node->identity.port);
}

void node_request_stop(const char *reason)
{
    log_info("stopping: %s", reason);
    kill(getpid(), SIGTERM);
}

/* Without a limit it waits for as long as it takes. */
static bool await_stop_signal(const struct node *node, const struct timespec *limit)
{
    siginfo_t signal;
    if (sigtimedwait(&node->stop_signals, &signal, limit) < 0)
        return false;
    if (signal.si_pid != getpid())
        log_info("stopping on SIG%s", sigabbrev_np(signal.si_signo));
    sd_notify(0, "STOPPING=1");
    return true;
}

bool node_pause(struct node *node, unsigned pause_ms)
{
    const struct timespec limit = timespec_of_ns(pause_ms * NS_PER_MS);
    node->was_stopped_early = await_stop_signal(node, &limit);
    return !node->was_stopped_early;
}

static void supervise(struct task *task)
{
    struct node *node = CONTAINER_OF(task, struct node, supervision);
    while (!await_stop_signal(node, NULL))
        continue; /* SIGCONT interrupts the wait. */
    node->host->is_stopping = true;
    if (node->role->will_stop != NULL)
        node->role->will_stop(node->role);
    stats_withdraw();
    sink_stop(node->sink);
    rpc_server_drain(node->rpc);
    node->role->close_regions(node->role);
    loop_group_stop(node->loops);
}

static void stop_threads(struct node *node)
{
    worker_stop(node->supervisor);
    for (size_t i = 0; i < SERVICE_THREAD_COUNT; i++)
        worker_stop(node->service_threads[i]);
    for (size_t i = 0; i < CODEC_THREAD_COUNT; i++)
        worker_stop(node->codec_threads[i]);
    node->role->stop_threads(node->role);
    worker_stop(node->control_thread);
    replication_stop(node->replication);
    if (node->zookeeper != NULL)
        zookeeper_session_destroy(node->zookeeper);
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
        node.role->begin(node.role);
        executor_post(worker_executor(node.supervisor), &node.supervision, supervise);
        eal_run(node.loops);
    }
    stats_stop();
    stop_threads(&node);
    disassemble(&node);
    if (has_eal)
        eal_stop();
    return is_assembled || node.was_stopped_early;
}
