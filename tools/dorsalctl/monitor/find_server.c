#include "tools/dorsalctl/monitor/find_server.h"

#include <errno.h>
#include <glob.h>
#include <unistd.h>

#define SOCKET_NAME "dpdk_telemetry.v2"
#define DEFAULT_TIMEOUT_S 60
#define SERVICE_DIRECTORY "/run/dorsal" /* The RuntimeDirectory of dorsal.service. */

/* Servers that share a file prefix, as those without EAL options do, are numbered from 0. */
struct candidate {
    const char *path;
    const char *prefix;
    const char *numbered; /* PREFIX:N */
    struct stats_socket socket;
};

static const char *runtime_directory(void)
{
    const char *directory = getenv("RUNTIME_DIRECTORY");
    if (directory == NULL)
        directory = getuid() == 0 ? "/var/run" : getenv("XDG_RUNTIME_DIR");
    return directory != NULL ? directory : "/tmp";
}

/* Its name stays as it is, whatever that would mean to glob. */
static const char *sockets_pattern(const char *directory, struct arena *arena)
{
    char *escaped = ARENA_NEW(arena, char, 2 * strlen(directory) + 1);
    for (char *end = escaped; *directory != '\0'; *end++ = *directory++)
        if (strchr("*?[\\", *directory) != NULL)
            *end++ = '\\';
    return arena_format(arena, "%s/dpdk/*/" SOCKET_NAME "*", escaped);
}

static struct candidate candidate_at(const char *path, struct arena *arena)
{
    char *directory = arena_format(arena, "%s", path);
    char *last_slash = strrchr(directory, '/');
    *last_slash = '\0';
    const char *prefix = strrchr(directory, '/') + 1;
    const char *number = last_slash + 1 + strlen(SOCKET_NAME);
    return (struct candidate){
        .path = arena_format(arena, "%s", path),
        .prefix = prefix,
        .numbered = arena_format(arena, "%s%s", prefix, number[0] != '\0' ? number : ":0"),
    };
}

static void complain_of_several(struct candidate *found, size_t count)
{
    complain("several servers are running; pick one:");
    for (size_t i = 0; i < count; i++) {
        size_t sharing = 0;
        for (size_t j = 0; j < count; j++)
            sharing += strcmp(found[i].prefix, found[j].prefix) == 0;
        struct section_content server;
        struct error error;
        const char *name = stats_socket_read(&found[i].socket, SECTION_SERVER, 0, &server, &error)
                               ? json_string_value(json_object_get(server.value, "name"))
                               : error.message;
        complain("  --file-prefix %s  (pid %" JSON_INTEGER_FORMAT ", %s)",
                 sharing > 1 ? found[i].numbered : found[i].prefix, found[i].socket.pid, name);
        json_decref(server.value);
        stats_socket_close(&found[i].socket);
    }
}

static enum outcome choose(struct invocation *call, const glob_t *paths,
                           struct local_server *server)
{
    const char *wanted = flag_value(call, "file-prefix");
    struct candidate *found = ARENA_NEW(&call->arena, struct candidate, paths->gl_pathc);
    size_t count = 0;
    bool has_failure = false;
    for (size_t i = 0; i < paths->gl_pathc; i++) {
        struct candidate each = candidate_at(paths->gl_pathv[i], &call->arena);
        if (wanted != NULL && strcmp(wanted, each.prefix) != 0 &&
            strcmp(wanted, each.numbered) != 0)
            continue;
        struct error error;
        const enum socket_opening opening =
            stats_socket_open(&each.socket, each.path, server->timeout_s, &error);
        if (opening == SOCKET_OPEN)
            found[count++] = each;
        if (opening == SOCKET_FAILED)
            complain("cannot read %s: %s", each.path, error.message);
        has_failure |= opening == SOCKET_FAILED;
    }
    if (count > 1) {
        complain_of_several(found, count);
        return OUTCOME_USAGE;
    }
    if (count == 1) {
        server->socket = found[0].socket;
        server->path = found[0].path;
        return OUTCOME_OK;
    }
    return has_failure ? OUTCOME_UNREACHABLE : OUTCOME_NOT_FOUND;
}

/* OUTCOME_NOT_FOUND comes without a complaint. */
static enum outcome look_in(const char *directory, struct invocation *call,
                            struct local_server *server)
{
    glob_t paths = { 0 };
    glob(sockets_pattern(directory, &call->arena), 0, NULL, &paths);
    const enum outcome outcome = choose(call, &paths, server);
    globfree(&paths);
    return outcome;
}

enum outcome find_server(struct invocation *call, struct local_server *server)
{
    if (flag_is_set(call, "bootstrap") || flag_is_set(call, "zookeeper"))
        return fail(OUTCOME_USAGE,
                    "%s reads a server on this machine, so it takes --file-prefix, and not "
                    "--bootstrap or --zookeeper",
                    call->command->name);
    int64_t timeout_s = DEFAULT_TIMEOUT_S;
    if (!flag_number(call, "timeout", 1, INT32_MAX, &timeout_s))
        return OUTCOME_USAGE;
    server->timeout_s = (unsigned)timeout_s;

    enum outcome outcome = look_in(runtime_directory(), call, server);
    const bool may_be_service =
        getenv("RUNTIME_DIRECTORY") == NULL && access(SERVICE_DIRECTORY, F_OK) == 0;
    if (outcome == OUTCOME_NOT_FOUND && may_be_service)
        outcome = look_in(SERVICE_DIRECTORY, call, server);
    if (outcome != OUTCOME_NOT_FOUND)
        return outcome;
    if (may_be_service && access(SERVICE_DIRECTORY "/dpdk", X_OK) != 0 && errno == EACCES)
        return fail(OUTCOME_UNREACHABLE,
                    "only root and the user dorsal may read the stats of dorsal.service");
    const char *prefix = flag_value(call, "file-prefix");
    return fail(OUTCOME_UNREACHABLE,
                "no dorsald has a stats socket in %s/dpdk/%s; run this as the server's user, and "
                "with its RUNTIME_DIRECTORY",
                runtime_directory(), prefix != NULL ? prefix : "");
}
