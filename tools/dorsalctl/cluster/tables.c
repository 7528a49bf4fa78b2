#include "tools/dorsalctl/cluster/commands.h"
#include "tools/dorsalctl/cluster/session.h"

static enum outcome list(struct session *session)
{
    const char *namespace_name = session->call->argument_count > 0 ? session->arguments[0] : NULL;
    if (!session_connect(session))
        return session_fail(session);
    return session_list(session, "table",
                        dorsal_list_tables(session->connection, namespace_name, &session->error));
}

const struct command list_command = {
    .name = "list",
    .arguments = "[NAMESPACE]",
    .summary = "list the tables",
    .examples = "list\n"
                "list hbase --json\n",
    .run_in_session = list,
};

static bool set_state(struct session *session, bool enables)
{
    const char *table = session->arguments[0];
    bool is_enabled;
    if (!session_connect(session) ||
        !dorsal_is_table_enabled(session->connection, table, &is_enabled, &session->error))
        return false;
    return is_enabled == enables || (enables ? dorsal_enable_table : dorsal_disable_table)(
                                        session->connection, table, &session->error);
}

static enum outcome enable(struct session *session)
{
    if (!set_state(session, true))
        return session_fail(session);
    return session_done(session, "Table %s is enabled.", session->arguments[0]);
}

const struct command enable_command = {
    .name = "enable",
    .arguments = "TABLE",
    .summary = "serve a disabled table again",
    .examples = "enable greetings\n",
    .run_in_session = enable,
};

static enum outcome disable(struct session *session)
{
    if (!set_state(session, false))
        return session_fail(session);
    return session_done(session, "Table %s is disabled.", session->arguments[0]);
}

const struct command disable_command = {
    .name = "disable",
    .arguments = "TABLE",
    .summary = "stop serving a table, and keep its data",
    .examples = "disable greetings\n",
    .run_in_session = disable,
};

static enum outcome drop(struct session *session)
{
    const char *table = session->arguments[0];
    if (!set_state(session, false) ||
        !dorsal_delete_table(session->connection, table, &session->error))
        return session_fail(session);
    return session_done(session, "Dropped table %s.", table);
}

const struct command drop_command = {
    .name = "drop",
    .arguments = "TABLE",
    .summary = "delete a table and its data",
    .details = "It disables the table first, and asks no question. Snapshots of it remain.\n",
    .examples = "drop greetings\n",
    .run_in_session = drop,
};

static enum outcome truncate_table(struct session *session)
{
    const char *table = session->arguments[0];
    if (!set_state(session, false) ||
        !dorsal_truncate_table(session->connection, table,
                               flag_is_set(session->call, "keep-splits"), &session->error))
        return session_fail(session);
    return session_done(session, "Table %s is empty.", table);
}

const struct command truncate_command = {
    .name = "truncate",
    .arguments = "TABLE",
    .summary = "delete all of a table's rows",
    .details = "It asks no question, and leaves the table enabled.\n",
    .flags = FLAGS({ .name = "keep-splits", .help = "keep the regions' boundaries" }),
    .examples = "truncate greetings --keep-splits\n",
    .run_in_session = truncate_table,
};
