/*
 * A grid prints aligned columns on standard output. It holds back a few hundred
 * lines to learn their widths, so that output of any length takes little memory.
 *
 *     struct grid grid = grid_of("TABLE\t>REGIONS");
 *     grid_add_bytes(&grid, name);
 *     grid_add(&grid, "%zu", count);
 *     grid_finish(&grid);
 */
#ifndef DORSAL_CTL_GRID_H
#define DORSAL_CTL_GRID_H

#include "base/arena.h"

#define GRID_COLUMNS_MAX 16

struct grid {
    size_t column_count;
    size_t widths[GRID_COLUMNS_MAX];
    bool is_right_aligned[GRID_COLUMNS_MAX];
    bool has_lines;     /* Other than the titles. */
    const char **cells; /* Not yet printed; in the arena. */
    size_t cell_count;
    struct arena arena;
};

/* Titles are separated by tabs, and ">" before one aligns it right. "\t" is two untitled columns.
 */
struct grid grid_of(const char *titles);

/* Each adds the next cell, escaped. A line ends by itself with its last column. */
PRINTF_LIKE(2) void grid_add(struct grid *grid, const char *format, ...);
void grid_add_bytes(struct grid *grid, struct span bytes);

/* Prints the rest and releases the grid. A grid with no lines prints nothing, not even titles. */
void grid_finish(struct grid *grid);

#endif
