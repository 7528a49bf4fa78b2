#include "control/stats/call_sections.h"

static const struct {
    const char *total;
    const char *rate;
} USAGE_KEYS[USAGE_KINDS] = {
    [USAGE_REQUESTS] = { "request_count", "requests_per_second" },
    [USAGE_READ_CALLS] = { "read_calls", "read_calls_per_second" },
    [USAGE_WRITE_CALLS] = { "write_calls", "write_calls_per_second" },
    [USAGE_ROWS_READ] = { "rows_read", "rows_read_per_second" },
    [USAGE_ROWS_WRITTEN] = { "rows_written", "rows_written_per_second" },
    [USAGE_CPU_NS] = { "cpu_ns", "cpu_ns_per_second" },
    [USAGE_REFUSALS] = { "refusals", "refusals_per_second" },
    [USAGE_CONNECTIONS] = { "connections", "connections_per_second" },
    [USAGE_BRIEF_CONNECTIONS] = { "brief_connections", "brief_connections_per_second" },
};

static const char *const QUEUE_KEYS[QUEUE_COUNTS] = {
    [QUEUE_COUNT_CALLS] = "calls",     [QUEUE_COUNT_FAST_PATH] = "fast_path_calls",
    [QUEUE_COUNT_SHED] = "shed",       [QUEUE_COUNT_DROPPED] = "dropped",
    [QUEUE_COUNT_EXPIRED] = "expired", [QUEUE_COUNT_LIFO_SWITCHES] = "lifo_switches",
    [QUEUE_COUNT_CPU_NS] = "cpu_ns",
};

static const struct {
    unsigned thousandths;
    const char *key;
    const char *recent_key;
} PERCENTILES[] = {
    { 500, "p50_ns", "recent_p50_ns" },  { 900, "p90_ns", "recent_p90_ns" },
    { 990, "p99_ns", "recent_p99_ns" },  { 999, "p999_ns", "recent_p999_ns" },
    { 1000, "max_ns", "recent_max_ns" },
};

static void add_usage(json_t *entry, const struct usage_report *usage)
{
    for (size_t kind = 0; kind < USAGE_KINDS; kind++) {
        field_set_number(entry, USAGE_KEYS[kind].total, usage->totals[kind]);
        field_set_rate(entry, USAGE_KEYS[kind].rate, usage->per_second[kind]);
    }
    field_set_number(entry, "connections_open", usage->connections_open);
}

static void add_address(json_t *entry, uint32_t address)
{
    field_set_text(entry, "address", address_text(address).text);
}

static void describe_totals(json_t *server, const struct snapshot *snapshot)
{
    const struct rpc_report *report = snapshot->calls;
    const struct durations *calls = &snapshot->all_methods.recent;
    const struct durations *waits = &report->waits.recent;
    uint64_t queued = 0;
    for (size_t i = 0; i < report->queue_count; i++)
        queued += report->queues[i].length;
    uint64_t connecting_per_query = 0;
    for (size_t i = 0; i < report->client_count; i++)
        connecting_per_query += report->clients[i].connects_per_query;

    add_usage(server, &report->usage);
    field_set_number(server, "calls_queued", queued);
    field_set_number(server, "open_call_bytes", report->open_call_bytes);
    field_set_number(server, "slow_calls", report->slow_call_total);
    field_set_number(server, "clients_connecting_per_query", connecting_per_query);
    field_set_number(server, "recent_p50_ns", durations_quantile_ns(calls, 500));
    field_set_number(server, "recent_p99_ns", durations_quantile_ns(calls, 990));
    field_set_number(server, "recent_wait_p50_ns", durations_quantile_ns(waits, 500));
    field_set_number(server, "recent_wait_p99_ns", durations_quantile_ns(waits, 990));
}

static void describe_core(json_t *entry, size_t index, const struct core_report *core)
{
    field_set_number(entry, "core", index);
    add_usage(entry, &core->usage);
    field_set_number(entry, "calls_queued", core->queued_calls);
    field_set_number(entry, "calls_open", core->open_calls);
    field_set_number(entry, "scanners_open", core->open_scanners);
}

static void describe_queue(json_t *entry, const struct queue_report *queue)
{
    field_set_text(entry, "queue", queue->name);
    field_set_number(entry, "handlers", queue->handlers);
    field_set_number(entry, "length", queue->length);
    field_set_number(entry, "length_max", queue->length_max);
    field_set_number(entry, "parked", queue->parked);
    for (size_t i = 0; i < QUEUE_COUNTS; i++)
        field_set_number(entry, QUEUE_KEYS[i], queue->counts[i]);
}

static void describe_method(json_t *entry, const struct method_report *method)
{
    field_set_text(entry, "method", method->name);
    field_set_number(entry, "calls", method->all.count);
    field_set_rate(entry, "calls_per_second",
                   (double)method->recent.count * 1000 / METER_PERIOD_MS);
    field_set_number(entry, "total_ns", method->all.sum_ns);
    for (size_t i = 0; i < COUNT_OF(PERCENTILES); i++)
        field_set_number(entry, PERCENTILES[i].key,
                         durations_quantile_ns(&method->all, PERCENTILES[i].thousandths));
    for (size_t i = 0; i < COUNT_OF(PERCENTILES); i++)
        field_set_number(entry, PERCENTILES[i].recent_key,
                         durations_quantile_ns(&method->recent, PERCENTILES[i].thousandths));
}

static void describe_user(json_t *entry, const struct party_report *user)
{
    field_set_name(entry, "user", user->user);
    add_usage(entry, &user->usage);
}

static void describe_client(json_t *entry, const struct party_report *client)
{
    add_address(entry, client->address);
    describe_user(entry, client);
    field_set_number(entry, "connects_per_query", client->connects_per_query);
}

static void describe_hot_row(json_t *entry, const struct hot_row_report *row)
{
    field_set_name(entry, "table", row->table);
    field_set_name(entry, "row", row->row);
    field_set_number(entry, "is_cut", row->is_cut);
    field_set_rate(entry, "reads_per_second", row->reads_per_second);
    field_set_rate(entry, "writes_per_second", row->writes_per_second);
}

static void describe_slow_call(json_t *entry, const struct slow_call_report *call)
{
    field_set_number(entry, "ended_at_ms", (uint64_t)call->ended_at_ms);
    field_set_text(entry, "method", call->method);
    field_set_name(entry, "user", call->user);
    add_address(entry, call->address);
    field_set_name(entry, "region", call->region);
    field_set_number(entry, "queued_ns", call->queued_ns);
    field_set_number(entry, "total_ns", call->total_ns);
    field_set_number(entry, "request_bytes", call->request_bytes);
    field_set_number(entry, "reply_bytes", call->reply_bytes);
}

void call_sections_fill(struct snapshot *snapshot)
{
    const struct rpc_report *report = snapshot->calls;
    json_t **sections = snapshot->sections;
    for (size_t i = 0; i < report->method_count; i++) {
        describe_method(list_add_entry(sections[SECTION_LATENCY]), &report->methods[i]);
        durations_merge(&snapshot->all_methods.all, &report->methods[i].all);
        durations_merge(&snapshot->all_methods.recent, &report->methods[i].recent);
    }
    list_sort(sections[SECTION_LATENCY], (const char *const[]){ "calls" }, 1);
    list_sort(sections[SECTION_LATENCY], (const char *const[]){ "calls_per_second" }, 1);
    describe_totals(sections[SECTION_SERVER], snapshot);
    for (size_t i = 0; i < report->core_count; i++)
        describe_core(list_add_entry(sections[SECTION_CORES]), i, &report->cores[i]);
    for (size_t i = 0; i < report->queue_count; i++)
        describe_queue(list_add_entry(sections[SECTION_QUEUES]), &report->queues[i]);
    for (size_t i = 0; i < report->user_count; i++)
        describe_user(list_add_entry(sections[SECTION_USERS]), &report->users[i]);
    for (size_t i = 0; i < report->client_count; i++)
        describe_client(list_add_entry(sections[SECTION_CLIENTS]), &report->clients[i]);
    for (size_t i = 0; i < report->hot_row_count; i++)
        describe_hot_row(list_add_entry(sections[SECTION_HOT_ROWS]), &report->hot_rows[i]);
    for (size_t i = 0; i < report->slow_call_count; i++)
        describe_slow_call(list_add_entry(sections[SECTION_SLOW_CALLS]), &report->slow_calls[i]);
}
