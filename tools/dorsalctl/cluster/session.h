/*
 * A command's use of a cluster, through libdorsal. A command reads its words
 * first and connects afterwards, so that a typing mistake needs no server.
 *
 *     if (!session_connect(session) || !dorsal_x(session->connection, &session->error))
 *         return session_fail(session);
 */
#ifndef DORSAL_CTL_SESSION_H
#define DORSAL_CTL_SESSION_H

#include "rpc/client/bytes.h"
#include "tools/dorsalctl/cli/output.h"

struct session {
    struct invocation *call;
    const char **arguments; /* The call's. */
    struct dorsal_options options;
    struct dorsal *connection;  /* After session_connect. */
    struct dorsal_table *table; /* After session_open_table. */
    struct dorsal_error error;
    bool has_found_no_server;
};

/* Runs the call's command, and closes what it opened. */
enum outcome session_run(struct invocation *call);

/* For a session that a command has made itself, with another cluster. */
void session_close(struct session *session);

/* Fails within a moment if no server is there. */
bool session_connect(struct session *session);

/* Connects too. The table is the one that the first argument names. */
bool session_open_table(struct session *session);

/* Its message, with Java's class shortened or put into words. */
const char *session_error_text(const struct dorsal_error *error, struct arena *arena);

/* Reports session->error, with what to do about it. */
enum outcome session_fail(const struct session *session);

/* The end of a command with no other output: a line for people, or {"ok":true}. */
#define session_done(session, ...) (say((session)->call, __VA_ARGS__), session_confirm(session))
enum outcome session_confirm(const struct session *session);

/* The end of one that lists names, which this frees. NULL means that the listing failed. */
enum outcome session_list(const struct session *session, const char *key,
                          struct dorsal_names *names);

#endif
