#include "control/stats/snapshot.h"

#include "base/clock.h"
#include "control/stats/call_sections.h"
#include "control/stats/replication_sections.h"
#include "dataplane/nic/nic_transport.h"
#include "rpc/quota/quota_report.h"

static void add_node_counters(json_t *object, const struct stats_sources *sources)
{
    field_set_number(object, "uptime_ms", (clock_monotonic_ns() - sources->started_ns) / NS_PER_MS);
    field_set_number(object, "lcores", sources->lcore_count);
    field_set_number(object, "regions", counter_read(&sources->host->open_regions));
}

static void add_store_counters(json_t *object, const struct host *host)
{
    field_set_number(object, "memory_budget_bytes",
                     (uint64_t)host->options.tuning.store.memory_budget_bytes);
    store_report(host->store, field_set_number, object);
}

json_t *snapshot_counters(const struct stats_sources *sources)
{
    json_t *counters = json_object();
    add_node_counters(counters, sources);
    add_store_counters(counters, sources->host);
    rpc_server_sum_counters(sources->rpc, field_set_number, counters);
    if (sources->nic != NULL)
        nic_transport_read_counters(sources->nic, field_set_number, counters);
    return counters;
}

static const char *health_of(const struct host *host, const json_t *store)
{
    if (field_number(store, "disk_full") != 0)
        return "the disk is full, so writes are refused";
    const char *trouble = host->trouble;
    return trouble != NULL ? trouble : HEALTHY;
}

static void describe_server(json_t *server, const struct stats_sources *sources,
                            const json_t *store)
{
    const struct host *host = sources->host;
    const struct meter_settings *metering = &host->options.tuning.metering;
    field_set_text(server, "name", host->server_name);
    field_set_text(server, "version", DORSAL_VERSION);
    field_set_text(server, "cluster_id", host->options.identity->cluster_id);
    field_set_text(server, "health", health_of(host, store));
    field_set_number(server, "started_at_ms", (uint64_t)host->options.identity->start_code);
    field_set_text(server, "accounting", metering->accounting == ACCOUNTING_1_X ? "1.x" : "2.6");
    field_set_number(server, "is_detailed", metering->is_detailed);
    field_set_number(server, "is_member", host->options.is_member);
    add_node_counters(server, sources);
    rpc_server_sum_counters(sources->rpc, field_set_number, server);
}

static void add_port(void *ports, const struct port_report *port)
{
    json_t *entry = list_add_entry(ports);
    field_set_text(entry, "port", port->name);
    field_set_number(entry, "is_up", port->is_up);
    field_set_number(entry, "queues", port->queue_count);
    field_set_number(entry, "received_frames", port->received_frames);
    field_set_number(entry, "sent_frames", port->sent_frames);
    field_set_number(entry, "received_bytes", port->received_bytes);
    field_set_number(entry, "sent_bytes", port->sent_bytes);
    field_set_number(entry, "missed_frames", port->missed_frames);
    field_set_number(entry, "receive_errors", port->receive_errors);
    field_set_number(entry, "send_errors", port->send_errors);
    field_set_number(entry, "buffer_shortages", port->buffer_shortages);
}

static void add_quota(void *quotas, const struct quota_report *quota)
{
    json_t *entry = list_add_entry(quotas);
    field_set_name(entry, "user", quota->user);
    field_set_name(entry, "namespace", quota->namespace_name);
    field_set_name(entry, "table", quota->table);
    field_set_text(entry, "type", quota->type);
    field_set_text(entry, "unit", quota->unit);
    field_set_number(entry, "limit", (uint64_t)MAX(quota->limit, 0));
    field_set_number(entry, "available", (uint64_t)MAX(quota->available, 0));
    field_set_number(entry, "admitted", quota->admitted);
    field_set_number(entry, "refused", quota->refused);
}

struct snapshot *snapshot_take(const struct stats_sources *sources, struct table_meter *meter)
{
    struct snapshot *snapshot = memory_alloc(1, sizeof *snapshot);
    snapshot->references = 1;
    json_t **sections = snapshot->sections;
    for (size_t i = 0; i < SECTION_COUNT; i++)
        sections[i] = SECTIONS[i].is_list ? json_array() : json_object();

    snapshot->calls = rpc_report_gather(sources->rpc, &snapshot->arena);
    snapshot->taken_at_ms = clock_wall_ms();
    add_store_counters(sections[SECTION_STORE], sources->host);
    describe_server(sections[SECTION_SERVER], sources, sections[SECTION_STORE]);
    call_sections_fill(snapshot);
    table_meter_describe(meter, sources->host, sections[SECTION_TABLES], sections[SECTION_REGIONS]);
    quotas_report(sources->quotas, add_quota, sections[SECTION_QUOTAS]);
    replication_sections_fill(snapshot, sources->replication, sources->sink);
    if (sources->nic != NULL) {
        nic_transport_read_counters(sources->nic, field_set_number, sections[SECTION_TCP]);
        nic_transport_read_ports(sources->nic, add_port, sections[SECTION_PORTS]);
    }
    return snapshot;
}

struct snapshot *snapshot_retain(struct snapshot *snapshot)
{
    snapshot->references++;
    return snapshot;
}

void snapshot_release(struct snapshot *snapshot)
{
    if (snapshot == NULL || --snapshot->references > 0)
        return;
    for (size_t i = 0; i < SECTION_COUNT; i++)
        json_decref(snapshot->sections[i]);
    arena_release(&snapshot->arena);
    free(snapshot);
}
