#include "tests/regionstore/hfile/sample.h"

#include <stdlib.h>

#include "regionstore/row_key.h"

#define WIDE_ROW_COUNT 3

/* Few letters, so that names share prefixes; and those that trip signed or padded comparisons. */
static uint8_t random_letter(struct random *random)
{
    static const uint8_t letters[] = { 0, 0, 1, ',', 'a', 0x7f, 0x80, 0xff, 0xff };
    return letters[random_below(random, COUNT_OF(letters))];
}

static struct span extend(struct random *random, struct span start, size_t added_bytes,
                          struct arena *arena)
{
    uint8_t *name = arena_alloc(arena, start.len + added_bytes);
    span_put(name, start);
    for (size_t i = 0; i < added_bytes; i++)
        name[start.len + i] = random_letter(random);
    return span_of(name, start.len + added_bytes);
}

struct span sample_name_near(struct random *random, struct span name, struct arena *arena)
{
    if (random_below(random, 2) == 0)
        return name;
    if (random_below(random, 2) == 0)
        name.len = random_below(random, (uint32_t)name.len + 1);
    return extend(random, name, random_below(random, 3), arena);
}

static int64_t random_timestamp(struct random *random)
{
    switch (random_below(random, 4)) {
    case 0:
        return random_below(random, 3);
    case 1:
        return (int64_t)random_next(random) >> random_below(random, 64);
    default:
        return INT64_C(1700000000000) + random_below(random, 1000);
    }
}

static int compare_cells(const void *left, const void *right, void *is_meta)
{
    const struct streamed_cell *a = left;
    const struct streamed_cell *b = right;
    const int order = row_compare(*(const bool *)is_meta, a->cell.row, b->cell.row);
    if (order != 0)
        return order;
    return cell_position_compare(&(struct cell_position){ a->cell.qualifier, a->cell.timestamp,
                                                          a->cell.type, a->sequence_id },
                                 &(struct cell_position){ b->cell.qualifier, b->cell.timestamp,
                                                          b->cell.type, b->sequence_id });
}

static void fill_cell(struct random *random, bool has_tags, struct arena *arena, struct cell *cell)
{
    static const uint8_t markers[] = { CELL_DELETE_VERSION, CELL_DELETE_COLUMN, CELL_DELETE_FAMILY,
                                       CELL_DELETE_FAMILY_VERSION };
    const struct span none = { 0 };
    cell->timestamp = random_timestamp(random);
    cell->type = random_below(random, 8) > 0 ? CELL_PUT : markers[random_below(random, 4)];
    if (cell->type != CELL_DELETE_FAMILY && cell->type != CELL_DELETE_FAMILY_VERSION)
        cell->qualifier = extend(random, none, random_below(random, 4), arena);
    const uint32_t value_limit = random_below(random, 20) == 0 ? 300 : 3;
    cell->value = extend(random, none, random_below(random, value_limit), arena);
    if (has_tags && random_below(random, 3) == 0)
        cell->tags = extend(random, none, random_below(random, 140), arena);
}

struct sample sample_make(struct random *random, size_t count, bool is_meta, bool has_tags)
{
    struct sample sample = { .count = count, .is_meta = is_meta };
    struct arena *arena = &sample.arena;
    const struct span none = { 0 };
    const struct span family = extend(random, none, 1 + random_below(random, 10), arena);
    const struct span prefix = extend(random, none, random_below(random, 12), arena);
    sample.cells = ARENA_NEW(arena, struct streamed_cell, count);
    for (size_t i = 0; i < count; i++) {
        struct cell *cell = &sample.cells[i].cell;
        sample.cells[i].sequence_id = random_next(random) >> (1 + random_below(random, 63));
        const uint32_t kind = i < WIDE_ROW_COUNT ? 0 : random_below(random, 20);
        const struct cell *earlier = &sample.cells[random_below(random, (uint32_t)i)].cell;
        if (kind == 19) {
            *cell = *earlier;
            continue;
        }
        if (kind < 5)
            cell->row = extend(random, prefix, 1 + random_below(random, 9), arena);
        else if (kind < 10)
            cell->row = extend(random, earlier->row, 1, arena);
        else if (kind < 15)
            cell->row = earlier->row;
        else
            cell->row = sample.cells[random_below(random, WIDE_ROW_COUNT)].cell.row;
        cell->family = family;
        fill_cell(random, has_tags, arena, cell);
    }
    qsort_r(sample.cells, count, sizeof *sample.cells, compare_cells, &is_meta);
    return sample;
}

bool sample_write(const struct sample *sample, struct file_system *fs, const char *path,
                  const struct hfile_writer_options *options, struct error *error)
{
    struct hfile_writer *writer = hfile_writer_create(fs, path, options, error);
    if (writer == NULL)
        return false;
    for (size_t i = 0; i < sample->count; i++) {
        if (!hfile_writer_add(writer, &sample->cells[i].cell, sample->cells[i].sequence_id,
                              error)) {
            hfile_writer_abandon(writer);
            return false;
        }
    }
    static const char *const replaced_names[] = { "first", "second" };
    const struct hfile_origin origin = { 77, true, replaced_names, COUNT_OF(replaced_names) };
    return hfile_writer_finish(writer, &origin, error);
}
