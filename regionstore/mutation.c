#include "regionstore/mutation.h"

#include <inttypes.h>

#include "base/cell_codec.h"
#include "base/cell_tags.h"
#include "base/printable.h"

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

static bool check_tags(struct span tags, struct error *error)
{
    if (tags.len > UINT16_MAX)
        return error_set(error, ERROR_DO_NOT_RETRY, "A cell's tags exceed %d bytes", UINT16_MAX);
    struct span value;
    for (uint8_t type; span_take_tag(&tags, &type, &value);)
        if (type == TAG_TYPE_TTL)
            return error_not_implemented(error, "Cell TTL");
    return tags.len == 0 || error_set(error, ERROR_DO_NOT_RETRY, "A cell's tags are malformed");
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

int64_t mutation_stamp(struct mutation *mutation, struct row_stamps *stamps, uint64_t call_id)
{
    /* A marker that was aimed at a version could hide a later Put, just as a stamped one could. */
    bool needs_stamp = mutation->was_aimed;
    for (uint32_t i = 0; i < mutation->cell_count; i++)
        needs_stamp |= mutation->cells[i].timestamp == TIMESTAMP_LATEST;
    if (!needs_stamp)
        return 0;

    const int64_t stamp_ms =
        row_stamps_next(stamps, mutation->row_hash, call_id, mutation->is_delete);
    for (uint32_t i = 0; i < mutation->cell_count; i++)
        if (mutation->cells[i].timestamp == TIMESTAMP_LATEST)
            mutation->cells[i].timestamp = stamp_ms;
    return stamp_ms;
}
