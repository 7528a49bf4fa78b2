#include "tools/dorsalctl/cli/grid.h"
#include "tools/dorsalctl/cli/output.h"
#include "tools/dorsalctl/monitor/columns.h"
#include "tools/dorsalctl/monitor/commands.h"
#include "tools/dorsalctl/monitor/find_server.h"
#include "tools/dorsalctl/monitor/summary.h"

#define OVERVIEW_ENTRIES 10

struct request {
    enum section *sections;
    size_t section_count;
    size_t entries_max;
    bool is_overview; /* For people, with no section named. */
};

static bool read_section_name(const char *name, struct arena *arena, enum section *section)
{
    const char *known = "";
    for (*section = 0; *section < SECTION_COUNT; ++*section) {
        if (strcmp(name, SECTIONS[*section].name) == 0)
            return true;
        known = arena_format(arena, "%s %s", known, SECTIONS[*section].name);
    }
    complain("there is no section '%s'; there are:%s", name, known);
    return false;
}

static bool read_request(struct invocation *call, struct request *request)
{
    const size_t count = call->argument_count > 0 ? call->argument_count : SECTION_COUNT;
    *request = (struct request){ .sections = ARENA_NEW(&call->arena, enum section, count),
                                 .section_count = count,
                                 .is_overview = call->argument_count == 0 && !call->wants_json };
    for (size_t i = 0; i < count; i++) {
        request->sections[i] = (enum section)i;
        if (call->argument_count > 0 &&
            !read_section_name(call->arguments[i], &call->arena, &request->sections[i]))
            return false;
    }
    int64_t limit = request->is_overview ? OVERVIEW_ENTRIES : INT64_MAX;
    const bool is_valid = flag_number(call, "limit", 1, INT32_MAX, &limit);
    request->entries_max = (size_t)limit;
    return is_valid;
}

static void print_object(json_t *object, struct arena *arena)
{
    struct grid grid = grid_of("\t");
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        grid_add(&grid, "%s", json_object_iter_key(at));
        grid_add(&grid, "%s", field_shown(object, json_object_iter_key(at), arena));
    }
    grid_finish(&grid);
}

static void print_list(const json_t *list, const struct column *columns, struct arena *arena)
{
    const char *titles = "";
    for (const struct column *column = columns; column->title != NULL; column++) {
        const bool is_number =
            json_is_integer(json_object_get(json_array_get(list, 0), column->field));
        titles = arena_format(arena, "%s%s%s%s", titles, column == columns ? "" : "\t",
                              is_number ? ">" : "", column->title);
    }
    struct grid grid = grid_of(titles);
    for (size_t i = 0; i < json_array_size(list); i++)
        for (const struct column *column = columns; column->title != NULL; column++)
            grid_add(&grid, "%s", field_shown(json_array_get(list, i), column->field, arena));
    grid_finish(&grid);
}

static void print_section(const struct request *request, size_t index,
                          const struct section_content *content, struct arena *arena)
{
    const enum section section = request->sections[index];
    const size_t shown = json_array_size(content->value) + json_object_size(content->value);
    if (shown == 0 && request->is_overview)
        return;
    printf("%s== %s", index > 0 ? "\n" : "", section_title(section, arena));
    if (shown == 0)
        printf(": none");
    else if (shown < content->count)
        printf(": the first %zu of %zu", shown, content->count);
    putchar('\n');
    if (SECTIONS[section].is_list)
        print_list(content->value, columns_of(section), arena);
    else
        print_object(content->value, arena);
}

static bool print_summary(struct stats_socket *socket, struct arena *arena, struct error *error)
{
    struct summary summary;
    if (!summary_read(socket, &summary, arena, error))
        return false;
    for (size_t i = 0; i < summary.count; i++)
        puts(summary.lines[i]);
    return true;
}

static bool print_for_people(struct stats_socket *socket, const struct request *request,
                             struct arena *arena, struct error *error)
{
    if (request->is_overview && !print_summary(socket, arena, error))
        return false;
    for (size_t i = 0; i < request->section_count; i++) {
        const enum section section = request->sections[i];
        if (request->is_overview &&
            (section == SECTION_SERVER || section == SECTION_STORE || section == SECTION_SINK))
            continue;
        struct section_content content;
        if (!stats_socket_read(socket, section, request->entries_max, &content, error))
            return false;
        print_section(request, i, &content, arena);
        json_decref(content.value);
    }
    return true;
}

static bool print_as_json(struct stats_socket *socket, const struct request *request,
                          struct error *error)
{
    json_t *all = json_object();
    for (size_t i = 0; i < request->section_count; i++) {
        struct section_content content;
        if (!stats_socket_read(socket, request->sections[i], request->entries_max, &content,
                               error)) {
            json_decref(all);
            return false;
        }
        json_object_set_new(all, SECTIONS[request->sections[i]].name, content.value);
    }
    print_json(all);
    return true;
}

static enum outcome run(struct invocation *call)
{
    struct request request;
    if (!read_request(call, &request))
        return OUTCOME_USAGE;
    struct local_server server;
    const enum outcome outcome = find_server(call, &server);
    if (outcome != OUTCOME_OK)
        return outcome;
    struct error error;
    const bool is_printed = call->wants_json
                                ? print_as_json(&server.socket, &request, &error)
                                : print_for_people(&server.socket, &request, &call->arena, &error);
    stats_socket_close(&server.socket);
    return is_printed ? OUTCOME_OK : fail(OUTCOME_UNREACHABLE, "%s", error.message);
}

const struct command stats_command = {
    .name = "stats",
    .arguments = "[SECTION...]",
    .summary = "show what the server on this machine is doing",
    .details =
        "The sections are server, cores, ports, tcp, queues, latency, tables, regions, users,\n"
        "clients, hot_rows, slow_calls, quotas, store, peers and sink. With none named it prints\n"
        "a summary and the first ten of each list; with --json, everything. Rates are of the last\n"
        "two seconds.\n",
    .flags = FLAGS({ .name = "limit", .value = "N", .help = "print no more of each list" }),
    .examples = "stats\n"
                "stats users hot_rows --limit 5\n"
                "stats --json --file-prefix second\n",
    .run = run,
};
