#include "tools/dorsalctl/cli/grid.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/dorsalctl/cli/escapes.h"

#define HELD_LINES_MAX 500
#define HELD_BYTES_MAX (4 * MIB)
#define PADDED_WIDTH_MAX 64 /* A wider cell pushes its own line along, and no other. */
#define GAP 2

static void print_line(const struct grid *grid, const char *const *cells)
{
    size_t spaces = 0;
    for (size_t i = 0; i < grid->column_count; i++) {
        const size_t padding = grid->widths[i] - MIN(text_width(cells[i]), grid->widths[i]);
        spaces += grid->is_right_aligned[i] ? padding : 0;
        if (cells[i][0] != '\0') {
            printf("%*s", (int)spaces, "");
            fputs(cells[i], stdout);
            spaces = 0;
        }
        spaces += GAP + (grid->is_right_aligned[i] ? 0 : padding);
    }
    putchar('\n');
}

static void print_held(struct grid *grid)
{
    for (size_t at = 0; grid->has_lines && at < grid->cell_count; at += grid->column_count)
        print_line(grid, grid->cells + at);
    grid->cell_count = 0;
    arena_release(&grid->arena);
}

static void hold(struct grid *grid, const char *text)
{
    size_t *width = &grid->widths[grid->cell_count % grid->column_count];
    const size_t needed = text_width(text);
    if (needed <= PADDED_WIDTH_MAX)
        *width = MAX(*width, needed);
    grid->cells[grid->cell_count++] = text;
}

static void add(struct grid *grid, const char *text)
{
    hold(grid, text);
    grid->has_lines = true;
    if (grid->cell_count % grid->column_count == 0 &&
        (grid->cell_count == HELD_LINES_MAX * grid->column_count ||
         grid->arena.block_bytes > HELD_BYTES_MAX))
        print_held(grid);
}

struct grid grid_of(const char *titles)
{
    struct grid grid = { .column_count = 1 };
    for (const char *at = titles; *at != '\0'; at++)
        grid.column_count += *at == '\t';
    assert(grid.column_count <= GRID_COLUMNS_MAX);
    grid.cells = memory_alloc(HELD_LINES_MAX * grid.column_count, sizeof *grid.cells);
    char *rest = arena_format(&grid.arena, "%s", titles);
    for (size_t i = 0; rest != NULL; i++) {
        const char *title = strsep(&rest, "\t");
        grid.is_right_aligned[i] = title[0] == '>';
        hold(&grid, title + grid.is_right_aligned[i]);
    }
    if (titles[strspn(titles, "\t>")] == '\0')
        grid.cell_count = 0;
    return grid;
}

void grid_add(struct grid *grid, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    va_end(arguments);
    add(grid, escape_message(text, &grid->arena));
    free(text);
}

void grid_add_bytes(struct grid *grid, struct span bytes)
{
    add(grid, escape_bytes(bytes, &grid->arena));
}

void grid_finish(struct grid *grid)
{
    assert(grid->cell_count % grid->column_count == 0);
    print_held(grid);
    free(grid->cells);
}
