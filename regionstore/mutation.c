#include "regionstore/mutation.h"

#include <inttypes.h>

#include "base/cell_codec.h"
#include "base/cell_tags.h"
#include "base/printable.h"

/* The WAL repeats the row in every cell, so a mutation can be far larger than its request. */
#define MUTATION_BYTES_MAX (512 * MIB)
#define TTL_TAG_BYTES (sizeof(uint16_t) + sizeof(uint8_t) + sizeof(uint64_t))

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

bool mutation_check_total(size_t encoded_bytes, struct error *error)
{
    return encoded_bytes <= MUTATION_BYTES_MAX ||
           error_set(error, ERROR_DO_NOT_RETRY,
                     "A mutation's cells, each with its row key, exceed the limit of %zu bytes",
                     MUTATION_BYTES_MAX);
}

static bool check_tags_length(struct span tags, struct error *error)
{
    return tags.len <= UINT16_MAX ||
           error_set(error, ERROR_DO_NOT_RETRY, "A cell's tags exceed %d bytes", UINT16_MAX);
}

static bool check_tags(struct span tags, struct error *error)
{
    if (!check_tags_length(tags, error))
        return false;
    struct span value;
    for (uint8_t type; span_take_tag(&tags, &type, &value);)
        continue;
    return tags.len == 0 || error_set(error, ERROR_DO_NOT_RETRY, "A cell's tags are malformed");
}

static uint8_t *put_tag(uint8_t *out, uint8_t type, struct span value)
{
    out = put_be16(out, (uint16_t)(sizeof type + value.len));
    *out++ = type;
    return span_put(out, value);
}

static uint8_t *copy_tags(uint8_t *out, struct span tags, bool drops_ttl)
{
    struct span value;
    for (uint8_t type; span_take_tag(&tags, &type, &value);)
        if (type != TAG_TYPE_TTL || !drops_ttl)
            out = put_tag(out, type, value);
    return out;
}

bool mutation_tag_cell(const struct mutation *mutation, struct cell *cell, struct span further_tags,
                       struct arena *arena, struct error *error)
{
    const bool has_ttl = mutation->ttl_ms != NULL;
    if (!has_ttl && further_tags.len == 0)
        return true;
    uint8_t *tags = arena_alloc(arena, cell->tags.len + further_tags.len + TTL_TAG_BYTES);
    uint8_t *end = copy_tags(copy_tags(tags, cell->tags, has_ttl), further_tags, has_ttl);
    if (has_ttl) {
        uint8_t ttl[sizeof(uint64_t)];
        put_be64(ttl, (uint64_t)*mutation->ttl_ms);
        end = put_tag(end, TAG_TYPE_TTL, span_of(ttl, sizeof ttl));
    }
    cell->tags = span_of(tags, (size_t)(end - tags));
    return check_tags_length(cell->tags, error);
}

static bool check_cell(const struct cell *cell, struct span row, const struct region *region,
                       struct error *error)
{
    if (!span_equal(cell->row, row))
        return error_set(error, ERROR_DO_NOT_RETRY, "A cell of row '%s' is in a mutation of '%s'",
                         printable(cell->row).text, printable(row).text);
    if (!cell_type_is_known(cell->type))
        return error_set(error, ERROR_DO_NOT_RETRY, "%u is not a cell type", cell->type);
    if (cell_type_is_family_marker(cell->type) && cell->qualifier.len > 0)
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

bool mutation_prepare(struct mutation *mutation, const struct region *region,
                      enum error_kind outside, struct arena *arena, struct error *error)
{
    if (!region_check_row(region, mutation->row, outside, error))
        return false;
    if (mutation->is_delete && mutation->cell_count == 0)
        mark_every_family(mutation, region->schema, arena);
    mutation->encoded_bytes = 0;
    for (uint32_t i = 0; i < mutation->cell_count; i++) {
        struct cell *cell = &mutation->cells[i];
        if (!check_cell(cell, mutation->row, region, error) ||
            (mutation->ttl_ms != NULL && mutation->delta == NULL &&
             !mutation_tag_cell(mutation, cell, SPAN_LITERAL(""), arena, error)))
            return false;
        mutation->encoded_bytes += cell_encoded_bytes(cell);
    }
    return mutation_check_total(mutation->encoded_bytes, error);
}

int64_t mutation_stamp(struct mutation *mutation, struct row_stamps *stamps, uint64_t call_id,
                       int64_t floor_ms)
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
            mutation->cells[i].timestamp = mutation->is_delete ? stamp_ms : MAX(stamp_ms, floor_ms);
    return stamp_ms;
}
