#include "regionstore/mutation.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/cell_codec.h"
#include "base/printable.h"
#include "regionstore/region_scanner.h"

#define TTL_TAG_TYPE 8

/* The WAL repeats the row in every cell, so a mutation can be far larger than its request. */
#define MUTATION_BYTES_MAX (512 * MIB)

bool mutation_check_size(const struct mutation *mutation, const struct region *region,
                         struct error *error)
{
    for (uint32_t i = 0; region->cell_bytes_max > 0 && i < mutation->cell_count; i++) {
        const struct cell *cell = &mutation->cells[i];
        if (cell_encoded_bytes(cell) > region->cell_bytes_max)
            return error_set(error, ERROR_DO_NOT_RETRY,
                             "Cell[%s/%s] with size %zu exceeds limit of %zu bytes",
                             printable(cell->row).text, printable(cell->qualifier).text,
                             cell_encoded_bytes(cell), region->cell_bytes_max);
    }
    return true;
}

/* Each tag is a 16-bit length, and then that many bytes, the first of which is its type. */
static bool check_tags(struct span tags, struct error *error)
{
    if (tags.len > UINT16_MAX)
        return error_set(error, ERROR_DO_NOT_RETRY, "A cell's tags exceed %d bytes", UINT16_MAX);
    while (tags.len > 0) {
        uint16_t tag_bytes;
        struct span tag;
        if (!span_take_be16(&tags, &tag_bytes) || tag_bytes == 0 ||
            !span_take(&tags, tag_bytes, &tag))
            return error_set(error, ERROR_DO_NOT_RETRY, "A cell's tags are malformed");
        if (tag.ptr[0] == TTL_TAG_TYPE)
            return error_not_implemented(error, "Cell TTL");
    }
    return true;
}

static bool check_cell(const struct cell *cell, struct span row, const struct region *region,
                       struct error *error)
{
    if (!span_equal(cell->row, row))
        return error_set(error, ERROR_DO_NOT_RETRY, "A cell of row '%s' is in a mutation of '%s'",
                         printable(cell->row).text, printable(row).text);
    if (cell->type != CELL_PUT && !cell_type_is_delete(cell->type))
        return error_set(error, ERROR_DO_NOT_RETRY, "%u is not a cell type", cell->type);
    if ((cell->type == CELL_DELETE_FAMILY || cell->type == CELL_DELETE_FAMILY_VERSION) &&
        cell->qualifier.len > 0)
        return error_set(error, ERROR_DO_NOT_RETRY, "A family's delete marker has a qualifier");
    if (cell->timestamp < 0)
        return error_set(error, ERROR_DO_NOT_RETRY, "Timestamp cannot be negative. ts=%" PRId64,
                         cell->timestamp);
    return region_find_family(region, cell->family, error) >= 0 && check_tags(cell->tags, error);
}

static void mark_every_family(struct mutation *mutation, const struct table_schema *schema,
                              struct arena *arena)
{
    mutation->cell_count = schema->family_count;
    mutation->cells = arena_alloc(arena, mutation->cell_count * sizeof *mutation->cells);
    for (uint32_t i = 0; i < mutation->cell_count; i++)
        mutation->cells[i] = (struct cell){ .row = mutation->row,
                                            .family = family_name(&schema->families[i]),
                                            .timestamp = mutation->timestamp,
                                            .type = CELL_DELETE_FAMILY };
}

bool mutation_prepare(struct mutation *mutation, const struct region *region, struct arena *arena,
                      struct error *error)
{
    if (!region_check_row(region, mutation->row, ERROR_FAILED_SANITY_CHECK, error))
        return false;
    if (mutation->is_delete && mutation->cell_count == 0)
        mark_every_family(mutation, region->schema, arena);
    mutation->encoded_bytes = 0;
    for (uint32_t i = 0; i < mutation->cell_count; i++) {
        if (!check_cell(&mutation->cells[i], mutation->row, region, error))
            return false;
        mutation->encoded_bytes += cell_encoded_bytes(&mutation->cells[i]);
        if (mutation->encoded_bytes > MUTATION_BYTES_MAX)
            return error_set(
                error, ERROR_DO_NOT_RETRY,
                "A mutation's cells, each with its row key, exceed the limit of %zu bytes",
                MUTATION_BYTES_MAX);
    }
    return true;
}

static int compare_columns(const void *left, const void *right)
{
    const struct cell *a = *(const struct cell *const *)left;
    const struct cell *b = *(const struct cell *const *)right;
    const int order = span_compare(a->family, b->family);
    return order != 0 ? order : span_compare(a->qualifier, b->qualifier);
}

/* Aims one column's markers at its newest versions, pending ones included. */
static void aim_at_column(struct cell *const *markers, uint32_t count, uint64_t hash,
                          const struct region *region, struct family_selection *selections)
{
    struct family_selection *selection =
        &selections[table_schema_find_family(region->schema, markers[0]->family)];
    *selection = (struct family_selection){ true, 1, &markers[0]->qualifier };
    struct query query = QUERY_EVERYTHING;
    query.start_row = markers[0]->row;
    query.families = selections;
    query.max_versions = count;

    struct region_scanner scanner;
    region_scanner_open_row(&scanner, region, &query, hash, region->last_sequence_id,
                            region->stamps.now_ms);
    struct cell version;
    int64_t effort = INT64_MAX;
    for (uint32_t i = 0; i < count && region_scanner_next(&scanner, &version, &effort) == SCAN_CELL;
         i++)
        markers[i]->timestamp = version.timestamp;
    selection->is_selected = false;
}

/* A Delete of "the latest version" takes the newest; said twice, it takes the newest two. */
static void aim_version_markers(struct mutation *mutation, const struct region *region,
                                struct arena *arena)
{
    struct cell **markers = arena_alloc(arena, mutation->cell_count * sizeof *markers);
    uint32_t count = 0;
    for (uint32_t i = 0; i < mutation->cell_count; i++)
        if (mutation->cells[i].type == CELL_DELETE_VERSION &&
            mutation->cells[i].timestamp == TIMESTAMP_LATEST)
            markers[count++] = &mutation->cells[i];
    if (count == 0)
        return;
    qsort(markers, count, sizeof *markers, compare_columns);

    struct family_selection *selections =
        ARENA_NEW(arena, struct family_selection, region->schema->family_count);
    for (uint32_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && compare_columns(&markers[first], &markers[end]) == 0)
            end++;
        aim_at_column(markers + first, end - first, mutation->row_hash, region, selections);
    }
}

int64_t mutation_stamp(struct mutation *mutation, struct region *region, uint64_t call_id,
                       struct arena *arena)
{
    bool needs_stamp = false;
    for (uint32_t i = 0; i < mutation->cell_count; i++)
        needs_stamp |= mutation->cells[i].timestamp == TIMESTAMP_LATEST;
    if (!needs_stamp)
        return 0;

    if (mutation->is_delete)
        aim_version_markers(mutation, region, arena);
    const int64_t stamp_ms =
        row_stamps_next(&region->stamps, mutation->row_hash, call_id, mutation->is_delete);
    for (uint32_t i = 0; i < mutation->cell_count; i++)
        if (mutation->cells[i].timestamp == TIMESTAMP_LATEST)
            mutation->cells[i].timestamp = stamp_ms;
    return stamp_ms;
}
