#include "tools/dorsalctl/files/stored_cells.h"

#include <inttypes.h>

#include "base/cell_tags.h"
#include "tools/dorsalctl/cli/escapes.h"

static const char *type_name(uint8_t type)
{
    switch (type) {
    case CELL_PUT:
        return "Put";
    case CELL_DELETE_VERSION:
        return "Delete";
    case CELL_DELETE_FAMILY_VERSION:
        return "DeleteFamilyVersion";
    case CELL_DELETE_COLUMN:
        return "DeleteColumn";
    case CELL_DELETE_FAMILY:
        return "DeleteFamily";
    default:
        return "Unknown";
    }
}

void grid_add_stored_cell(struct grid *grid, const struct cell *cell)
{
    grid_add_bytes(grid, cell->row);
    grid_add(grid, "%s:%s", escape_bytes(cell->family, &grid->arena),
             escape_bytes(cell->qualifier, &grid->arena));
    grid_add(grid, "%" PRId64, cell->timestamp);
    grid_add(grid, "%s%s", type_name(cell->type), cell->tags.len > 0 ? "+tags" : "");
    grid_add_bytes(grid, cell->value);
}

json_t *json_of_stored_cell(const struct cell *cell)
{
    json_t *object =
        json_pack("{so so so sI ss so}", "row", json_of_bytes(cell->row), "family",
                  json_of_bytes(cell->family), "qualifier", json_of_bytes(cell->qualifier),
                  "timestamp", (json_int_t)cell->timestamp, "type", type_name(cell->type), "value",
                  json_of_bytes(cell->value));
    if (cell->tags.len == 0)
        return object;
    json_t *tags = json_array();
    struct span rest = cell->tags;
    struct span value;
    for (uint8_t type; span_take_tag(&rest, &type, &value);)
        json_array_append_new(tags,
                              json_pack("{si so}", "type", type, "value", json_of_bytes(value)));
    json_object_set_new(object, "tags", tags);
    return object;
}

static enum outcome inspect_file(const struct invocation *call, const char *path,
                                 file_inspector *inspect)
{
    struct file_system *fs = posix_file_system();
    struct file_status status;
    struct error error;
    if (!fs->stat(fs, path, &status, &error))
        return fail(OUTCOME_FAILED, "%s", error.message);
    if (status.kind == FILE_DIRECTORY)
        return fail(OUTCOME_FAILED, "%s is a directory; name the files in it", path);
    struct file *file = fs->open(fs, path, &error);
    if (file == NULL)
        return fail(OUTCOME_FAILED, "%s", error.message);
    const enum outcome outcome = inspect(call, path, file, status.bytes);
    file_close(file);
    return outcome;
}

enum outcome inspect_files(const struct invocation *call, file_inspector *inspect)
{
    enum outcome worst = OUTCOME_OK;
    for (size_t i = 0; i < call->argument_count; i++) {
        if (i > 0 && !call->wants_json)
            putchar('\n');
        const enum outcome outcome = inspect_file(call, call->arguments[i], inspect);
        worst = MAX(worst, outcome);
    }
    return worst;
}
