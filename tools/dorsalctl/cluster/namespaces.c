#include "tools/dorsalctl/cluster/commands.h"
#include "tools/dorsalctl/cluster/session.h"

static enum outcome create(struct session *session)
{
    const char *name = session->arguments[0];
    if (!session_connect(session) ||
        !dorsal_create_namespace(session->connection, name, &session->error))
        return session_fail(session);
    return session_done(session, "Created namespace %s.", name);
}

const struct command create_namespace_command = {
    .name = "create-namespace",
    .arguments = "NAMESPACE",
    .summary = "create a namespace",
    .examples = "create-namespace shop\n"
                "create shop:orders f\n",
    .run_in_session = create,
};

static enum outcome drop(struct session *session)
{
    const char *name = session->arguments[0];
    if (!session_connect(session) ||
        !dorsal_delete_namespace(session->connection, name, &session->error))
        return session_fail(session);
    return session_done(session, "Dropped namespace %s.", name);
}

const struct command drop_namespace_command = {
    .name = "drop-namespace",
    .arguments = "NAMESPACE",
    .summary = "delete a namespace that has no tables",
    .examples = "drop-namespace shop\n",
    .run_in_session = drop,
};

static enum outcome list(struct session *session)
{
    if (!session_connect(session))
        return session_fail(session);
    return session_list(session, "namespace",
                        dorsal_list_namespaces(session->connection, &session->error));
}

const struct command list_namespaces_command = {
    .name = "list-namespaces",
    .arguments = "",
    .summary = "list the namespaces",
    .examples = "list-namespaces\n",
    .run_in_session = list,
};
