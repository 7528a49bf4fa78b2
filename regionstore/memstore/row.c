#include "regionstore/memstore/row.h"

#define NARROW_CELLS_MAX 8
#define HEIGHT_MAX 12 /* Each level has a quarter of the cells of the one below. */

struct memstore_row *memstore_row_create(struct chunks *chunks, struct span key, uint64_t hash)
{
    struct memstore_row *row = chunks_alloc(chunks, sizeof *row + key.len);
    row->hash = (uint32_t)hash;
    row->key_bytes = (uint16_t)key.len;
    span_put(row->key, key);
    return row;
}

static bool precedes(const struct memstore_cell *cell, uint16_t family,
                     const struct cell_position *position)
{
    if (cell == NULL)
        return false;
    if (cell->family != family)
        return cell->family < family;
    const struct cell_position own = memstore_cell_position(cell);
    return cell_position_compare(&own, position) < 0;
}

/* Notes, for each level, the link that leads to the position; returns the cell found there. */
static struct memstore_cell *find_links(struct memstore_row *row, uint16_t family,
                                        const struct cell_position *position,
                                        cell_link *links[HEIGHT_MAX])
{
    cell_link *upper_levels = atomic_load_explicit(&row->upper_levels, memory_order_acquire);
    struct memstore_cell *found = cell_link_follow(&row->first);
    /* A new version of a row's first column is the common case, and needs no search. */
    const bool is_first = !precedes(found, family, position);

    struct memstore_cell *before = NULL;
    for (int level = upper_levels == NULL ? 0 : HEIGHT_MAX - 1; level >= 0; level--) {
        if (before != NULL)
            links[level] = &before->next[level];
        else
            links[level] = level == 0 ? &row->first : &upper_levels[level - 1];
        while (!is_first && precedes(found = cell_link_follow(links[level]), family, position)) {
            before = found;
            links[level] = &before->next[level];
        }
    }
    return found;
}

const struct memstore_cell *memstore_row_seek(const struct memstore_row *row, uint16_t family,
                                              const struct cell_position *position)
{
    cell_link *links[HEIGHT_MAX];
    return find_links((struct memstore_row *)row, family, position, links);
}

static uint8_t choose_height(struct memstore_row *row, struct chunks *chunks,
                             struct random *heights)
{
    if (row->narrow_cell_count < NARROW_CELLS_MAX) {
        row->narrow_cell_count++;
        return 1;
    }
    if (atomic_load_explicit(&row->upper_levels, memory_order_relaxed) == NULL)
        atomic_store_explicit(&row->upper_levels,
                              chunks_alloc(chunks, (HEIGHT_MAX - 1) * sizeof(cell_link)),
                              memory_order_release);
    const uint64_t coins = random_next(heights) | UINT64_C(1) << (2 * (HEIGHT_MAX - 1));
    return (uint8_t)(1 + __builtin_ctzll(coins) / 2);
}

void memstore_row_add(struct memstore_row *row, struct chunks *chunks, struct random *heights,
                      const struct cell *cell, uint16_t family, uint64_t sequence_id)
{
    const uint8_t height = choose_height(row, chunks, heights);
    struct memstore_cell *added =
        chunks_alloc(chunks, sizeof *added + height * sizeof(cell_link) + cell->qualifier.len +
                                 cell->value.len + cell->tags.len);
    *added = (struct memstore_cell){
        .timestamp = cell->timestamp,
        .sequence_id = sequence_id,
        .qualifier_bytes = (uint32_t)cell->qualifier.len,
        .value_bytes = (uint32_t)cell->value.len,
        .tags_bytes = (uint16_t)cell->tags.len,
        .family = family,
        .type = cell->type,
        .height = height,
    };
    uint8_t *bytes = (uint8_t *)&added->next[height];
    span_put(span_put(span_put(bytes, cell->qualifier), cell->value), cell->tags);

    if (cell_type_is_family_marker(cell->type))
        atomic_store_explicit(&row->has_family_markers, true, memory_order_relaxed);

    const struct cell_position position = memstore_cell_position(added);
    cell_link *links[HEIGHT_MAX];
    find_links(row, family, &position, links);
    for (unsigned level = 0; level < height; level++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): a tall cell's row has every level. */
        atomic_init(&added->next[level], cell_link_follow(links[level]));
        atomic_store_explicit(links[level], added, memory_order_release);
    }
}
