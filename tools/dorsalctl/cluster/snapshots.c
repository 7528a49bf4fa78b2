#include "tools/dorsalctl/cli/grid.h"
#include "tools/dorsalctl/cluster/commands.h"
#include "tools/dorsalctl/cluster/session.h"

static enum outcome take(struct session *session)
{
    const char *table = session->arguments[0];
    const char *name = session->arguments[1];
    /* Only to find the table: a snapshot of a missing one fails as any snapshot does. */
    bool is_enabled;
    if (!session_connect(session) ||
        !dorsal_is_table_enabled(session->connection, table, &is_enabled, &session->error) ||
        !dorsal_create_snapshot(session->connection, name, table, &session->error))
        return session_fail(session);
    return session_done(session, "Took snapshot %s of %s.", name, table);
}

const struct command snapshot_command = {
    .name = "snapshot",
    .arguments = "TABLE SNAPSHOT",
    .summary = "take a snapshot of a table",
    .examples = "snapshot greetings monday\n",
    .run_in_session = take,
};

static enum outcome list(struct session *session)
{
    if (!session_connect(session))
        return session_fail(session);
    struct dorsal_snapshots *snapshots =
        dorsal_list_snapshots(session->connection, &session->error);
    if (snapshots == NULL)
        return session_fail(session);
    struct grid grid = grid_of("SNAPSHOT\tTABLE\tCREATED");
    for (size_t i = 0; i < snapshots->count; i++) {
        const struct dorsal_snapshot *snapshot = &snapshots->items[i];
        if (session->call->wants_json) {
            print_json(json_pack("{so so ss}", "snapshot", json_of_text(snapshot->name), "table",
                                 json_of_text(snapshot->table), "created",
                                 time_text(snapshot->created_ms).text));
            continue;
        }
        grid_add(&grid, "%s", snapshot->name);
        grid_add(&grid, "%s", snapshot->table);
        grid_add(&grid, "%s", time_text(snapshot->created_ms).text);
    }
    grid_finish(&grid);
    dorsal_free(snapshots);
    return OUTCOME_OK;
}

const struct command list_snapshots_command = {
    .name = "list-snapshots",
    .arguments = "",
    .summary = "list the snapshots",
    .examples = "list-snapshots\n",
    .run_in_session = list,
};

static enum outcome clone_snapshot(struct session *session)
{
    const char *name = session->arguments[0];
    const char *table = session->arguments[1];
    if (!session_connect(session) ||
        !dorsal_clone_snapshot(session->connection, name, table, &session->error))
        return session_fail(session);
    return session_done(session, "Created table %s from snapshot %s.", table, name);
}

const struct command clone_snapshot_command = {
    .name = "clone-snapshot",
    .arguments = "SNAPSHOT TABLE",
    .summary = "make a new table from a snapshot",
    .examples = "clone-snapshot monday old_greetings\n",
    .run_in_session = clone_snapshot,
};

static enum outcome restore(struct session *session)
{
    const char *name = session->arguments[0];
    if (!session_connect(session) ||
        !dorsal_restore_snapshot(session->connection, name, &session->error))
        return session_fail(session);
    return session_done(session, "Restored snapshot %s.", name);
}

const struct command restore_snapshot_command = {
    .name = "restore-snapshot",
    .arguments = "SNAPSHOT",
    .summary = "take a table back to its snapshot",
    .details = "What was written since is lost. The table must be disabled, or gone.\n",
    .examples = "disable greetings\n"
                "restore-snapshot monday\n"
                "enable greetings\n",
    .run_in_session = restore,
};

static enum outcome delete_snapshot(struct session *session)
{
    const char *name = session->arguments[0];
    if (!session_connect(session) ||
        !dorsal_delete_snapshot(session->connection, name, &session->error))
        return session_fail(session);
    return session_done(session, "Deleted snapshot %s.", name);
}

const struct command delete_snapshot_command = {
    .name = "delete-snapshot",
    .arguments = "SNAPSHOT",
    .summary = "delete a snapshot",
    .examples = "delete-snapshot monday\n",
    .run_in_session = delete_snapshot,
};
