#include "tools/dorsalctl/monitor/screen.h"

#include <curses.h>

#define GAP 2
#define NAME_WIDTH_LEAST 14 /* Rather than squeeze names further, columns are left out. */
#define WARNING_PAIR 1

static SCREEN *terminal;
static int next_line;

bool screen_open(void)
{
    terminal = newterm(NULL, stdout, stdin);
    if (terminal == NULL)
        return false;
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    curs_set(0);
    if (has_colors() && start_color() == OK && use_default_colors() == OK)
        init_pair(WARNING_PAIR, COLOR_RED, -1);
    return true;
}

void screen_close(void)
{
    endwin();
    delscreen(terminal);
}

int screen_await_key(int timeout_ms)
{
    timeout(timeout_ms);
    return getch();
}

void screen_begin(void)
{
    erase();
    next_line = 0;
}

size_t screen_lines_left(void)
{
    return (size_t)MAX(LINES - 1 - next_line, 0);
}

/* The server's text is ASCII, so a byte is a column. */
static void put(int line, int x, int width, const char *text, attr_t attributes)
{
    width = MIN(width, COLS - x);
    if (width <= 0)
        return;
    attrset((int)attributes);
    mvaddnstr(line, x, text, width);
    if (strlen(text) > (size_t)width)
        mvaddch(line, x + width - 1, '~');
}

void screen_add_line(enum line_style style, const char *text)
{
    const attr_t attributes[] = { [STYLE_PLAIN] = A_NORMAL,
                                  [STYLE_HEADING] = A_BOLD,
                                  [STYLE_WARNING] = A_BOLD | COLOR_PAIR(WARNING_PAIR) };
    if (screen_lines_left() > 0)
        put(next_line++, 0, COLS, text, attributes[style]);
}

void screen_add_tabs(const char *const *titles, size_t count, size_t chosen)
{
    if (screen_lines_left() == 0)
        return;
    size_t first = chosen;
    for (size_t width = strlen(titles[chosen]);
         first > 0 && (width += strlen(titles[first - 1]) + GAP) <= (size_t)COLS;)
        first--;
    int x = 0;
    for (size_t i = first; i < count; i++) {
        put(next_line, x, COLS, titles[i], i == chosen ? A_BOLD | A_REVERSE : A_NORMAL);
        x += (int)strlen(titles[i]) + GAP;
    }
    next_line++;
}

struct layout {
    int count;
    int widths[COLUMNS_MAX];
    bool is_name[COLUMNS_MAX];
};

static int least_width(const struct layout *layout, int column)
{
    const int width = layout->widths[column];
    return layout->is_name[column] ? MIN(width, NAME_WIDTH_LEAST) : width;
}

/* Keeps the columns that fit, and then takes from the widest name until they do. */
static void fit(struct layout *layout)
{
    int kept = 1;
    int total = layout->widths[0];
    for (int least = least_width(layout, 0);
         kept < layout->count && (least += GAP + least_width(layout, kept)) <= COLS; kept++)
        total += GAP + layout->widths[kept];
    layout->count = kept;
    for (; total > COLS; total--) {
        int widest = 0;
        for (int i = 1; i < kept; i++)
            if (layout->widths[i] - least_width(layout, i) >
                layout->widths[widest] - least_width(layout, widest))
                widest = i;
        layout->widths[widest]--;
    }
}

static const char *cell(const struct list_window *window, size_t row, int column,
                        struct arena *arena)
{
    return field_shown(json_array_get(window->entries, window->first + row),
                       window->columns[column].field, arena);
}

static struct layout lay_out(const struct list_window *window, struct arena *arena)
{
    struct layout layout = { 0 };
    for (int i = 0; window->columns[i].title != NULL; i++, layout.count++) {
        layout.is_name[i] = !json_is_integer(
            json_object_get(json_array_get(window->entries, 0), window->columns[i].field));
        size_t width = strlen(window->columns[i].title);
        for (size_t row = 0; row < window->count; row++) {
            const size_t needed = strlen(cell(window, row, i, arena));
            width = MAX(width, needed);
        }
        layout.widths[i] = (int)width;
    }
    fit(&layout);
    return layout;
}

static void put_cell(const struct layout *layout, int column, const char *text, attr_t attributes)
{
    int x = layout->is_name[column] ? 0 : MAX(layout->widths[column] - (int)strlen(text), 0);
    for (int i = 0; i < column; i++)
        x += layout->widths[i] + GAP;
    put(next_line, x, layout->widths[column], text, attributes);
}

void screen_add_list(const struct list_window *window)
{
    if (screen_lines_left() == 0)
        return;
    struct arena arena = { 0 };
    const struct layout layout = lay_out(window, &arena);
    mvhline(next_line, 0, ' ' | A_REVERSE, COLS);
    for (int i = 0; i < layout.count; i++)
        put_cell(&layout, i, window->columns[i].title,
                 i == window->marked_column ? A_BOLD | A_UNDERLINE : A_REVERSE);
    next_line++;
    for (size_t row = 0; row < window->count && screen_lines_left() > 0; row++, next_line++)
        for (int i = 0; i < layout.count; i++)
            put_cell(&layout, i, cell(window, row, i, &arena), A_NORMAL);
    arena_release(&arena);
}

void screen_finish(const char *footer)
{
    put(LINES - 1, 0, COLS, footer, A_DIM);
    refresh();
}
