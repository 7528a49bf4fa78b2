#include "regionstore/version_aim.h"

#include <stdlib.h>

static bool needs_aim(const struct cell *cell)
{
    return cell->type == CELL_DELETE_VERSION && cell->timestamp == TIMESTAMP_LATEST;
}

bool version_aim_is_needed(const struct mutation *mutation)
{
    for (uint32_t i = 0; mutation->is_delete && i < mutation->cell_count; i++)
        if (needs_aim(&mutation->cells[i]))
            return true;
    return false;
}

static int compare_markers(const void *a, const void *b)
{
    return cell_compare_columns(*(const struct cell *const *)a, *(const struct cell *const *)b);
}

void version_aim_begin(struct version_aim *aim, struct mutation *mutation,
                       struct column_query *columns)
{
    mutation->was_aimed = true;
    *aim =
        (struct version_aim){ ARENA_NEW(columns->arena, struct cell *, mutation->cell_count), 0 };
    for (uint32_t i = 0; i < mutation->cell_count; i++)
        if (needs_aim(&mutation->cells[i]))
            aim->markers[aim->count++] = &mutation->cells[i];
    qsort(aim->markers, aim->count, sizeof *aim->markers, compare_markers);

    column_query_begin(columns, mutation->row, aim->count);
    uint32_t repeats = 0;
    for (size_t i = 0; i < aim->count; i++) {
        const struct cell *marker = aim->markers[i];
        column_query_add(columns, marker->family, marker->qualifier);
        repeats = i > 0 && cell_compare_columns(aim->markers[i - 1], marker) == 0 ? repeats + 1 : 1;
        columns->query.max_versions = MAX(columns->query.max_versions, repeats);
    }
}

bool version_aim_take(struct version_aim *aim, const struct cell *version)
{
    for (int order = -1; aim->count > 0 && order < 0; aim->markers++, aim->count--) {
        order = cell_compare_columns(*aim->markers, version);
        if (order > 0)
            break;
        if (order == 0)
            (*aim->markers)->timestamp = version->timestamp;
    }
    return aim->count > 0;
}
