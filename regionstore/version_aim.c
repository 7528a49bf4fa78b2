#include "regionstore/version_aim.h"

#include <stdlib.h>

#include "regionstore/region_scanner.h"

struct version_aim {
    struct cell **markers; /* In order of column. */
    int64_t *timestamps;
    uint32_t count;
    struct query query;
    struct region_scanner scanner;
};

static bool needs_aim(const struct cell *cell)
{
    return cell->type == CELL_DELETE_VERSION && cell->timestamp == TIMESTAMP_LATEST;
}

static int compare_columns(const struct cell *a, const struct cell *b)
{
    const int order = span_compare(a->family, b->family);
    return order != 0 ? order : span_compare(a->qualifier, b->qualifier);
}

static int compare_markers(const void *a, const void *b)
{
    return compare_columns(*(const struct cell *const *)a, *(const struct cell *const *)b);
}

/* A column that is named twice loses its newest two versions, and so on. */
static void select_columns(struct version_aim *aim, const struct table_schema *schema,
                           struct arena *arena)
{
    struct family_selection *selections =
        ARENA_NEW(arena, struct family_selection, schema->family_count);
    struct span *qualifiers = ARENA_NEW(arena, struct span, aim->count);
    uint32_t repeats = 0;
    for (uint32_t i = 0; i < aim->count; i++) {
        const struct cell *marker = aim->markers[i];
        struct family_selection *selection =
            &selections[table_schema_find_family(schema, marker->family)];
        if (!selection->is_selected)
            *selection = (struct family_selection){ true, 0, &qualifiers[i] };
        selection->qualifier_count++;
        qualifiers[i] = marker->qualifier;
        repeats = i > 0 && compare_columns(aim->markers[i - 1], marker) == 0 ? repeats + 1 : 1;
        aim->query.max_versions = MAX(aim->query.max_versions, repeats);
    }
    aim->query.families = selections;
}

/* NULL if no marker needs aiming. */
static struct version_aim *create(struct mutation *mutation, struct region *region,
                                  struct arena *arena)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < mutation->cell_count; i++)
        count += needs_aim(&mutation->cells[i]);
    if (count == 0)
        return NULL;

    struct version_aim *aim = ARENA_NEW(arena, struct version_aim, 1);
    aim->markers = ARENA_NEW(arena, struct cell *, count);
    aim->timestamps = ARENA_NEW(arena, int64_t, count);
    for (uint32_t i = 0; i < mutation->cell_count; i++)
        if (needs_aim(&mutation->cells[i]))
            aim->markers[aim->count++] = &mutation->cells[i];
    qsort(aim->markers, count, sizeof *aim->markers, compare_markers);

    aim->query = QUERY_EVERYTHING;
    aim->query.start_row = mutation->row;
    select_columns(aim, region->schema, arena);
    region_scanner_open_row(&aim->scanner, region, &aim->query, mutation->row_hash,
                            region->last_sequence_id, region->stamps.now_ms);
    return aim;
}

/* Pairs markers with versions, pending ones included. A marker with none keeps "latest". */
static enum scan_step find_versions(struct version_aim *aim)
{
    for (uint32_t i = 0; i < aim->count; i++)
        aim->timestamps[i] = TIMESTAMP_LATEST;
    int64_t effort = INT64_MAX;
    uint32_t next = 0;
    struct cell version;
    enum scan_step step;
    while ((step = region_scanner_next(&aim->scanner, &version, &effort)) == SCAN_CELL) {
        while (next < aim->count && compare_columns(aim->markers[next], &version) < 0)
            next++;
        if (next < aim->count && compare_columns(aim->markers[next], &version) == 0)
            aim->timestamps[next++] = version.timestamp;
    }
    return step;
}

bool version_aim(struct version_aim **aim, struct mutation *mutation, struct region *region,
                 struct arena *arena, bool may_wait)
{
    if (*aim != NULL)
        region_scanner_restart_row(&(*aim)->scanner, region->last_sequence_id);
    else if ((*aim = create(mutation, region, arena)) == NULL)
        return true;

    const enum scan_step step = find_versions(*aim);
    if (step == SCAN_BLOCKED && may_wait)
        return false;
    if (step == SCAN_FAILED) {
        mutation->error = error_keep(block_fetcher_error(&(*aim)->scanner.blocks), arena);
    } else if (step != SCAN_BLOCKED) {
        for (uint32_t i = 0; i < (*aim)->count; i++)
            (*aim)->markers[i]->timestamp = (*aim)->timestamps[i];
        mutation->was_aimed = true;
    }
    version_aim_abandon(aim);
    return step != SCAN_BLOCKED;
}

void version_aim_wait(struct version_aim *aim, struct executor *owner, struct task *task,
                      void (*run)(struct task *task))
{
    block_fetcher_start_load(&aim->scanner.blocks, owner, task, run);
}

void version_aim_abandon(struct version_aim **aim)
{
    if (*aim != NULL)
        region_scanner_close(&(*aim)->scanner);
    *aim = NULL;
}
