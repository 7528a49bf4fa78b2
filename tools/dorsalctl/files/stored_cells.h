/* What the commands for HFiles and WALs have in common. */
#ifndef DORSAL_CTL_STORED_CELLS_H
#define DORSAL_CTL_STORED_CELLS_H

#include "base/cell.h"
#include "base/file_system.h"
#include "tools/dorsalctl/cli/grid.h"
#include "tools/dorsalctl/cli/output.h"

#define STORED_CELL_TITLES "ROW\tCOLUMN\tTIMESTAMP\tTYPE\tVALUE"

void grid_add_stored_cell(struct grid *grid, const struct cell *cell);
json_t *json_of_stored_cell(const struct cell *cell);

/* The file is open, and has that many bytes. */
typedef enum outcome file_inspector(const struct invocation *call, const char *path,
                                    struct file *file, uint64_t bytes);

/* Inspects each of the call's arguments, even after one fails. Returns the worst outcome. */
enum outcome inspect_files(const struct invocation *call, file_inspector *inspect);

#endif
