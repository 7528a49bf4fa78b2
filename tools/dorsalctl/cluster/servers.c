#include <inttypes.h>
#include <strings.h>

#include "tools/dorsalctl/cli/grid.h"
#include "tools/dorsalctl/cluster/commands.h"
#include "tools/dorsalctl/cluster/selection.h"

/* Regions split, and the balancer brings some back, while others are being moved. */
#define DRAIN_PASSES_MAX 5

static enum outcome list(struct session *session)
{
    struct dorsal_servers *servers =
        session_connect(session) ? dorsal_list_servers(session->connection, &session->error) : NULL;
    if (servers == NULL)
        return session_fail(session);
    struct grid grid = grid_of("SERVER\tSTARTED\t>REGIONS\t>REQUESTS/S");
    for (size_t i = 0; i < servers->count; i++) {
        const struct dorsal_server *server = &servers->items[i];
        if (session->call->wants_json) {
            print_json(json_pack("{so so sI sI sI}", "server", json_of_text(server->address),
                                 "name", json_of_text(server->name), "started",
                                 (json_int_t)server->started_ms, "regions",
                                 (json_int_t)server->region_count, "requests_per_second",
                                 (json_int_t)server->requests_per_second));
            continue;
        }
        grid_add(&grid, "%s", server->address);
        grid_add(&grid, "%s", time_text(server->started_ms).text);
        grid_add(&grid, "%zu", server->region_count);
        grid_add(&grid, "%" PRIu64, server->requests_per_second);
    }
    grid_finish(&grid);
    dorsal_free(servers);
    return OUTCOME_OK;
}

const struct command servers_command = {
    .name = "servers",
    .arguments = "",
    .summary = "list the live RegionServers",
    .examples = "servers\n",
    .run_in_session = list,
};

static enum outcome move(struct session *session)
{
    struct invocation *call = session->call;
    const char *server = call->argument_count > 1 ? call->arguments[1] : NULL;
    if (!session_connect(session) ||
        !dorsal_move_region(session->connection, read_bytes(call, call->arguments[0]), server,
                            &session->error))
        return session_fail(session);
    return session_done(session, "The region is on %s.",
                        server != NULL ? server : "another server");
}

const struct command move_command = {
    .name = "move",
    .arguments = "REGION [SERVER]",
    .summary = "move a region to a server, or to any other",
    .details =
        "REGION is a name as 'regions' shows it, or the 32 digits at its end. SERVER is\n"
        "HOST:PORT as 'servers' shows it. The master's balancer may move the region again.\n",
    .examples = "move 5f1e0c2a9b7d4e63a8c1f0d2b3e4a596 node3:16020\n"
                "move hbase:meta,,1\n",
    .run_in_session = move,
};

/* NULL on failure. */
static const char *address_of(struct session *session, const char *server)
{
    struct dorsal_servers *servers = dorsal_list_servers(session->connection, &session->error);
    if (servers == NULL)
        return NULL;
    const char *address = NULL;
    for (size_t i = 0; i < servers->count; i++)
        if (strcasecmp(server, servers->items[i].address) == 0 ||
            strcasecmp(server, servers->items[i].name) == 0)
            address = arena_format(&session->call->arena, "%s", servers->items[i].address);
    dorsal_free(servers);
    if (address == NULL) {
        session->error = (struct dorsal_error){ .kind = DORSAL_ERROR_NOT_FOUND };
        snprintf(session->error.message, sizeof session->error.message,
                 "server %s is not a live one", server);
    }
    return address;
}

/* Meta still names the last server of a disabled table's regions, but they are open nowhere. */
static bool is_closed(struct session *session, const struct dorsal_region *region)
{
    const char *name = region->name.data;
    const char *comma = memchr(name, ',', region->name.size);
    const char *table =
        arena_format(&session->call->arena, "%.*s", comma == NULL ? 0 : (int)(comma - name), name);
    bool is_enabled;
    return dorsal_is_table_enabled(session->connection, table, &is_enabled, NULL) && !is_enabled;
}

struct drain {
    struct session *session;
    const char *address;
    const char *to; /* NULL for any other server. */
    size_t moved_count;
    bool has_found_none; /* In the last pass. */
};

/*
 * A refusal fails the pass only once the other regions have been moved. What a move does not find
 * is left to the next pass: it lists a vanished region's heirs, and fails if the target has died.
 */
static bool drain_once(struct drain *drain)
{
    struct session *session = drain->session;
    if (drain->to != NULL && address_of(session, drain->to) == NULL)
        return false;
    struct dorsal_regions *regions =
        dorsal_list_regions(session->connection, NULL, &session->error);
    if (regions == NULL)
        return false;
    bool has_failed = false;
    drain->has_found_none = true;
    for (size_t i = 0; i < regions->count; i++) {
        const struct dorsal_region *region = &regions->items[i];
        if (strcmp(region->server, drain->address) != 0 || is_closed(session, region))
            continue;
        drain->has_found_none = false;
        struct dorsal_error error;
        if (dorsal_move_region(session->connection, region->name, drain->to, &error)) {
            drain->moved_count++;
        } else if (error.kind != DORSAL_ERROR_NOT_FOUND) {
            session->error = error;
            has_failed = true;
            if (error.kind != DORSAL_ERROR_REFUSED)
                break;
        }
    }
    dorsal_free(regions);
    return !has_failed;
}

static enum outcome drain(struct session *session)
{
    const char *address =
        session_connect(session) ? address_of(session, session->arguments[0]) : NULL;
    const char *to = flag_value(session->call, "to");
    const char *target = address != NULL && to != NULL ? address_of(session, to) : "";
    if (address == NULL || target == NULL)
        return session_fail(session);
    if (strcmp(target, address) == 0)
        return fail(OUTCOME_USAGE, "--to names the server that is to be drained");
    struct drain drain = { .session = session, .address = address, .to = to };
    bool is_sound = true;
    for (unsigned pass = 0; pass < DRAIN_PASSES_MAX && is_sound && !drain.has_found_none; pass++)
        is_sound = drain_once(&drain);
    const size_t count = drain.moved_count;
    say(session->call, "Moved %zu region%s off %s.", count, plural(count), address);
    if (!is_sound)
        return session_fail(session);
    if (!drain.has_found_none)
        return fail(OUTCOME_FAILED, "regions keep coming back; switch the master's balancer off");
    if (session->call->wants_json)
        print_json(json_pack("{sI}", "moved", (json_int_t)count));
    return OUTCOME_OK;
}

const struct command drain_command = {
    .name = "drain",
    .arguments = "SERVER",
    .summary = "move every region off a server, one at a time",
    .details =
        "The master's balancer may move regions back, so stop the server straight afterwards.\n",
    .flags =
        FLAGS({ .name = "to", .value = "SERVER", .help = "all to this one, not to any others" }),
    .examples = "drain node3:16020\n"
                "drain node3:16020 --to node4:16020\n",
    .run_in_session = drain,
};
