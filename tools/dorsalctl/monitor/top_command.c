#include <curses.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "tools/dorsalctl/cli/escapes.h"
#include "tools/dorsalctl/monitor/commands.h"
#include "tools/dorsalctl/monitor/find_server.h"
#include "tools/dorsalctl/monitor/screen.h"
#include "tools/dorsalctl/monitor/summary.h"

#define DEFAULT_INTERVAL_S 2
#define INTERVAL_S_MAX 3600
#define OVERVIEW_ENTRIES_MAX 50

/* The first tab is the overview, and the others are these. */
static const enum section tabs[] = {
    SECTION_USERS,   SECTION_CLIENTS, SECTION_HOT_ROWS,   SECTION_TABLES,
    SECTION_REGIONS, SECTION_LATENCY, SECTION_QUEUES,     SECTION_CORES,
    SECTION_QUOTAS,  SECTION_PEERS,   SECTION_SLOW_CALLS, SECTION_PORTS,
};
#define TAB_COUNT (1 + COUNT_OF(tabs))

static const enum section overview[] = { SECTION_PEERS, SECTION_USERS, SECTION_HOT_ROWS,
                                         SECTION_TABLES };

struct top {
    struct local_server server;
    size_t tab;
    size_t first_shown;
    size_t page_lines;
    int sort_column; /* NO_COLUMN for the server's order. */
    bool is_paused;

    /* The latest reading. */
    bool is_read;
    struct error error;
    struct summary summary;
    struct section_content lists[COUNT_OF(overview)]; /* Any other tab has only the first. */
    struct arena arena;
};

static void forget_reading(struct top *top)
{
    for (size_t i = 0; i < COUNT_OF(top->lists); i++) {
        json_decref(top->lists[i].value);
        top->lists[i] = (struct section_content){ 0 };
    }
    arena_release(&top->arena);
}

static bool read_tab(struct top *top)
{
    struct stats_socket *socket = &top->server.socket;
    error_format(&top->error, ERROR_IO, "the server is not running");
    if (socket->fd < 0 && stats_socket_open(socket, top->server.path, top->server.timeout_s,
                                            &top->error) != SOCKET_OPEN)
        return false;
    if (!summary_read(socket, &top->summary, &top->arena, &top->error))
        return false;
    if (top->tab > 0)
        return stats_socket_read(socket, tabs[top->tab - 1], EVERY_ENTRY, top->lists, &top->error);
    for (size_t i = 0; i < COUNT_OF(overview); i++)
        if (!stats_socket_read(socket, overview[i], OVERVIEW_ENTRIES_MAX, &top->lists[i],
                               &top->error))
            return false;
    return true;
}

static void take_reading(struct top *top)
{
    forget_reading(top);
    top->is_read = read_tab(top);
    /* An answer that came late would be taken for the next one. */
    if (!top->is_read)
        stats_socket_close(&top->server.socket);
}

/* Names go up, and numbers down. */
static int compare_entries(const void *left, const void *right, void *field)
{
    const json_t *a = json_object_get(*(json_t *const *)left, field);
    const json_t *b = json_object_get(*(json_t *const *)right, field);
    if (json_is_string(a) && json_is_string(b))
        return strcmp(json_string_value(a), json_string_value(b));
    return (json_integer_value(a) < json_integer_value(b)) -
           (json_integer_value(a) > json_integer_value(b));
}

/* A new array. */
static json_t *sorted(const json_t *list, const char *field)
{
    const size_t count = json_array_size(list);
    json_t **entries = memory_alloc(count, sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = json_array_get(list, i);
    qsort_r(entries, count, sizeof *entries, compare_entries, (void *)field);
    json_t *copy = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(copy, entries[i]);
    free(entries);
    return copy;
}

/* A short list leaves its share of the lines to those after it. */
static void draw_overview(const struct top *top, struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(overview); i++) {
        const struct section_content *list = &top->lists[i];
        if (list->count == 0 && overview[i] == SECTION_PEERS)
            continue;
        const size_t share = screen_lines_left() / (COUNT_OF(overview) - i);
        const size_t room = share > 2 ? share - 2 : 1;
        const size_t count = MIN(json_array_size(list->value), room);
        const char *title = section_title(overview[i], arena);
        if (list->count == 0)
            title = arena_format(arena, "%s: none", title);
        else if (count < list->count)
            title = arena_format(arena, "%s: %zu of %zu", title, count, list->count);
        screen_add_line(STYLE_HEADING, title);
        if (count > 0)
            screen_add_list(
                &(struct list_window){ list->value, columns_of(overview[i]), 0, count, NO_COLUMN });
    }
}

/* Returns where the window is in the list, for the footer. */
static const char *draw_list(struct top *top, struct arena *arena)
{
    const struct column *columns = columns_of(tabs[top->tab - 1]);
    const size_t total = json_array_size(top->lists[0].value);
    top->page_lines = MAX(screen_lines_left(), 2) - 1;
    const size_t count = MIN(total, top->page_lines);
    top->first_shown = MIN(top->first_shown, total - count);
    const bool is_sorted = top->sort_column != NO_COLUMN;
    json_t *entries = is_sorted ? sorted(top->lists[0].value, columns[top->sort_column].field)
                                : json_incref(top->lists[0].value);
    screen_add_list(
        &(struct list_window){ entries, columns, top->first_shown, count, top->sort_column });
    json_decref(entries);
    if (total == 0)
        return "none  ";
    return arena_format(arena, "%zu-%zu of %zu%s%s  ", top->first_shown + 1,
                        top->first_shown + count, total, is_sorted ? " by " : "",
                        is_sorted ? columns[top->sort_column].title : "");
}

static void draw(struct top *top)
{
    struct arena arena = { 0 };
    const char *place = "";
    screen_begin();
    if (top->is_read) {
        const struct summary *summary = &top->summary;
        screen_add_line(STYLE_HEADING, summary->lines[0]);
        for (size_t i = 1; i < summary->count; i++)
            screen_add_line(i < summary->first_warning ? STYLE_PLAIN : STYLE_WARNING,
                            summary->lines[i]);
        const char *titles[TAB_COUNT] = { "overview" };
        for (size_t i = 1; i < TAB_COUNT; i++)
            titles[i] = section_title(tabs[i - 1], &arena);
        screen_add_line(STYLE_PLAIN, "");
        screen_add_tabs(titles, TAB_COUNT, top->tab);
        if (top->tab == 0)
            draw_overview(top, &arena);
        else
            place = draw_list(top, &arena);
    } else {
        screen_add_line(STYLE_WARNING, arena_format(&arena, "Trying again: %s",
                                                    escape_message(top->error.message, &arena)));
    }
    screen_finish(arena_format(&arena, "%s%sq quit  left/right view  %sp pause",
                               top->is_paused ? "PAUSED  " : "", place,
                               top->tab > 0 ? "up/down scroll  s sort  " : ""));
    arena_release(&arena);
}

static void turn_tab(struct top *top, size_t steps)
{
    top->tab = (top->tab + steps) % TAB_COUNT;
    top->first_shown = 0;
    top->sort_column = NO_COLUMN;
    take_reading(top);
}

static void obey(struct top *top, int key)
{
    const size_t lines = key == KEY_PPAGE || key == KEY_NPAGE ? top->page_lines : 1;
    switch (key) {
    case KEY_RIGHT:
    case '\t':
        turn_tab(top, 1);
        break;
    case KEY_LEFT:
    case KEY_BTAB:
        turn_tab(top, TAB_COUNT - 1);
        break;
    case KEY_UP:
    case KEY_PPAGE:
        top->first_shown -= MIN(lines, top->first_shown);
        break;
    case KEY_DOWN:
    case KEY_NPAGE:
        top->first_shown += lines;
        break;
    case 's':
        if (top->tab > 0 && columns_of(tabs[top->tab - 1])[++top->sort_column].title == NULL)
            top->sort_column = NO_COLUMN;
        break;
    case 'p':
        top->is_paused = !top->is_paused;
        break;
    default:
        break;
    }
}

/* ncurses would report that as a timeout, again and again. */
static bool has_lost_terminal(void)
{
    struct pollfd input = { .fd = STDIN_FILENO };
    return poll(&input, 1, 0) > 0;
}

static void watch(struct top *top, uint64_t interval_ns)
{
    uint64_t due_ns = 0;
    for (int key = ERR; key != 'q' && !has_lost_terminal();) {
        obey(top, key);
        if (clock_monotonic_ns() >= due_ns) {
            if (!top->is_paused)
                take_reading(top);
            due_ns = clock_monotonic_ns() + interval_ns;
        }
        draw(top);
        const uint64_t now_ns = clock_monotonic_ns();
        key = screen_await_key((int)((MAX(due_ns, now_ns) - now_ns) / NS_PER_MS) + 1);
    }
    forget_reading(top);
}

static enum outcome run(struct invocation *call)
{
    int64_t interval_s = DEFAULT_INTERVAL_S;
    if (!flag_number(call, "interval", 1, INTERVAL_S_MAX, &interval_s))
        return OUTCOME_USAGE;
    if (call->wants_json || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return fail(OUTCOME_USAGE, "top draws on a terminal; for text or JSON, use stats");
    struct top top = { .sort_column = NO_COLUMN };
    enum outcome outcome = find_server(call, &top.server);
    if (outcome != OUTCOME_OK)
        return outcome;
    if (screen_open()) {
        watch(&top, (uint64_t)interval_s * NS_PER_SECOND);
        screen_close();
    } else {
        outcome = fail(OUTCOME_FAILED, "TERM does not name a known kind of terminal");
    }
    stats_socket_close(&top.server.socket);
    return outcome;
}

const struct command top_command = {
    .name = "top",
    .arguments = "",
    .summary = "watch the server on this machine",
    .details =
        "The left and right arrows go through users, clients, hot rows, tables and the rest.\n"
        "Up, down and the page keys scroll, s sorts by the next column, p pauses, q quits.\n",
    .flags = FLAGS({ .name = "interval", .value = "SECONDS", .help = "between readings (2)" }),
    .examples = "top\n"
                "top --file-prefix second --interval 5\n",
    .run = run,
};
