#include "tools/dorsalctl/cluster/session.h"

#include <fnmatch.h>

#define TIMEOUT_SECONDS 60
#define TIMEOUT_SECONDS_MAX 1000000
#define PROBE_TIMEOUT_MS 10000

#define SEE_TABLES "'dorsalctl list' shows the tables"
#define SEE_SNAPSHOTS "'dorsalctl list-snapshots' shows the snapshots"
#define DISABLE_FIRST "run 'dorsalctl disable TABLE' first"

enum outcome session_run(struct invocation *call)
{
    int64_t seconds = TIMEOUT_SECONDS;
    if (!flag_number(call, "timeout", 1, TIMEOUT_SECONDS_MAX, &seconds))
        return OUTCOME_USAGE;
    struct session session = {
        .call = call,
        .arguments = call->arguments,
        .options = { .zookeeper = flag_value(call, "zookeeper"),
                     .bootstrap = flag_value(call, "bootstrap"),
                     .rpc_timeout_ms = (uint32_t)seconds * 1000,
                     .operation_timeout_ms = (uint32_t)seconds * 1000,
                     .linger_ms = DORSAL_NONE },
    };
    const enum outcome outcome = call->command->run_in_session(&session);
    session_close(&session);
    return outcome;
}

void session_close(struct session *session)
{
    dorsal_table_close(session->table);
    dorsal_close(session->connection);
}

/*
 * The command's own calls retry for long enough to outlast a split or a restart, which is too
 * long to wait for a mistyped address. So an impatient read of meta goes first, on the same
 * sockets.
 */
static bool find_server(struct session *session)
{
    struct dorsal_options options = session->options;
    options.retries = 1;
    options.operation_timeout_ms = MIN(options.operation_timeout_ms, PROBE_TIMEOUT_MS);
    struct dorsal *impatient = dorsal_connect(&options, &session->error);
    if (impatient == NULL)
        return false;
    struct dorsal_table *meta = dorsal_table_open(impatient, "hbase:meta", &session->error);
    struct dorsal_row *row = dorsal_get(meta, dorsal_text("hbase:meta"), NULL, &session->error);
    session->has_found_no_server = row == NULL && session->error.exception[0] == '\0';
    dorsal_free(row);
    dorsal_table_close(meta);
    dorsal_close(impatient);
    return !session->has_found_no_server;
}

bool session_connect(struct session *session)
{
    session->connection = dorsal_connect(&session->options, &session->error);
    return session->connection != NULL && find_server(session);
}

bool session_open_table(struct session *session)
{
    if (!session_connect(session))
        return false;
    session->table = dorsal_table_open(session->connection, session->arguments[0], &session->error);
    return session->table != NULL;
}

static const char *advice(const struct session *session)
{
    /*
     * The first that fits. The pattern is for the exception's class, or where that tells nothing,
     * for the message. Its spaces keep it from matching within a name such as family_tree.
     */
    static const struct {
        enum dorsal_error_kind kind;
        const char *pattern;
        const char *advice;
    } remedies[] = {
        { DORSAL_ERROR_NOT_FOUND, "*.NoSuchColumnFamilyException",
          "'dorsalctl describe TABLE' shows the families" },
        { DORSAL_ERROR_NOT_FOUND, "*.NamespaceNotFoundException",
          "'dorsalctl list-namespaces' shows the namespaces, and create-namespace makes one" },
        { DORSAL_ERROR_NOT_FOUND, "*.SnapshotDoesNotExistException", SEE_SNAPSHOTS },
        { DORSAL_ERROR_NOT_FOUND, "snapshot *", SEE_SNAPSHOTS },
        { DORSAL_ERROR_NOT_FOUND, "*.TableNotFoundException", SEE_TABLES },
        { DORSAL_ERROR_NOT_FOUND, "table * does not exist", SEE_TABLES },
        { DORSAL_ERROR_NOT_FOUND, "* no table *", SEE_TABLES },
        { DORSAL_ERROR_NOT_FOUND, "peer *", "'dorsalctl list-peers' shows the peers" },
        { DORSAL_ERROR_NOT_FOUND, "region *", "'dorsalctl regions' shows the regions" },
        { DORSAL_ERROR_NOT_FOUND, "server *", "'dorsalctl servers' shows the servers" },
        { DORSAL_ERROR_TABLE_STATE, "*.TableNotDisabledException", DISABLE_FIRST },
        { DORSAL_ERROR_TABLE_STATE, "* must be disabled*", DISABLE_FIRST },
        { DORSAL_ERROR_TABLE_STATE, "*", "run 'dorsalctl enable TABLE' first" },
        { DORSAL_ERROR_REFUSED, "*quota support disabled*",
          "start the server with hbase.quota.enabled=true" },
        { DORSAL_ERROR_THROTTLED, "*", "'dorsalctl list-quotas' shows the limits" },
        { DORSAL_ERROR_UNAVAILABLE, "*", "--timeout allows more time" },
    };
    const struct dorsal_error *error = &session->error;
    const bool class_tells = error->exception[0] != '\0' && error->kind != DORSAL_ERROR_REFUSED;
    const char *text = class_tells ? error->exception : error->message;
    if (session->has_found_no_server)
        return session->options.zookeeper == NULL && session->options.bootstrap == NULL
                   ? "start dorsald, or name a cluster with --bootstrap or --zookeeper"
                   : "check the address: --bootstrap takes a server's port, such as 16020, and "
                     "--zookeeper takes ZooKeeper's, such as 2181";
    for (size_t i = 0; i < COUNT_OF(remedies); i++)
        if (error->kind == remedies[i].kind && fnmatch(remedies[i].pattern, text, 0) == 0)
            return remedies[i].advice;
    return NULL;
}

const char *session_error_text(const struct dorsal_error *error, struct arena *arena)
{
    /* HBase's message for these is often no more than a name. */
    static const struct {
        const char *exception;
        const char *meaning;
    } meanings[] = {
        { "DoNotRetryIOException", "" },
        { "NamespaceExistException", "the namespace exists already: " },
        { "NamespaceNotFoundException", "there is no such namespace: " },
        { "TableExistsException", "the table exists already: " },
        { "TableNotDisabledException", "the table is enabled: " },
        { "TableNotEnabledException", "the table is disabled: " },
        { "TableNotFoundException", "there is no such table: " },
    };
    const char *dot = strrchr(error->exception, '.');
    const char *prefix = arena_format(arena, "%s: ", error->exception);
    if (dot == NULL || strncmp(error->message, prefix, strlen(prefix)) != 0)
        return error->message;
    const char *rest = error->message + strlen(prefix);
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (strcmp(dot + 1, meanings[i].exception) == 0)
            return arena_format(arena, "%s%s", meanings[i].meaning, rest);
    return arena_format(arena, "%s: %s", dot + 1, rest);
}

enum outcome session_fail(const struct session *session)
{
    complain("%s%s", session->has_found_no_server ? "no server answers: " : "",
             session_error_text(&session->error, &session->call->arena));
    if (advice(session) != NULL)
        fprintf(stderr, "hint: %s\n", advice(session));
    if (session->has_found_no_server)
        return OUTCOME_UNREACHABLE;
    switch (session->error.kind) {
    case DORSAL_ERROR_INVALID:
        return OUTCOME_USAGE;
    case DORSAL_ERROR_NOT_FOUND:
        return OUTCOME_NOT_FOUND;
    case DORSAL_ERROR_UNAVAILABLE:
        return OUTCOME_UNREACHABLE;
    default:
        return OUTCOME_FAILED;
    }
}

enum outcome session_confirm(const struct session *session)
{
    if (session->call->wants_json)
        print_json(json_pack("{sb}", "ok", true));
    return OUTCOME_OK;
}

enum outcome session_list(const struct session *session, const char *key,
                          struct dorsal_names *names)
{
    if (names == NULL)
        return session_fail(session);
    for (size_t i = 0; i < names->count; i++) {
        if (session->call->wants_json)
            print_json(json_pack("{so}", key, json_of_text(names->items[i])));
        say(session->call, "%s", names->items[i]);
    }
    dorsal_free(names);
    return OUTCOME_OK;
}
