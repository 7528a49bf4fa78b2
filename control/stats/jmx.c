#include "control/stats/jmx.h"

#include "base/clock.h"
#include "control/stats/bean_name.h"

/* A metric of HBase's, and the field that has its value. Lists of them end with a zeroed one. */
struct alias {
    const char *metric;
    const char *field;
};

static const struct alias size_aliases[] = {
    { "storeFileCount", "store_files" },
    { "storeFileSize", "store_file_bytes" },
    { "memStoreSize", "memstore_bytes" },
    { 0 },
};

static const struct alias row_aliases[] = {
    { "readRequestCount", "rows_read" },
    { "writeRequestCount", "rows_written" },
    { 0 },
};

static const struct alias server_aliases[] = {
    { "regionCount", "regions" },
    { "regionServerStartTime", "started_at_ms" },
    { "totalRequestCount", "request_count" },
    { "readRequestRatePerSecond", "rows_read_per_second" },
    { "writeRequestRatePerSecond", "rows_written_per_second" },
    { "rpcGetRequestCount", "get_calls" },
    { "rpcScanRequestCount", "scan_calls" },
    { "rpcMultiRequestCount", "multi_calls" },
    { "rpcMutateRequestCount", "mutate_calls" },
    { "activeScanners", "scanners_open" },
    { 0 },
};

static const struct alias store_aliases[] = {
    { "compactionQueueLength", "compaction_queue" },
    { "blockCacheSize", "cache_bytes" },
    { "blockCacheEvictionCount", "cache_blocks_evicted" },
    { "flushedOutputBytes", "flushed_bytes" },
    { "compactedOutputBytes", "compacted_bytes" },
    { "FlushTime_num_ops", "flushes" },
    { "CompactionTime_num_ops", "compactions" },
    { "MajorCompactionTime_num_ops", "major_compactions" },
    { 0 },
};

static const struct alias ipc_aliases[] = {
    { "queueSize", "open_call_bytes" },
    { "numOpenConnections", "connections_open" },
    { "receivedBytes", "received_bytes" },
    { "sentBytes", "sent_bytes" },
    { "exceptions", "calls_failed" },
    { "exceptions.callQueueTooBig", "calls_shed" },
    { "exceptions.callTimedOut", "calls_expired" },
    { "exceptions.rpcThrottling", "calls_throttled" },
    { 0 },
};

static const struct alias master_aliases[] = {
    { "masterStartTime", "started_at_ms" },
    { "averageLoad", "regions" },
    { "clusterRequests", "request_count" },
    { 0 },
};

/* For each peer, and summed over them. */
static const struct alias source_aliases[] = {
    { "sizeOfLogQueue", "queue_length" },
    { "logEditsRead", "read_entries" },
    { "shippedOps", "shipped_entries" },
    { "shippedBytes", "shipped_bytes" },
    { "shippedBatches", "shipped_batches" },
    { "failedBatches", "failures" },
    { 0 },
};

static const struct alias sink_aliases[] = {
    { "ageOfLastAppliedOp", "last_applied_age_ms" },
    { "appliedBatches", "applied_batches" },
    { "appliedOps", "applied_entries" },
    { "failedBatches", "failed_batches" },
    { 0 },
};

static void set_joined(json_t *bean, const char *prefix, const char *suffix, json_t *value)
{
    char *metric = memory_format("%s%s", prefix, suffix);
    json_object_set_new(bean, metric, value);
    free(metric);
}

static json_t *number(uint64_t value)
{
    return json_integer((json_int_t)value);
}

static void add_aliases(json_t *bean, const char *prefix, const struct alias *aliases,
                        const json_t *fields)
{
    for (const struct alias *alias = aliases; alias->metric != NULL; alias++)
        set_joined(bean, prefix, alias->metric, number(field_number(fields, alias->field)));
}

static uint64_t sum_of(const json_t *list, const char *field)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        sum += field_number(json_array_get(list, i), field);
    return sum;
}

static uint64_t rows_of(const json_t *fields)
{
    return field_number(fields, "rows_read") + field_number(fields, "rows_written");
}

/* With a fraction: in HBase's whole milliseconds nearly every call would take 0. */
static json_t *milliseconds(uint64_t ns)
{
    return json_real((double)ns / NS_PER_MS);
}

/* As in HBase, the count is since the start, and all else is recent. */
static void add_histogram(json_t *bean, const char *name, const struct method_report *method)
{
    static const struct {
        const char *suffix;
        unsigned thousandths;
    } quantiles[] = {
        { "_25th_percentile", 250 },
        { "_median", 500 },
        { "_75th_percentile", 750 },
        { "_90th_percentile", 900 },
        { "_95th_percentile", 950 },
        { "_98th_percentile", 980 },
        { "_99th_percentile", 990 },
        { "_99.9th_percentile", 999 },
        { "_max", 1000 },
    };
    const struct durations *recent = &method->recent;
    set_joined(bean, name, "_num_ops", number(method->all.count));
    set_joined(bean, name, "_mean", milliseconds(recent->sum_ns / MAX(recent->count, 1)));
    for (size_t i = 0; i < COUNT_OF(quantiles); i++)
        set_joined(bean, name, quantiles[i].suffix,
                   milliseconds(durations_quantile_ns(recent, quantiles[i].thousandths)));
}

static const struct method_report *method_named(const struct rpc_report *report, const char *name)
{
    static const struct method_report never_called;
    for (size_t i = 0; i < report->method_count; i++)
        if (strcmp(report->methods[i].name, name) == 0)
            return &report->methods[i];
    return &never_called;
}

static void add_identity(json_t *bean, const json_t *server)
{
    json_object_set_new(bean, "tag.serverName", json_string(field_text(server, "name")));
    json_object_set_new(bean, "tag.clusterId", json_string(field_text(server, "cluster_id")));
}

static bool has_latencies(const struct snapshot *snapshot)
{
    return field_number(snapshot->sections[SECTION_SERVER], "is_detailed") != 0;
}

static void fill_server(json_t *bean, const struct snapshot *snapshot)
{
    const json_t *server = snapshot->sections[SECTION_SERVER];
    const json_t *store = snapshot->sections[SECTION_STORE];
    const uint64_t cache_limit = field_number(store, "cache_limit_bytes");
    add_identity(bean, server);
    add_aliases(bean, "", server_aliases, server);
    add_aliases(bean, "", row_aliases, server);
    field_set_number(bean, "totalRowActionRequestCount", rows_of(server));
    field_set_number(bean, "storeCount", sum_of(snapshot->sections[SECTION_TABLES], "stores"));
    add_aliases(bean, "", size_aliases, store);
    add_aliases(bean, "", store_aliases, store);
    field_set_number(bean, "blockCacheFreeSize",
                     cache_limit - MIN(field_number(store, "cache_bytes"), cache_limit));
    if (has_latencies(snapshot)) {
        add_histogram(bean, "Get", method_named(snapshot->calls, "Get"));
        add_histogram(bean, "ScanTime", method_named(snapshot->calls, "Scan"));
    }
}

static uint64_t queue_length(const struct rpc_report *report, const char *name)
{
    for (size_t i = 0; i < report->queue_count; i++)
        if (strcmp(report->queues[i].name, name) == 0)
            return report->queues[i].length;
    return 0;
}

static void fill_ipc(json_t *bean, const struct snapshot *snapshot)
{
    const json_t *server = snapshot->sections[SECTION_SERVER];
    const json_t *queues = snapshot->sections[SECTION_QUEUES];
    const struct rpc_report *report = snapshot->calls;
    const uint64_t priority = queue_length(report, "priority");
    const uint64_t replication = queue_length(report, "replication");
    add_aliases(bean, "", ipc_aliases, server);
    field_set_number(bean, "numCallsInGeneralQueue",
                     sum_of(queues, "length") - priority - replication);
    field_set_number(bean, "numCallsInPriorityQueue", priority);
    field_set_number(bean, "numCallsInReplicationQueue", replication);
    field_set_number(bean, "numCallsInWriteQueue", queue_length(report, "write"));
    field_set_number(bean, "numCallsInReadQueue", queue_length(report, "read"));
    field_set_number(bean, "numCallsInScanQueue", queue_length(report, "scan"));
    field_set_number(bean, "numGeneralCallsDropped", sum_of(queues, "dropped"));
    field_set_number(bean, "exceptions.callDropped", sum_of(queues, "dropped"));
    field_set_number(bean, "numLifoModeSwitches", sum_of(queues, "lifo_switches"));
    if (has_latencies(snapshot)) {
        add_histogram(bean, "QueueCallTime", &report->waits);
        add_histogram(bean, "TotalCallTime", &snapshot->all_methods);
    }
}

/* What the metrics of a table start with, or those of a region. Free it. */
static char *metric_prefix(const json_t *entry)
{
    const char *table = field_text(entry, "table");
    const char *region = field_text(entry, "region");
    const char *colon = strchr(table, ':');
    const struct span namespace =
        colon != NULL ? span_of(table, (size_t)(colon - table)) : SPAN_LITERAL("default");
    return memory_format("Namespace_%.*s_table_%s%s%s_metric_", (int)namespace.len, namespace.ptr,
                         colon != NULL ? colon + 1 : table, region != NULL ? "_region_" : "",
                         region != NULL ? region : "");
}

static void add_data_metrics(json_t *bean, const char *prefix, const json_t *entry)
{
    set_joined(bean, prefix, "storeCount", number(field_number(entry, "stores")));
    add_aliases(bean, prefix, size_aliases, entry);
    add_aliases(bean, prefix, row_aliases, entry);
}

static void fill_regions(json_t *bean, const struct snapshot *snapshot)
{
    const json_t *regions = snapshot->sections[SECTION_REGIONS];
    for (size_t i = 0; i < json_array_size(regions); i++) {
        char *prefix = metric_prefix(json_array_get(regions, i));
        add_data_metrics(bean, prefix, json_array_get(regions, i));
        free(prefix);
    }
}

static void fill_tables(json_t *bean, const struct snapshot *snapshot)
{
    const json_t *tables = snapshot->sections[SECTION_TABLES];
    uint64_t open_count = 0;
    for (size_t i = 0; i < json_array_size(tables); i++) {
        const json_t *table = json_array_get(tables, i);
        if (field_number(table, "regions") == 0)
            continue;
        char *prefix = metric_prefix(table);
        add_data_metrics(bean, prefix, table);
        set_joined(bean, prefix, "regionCount", number(field_number(table, "regions")));
        /* For a table, unlike a server, HBase means rows by this. */
        set_joined(bean, prefix, "totalRequestCount", number(rows_of(table)));
        set_joined(bean, prefix, "tableSize",
                   number(field_number(table, "store_file_bytes") +
                          field_number(table, "memstore_bytes")));
        free(prefix);
        open_count++;
    }
    field_set_number(bean, "numTables", open_count);
}

static void fill_users(json_t *bean, const struct snapshot *snapshot)
{
    field_set_number(bean, "numUsers", snapshot->calls->user_count);
}

static void fill_replication(json_t *bean, const struct snapshot *snapshot)
{
    const json_t *peers = snapshot->sections[SECTION_PEERS];
    uint64_t greatest_age_ms = 0;
    for (size_t i = 0; i < json_array_size(peers); i++) {
        const json_t *peer = json_array_get(peers, i);
        /* As in HBase, it goes on growing while a batch cannot be shipped. */
        const uint64_t age_ms =
            MAX(field_number(peer, "last_shipped_age_ms"), field_number(peer, "lag_ms"));
        greatest_age_ms = MAX(greatest_age_ms, age_ms);
        char *prefix = memory_format("source.%s.", field_text(peer, "peer"));
        add_aliases(bean, prefix, source_aliases, peer);
        set_joined(bean, prefix, "shippedKBs", number(field_number(peer, "shipped_bytes") / KIB));
        set_joined(bean, prefix, "ageOfLastShippedOp", number(age_ms));
        free(prefix);
    }
    for (const struct alias *alias = source_aliases; alias->metric != NULL; alias++)
        set_joined(bean, "source.", alias->metric, number(sum_of(peers, alias->field)));
    field_set_number(bean, "source.shippedKBs", sum_of(peers, "shipped_bytes") / KIB);
    field_set_number(bean, "source.ageOfLastShippedOp", greatest_age_ms);
    add_aliases(bean, "sink.", sink_aliases, snapshot->sections[SECTION_SINK]);
}

static void fill_master(json_t *bean, const struct snapshot *snapshot)
{
    const json_t *server = snapshot->sections[SECTION_SERVER];
    add_identity(bean, server);
    json_object_set_new(bean, "tag.liveRegionServers", json_string(field_text(server, "name")));
    field_set_text(bean, "tag.deadRegionServers", "");
    field_set_text(bean, "tag.isActiveMaster", "true");
    field_set_number(bean, "numRegionServers", 1);
    field_set_number(bean, "numDeadRegionServers", 0);
    add_aliases(bean, "", master_aliases, server);
}

static const struct bean_type {
    const char *name;
    const char *context;
    void (*fill)(json_t *bean, const struct snapshot *snapshot);
} bean_types[] = {
    { "RegionServer,sub=Server", "regionserver", fill_server },
    { "RegionServer,sub=IPC", "regionserver", fill_ipc },
    { "RegionServer,sub=Regions", "regionserver", fill_regions },
    { "RegionServer,sub=Tables", "regionserver", fill_tables },
    { "RegionServer,sub=Users", "regionserver", fill_users },
    { "RegionServer,sub=Replication", "regionserver", fill_replication },
    { "Master,sub=Server", "master", fill_master },
};

/* attribute is NULL for all of them. */
static json_t *make_bean(const struct bean_type *type, const char *name, const char *attribute,
                         const struct snapshot *snapshot, struct arena *arena)
{
    const char *server_name = field_text(snapshot->sections[SECTION_SERVER], "name");
    json_t *metrics = json_object();
    field_set_text(metrics, "tag.Context", type->context);
    field_set_name(metrics, "tag.Hostname", span_of(server_name, strcspn(server_name, ",")));
    type->fill(metrics, snapshot);

    json_t *bean = json_pack("{ssss}", "name", name, "modelerType", type->name);
    if (attribute == NULL) {
        json_object_update(bean, metrics);
    } else if (json_object_get(metrics, attribute) != NULL) {
        json_object_set(bean, attribute, json_object_get(metrics, attribute));
    } else {
        field_set_text(bean, "result", "ERROR");
        field_set_text(bean, "message", arena_format(arena, "there is no attribute %s", attribute));
    }
    json_decref(metrics);
    return bean;
}

static json_t *find_beans(const struct snapshot *snapshot, struct jmx_query query,
                          struct arena *arena, struct error *error)
{
    const char *pattern_text = query.beans != NULL && query.beans[0] != '\0' ? query.beans : "*:*";
    const char *attribute = NULL;
    if (query.attribute != NULL) {
        const char *separator = strstr(query.attribute, "::");
        if (separator == NULL) {
            error_format(error, ERROR_IO, "get takes BEAN::ATTRIBUTE");
            return NULL;
        }
        pattern_text =
            arena_format(arena, "%.*s", (int)(separator - query.attribute), query.attribute);
        attribute = separator + strlen("::");
    }
    struct bean_name pattern;
    if (!bean_name_parse(pattern_text, arena, &pattern)) {
        error_format(error, ERROR_IO, "beans are named as in Hadoop:name=RegionServer,sub=*,*");
        return NULL;
    }
    json_t *beans = json_array();
    for (size_t i = 0; i < COUNT_OF(bean_types); i++) {
        if (bean_types[i].fill == fill_master &&
            field_number(snapshot->sections[SECTION_SERVER], "is_member") != 0)
            continue;
        const char *text = arena_format(arena, "Hadoop:service=HBase,name=%s", bean_types[i].name);
        struct bean_name name;
        if (bean_name_parse(text, arena, &name) && bean_name_matches(&pattern, &name))
            json_array_append_new(beans,
                                  make_bean(&bean_types[i], text, attribute, snapshot, arena));
    }
    return json_pack("{so}", "beans", beans);
}

json_t *jmx_answer(const struct snapshot *snapshot, struct jmx_query query, struct error *error)
{
    struct arena arena = { 0 };
    json_t *answer = find_beans(snapshot, query, &arena, error);
    arena_release(&arena);
    return answer;
}
