/*
 * A metric's name says the rest: one that ends in _total is a counter, and one that
 * has _seconds comes from a field in nanoseconds or milliseconds.
 */
#include "control/stats/prometheus.h"

#include <inttypes.h>

#include "base/clock.h"

/* Clients choose names, so of a longer list only the first entries get series. */
#define ENTRIES_MAX 200

/* The histograms' bounds are these powers of two nanoseconds: from 4 microseconds to 17 seconds. */
#define FIRST_BOUND 12
#define LAST_BOUND 34

struct metric {
    const char *name;
    const char *field;
    const char *help;
};

/* Metrics of one section. Their names start with dorsal_ and the prefix. */
struct family {
    enum section section;
    const char *prefix;
    const char *const *labels; /* The fields that tell a list's entries apart. */
    const struct metric *metrics;
};

#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define NO_LABELS ((const char *const[]){ NULL })

static const struct metric usage_metrics[] = {
    { "requests_total", "request_count", "Requests, by the rules of dorsal.accounting" },
    { "read_calls_total", "read_calls", "Calls that read" },
    { "write_calls_total", "write_calls", "Calls that wrote" },
    { "rows_read_total", "rows_read", "Rows read" },
    { "rows_written_total", "rows_written", "Rows written" },
    { "cpu_seconds_total", "cpu_ns", "Time that lcores spent running calls" },
    { "refusals_total", "refusals", "Calls that were shed, dropped or throttled" },
    { "connections_total", "connections", "Connections that were opened" },
    { "brief_connections_total", "brief_connections", "Connections that closed after a few calls" },
    { "connections_open", "connections_open", "Connections that are open" },
    { 0 },
};

static const struct metric server_metrics[] = {
    { "lcores", "lcores", "Lcores" },
    { "regions", "regions", "Open regions" },
    { "calls_total", "requests", "Calls of any method" },
    { "calls_failed_total", "calls_failed", "Calls answered with an exception" },
    { "calls_throttled_total", "calls_throttled",
      "Calls or parts of a Multi that a quota refused" },
    { "calls_slow_total", "slow_calls", "Calls that were slow or had a large reply" },
    { "calls_open", "calls_open", "Calls that have arrived and are not yet answered" },
    { "calls_open_bytes", "open_call_bytes", "The size of the open calls' requests" },
    { "scanners_open", "scanners_open", "Open scanners" },
    { "connections_dropped_total", "connections_dropped", "Connections that the server ended" },
    { "received_bytes_total", "received_bytes", "Bytes received on the RPC port" },
    { "sent_bytes_total", "sent_bytes", "Bytes sent on the RPC port" },
    { "clients_connecting_per_query", "clients_connecting_per_query",
      "Clients that open a connection for each query" },
    { 0 },
};

static const struct metric queue_metrics[] = {
    { "length", "length", "Calls that wait in the queue" },
    { "length_limit", "length_max", "How many may wait on each lcore" },
    { "parked", "parked", "Calls that wait for a block" },
    { "calls_total", "calls", "Calls admitted" },
    { "fast_path_total", "fast_path_calls", "Calls that ran without waiting" },
    { "shed_total", "shed", "Calls turned away because the queue was full" },
    { "dropped_total", "dropped", "Calls dropped by codel" },
    { "expired_total", "expired", "Calls dropped because their timeout had passed" },
    { "lifo_switches_total", "lifo_switches", "How often codel turned to the newest calls" },
    { "cpu_seconds_total", "cpu_ns", "Time spent running the queue's calls" },
    { 0 },
};

static const struct metric table_metrics[] = {
    { "requests_total", "request_count", "Requests, by the rules of dorsal.accounting" },
    { "rows_read_total", "rows_read", "Rows read" },
    { "rows_written_total", "rows_written", "Rows written" },
    { "regions", "regions", "Open regions" },
    { "store_files", "store_files", "Store files" },
    { "store_file_bytes", "store_file_bytes", "The size of the store files" },
    { "memstore_bytes", "memstore_bytes", "The size of the memstores" },
    { 0 },
};

static const struct metric quota_metrics[] = {
    { "limit", "limit", "What the throttle allows in one unit of time" },
    { "available", "available", "What it would allow now" },
    { "admitted_total", "admitted", "Calls that were charged to it" },
    { "refused_total", "refused", "Calls that it refused" },
    { 0 },
};

static const struct metric store_metrics[] = {
    { "memory_budget_bytes", "memory_budget_bytes", "The bound on memstores and cache together" },
    { "memstore_bytes", "memstore_bytes", "The size of all memstores" },
    { "cache_bytes", "cache_bytes", "The size of the block cache" },
    { "cache_limit_bytes", "cache_limit_bytes", "The block cache's share of the budget" },
    { "cache_blocks_loaded_total", "cache_blocks_loaded", "Blocks read into the cache" },
    { "cache_blocks_evicted_total", "cache_blocks_evicted", "Blocks evicted from the cache" },
    { "store_files", "store_files", "Store files" },
    { "store_file_bytes", "store_file_bytes", "The size of all store files" },
    { "flushes_total", "flushes", "Flushes" },
    { "flushed_bytes_total", "flushed_bytes", "Bytes written by flushes" },
    { "flush_failures_total", "flush_failures", "Flushes that failed" },
    { "compaction_queue", "compaction_queue", "Regions that wait for a compaction or have one" },
    { "compactions_total", "compactions", "Compactions" },
    { "major_compactions_total", "major_compactions", "Major compactions" },
    { "compacted_bytes_total", "compacted_bytes", "Bytes written by compactions" },
    { "compaction_failures_total", "compaction_failures", "Compactions that failed" },
    { "delayed_writes_total", "delayed_writes", "Writes that were held back" },
    { "parked_writes_total", "parked_writes", "How often a write waited for its own read" },
    { "replayed_cells_total", "replayed_cells", "Cells that the start read back from logs" },
    { "disk_full", "disk_full", "1 while writes are refused for want of space" },
    { 0 },
};

static const struct metric port_metrics[] = {
    { "up", "is_up", "1 while the link is up" },
    { "received_frames_total", "received_frames", "Frames received" },
    { "sent_frames_total", "sent_frames", "Frames sent" },
    { "received_bytes_total", "received_bytes", "Bytes received" },
    { "sent_bytes_total", "sent_bytes", "Bytes sent" },
    { "missed_frames_total", "missed_frames", "Frames dropped at a full receive queue" },
    { "receive_errors_total", "receive_errors", "Frames that arrived damaged" },
    { "send_errors_total", "send_errors", "Frames that could not be sent" },
    { "buffer_shortages_total", "buffer_shortages", "How often there was no buffer for a frame" },
    { 0 },
};

static const struct metric peer_metrics[] = {
    { "enabled", "is_enabled", "1 while edits are to be shipped to the peer" },
    { "failing", "is_failing", "1 while shipping fails" },
    { "lag_seconds", "lag_ms", "The age of the oldest edit that waits" },
    { "queue_length", "queue_length", "WALs that are queued, with those being written" },
    { "backlog_bytes", "backlog_bytes", "What is left to ship of those WALs" },
    { "claimed_queues", "claimed_queues", "Queues of dead servers that are still being shipped" },
    { "read_entries_total", "read_entries", "WAL entries read" },
    { "shipped_entries_total", "shipped_entries", "WAL entries that the peer has acknowledged" },
    { "shipped_bytes_total", "shipped_bytes", "Bytes that the peer has acknowledged" },
    { "shipped_batches_total", "shipped_batches", "Batches that the peer has acknowledged" },
    { "failures_total", "failures", "Attempts to ship that failed" },
    { "last_shipped_age_seconds", "last_shipped_age_ms", "How old the last edit was once shipped" },
    { 0 },
};

static const struct metric sink_metrics[] = {
    { "applied_batches_total", "applied_batches", "Batches of replicated edits that were applied" },
    { "applied_entries_total", "applied_entries", "The WAL entries of those batches" },
    { "applied_cells_total", "applied_cells", "The cells of those batches" },
    { "applied_bytes_total", "applied_bytes", "The size of those cells" },
    { "failed_batches_total", "failed_batches", "Batches that failed" },
    { "open_batches", "open_batches", "Batches that are being applied, or wait to be" },
    { "last_applied_age_seconds", "last_applied_age_ms", "How old the last edit was once applied" },
    { 0 },
};

static const struct family families[] = {
    { SECTION_SERVER, "", NO_LABELS, usage_metrics },
    { SECTION_SERVER, "", NO_LABELS, server_metrics },
    { SECTION_STORE, "", NO_LABELS, store_metrics },
    { SECTION_CORES, "core_", LABELS("core"), usage_metrics },
    { SECTION_QUEUES, "queue_", LABELS("queue"), queue_metrics },
    { SECTION_TABLES, "table_", LABELS("table"), table_metrics },
    { SECTION_USERS, "user_", LABELS("user"), usage_metrics },
    { SECTION_QUOTAS, "quota_", LABELS("user", "table", "namespace", "type", "unit"),
      quota_metrics },
    { SECTION_PORTS, "port_", LABELS("port"), port_metrics },
    { SECTION_PEERS, "peer_", LABELS("peer"), peer_metrics },
    { SECTION_SINK, "sink_", NO_LABELS, sink_metrics },
};

static void write_heading(FILE *out, const char *prefix, const char *name, const char *type,
                          const char *help)
{
    fprintf(out, "# HELP dorsal_%s%s %s.\n", prefix, name, help);
    fprintf(out, "# TYPE dorsal_%s%s %s\n", prefix, name, type);
}

/* As {name="value",...}, or empty. */
static const char *labels_of(const json_t *entry, const char *const *labels, struct arena *arena)
{
    const char *text = "";
    for (size_t i = 0; labels[i] != NULL; i++) {
        const json_t *field = json_object_get(entry, labels[i]);
        /* In printable ASCII, JSON escapes just what Prometheus does: " and \. */
        char *value = json_dumps(field, JSON_ENCODE_ANY);
        const char *quote = json_is_string(field) ? "" : "\"";
        text = arena_format(arena, "%s%s%s=%s%s%s%s", text, i == 0 ? "{" : ",", labels[i], quote,
                            value, quote, labels[i + 1] == NULL ? "}" : "");
        free(value);
    }
    return text;
}

/* A new object of the entries that get series, by their labels. Names that were cut may repeat. */
static json_t *pick_entries(const struct family *family, json_t *section, struct arena *arena)
{
    json_t *picked = json_object();
    if (json_is_object(section))
        json_object_set_new(picked, "", json_deep_copy(section));
    for (size_t i = 0; i < MIN(json_array_size(section), ENTRIES_MAX); i++) {
        json_t *entry = json_array_get(section, i);
        const char *labels = labels_of(entry, family->labels, arena);
        if (json_object_get(picked, labels) == NULL)
            json_object_set_new(picked, labels, json_deep_copy(entry));
    }
    return picked;
}

static void write_seconds(FILE *out, uint64_t ns)
{
    fprintf(out, "%" PRIu64 ".%09" PRIu64, ns / NS_PER_SECOND, ns % NS_PER_SECOND);
}

static void write_metric(FILE *out, const char *prefix, const struct metric *metric, json_t *picked)
{
    write_heading(out, prefix, metric->name,
                  strstr(metric->name, "_total") != NULL ? "counter" : "gauge", metric->help);
    for (void *at = json_object_iter(picked); at != NULL; at = json_object_iter_next(picked, at)) {
        const uint64_t value = field_number(json_object_iter_value(at), metric->field);
        fprintf(out, "dorsal_%s%s%s ", prefix, metric->name, json_object_iter_key(at));
        if (strstr(metric->name, "_seconds") != NULL)
            write_seconds(out, strstr(metric->field, "_ms") != NULL ? value * NS_PER_MS : value);
        else
            fprintf(out, "%" PRIu64, value);
        fputc('\n', out);
    }
}

static void write_families(FILE *out, const struct snapshot *snapshot, struct arena *arena)
{
    size_t omitted[COUNT_OF(families)];
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        json_t *section = snapshot->sections[families[i].section];
        json_t *picked = pick_entries(&families[i], section, arena);
        const size_t count = json_object_size(picked);
        for (const struct metric *metric = families[i].metrics; count > 0 && metric->name; metric++)
            write_metric(out, families[i].prefix, metric, picked);
        omitted[i] = json_is_array(section) ? json_array_size(section) - count : 0;
        json_decref(picked);
    }
    write_heading(out, "", "entries_omitted", "gauge", "Entries of a list that have no series");
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (SECTIONS[families[i].section].is_list)
            fprintf(out, "dorsal_entries_omitted{list=\"%s\"} %zu\n",
                    SECTIONS[families[i].section].name, omitted[i]);
}

static void write_identity(FILE *out, const json_t *server, struct arena *arena)
{
    write_heading(out, "", "info", "gauge", "Always 1");
    fprintf(out, "dorsal_info%s 1\n", labels_of(server, LABELS("version", "cluster_id"), arena));
    write_heading(out, "", "start_time_seconds", "gauge", "When the server started, since 1970");
    fputs("dorsal_start_time_seconds ", out);
    write_seconds(out, field_number(server, "started_at_ms") * NS_PER_MS);
    fputc('\n', out);
    write_heading(out, "", "healthy", "gauge", "1 while /health succeeds");
    fprintf(out, "dorsal_healthy %d\n", strcmp(field_text(server, "health"), HEALTHY) == 0);
}

static void write_network_counters(FILE *out, json_t *tcp)
{
    for (void *at = json_object_iter(tcp); at != NULL; at = json_object_iter_next(tcp, at)) {
        const char *key = json_object_iter_key(at);
        const bool is_gauge = strcmp(key, "tcp_connections") == 0;
        const char *suffix = is_gauge ? "" : "_total";
        write_heading(out, key, suffix, is_gauge ? "gauge" : "counter",
                      "Of Dorsal's own network stack");
        fprintf(out, "dorsal_%s%s %" PRIu64 "\n", key, suffix, field_number(tcp, key));
    }
}

/* label is empty, or a name="value" that needs no escapes. */
static void write_histogram(FILE *out, const char *name, const char *label,
                            const struct durations *durations)
{
    const char *comma = label[0] != '\0' ? "," : "";
    for (unsigned power = FIRST_BOUND; power <= LAST_BOUND; power++) {
        fprintf(out, "dorsal_%s_bucket{%s%sle=\"", name, label, comma);
        write_seconds(out, UINT64_C(1) << power);
        fprintf(out, "\"} %" PRIu64 "\n", durations_count_below(durations, power));
    }
    fprintf(out, "dorsal_%s_bucket{%s%sle=\"+Inf\"} %" PRIu64 "\n", name, label, comma,
            durations->count);
    fprintf(out, "dorsal_%s_sum{%s} ", name, label);
    write_seconds(out, durations->sum_ns);
    fprintf(out, "\ndorsal_%s_count{%s} %" PRIu64 "\n", name, label, durations->count);
}

/* Methods are named by the server's own tables, and never by a client. */
static void write_latencies(FILE *out, const struct rpc_report *report)
{
    if (report->method_count == 0)
        return;
    write_heading(out, "", "call_duration_seconds", "histogram",
                  "From a call's arrival until its reply leaves");
    for (size_t i = 0; i < report->method_count; i++) {
        char *label = memory_format("method=\"%s\"", report->methods[i].name);
        write_histogram(out, "call_duration_seconds", label, &report->methods[i].all);
        free(label);
    }
    write_heading(out, "", "queue_wait_seconds", "histogram", "How long calls waited in a queue");
    write_histogram(out, "queue_wait_seconds", "", &report->waits.all);
}

void prometheus_write(FILE *out, const struct snapshot *snapshot)
{
    struct arena arena = { 0 };
    write_identity(out, snapshot->sections[SECTION_SERVER], &arena);
    write_families(out, snapshot, &arena);
    write_network_counters(out, snapshot->sections[SECTION_TCP]);
    write_latencies(out, snapshot->calls);
    arena_release(&arena);
}
