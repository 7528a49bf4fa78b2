#include "tools/dorsalctl/monitor/columns.h"

#include <inttypes.h>

#include "base/clock.h"
#include "tools/dorsalctl/cli/escapes.h"
#include "tools/dorsalctl/cli/output.h"

#define BRIEF_MS_MAX 60000

/* What matters most comes first, since a narrow screen leaves out the rest. */
static const struct column columns[SECTION_COUNT][COLUMNS_MAX + 1] = {
    [SECTION_CORES] = { { "CORE", "core" },
                        { "CPU", "cpu_ns_per_second" },
                        { "REQ/S", "requests_per_second" },
                        { "READS/S", "rows_read_per_second" },
                        { "WRITES/S", "rows_written_per_second" },
                        { "WAITING", "calls_queued" },
                        { "CONNS", "connections_open" },
                        { "SCANNERS", "scanners_open" },
                        { "REQUESTS", "request_count" } },
    [SECTION_PORTS] = { { "PORT", "port" },
                        { "UP", "is_up" },
                        { "QUEUES", "queues" },
                        { "FRAMES IN", "received_frames" },
                        { "FRAMES OUT", "sent_frames" },
                        { "MISSED", "missed_frames" },
                        { "ERRORS IN", "receive_errors" },
                        { "ERRORS OUT", "send_errors" },
                        { "IN", "received_bytes" },
                        { "OUT", "sent_bytes" } },
    [SECTION_QUEUES] = { { "QUEUE", "queue" },
                         { "WAITING", "length" },
                         { "PARKED", "parked" },
                         { "CALLS", "calls" },
                         { "SHED", "shed" },
                         { "DROPPED", "dropped" },
                         { "EXPIRED", "expired" },
                         { "CPU TIME", "cpu_ns" },
                         { "HANDLERS", "handlers" },
                         { "LIMIT", "length_max" } },
    [SECTION_LATENCY] = { { "METHOD", "method" },
                          { "CALLS/S", "calls_per_second" },
                          { "P50", "recent_p50_ns" },
                          { "P99", "recent_p99_ns" },
                          { "P99.9", "recent_p999_ns" },
                          { "ALL CALLS", "calls" },
                          { "ALL P50", "p50_ns" },
                          { "ALL P99", "p99_ns" },
                          { "ALL MAX", "max_ns" } },
    [SECTION_TABLES] = { { "TABLE", "table" },
                         { "REQ/S", "requests_per_second" },
                         { "READS/S", "rows_read_per_second" },
                         { "WRITES/S", "rows_written_per_second" },
                         { "REGIONS", "regions" },
                         { "MEMSTORE", "memstore_bytes" },
                         { "ON DISK", "store_file_bytes" },
                         { "FILES", "store_files" },
                         { "REQUESTS", "request_count" } },
    [SECTION_REGIONS] = { { "TABLE", "table" },
                          { "START KEY", "start_key" },
                          { "REQ/S", "requests_per_second" },
                          { "READS/S", "rows_read_per_second" },
                          { "WRITES/S", "rows_written_per_second" },
                          { "MEMSTORE", "memstore_bytes" },
                          { "ON DISK", "store_file_bytes" },
                          { "FILES", "store_files" },
                          { "CORE", "core" },
                          { "REGION", "region" } },
    [SECTION_USERS] = { { "USER", "user" },
                        { "CPU", "cpu_ns_per_second" },
                        { "REQ/S", "requests_per_second" },
                        { "READS/S", "rows_read_per_second" },
                        { "WRITES/S", "rows_written_per_second" },
                        { "REFUSED/S", "refusals_per_second" },
                        { "CONNS", "connections_open" },
                        { "REQUESTS", "request_count" },
                        { "CPU TIME", "cpu_ns" } },
    [SECTION_CLIENTS] = { { "ADDRESS", "address" },
                          { "USER", "user" },
                          { "CPU", "cpu_ns_per_second" },
                          { "REQ/S", "requests_per_second" },
                          { "CONNS", "connections_open" },
                          { "NEW/S", "connections_per_second" },
                          { "PER QUERY", "connects_per_query" },
                          { "REFUSED/S", "refusals_per_second" },
                          { "REQUESTS", "request_count" } },
    [SECTION_HOT_ROWS] = { { "TABLE", "table" },
                           { "ROW", "row" },
                           { "READS/S", "reads_per_second" },
                           { "WRITES/S", "writes_per_second" } },
    [SECTION_SLOW_CALLS] = { { "ENDED", "ended_at_ms" },
                             { "METHOD", "method" },
                             { "TOOK", "total_ns" },
                             { "QUEUED", "queued_ns" },
                             { "USER", "user" },
                             { "ADDRESS", "address" },
                             { "REQUEST", "request_bytes" },
                             { "REPLY", "reply_bytes" },
                             { "REGION", "region" } },
    [SECTION_QUOTAS] = { { "USER", "user" },
                         { "NAMESPACE", "namespace" },
                         { "TABLE", "table" },
                         { "TYPE", "type" },
                         { "LIMIT", "limit" },
                         { "PER", "unit" },
                         { "REFUSED", "refused" },
                         { "ADMITTED", "admitted" },
                         { "AVAILABLE", "available" } },
    [SECTION_PEERS] = { { "PEER", "peer" },
                        { "STATE", "state" },
                        { "LAG", "lag_ms" },
                        { "WALS", "queue_length" },
                        { "BACKLOG", "backlog_bytes" },
                        { "SHIPPED", "shipped_bytes" },
                        { "ENTRIES", "shipped_entries" },
                        { "FAILURES", "failures" },
                        { "CLAIMED", "claimed_queues" },
                        { "CLUSTER KEY", "cluster_key" },
                        { "ERROR", "last_error" } },
};

const struct column *columns_of(enum section section)
{
    return columns[section];
}

const char *section_title(enum section section, struct arena *arena)
{
    char *title = arena_format(arena, "%s", SECTIONS[section].name);
    for (char *gap = title; (gap = strchr(gap, '_')) != NULL;)
        *gap = ' ';
    return title;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* units ends with NULL. */
static const char *scaled(uint64_t number, double step, const char *const *units,
                          struct arena *arena)
{
    double value = (double)number;
    size_t unit = 0;
    for (; value >= 999.5 && units[unit + 1] != NULL; unit++)
        value /= step;
    return arena_format(arena, "%.*f %s", unit > 0 && value < 99.95 ? 1 : 0, value, units[unit]);
}

static const char *age(uint64_t ms, struct arena *arena)
{
    const uint64_t seconds = ms / 1000;
    const char *clock = arena_format(arena, "%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64,
                                     seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    const uint64_t days = seconds / 86400;
    return days == 0 ? clock : arena_format(arena, "%" PRIu64 "d %s", days, clock);
}

static const char *number_shown(uint64_t number, const char *field, struct arena *arena)
{
    static const char *const sizes[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL };
    static const char *const durations[] = { "ns", "us", "ms", "s", NULL };
    if (ends_with(field, "_bytes"))
        return scaled(number, KIB, sizes, arena);
    if (ends_with(field, "_ns"))
        return number == 0 ? "-" : scaled(number, 1000, durations, arena);
    if (ends_with(field, "_ns_per_second"))
        return arena_format(arena, "%.1f%%", (double)number * 100 / NS_PER_SECOND);
    if (ends_with(field, "_at_ms"))
        return number == 0 ? "-" : arena_format(arena, "%s", time_text((int64_t)number).text);
    if (ends_with(field, "_ms") && number < BRIEF_MS_MAX && strcmp(field, "uptime_ms") != 0)
        return scaled(number, 1000, durations + 2, arena);
    if (ends_with(field, "_ms"))
        return age(number, arena);
    if (strncmp(field, "is_", strlen("is_")) == 0 || strcmp(field, "connects_per_query") == 0)
        return number != 0 ? "yes" : "no";
    return arena_format(arena, "%" PRIu64, number);
}

const char *field_shown(const json_t *object, const char *field, struct arena *arena)
{
    const json_t *value = json_object_get(object, field);
    if (json_is_integer(value))
        return number_shown((uint64_t)json_integer_value(value), field, arena);
    if (!json_is_string(value))
        return "-";
    const bool is_cut =
        strcmp(field, "row") == 0 && json_integer_value(json_object_get(object, "is_cut")) != 0;
    return arena_format(arena, "%s%s", escape_message(json_string_value(value), arena),
                        is_cut ? "\\..." : "");
}
