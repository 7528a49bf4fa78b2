#include "tools/dorsalctl/monitor/summary.h"

#include "tools/dorsalctl/monitor/columns.h"

#define CLIENTS_NAMED_MAX 3
#define PEERS_NAMED_MAX 3

/* Each {field} of the template is replaced by its value in the object. */
static void add_line(struct summary *summary, const char *template, const json_t *object,
                     struct arena *arena)
{
    char *rest = arena_format(arena, "%s", template);
    const char *line = strsep(&rest, "{");
    while (rest != NULL) {
        const char *value = field_shown(object, strsep(&rest, "}"), arena);
        line = arena_format(arena, "%s%s%s", line, value, strsep(&rest, "{"));
    }
    summary->lines[summary->count++] = line;
}

static json_int_t number_of(const json_t *object, const char *field)
{
    return json_integer_value(json_object_get(object, field));
}

static void describe(struct summary *summary, const json_t *server, const json_t *store,
                     const json_t *sink, struct arena *arena)
{
    add_line(summary, "Dorsal {version}  {name}  up {uptime_ms}  lcores {lcores}", server, arena);
    add_line(summary,
             "Load:    {requests_per_second} requests/s, {rows_read_per_second} reads/s, "
             "{rows_written_per_second} writes/s, {refusals_per_second} refused/s, "
             "CPU {cpu_ns_per_second}",
             server, arena);
    add_line(summary,
             "Calls:   p50 {recent_p50_ns}, p99 {recent_p99_ns}, {calls_queued} waiting, "
             "{slow_calls} slow, {connections_open} connected",
             server, arena);
    add_line(summary,
             "Memory:  {memstore_bytes} memstores, {cache_bytes} cache, "
             "{memory_budget_bytes} budget",
             store, arena);
    add_line(
        summary,
        "Files:   {store_files} with {store_file_bytes}, {compaction_queue} regions to compact",
        store, arena);
    if (number_of(sink, "applied_batches") + number_of(sink, "failed_batches") > 0)
        add_line(summary,
                 "Sink:    {applied_entries} entries with {applied_bytes}, the last "
                 "{last_applied_age_ms} old, {failed_batches} batches failed",
                 sink, arena);
    summary->first_warning = summary->count;
    if (strcmp(field_shown(server, "health", arena), "ok") != 0)
        add_line(summary, "Warning: {health}", server, arena);
    if (number_of(server, "is_detailed") == 0)
        add_line(summary, "With dorsal.stats.detailed=false: no latencies, hot rows or clients",
                 server, arena);
}

static bool name_clients(struct stats_socket *socket, struct summary *summary, struct arena *arena,
                         struct error *error)
{
    struct section_content clients;
    if (!stats_socket_read(socket, SECTION_CLIENTS, EVERY_ENTRY, &clients, error))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(clients.value); i++) {
        const json_t *client = json_array_get(clients.value, i);
        if (number_of(client, "connects_per_query") != 0 && ++count <= CLIENTS_NAMED_MAX)
            add_line(summary,
                     "A connection per query, {connections_per_second}/s: {address}, user {user}",
                     client, arena);
    }
    if (count > CLIENTS_NAMED_MAX)
        summary->lines[summary->count++] =
            arena_format(arena, "A connection per query: %zu more", count - CLIENTS_NAMED_MAX);
    json_decref(clients.value);
    return true;
}

static bool name_failing_peers(struct stats_socket *socket, struct summary *summary,
                               struct arena *arena, struct error *error)
{
    struct section_content peers;
    if (!stats_socket_read(socket, SECTION_PEERS, EVERY_ENTRY, &peers, error))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(peers.value); i++) {
        const json_t *peer = json_array_get(peers.value, i);
        if (number_of(peer, "is_failing") != 0 && ++count <= PEERS_NAMED_MAX)
            add_line(summary, "Peer {peer} gets no edits: {last_error}", peer, arena);
    }
    json_decref(peers.value);
    return true;
}

bool summary_read(struct stats_socket *socket, struct summary *summary, struct arena *arena,
                  struct error *error)
{
    *summary = (struct summary){ 0 };
    struct section_content server = { 0 };
    struct section_content store = { 0 };
    struct section_content sink = { 0 };
    bool is_read = stats_socket_read(socket, SECTION_SERVER, 0, &server, error) &&
                   stats_socket_read(socket, SECTION_STORE, 0, &store, error) &&
                   stats_socket_read(socket, SECTION_SINK, 0, &sink, error);
    if (is_read)
        describe(summary, server.value, store.value, sink.value, arena);
    is_read = is_read && name_failing_peers(socket, summary, arena, error);
    if (is_read && number_of(server.value, "clients_connecting_per_query") > 0)
        is_read = name_clients(socket, summary, arena, error);
    json_decref(server.value);
    json_decref(store.value);
    json_decref(sink.value);
    return is_read;
}
