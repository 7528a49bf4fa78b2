#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "tools/dorsalctl/cli/grid.h"
#include "tools/dorsalctl/cluster/commands.h"
#include "tools/dorsalctl/cluster/session.h"

/* clang-format off */
#define SUBJECT_FLAGS                                                                             \
    { .name = "user", .value = "NAME", .help = "of this user, alone or in a table or namespace" }, \
    { .name = "table", .value = "TABLE", .help = "of this table" },                               \
    { .name = "namespace", .value = "NAME", .help = "of this namespace" },                        \
    { .name = "region-server", .help = "of each RegionServer as a whole" }
/* clang-format on */

enum measure {
    MEASURE_REQUESTS,
    MEASURE_BYTES,
    MEASURE_CAPACITY_UNITS,
};

static const char *const measure_units[] = { "req", "B", "CU" };
static const char size_prefixes[] = "KMGTP";

static const struct {
    const char *name; /* As the HBase shell lists it. */
    const char *calls;
    enum measure measure;
} types[] = {
    [DORSAL_THROTTLE_REQUEST_NUMBER] = { "REQUEST_NUMBER", "all", MEASURE_REQUESTS },
    [DORSAL_THROTTLE_REQUEST_SIZE] = { "REQUEST_SIZE", "all", MEASURE_BYTES },
    [DORSAL_THROTTLE_WRITE_NUMBER] = { "WRITE_NUMBER", "write", MEASURE_REQUESTS },
    [DORSAL_THROTTLE_WRITE_SIZE] = { "WRITE_SIZE", "write", MEASURE_BYTES },
    [DORSAL_THROTTLE_READ_NUMBER] = { "READ_NUMBER", "read", MEASURE_REQUESTS },
    [DORSAL_THROTTLE_READ_SIZE] = { "READ_SIZE", "read", MEASURE_BYTES },
    [DORSAL_THROTTLE_REQUEST_CAPACITY_UNIT] = { "REQUEST_CAPACITY_UNIT", "all",
                                                MEASURE_CAPACITY_UNITS },
    [DORSAL_THROTTLE_WRITE_CAPACITY_UNIT] = { "WRITE_CAPACITY_UNIT", "write",
                                              MEASURE_CAPACITY_UNITS },
    [DORSAL_THROTTLE_READ_CAPACITY_UNIT] = { "READ_CAPACITY_UNIT", "read", MEASURE_CAPACITY_UNITS },
};

static const char *const periods[] = {
    [DORSAL_PER_SECOND] = "sec", [DORSAL_PER_MINUTE] = "min",     [DORSAL_PER_HOUR] = "hour",
    [DORSAL_PER_DAY] = "day",    [DORSAL_PER_MILLISECOND] = "ms",
};

static bool read_subject(const struct invocation *call, struct dorsal_quota_subject *subject)
{
    *subject =
        (struct dorsal_quota_subject){ .user = flag_value(call, "user"),
                                       .table = flag_value(call, "table"),
                                       .namespace_name = flag_value(call, "namespace"),
                                       .is_region_server = flag_is_set(call, "region-server") };
    const int places = (subject->table != NULL) + (subject->namespace_name != NULL);
    const bool has_other = places > 0 || subject->user != NULL;
    return (places <= 1 && has_other != subject->is_region_server) ||
           fail(false, "name one of --user, --table, --namespace and --region-server, or --user "
                       "with --table or --namespace");
}

/* What follows the number in 10req, 10CU, 10B or 10M. */
static bool read_unit(const char *unit, enum measure *measure, unsigned *shift)
{
    *shift = 0;
    for (*measure = 0; *measure < COUNT_OF(measure_units); ++*measure)
        if (strcasecmp(unit, measure_units[*measure]) == 0)
            return true;
    const char *prefix = unit[0] != '\0' ? strchr(size_prefixes, toupper(unit[0])) : NULL;
    if (prefix == NULL)
        return false;
    *measure = MEASURE_BYTES;
    *shift = 10 * (unsigned)(prefix - size_prefixes + 1);
    return unit[1] == '\0' || strcasecmp(unit + 1, "B") == 0;
}

static bool read_rate(char *text, enum measure *measure, struct dorsal_throttle *throttle)
{
    char *unit;
    const char *amount = strsep(&text, "/");
    const uint64_t number = strtoull(amount, &unit, 10);
    unsigned shift;
    if (text == NULL || !isdigit((uint8_t)amount[0]) || !read_unit(unit, measure, &shift) ||
        number == 0 || number > (uint64_t)INT64_MAX >> shift)
        return false;
    throttle->limit = number << shift;
    for (throttle->period = 0; throttle->period < DORSAL_PER_MILLISECOND; throttle->period++)
        if (strcasecmp(text, periods[throttle->period]) == 0)
            return true;
    return false;
}

static const char *rate_text(const struct dorsal_throttle *throttle, struct arena *arena)
{
    const enum measure measure = types[throttle->type].measure;
    const char *unit = measure_units[measure];
    uint64_t number = throttle->limit;
    for (const char *prefix = size_prefixes;
         measure == MEASURE_BYTES && *prefix != '\0' && number > 0 && number % KIB == 0; prefix++) {
        number /= KIB;
        unit = arena_format(arena, "%c", *prefix);
    }
    return arena_format(arena, "%" PRIu64 "%s/%s", number, unit, periods[throttle->period]);
}

static enum outcome set(struct session *session)
{
    struct invocation *call = session->call;
    struct dorsal_throttle throttle = { .is_for_cluster = flag_is_set(call, "cluster") };
    enum measure measure;
    if (!read_rate(arena_format(&call->arena, "%s", call->arguments[0]), &measure, &throttle))
        return fail(OUTCOME_USAGE,
                    "a limit is like 100req/sec, 10M/min or 50CU/hour, and above 0; not '%s'",
                    call->arguments[0]);
    if (!read_subject(call, &throttle.subject))
        return OUTCOME_USAGE;
    const bool reads = flag_is_set(call, "read");
    const char *calls = reads == flag_is_set(call, "write") ? "all" : reads ? "read" : "write";
    throttle.type = DORSAL_THROTTLE_REQUEST_NUMBER;
    while (types[throttle.type].measure != measure ||
           strcmp(types[throttle.type].calls, calls) != 0)
        throttle.type++;
    if (!session_connect(session) ||
        !dorsal_set_throttle(session->connection, &throttle, &session->error))
        return session_fail(session);
    return session_done(session, "Set %s to %s.", types[throttle.type].name,
                        rate_text(&throttle, &call->arena));
}

const struct command set_quota_command = {
    .name = "set-quota",
    .arguments = "LIMIT",
    .summary = "throttle a user, a table, a namespace or a server",
    .details =
        "A limit is a number of req, of bytes (B, K, M, G, T or P) or of capacity units (CU),\n"
        "for each sec, min, hour or day. The server needs hbase.quota.enabled=true.\n",
    .flags = FLAGS(SUBJECT_FLAGS, { .name = "read", .help = "count only reads" },
                   { .name = "write", .help = "count only writes" },
                   { .name = "cluster", .help = "the servers share the limit" }),
    .examples = "set-quota 100req/sec --user ada\n"
                "set-quota 10M/min --table greetings --write\n",
    .run_in_session = set,
};

static enum outcome remove_quota(struct session *session)
{
    struct dorsal_quota_subject subject;
    if (!read_subject(session->call, &subject))
        return OUTCOME_USAGE;
    const char *name = flag_value(session->call, "type");
    enum dorsal_throttle_type type = DORSAL_THROTTLE_ALL;
    for (size_t i = DORSAL_THROTTLE_REQUEST_NUMBER; name != NULL && i < COUNT_OF(types); i++)
        if (strcasecmp(name, types[i].name) == 0)
            type = (enum dorsal_throttle_type)i;
    if (name != NULL && type == DORSAL_THROTTLE_ALL)
        return fail(OUTCOME_USAGE,
                    "--type takes what list-quotas shows, such as READ_SIZE; not '%s'", name);
    if (!session_connect(session) ||
        !dorsal_remove_throttle(session->connection, &subject, type, &session->error))
        return session_fail(session);
    return session_done(session, "Removed.");
}

const struct command remove_quota_command = {
    .name = "remove-quota",
    .arguments = "",
    .summary = "remove throttles",
    .flags = FLAGS(
        SUBJECT_FLAGS,
        { .name = "type", .value = "TYPE", .help = "only this one, as list-quotas names it" }),
    .examples = "remove-quota --user ada\n"
                "remove-quota --table greetings --type WRITE_SIZE\n",
    .run_in_session = remove_quota,
};

static void print_throttle(struct invocation *call, struct grid *grid,
                           const struct dorsal_throttle *throttle)
{
    const struct dorsal_quota_subject *subject = &throttle->subject;
    const char *const names[] = { subject->user, subject->namespace_name, subject->table,
                                  subject->is_region_server ? "all" : NULL };
    const char *scope = throttle->is_for_cluster ? "cluster" : "machine";
    if (call->wants_json) {
        json_t *values[COUNT_OF(names)];
        for (size_t i = 0; i < COUNT_OF(names); i++)
            values[i] = names[i] != NULL ? json_of_text(names[i]) : json_null();
        print_json(json_pack("{so so so so ss sI ss ss}", "user", values[0], "namespace", values[1],
                             "table", values[2], "region_server", values[3], "type",
                             types[throttle->type].name, "limit", (json_int_t)throttle->limit,
                             "period", periods[throttle->period], "scope", scope));
        return;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++)
        grid_add(grid, "%s", names[i] != NULL ? names[i] : "-");
    grid_add(grid, "%s", types[throttle->type].name);
    grid_add(grid, "%s", rate_text(throttle, &call->arena));
    grid_add(grid, "%s", scope);
}

static enum outcome list(struct session *session)
{
    if (!session_connect(session))
        return session_fail(session);
    struct dorsal_throttles *throttles =
        dorsal_list_throttles(session->connection, &session->error);
    if (throttles == NULL)
        return session_fail(session);
    struct grid grid = grid_of("USER\tNAMESPACE\tTABLE\tSERVER\tTYPE\t>LIMIT\tSCOPE");
    for (size_t i = 0; i < throttles->count; i++)
        print_throttle(session->call, &grid, &throttles->items[i]);
    grid_finish(&grid);
    dorsal_free(throttles);
    return OUTCOME_OK;
}

const struct command list_quotas_command = {
    .name = "list-quotas",
    .arguments = "",
    .summary = "list the throttles",
    .examples = "list-quotas\n",
    .run_in_session = list,
};
