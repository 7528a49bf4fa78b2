#include "control/stats.h"

#include <pthread.h>
#include <rte_telemetry.h>

#include "base/clock.h"
#include "base/log.h"
#include "dataplane/nic/nic_transport.h"

/* DPDK passes a command no context, and its threads go on until the process ends. */
static pthread_mutex_t offer_lock = PTHREAD_MUTEX_INITIALIZER;
static struct stats_sources offered;

static void report(void *reply, const char *name, uint64_t value)
{
    rte_tel_data_add_dict_u64(reply, name, value);
}

static void sum_counters(void *reply)
{
    const struct master *master = offered.master;
    rte_tel_data_start_dict(reply);
    report(reply, "uptime_ms", (clock_monotonic_ns() - offered.started_ns) / NS_PER_MS);
    report(reply, "lcores", offered.lcore_count);
    report(reply, "regions", counter_read(&master->open_regions));
    report(reply, "memory_budget_bytes",
           (uint64_t)master->options.tuning.store.memory_budget_bytes);
    store_report(master->store, report, reply);
    rpc_server_sum_counters(offered.rpc, report, reply);
    if (offered.nic != NULL)
        nic_transport_read_counters(offered.nic, report, reply);
}

/* On one of DPDK's threads, of which each client of the socket has its own. */
static int answer(const char *command, const char *parameters, struct rte_tel_data *reply)
{
    (void)command, (void)parameters;
    pthread_mutex_lock(&offer_lock);
    const bool is_offered = offered.control != NULL;
    if (is_offered)
        executor_call(offered.control, sum_counters, reply);
    pthread_mutex_unlock(&offer_lock);
    return is_offered ? 0 : -1;
}

void stats_register(void)
{
    if (rte_telemetry_register_cmd("/dorsal/stats", answer,
                                   "Returns the counters of all cores. Takes no parameters") != 0)
        log_warning("cannot add /dorsal/stats to the telemetry socket");
}

void stats_offer(const struct stats_sources *sources)
{
    pthread_mutex_lock(&offer_lock);
    offered = *sources;
    pthread_mutex_unlock(&offer_lock);
}

void stats_withdraw(void)
{
    pthread_mutex_lock(&offer_lock);
    offered = (struct stats_sources){ 0 };
    pthread_mutex_unlock(&offer_lock);
}
