#include <inttypes.h>

#include "base/buffer.h"
#include "tools/dorsalctl/cli/grid.h"
#include "tools/dorsalctl/cluster/commands.h"
#include "tools/dorsalctl/cluster/session.h"

/* clang-format off */
#define PEER_FLAGS                                                                                  \
    { .name = "namespace", .value = "NAME", .help = "send only this", .may_repeat = true },         \
    { .name = "table", .value = "TABLE[/FAMILY,...]", .help = "send only this", .may_repeat = true }, \
    { .name = "exclude-namespace", .value = "NAME", .help = "all but this", .may_repeat = true },   \
    { .name = "exclude-table", .value = "TABLE[/FAMILY,...]", .help = "all but this",               \
      .may_repeat = true },                                                                         \
    { .name = "bandwidth", .value = "BYTES", .help = "a second, per server; 0 for its own setting" }
/* clang-format on */

static bool has_inclusions(const struct invocation *call)
{
    return flag_is_set(call, "namespace") || flag_is_set(call, "table");
}

static bool has_exclusions(const struct invocation *call)
{
    return flag_is_set(call, "exclude-namespace") || flag_is_set(call, "exclude-table");
}

/* TABLE[/FAMILY,...]. A colon would be ambiguous, as a table's name may have one. */
static struct dorsal_peer_table read_table(struct invocation *call, const char *word)
{
    char *rest = arena_format(&call->arena, "%s", word);
    const char **families = ARENA_NEW(&call->arena, const char *, strlen(word));
    struct dorsal_peer_table table = { .name = strsep(&rest, "/"), .families = families };
    while (rest != NULL)
        families[table.family_count++] = strsep(&rest, ",");
    return table;
}

/* Sets the lists and the bandwidth. */
static bool read_peer(struct invocation *call, struct dorsal_peer *peer)
{
    if (has_inclusions(call) + has_exclusions(call) + flag_is_set(call, "all") > 1)
        return fail(false, "say either what to send or what to exclude, not both");
    int64_t bandwidth = 0;
    if (!flag_number(call, "bandwidth", 0, INT64_MAX, &bandwidth))
        return false;
    peer->bandwidth = (uint64_t)bandwidth;
    peer->is_selective = has_inclusions(call);
    peer->namespaces = flag_values(call, peer->is_selective ? "namespace" : "exclude-namespace",
                                   &peer->namespace_count);
    const char **words =
        flag_values(call, peer->is_selective ? "table" : "exclude-table", &peer->table_count);
    struct dorsal_peer_table *tables =
        ARENA_NEW(&call->arena, struct dorsal_peer_table, peer->table_count);
    peer->tables = tables;
    for (size_t i = 0; i < peer->table_count; i++) {
        tables[i] = read_table(call, words[i]);
        for (size_t j = 0; j < i; j++)
            if (strcmp(tables[j].name, tables[i].name) == 0)
                return fail(false, "table %s is named twice; list its families as TABLE/f,g",
                            tables[i].name);
    }
    return true;
}

static enum outcome add(struct session *session)
{
    struct dorsal_peer peer = { .id = session->arguments[0],
                                .cluster_key = session->arguments[1],
                                .is_disabled = flag_is_set(session->call, "disabled") };
    if (!read_peer(session->call, &peer))
        return OUTCOME_USAGE;
    if (!session_connect(session) || !dorsal_add_peer(session->connection, &peer, &session->error))
        return session_fail(session);
    return session_done(session, "Added peer %s. It gets the families with REPLICATION_SCOPE=1.",
                        peer.id);
}

const struct command add_peer_command = {
    .name = "add-peer",
    .arguments = "ID CLUSTER_KEY",
    .summary = "replicate to another cluster",
    .details =
        "CLUSTER_KEY is that cluster's ZooKeeper: HOST:PORT[,...][:/parent]. It gets new edits,\n"
        "and those in the open WALs, of families with REPLICATION_SCOPE=1. It needs those\n"
        "tables itself.\n",
    .flags = FLAGS(PEER_FLAGS, { .name = "disabled", .help = "keep its edits until enable-peer" }),
    .examples = "alter greetings f:REPLICATION_SCOPE=1\n"
                "add-peer backup zk1,zk2,zk3:2181:/hbase\n"
                "add-peer reports zk9:2181 --namespace sales --table greetings/f,g\n",
    .run_in_session = add,
};

static enum outcome alter(struct session *session)
{
    struct invocation *call = session->call;
    const bool sets_lists =
        has_inclusions(call) || has_exclusions(call) || flag_is_set(call, "all");
    if (!sets_lists && !flag_is_set(call, "bandwidth"))
        return fail(OUTCOME_USAGE, "say what to change, such as --table, --all or --bandwidth");
    struct dorsal_peer given = { .id = session->arguments[0] };
    if (!read_peer(call, &given))
        return OUTCOME_USAGE;
    struct dorsal_peer *former =
        session_connect(session)
            ? dorsal_describe_peer(session->connection, given.id, &session->error)
            : NULL;
    if (former == NULL)
        return session_fail(session);
    struct dorsal_peer changed = sets_lists ? given : *former;
    changed.bandwidth = flag_is_set(call, "bandwidth") ? given.bandwidth : former->bandwidth;
    const bool is_changed = dorsal_update_peer(session->connection, &changed, &session->error);
    dorsal_free(former);
    return is_changed ? session_done(session, "Changed peer %s.", given.id) : session_fail(session);
}

const struct command alter_peer_command = {
    .name = "alter-peer",
    .arguments = "ID",
    .summary = "change what a peer gets, or its bandwidth",
    .details = "Namespaces and tables that are named replace all those that were named before.\n",
    .flags = FLAGS(PEER_FLAGS, { .name = "all", .help = "send everything again" }),
    .examples = "alter-peer backup --bandwidth 10000000\n"
                "alter-peer backup --exclude-table scratch\n",
    .run_in_session = alter,
};

static enum outcome change(struct session *session,
                           bool (*function)(struct dorsal *, const char *, struct dorsal_error *),
                           const char *done)
{
    const char *id = session->arguments[0];
    if (!session_connect(session) || !function(session->connection, id, &session->error))
        return session_fail(session);
    return session_done(session, "%s peer %s.", done, id);
}

static enum outcome disable(struct session *session)
{
    return change(session, dorsal_disable_peer, "Disabled");
}

const struct command disable_peer_command = {
    .name = "disable-peer",
    .arguments = "ID",
    .summary = "stop sending to a peer, and keep its edits",
    .details = "WALs pile up on disk until the peer is enabled or removed.\n",
    .examples = "disable-peer backup\n",
    .run_in_session = disable,
};

static enum outcome enable(struct session *session)
{
    return change(session, dorsal_enable_peer, "Enabled");
}

const struct command enable_peer_command = {
    .name = "enable-peer",
    .arguments = "ID",
    .summary = "send to a peer again, starting with what was kept",
    .examples = "enable-peer backup\n",
    .run_in_session = enable,
};

static enum outcome remove_peer(struct session *session)
{
    return change(session, dorsal_remove_peer, "Removed");
}

const struct command remove_peer_command = {
    .name = "remove-peer",
    .arguments = "ID",
    .summary = "forget a peer, and the edits that it has not had",
    .examples = "remove-peer backup\n",
    .run_in_session = remove_peer,
};

static json_t *json_of_texts(const char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_of_text(texts[i]));
    return array;
}

static json_t *json_of_peer(const struct dorsal_peer *peer)
{
    json_t *tables = json_array();
    for (const struct dorsal_peer_table *table = peer->tables;
         table < peer->tables + peer->table_count; table++)
        json_array_append_new(tables,
                              json_pack("{so so}", "table", json_of_text(table->name), "families",
                                        json_of_texts(table->families, table->family_count)));
    return json_pack("{so so sb sb so so sI}", "peer", json_of_text(peer->id), "cluster_key",
                     json_of_text(peer->cluster_key), "enabled", !peer->is_disabled,
                     "replicate_all", !peer->is_selective,
                     peer->is_selective ? "namespaces" : "exclude_namespaces",
                     json_of_texts(peer->namespaces, peer->namespace_count),
                     peer->is_selective ? "tables" : "exclude_tables", tables, "bandwidth",
                     (json_int_t)peer->bandwidth);
}

/* Such as "all but sales:* greetings/f,g". */
static void add_scope(struct grid *grid, const struct dorsal_peer *peer)
{
    static const char *const openings[2][2] = { { "all", "all but" }, { "nothing", "only" } };
    struct buffer text = { 0 };
    buffer_append(
        &text,
        span_of_text(openings[peer->is_selective][peer->namespace_count + peer->table_count > 0]));
    for (size_t i = 0; i < peer->namespace_count; i++)
        buffer_append(&text,
                      span_of_text(arena_format(&grid->arena, " %s:*", peer->namespaces[i])));
    for (const struct dorsal_peer_table *table = peer->tables;
         table < peer->tables + peer->table_count; table++) {
        buffer_append(&text, span_of_text(arena_format(&grid->arena, " %s", table->name)));
        for (size_t i = 0; i < table->family_count; i++)
            buffer_append(&text, span_of_text(arena_format(&grid->arena, "%c%s", i == 0 ? '/' : ',',
                                                           table->families[i])));
    }
    grid_add_bytes(grid, buffer_span(&text));
    buffer_release(&text);
}

static enum outcome list(struct session *session)
{
    struct dorsal_peers *peers =
        session_connect(session) ? dorsal_list_peers(session->connection, &session->error) : NULL;
    if (peers == NULL)
        return session_fail(session);
    struct grid grid = grid_of("PEER\tCLUSTER KEY\tSTATE\t>BANDWIDTH\tSENDS");
    for (const struct dorsal_peer *peer = peers->items; peer < peers->items + peers->count;
         peer++) {
        if (session->call->wants_json) {
            print_json(json_of_peer(peer));
            continue;
        }
        grid_add(&grid, "%s", peer->id);
        grid_add(&grid, "%s", peer->cluster_key);
        grid_add(&grid, "%s", peer->is_disabled ? "disabled" : "enabled");
        if (peer->bandwidth == 0)
            grid_add(&grid, "-");
        else
            grid_add(&grid, "%" PRIu64, peer->bandwidth);
        add_scope(&grid, peer);
    }
    grid_finish(&grid);
    dorsal_free(peers);
    return OUTCOME_OK;
}

const struct command list_peers_command = {
    .name = "list-peers",
    .arguments = "",
    .summary = "list the clusters that this one replicates to",
    .examples = "list-peers\n",
    .run_in_session = list,
};
