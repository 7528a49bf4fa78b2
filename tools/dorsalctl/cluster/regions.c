#include "tools/dorsalctl/cli/grid.h"
#include "tools/dorsalctl/cluster/commands.h"
#include "tools/dorsalctl/cluster/selection.h"

static enum outcome list_regions(struct session *session)
{
    if (!session_connect(session))
        return session_fail(session);
    const char *table = session->call->argument_count > 0 ? session->arguments[0] : NULL;
    const char *server = flag_value(session->call, "server");
    struct dorsal_regions *regions =
        dorsal_list_regions(session->connection, table, &session->error);
    if (regions == NULL)
        return session_fail(session);
    struct grid grid = grid_of("START\tEND\tSERVER\tREGION");
    for (size_t i = 0; i < regions->count; i++) {
        const struct dorsal_region *region = &regions->items[i];
        if (server != NULL && strcmp(region->server, server) != 0)
            continue;
        const struct span name = span_of_bytes(region->name);
        const struct span start = span_of_bytes(region->start_key);
        const struct span end = span_of_bytes(region->end_key);
        if (session->call->wants_json) {
            print_json(json_pack("{so so so so}", "region", json_of_bytes(name), "start",
                                 json_of_bytes(start), "end", json_of_bytes(end), "server",
                                 json_of_text(region->server)));
            continue;
        }
        grid_add_bytes(&grid, start);
        grid_add_bytes(&grid, end);
        grid_add(&grid, "%s", region->server);
        grid_add_bytes(&grid, name);
    }
    grid_finish(&grid);
    dorsal_free(regions);
    return OUTCOME_OK;
}

const struct command regions_command = {
    .name = "regions",
    .arguments = "[TABLE]",
    .summary = "list regions and their servers: a table's, or all",
    .flags = FLAGS({ .name = "server", .value = "HOST:PORT", .help = "only those on this one" }),
    .examples = "regions greetings\n"
                "regions --server node3:16020\n",
    .run_in_session = list_regions,
};

static enum outcome flush(struct session *session)
{
    const char *table = session->arguments[0];
    if (!session_connect(session) ||
        !dorsal_flush_table(session->connection, table, &session->error))
        return session_fail(session);
    return session_done(session, "Flushed %s.", table);
}

const struct command flush_command = {
    .name = "flush",
    .arguments = "TABLE",
    .summary = "write a table's memstores to HFiles",
    .examples = "flush greetings\n",
    .run_in_session = flush,
};

static enum outcome compact(struct session *session)
{
    const char *table = session->arguments[0];
    if (!session_connect(session) ||
        !dorsal_compact_table(session->connection, table, flag_is_set(session->call, "major"),
                              &session->error))
        return session_fail(session);
    return session_done(session, "Asked for a compaction of %s; it runs in the background.", table);
}

const struct command compact_command = {
    .name = "compact",
    .arguments = "TABLE",
    .summary = "merge a table's HFiles, in the background",
    .flags = FLAGS({ .name = "major", .help = "all of them, dropping what is deleted or expired" }),
    .examples = "compact greetings --major\n",
    .run_in_session = compact,
};

static enum outcome split(struct session *session)
{
    struct invocation *call = session->call;
    const char *table = call->arguments[0];
    const struct dorsal_bytes row =
        read_bytes(call, call->argument_count > 1 ? call->arguments[1] : "");
    if (!session_connect(session) ||
        !dorsal_split_table(session->connection, table, row, &session->error))
        return session_fail(session);
    struct dorsal_regions *regions =
        dorsal_list_regions(session->connection, table, &session->error);
    if (regions == NULL)
        return session_fail(session);
    const size_t count = regions->count;
    dorsal_free(regions);
    return session_done(session, "Table %s has %zu region%s.", table, count, plural(count));
}

const struct command split_command = {
    .name = "split",
    .arguments = "TABLE [ROW]",
    .summary = "split a region at a row, or each region in half",
    .examples = "split greetings m\n"
                "split photos\n",
    .run_in_session = split,
};
