#include "regionstore/delta.h"

#include <stdlib.h>

#include "base/cell_codec.h"

#define NO_FORMER_VERSION (-1)

static int compare_cells(const struct cell *a, const struct cell *b)
{
    const int order = cell_compare_columns(a, b);
    return order != 0 ? order : (a->timestamp < b->timestamp) - (a->timestamp > b->timestamp);
}

/* Cells that tie keep their order, since the later one wins. */
static int compare_stably(const void *left, const void *right)
{
    const struct cell *a = *(const struct cell *const *)left;
    const struct cell *b = *(const struct cell *const *)right;
    const int order = compare_cells(a, b);
    return order != 0 ? order : (a > b) - (a < b);
}

static void sort_cells(struct mutation *mutation, struct arena *arena)
{
    const uint32_t count = mutation->cell_count;
    uint32_t sorted_count = 1;
    while (sorted_count < count &&
           compare_cells(&mutation->cells[sorted_count - 1], &mutation->cells[sorted_count]) <= 0)
        sorted_count++;
    if (sorted_count == count)
        return;
    const struct cell **order = ARENA_NEW(arena, const struct cell *, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = &mutation->cells[i];
    qsort(order, count, sizeof *order, compare_stably);
    mutation->cells = ARENA_NEW(arena, struct cell, count);
    for (uint32_t i = 0; i < count; i++)
        mutation->cells[i] = *order[i];
}

void delta_merge_begin(struct delta_merge *merge, struct column_query *columns, struct arena *arena)
{
    struct mutation *mutation = merge->mutation;
    struct delta *delta = mutation->delta;
    sort_cells(mutation, arena);
    column_query_begin(columns, mutation->row, mutation->cell_count);
    columns->query.min_timestamp = delta->times.min;
    columns->query.max_timestamp = delta->times.max;
    for (uint32_t i = 0; i < mutation->cell_count; i++)
        column_query_add(columns, mutation->cells[i].family, mutation->cells[i].qualifier);
    delta->former_timestamps = arena_alloc(columns->arena, mutation->cell_count * sizeof(int64_t));
    mutation->encoded_bytes = 0;
    merge->merged_count = 0;
}

static bool check_counter(const struct cell *cell, struct error *error)
{
    return cell->value.len == sizeof(uint64_t) ||
           error_set(error, ERROR_DO_NOT_RETRY, "Field is not a long, it's %zu bytes wide",
                     cell->value.len);
}

static struct span counter_value(uint64_t count, struct arena *arena)
{
    uint8_t *value = arena_alloc(arena, sizeof count);
    put_be64(value, count);
    return span_of(value, sizeof count);
}

static bool merge_value(const struct delta_merge *merge, struct cell *cell,
                        const struct cell *current, struct error *error)
{
    const bool is_append = merge->mutation->delta->is_append;
    if (!is_append &&
        !(check_counter(cell, error) && (current == NULL || check_counter(current, error))))
        return false;
    if (current == NULL)
        return true;
    if (is_append) {
        const size_t bytes = current->value.len + cell->value.len;
        uint8_t *value = arena_alloc(merge->arena, bytes);
        span_put(span_put(value, current->value), cell->value);
        cell->value = span_of(value, bytes);
    } else {
        cell->value =
            counter_value(load_be64(current->value.ptr) + load_be64(cell->value.ptr), merge->arena);
    }
    return true;
}

static bool merge_next(struct delta_merge *merge, const struct cell *current, struct error *error)
{
    struct mutation *mutation = merge->mutation;
    mutation->delta->former_timestamps[merge->merged_count] =
        current == NULL ? NO_FORMER_VERSION : current->timestamp;
    struct cell *cell = &mutation->cells[merge->merged_count++];
    if (cell->type != CELL_PUT)
        return error_set(error, ERROR_DO_NOT_RETRY, "An Increment or Append has a delete marker");
    if (!merge_value(merge, cell, current, error) ||
        !mutation_tag_cell(mutation, cell, current == NULL ? SPAN_LITERAL("") : current->tags,
                           merge->arena, error))
        return false;
    const size_t bytes = cell_encoded_bytes(cell);
    const size_t bytes_max = merge->region->cell_bytes_max;
    if (bytes_max > 0 && bytes > bytes_max)
        return error_set(error, ERROR_DO_NOT_RETRY, "Cell with size %zu exceeds limit of %zu bytes",
                         bytes, bytes_max);
    mutation->encoded_bytes += bytes;
    return mutation_check_total(mutation->encoded_bytes, error);
}

/* A repeat returns the cells that are found. There are no more of them than it has itself. */
static bool take_for_repeat(struct delta_merge *merge, const struct cell *found,
                            struct error *error)
{
    struct mutation *mutation = merge->mutation;
    if (found == NULL) {
        mutation->cell_count = merge->merged_count;
        return true;
    }
    struct cell *cell = &mutation->cells[merge->merged_count++];
    *cell = *found;
    cell->row = mutation->row;
    cell->family = arena_copy(merge->arena, found->family);
    cell->qualifier = arena_copy(merge->arena, found->qualifier);
    cell->value = arena_copy(merge->arena, found->value);
    cell->tags = arena_copy(merge->arena, found->tags);
    mutation->encoded_bytes += cell_encoded_bytes(cell);
    return mutation_check_total(mutation->encoded_bytes, error);
}

static bool take_for_merge(struct delta_merge *merge, const struct cell *found, struct error *error)
{
    const struct mutation *mutation = merge->mutation;
    while (merge->merged_count < mutation->cell_count) {
        const int order =
            found == NULL ? -1 : cell_compare_columns(&mutation->cells[merge->merged_count], found);
        if (order > 0)
            break;
        if (!merge_next(merge, order == 0 ? found : NULL, error))
            return false;
    }
    return true;
}

bool delta_merge_take(struct delta_merge *merge, const struct cell *current, struct arena *arena)
{
    struct mutation *mutation = merge->mutation;
    struct error error;
    if (!(mutation->delta->is_repeat ? take_for_repeat : take_for_merge)(merge, current, &error))
        mutation->error = error_keep(&error, arena);
    return mutation->error == NULL && merge->merged_count < mutation->cell_count;
}

bool delta_recall(struct mutation *mutation, const struct nonce_outcome *outcome,
                  struct arena *arena)
{
    if (!outcome->is_counter || mutation->cell_count != 1)
        return false;
    mutation->cells->value = counter_value(outcome->count, arena);
    mutation->cells->timestamp = outcome->timestamp;
    return true;
}

/* The sequence id breaks such a tie here, but a peer may apply a batch's edits in any order. */
static bool may_share_timestamp(const struct table_schema *schema, struct span name)
{
    const struct family_schema *family = &schema->families[table_schema_find_family(schema, name)];
    return family->max_versions == 1 && family->replication_scope == 0;
}

int64_t delta_stamp(struct mutation *mutation, struct region *region, uint64_t call_id)
{
    const int64_t stamp_ms = row_stamps_next(&region->stamps, mutation->row_hash, call_id, false);
    int64_t latest_ms = stamp_ms;
    for (uint32_t i = 0; i < mutation->cell_count; i++) {
        struct cell *cell = &mutation->cells[i];
        const int64_t former_ms = mutation->delta->former_timestamps[i];
        if (former_ms == NO_FORMER_VERSION && cell->timestamp != TIMESTAMP_LATEST)
            continue;
        if (former_ms < stamp_ms || former_ms == TIMESTAMP_LATEST ||
            (former_ms == stamp_ms && may_share_timestamp(region->schema, cell->family)))
            cell->timestamp = stamp_ms;
        else
            cell->timestamp = former_ms + 1;
        /* A version that is later than the row's stamp goes back to a client's own timestamp. */
        if (former_ms <= stamp_ms)
            latest_ms = MAX(latest_ms, cell->timestamp);
    }
    return mutation->delta->latest_stamp_ms = latest_ms;
}
