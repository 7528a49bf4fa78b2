/* What top draws, with ncurses. Each function that draws goes on below the one before. */
#ifndef DORSAL_CTL_SCREEN_H
#define DORSAL_CTL_SCREEN_H

#include "tools/dorsalctl/monitor/columns.h"

#define NO_COLUMN (-1)

enum line_style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_WARNING,
};

/* False if the terminal is of no known type. */
bool screen_open(void);
void screen_close(void);

/* One of ncurses's keys, or its ERR once the time has passed. */
int screen_await_key(int timeout_ms);

void screen_begin(void);

/* Those above the footer that nothing has been drawn on. */
size_t screen_lines_left(void);

/* Text holds no control character. What does not fit is cut, and marked with ~. */
void screen_add_line(enum line_style style, const char *text);

void screen_add_tabs(const char *const *titles, size_t count, size_t chosen);

struct list_window {
    const json_t *entries;
    const struct column *columns;
    size_t first;
    size_t count; /* No more than there are. The titles take one more line. */
    int marked_column;
};

void screen_add_list(const struct list_window *window);

void screen_finish(const char *footer);

#endif
